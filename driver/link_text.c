// Makes one listing of a module's units. LLVM IR is linked and labels are kept apart, so that LLVM's tools
// can read it.
#include "driver/link.h"

#include <ctype.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

static void report_link_problem(LLVMDiagnosticInfoRef problem, void *diagnostics) {
    if (LLVMGetDiagInfoSeverity(problem) != LLVMDSError)
        return;
    char *message = LLVMGetDiagInfoDescription(problem);
    diag_error(diagnostics, (Location){0}, "cannot link the LLVM IR: %s", message);
    LLVMDisposeMessage(message);
}

static LLVMModuleRef parse_llvm(LLVMContextRef context, Bytes text, Diagnostics *diagnostics) {
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text.data, text.size, "ptx2gcn");
    LLVMModuleRef module = NULL;
    char *message;
    if (LLVMParseIRInContext2(context, buffer, &module, &message)) {
        diag_error(diagnostics, (Location){0}, "cannot read the LLVM IR back: %s", message);
        LLVMDisposeMessage(message);
    }
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

static bool link_llvm(Arena *arena, const Pieces *units, Diagnostics *diagnostics, Bytes *text) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, report_link_problem, diagnostics);
    LLVMModuleRef whole = parse_llvm(context, units->items[0], diagnostics);
    bool linked = whole != NULL;
    for (uint32_t i = 1; linked && i < units->count; i++) {
        LLVMModuleRef unit = parse_llvm(context, units->items[i], diagnostics);
        linked = unit && !LLVMLinkModules2(whole, unit);
    }
    if (linked) {
        char *printed = LLVMPrintModuleToString(whole);
        text->size = strlen(printed);
        text->data = arena_copy(arena, printed, text->size);
        LLVMDisposeMessage(printed);
    }
    LLVMContextDispose(context);
    return linked;
}

static size_t symbol_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '.' ||
           text[length] == '$')
        length++;
    return length;
}

// Adds the unit's number to its local labels, and to what an earlier unit defined too: copies of callees and
// tables.
static void print_assembly(Arena *arena, FILE *stream, const char *text, uint32_t number, Map *defined) {
    Map clashes = {0};
    for (const char *line = text; *line; line = strchrnul(line, '\n')) {
        line += *line == '\n';
        size_t length = symbol_length(line);
        if (!length || line[length] != ':')
            continue;
        void **seen = map_slot(arena, defined, line, length);
        if (*seen)
            *map_slot(arena, &clashes, line, length) = defined;
        *seen = defined;
    }
    for (bool quoted = false; *text;) {
        size_t length = quoted ? 0 : symbol_length(text), stem = strcspn(text, ".\n");
        bool rename = length && number &&
                      (strncmp(text, ".L", 2) == 0 || map_get(&clashes, text, stem < length ? stem : length));
        quoted = *text != '\n' && quoted != (*text == '"');
        if (!length)
            length = quoted && *text == '\\' && text[1] ? 2 : 1;
        fwrite(text, 1, length, stream);
        if (rename)
            fprintf(stream, "_%u", number);
        text += length;
    }
}

bool link_text(Arena *arena, const Pieces *units, OutputKind kind, Diagnostics *diagnostics, Bytes *text) {
    if (units->count > 1 && (kind == OUTPUT_LLVM || kind == OUTPUT_LLVM_INPUT))
        return link_llvm(arena, units, diagnostics, text);
    TextBuffer buffer;
    text_open(&buffer);
    Map defined = {0};
    for (uint32_t i = 0; i < units->count; i++) {
        const char *unit = arena_string(arena, units->items[i].data, units->items[i].size);
        if (kind == OUTPUT_ASSEMBLY)
            print_assembly(arena, buffer.stream, unit, i, &defined);
        else
            fputs(unit, buffer.stream);
    }
    *text = text_close(&buffer, arena);
    return true;
}
