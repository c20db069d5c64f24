// Links what a unit calls of our own device library and ROCm's, whose bitcode is built into the program.
#include <llvm-c/BitReader.h>
#include <string.h>

#include "codegen/bridge.h"
#include "codegen/emitter.h"

#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata." #name ",\"a\"\n.balign 8\n" #name "_start: .incbin \"" path "\"\n" #name \
            "_end:\n.popsection");                                                                           \
    extern const char name##_start[], name##_end[]

EMBED(devlib, DEVLIB_BITCODE);
EMBED(ocml, OCML_BITCODE);
EMBED(ockl, OCKL_BITCODE);

// Each may call those after it.
static const struct {
    const char *prefix; // of its functions' names; NULL for any but the others'
    const char *start, *end;
} libraries[] = {
    {NULL, devlib_start, devlib_end},
    {"__ocml_", ocml_start, ocml_end},
    {"__ockl_", ockl_start, ockl_end},
};

static bool starts_with(Value global, const char *prefix) {
    size_t length;
    return !strncmp(LLVMGetValueName2(global, &length), prefix, strlen(prefix));
}

static bool is_wanted(Emitter *e, const char *prefix) {
    for (Value function = LLVMGetFirstFunction(e->llvm); function; function = LLVMGetNextFunction(function)) {
        // PTX's own undefined functions are hidden or protected.
        if (!LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function) ||
            LLVMGetVisibility(function) != LLVMDefaultVisibility)
            continue;
        if (prefix ? starts_with(function, prefix) : !starts_with(function, "__oc"))
            return true;
    }
    return false;
}

static void link_library(Emitter *e, const char *start, const char *end) {
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(start, (size_t)(end - start), "library", false);
    LLVMModuleRef library;
    if (LLVMGetBitcodeModuleInContext2(e->context, buffer, &library))
        internal_error("a device library cannot be read");
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(e->llvm));
    bridge_link_needed(e->llvm, library);
}

// ROCm's libraries are steered by constants that the compiler defines.
static void define_controls(Emitter *e) {
    const struct {
        const char *name;
        unsigned value;
    } controls[] = {
        {"__oclc_ISA_version", e->target->processor->isa},
        {"__oclc_ABI_version", code_object_version(e->target)},
        {"__oclc_wavefrontsize64", e->target->processor->wave_size == 64},
        {"__oclc_daz_opt", e->unit->flush_f32},
        {"__oclc_correctly_rounded_sqrt32", true},
        {"__oclc_finite_only_opt", false},
        {"__oclc_unsafe_math_opt", false},
    };
    for (size_t i = 0; i < COUNT_OF(controls); i++) {
        Value global = LLVMGetNamedGlobal(e->llvm, controls[i].name);
        if (!global)
            continue;
        LLVMSetInitializer(global, constant_of(LLVMGlobalGetValueType(global), controls[i].value));
        LLVMSetLinkage(global, LLVMInternalLinkage);
        LLVMSetGlobalConstant(global, true);
    }
}

void link_libraries(Emitter *e) {
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (is_wanted(e, libraries[i].prefix))
            link_library(e, libraries[i].start, libraries[i].end);
    define_controls(e);
}
