// Shows the table of forms to the scripts beside it, as lines of tab-separated fields.
//
//   ptx-forms rows          each row: number, mnemonic, words, operands, and the reason if it is unsupported
//   ptx-forms mnemonics     each mnemonic
//   ptx-forms patterns      for each "ROW SPELLING" on standard input that matches that row: the row, the
//                           spelling, and each operand as SHAPE,TYPE,COUNT,SECOND,MARKS
//   ptx-forms used FILE...  the rows that the files' instructions take
#include <stdlib.h>
#include <string.h>

#include "frontend/parse.h"
#include "ir/match.h"

static void print_patterns(const Candidate *candidate) {
    static const char *const shapes[] = {
        [SHAPE_SCALAR] = "scalar",   [SHAPE_VECTOR] = "vector",   [SHAPE_PACKED] = "packed",
        [SHAPE_ADDRESS] = "address", [SHAPE_TEXTURE] = "texture", [SHAPE_LABEL] = "label",
        [SHAPE_CALL] = "call",
    };
    for (unsigned i = 0; i < candidate->pattern_count; i++) {
        const Pattern *pattern = &candidate->patterns[i];
        printf("\t%s,%s:%u,%u,%s:%u,%s%s%s%s", shapes[pattern->shape], type_info[pattern->type].name,
               type_bits(pattern->type), pattern->count, type_info[pattern->second].name,
               type_bits(pattern->second), pattern->is_result ? "=" : "", pattern->is_constant ? "#" : "",
               pattern->may_invert ? "!" : "", pattern->is_optional ? "?" : "");
    }
}

static void answer_spellings(Arena *arena) {
    char row[16], spelling[256];
    while (scanf("%15s %255s", row, spelling) == 2) {
        const char *problem;
        size_t offset;
        const Candidate *candidate = match_operation(arena, spelling, &problem, &offset);
        // An unsupported form takes any operands, and so hides those after it.
        while (candidate && !candidate->operation.form->unsupported &&
               candidate->operation.form != &forms[strtoul(row, NULL, 10)])
            candidate = candidate->next;
        if (candidate && !candidate->operation.form->unsupported) {
            printf("%s\t%s", row, spelling);
            print_patterns(candidate);
            putchar('\n');
        }
    }
}

// A file that does not parse uses none.
static void print_used(Arena *arena, const char *path) {
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r"), *nowhere = fopen("/dev/null", "w");
    ssize_t size = file && nowhere ? getdelim(&text, &capacity, '\0', file) : -1;
    if (size < 0)
        internal_error("cannot read %s", path);
    Source source = {path, text, (size_t)size};
    const Module *module = parse_ptx(arena, &source, &(Diagnostics){.stream = nowhere});
    for (uint32_t i = 0; module && i < module->functions.count; i++)
        FOR_EACH (instruction, module->functions.items[i].body)
            if (instruction->operation)
                printf("%td\n", instruction->operation->form - forms);
    free(text);
    fclose(file);
    fclose(nowhere);
}

static bool is_ptx(Opcode opcode) {
    return !(mnemonics[opcode].effects & INTERNAL);
}

int main(int argc, char **argv) {
    Arena arena = {0};
    const char *command = argc > 1 ? argv[1] : "";
    if (!strcmp(command, "rows")) {
        for (const Form *form = forms; form < forms + form_count; form++)
            if (is_ptx(form->opcode))
                printf("%td\t%s\t%s\t%s\t%s\n", form - forms, mnemonics[form->opcode].name, form->words,
                       form->operands ? form->operands : "", form->unsupported ? form->unsupported : "");
    } else if (!strcmp(command, "mnemonics")) {
        for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++)
            if (is_ptx(opcode))
                puts(mnemonics[opcode].name);
    } else if (!strcmp(command, "patterns")) {
        answer_spellings(&arena);
    } else if (!strcmp(command, "used")) {
        for (int i = 2; i < argc; i++)
            print_used(&arena, argv[i]);
    } else {
        fputs("usage: ptx-forms rows|mnemonics|patterns|used FILE...\n", stderr);
        return 2;
    }
    arena_free(&arena);
    return 0;
}
