// Makes one listing of a module's units. LLVM IR is linked, so that LLVM's tools can read it.
#include "driver/link.h"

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

bool link_text(Arena *arena, const Pieces *units, OutputKind kind, Diagnostics *diagnostics, Bytes *text) {
    if (units->count > 1 && (kind == OUTPUT_LLVM || kind == OUTPUT_LLVM_INPUT))
        return link_llvm(arena, units, diagnostics, text);
    TextBuffer buffer;
    text_open(&buffer);
    FOR_EACH (unit, *units)
        fwrite(unit->data, 1, unit->size, buffer.stream);
    *text = text_close(&buffer, arena);
    return true;
}
