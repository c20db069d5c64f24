// The table of instruction forms, and questions about an operation's words.
#include "ir/forms.h"

#include <string.h>

#include "ir/diagnostics.h"
#include "ir/match.h"

const Mnemonic mnemonics[OPCODE_COUNT] = {
#define MNEMONIC(name, effects) {#name, effects},
#include "ir/forms.def"
};

const Form forms[] = {
#define FORM(name, words, operands, emitter) {OP_##name, words, operands, NULL},
#define UNSUPPORTED(name, words, reason) {OP_##name, words, NULL, reason},
#include "ir/forms.def"
};

const unsigned form_count = COUNT_OF(forms);

bool has_word(const Operation *operation, const char *word) {
    for (size_t i = 0; i < MAX_WORDS; i++)
        if (operation->words[i] && !strcmp(operation->words[i], word))
            return true;
    return false;
}

size_t find_word(const Operation *operation, const char *const *choices, size_t count, size_t stride) {
    size_t i = 0;
    while (i < count && !has_word(operation, *(const char *const *)((const char *)choices + i * stride)))
        i++;
    return i;
}

const Operation *operation_named(Arena *arena, const char *text) {
    const char *problem;
    size_t offset;
    const Candidate *candidate = match_operation(arena, text, &problem, &offset);
    if (!candidate)
        internal_error("cannot make '%s': %s", text, problem);
    return &candidate->operation;
}

unsigned form_operand_count(const Form *form) {
    if (form->opcode == OP_call)
        return 3;
    unsigned count = 0;
    for (const char *c = form->operands; *c; c++)
        count += c[0] != ' ' && (c[1] == ' ' || !c[1]);
    return count;
}
