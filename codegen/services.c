// Gives a unit the machine code of the services that it calls.
//
// Compiling a service would take longer than a small kernel does, in every unit, so the build has done it.
// The code goes into a function with no prologue, as assembly that names the registers it overwrites. LLVM
// then calls it and counts its registers as it would any other function's.
#include "codegen/services.h"

#include <string.h>

#include "abi/launch.h"
#include "codegen/threads/lanes.h"

// The calling convention's own registers, with the stack pointer between them.
enum { RETURN_ADDRESS_SGPR = 30, FRAME_POINTER_SGPR = 33 };

// LLVM's encoding of memory(read, inaccessiblemem: readwrite).
enum { WRITES_ONLY_ITS_OWN = 0x5d };

typedef struct MachineCode {
    const char *target, *function;
    unsigned vgprs, sgprs;
    const char *assembly;
} MachineCode;

static const MachineCode machine_code[] = {
#include SERVICE_CODE
};

static const MachineCode *find_code(const Processor *processor, const char *function) {
    const char *target = processor->generic ? processor->generic : processor->name;
    for (size_t i = 0; i < COUNT_OF(machine_code); i++)
        if (!strcmp(machine_code[i].target, target) && !strcmp(machine_code[i].function, function))
            return &machine_code[i];
    internal_error("%s was not built for %s", function, target);
}

// LLVM takes over a millisecond to find a clobber that is not a numbered register. So VCC is a result, and
// SCC is left out: every call sequence overwrites it already. If the service never returns, only the highest
// registers are named, for the count, and callers keep their values where they are.
static const char *overwritten_registers(Emitter *e, const MachineCode *code, bool returns) {
    char *list = arena_alloc(e->arena, (code->vgprs + code->sgprs + 2) * sizeof ",~{memory}");
    char *end = stpcpy(list, wave_size(e) == 64 ? "={vcc},~{memory}" : "={vcc_lo},~{memory}");
    for (unsigned i = returns ? 0 : code->vgprs - 1; i < code->vgprs; i++)
        end += sprintf(end, ",~{v%u}", i);
    for (unsigned i = returns ? 0 : code->sgprs - 1; i < code->sgprs; i++)
        if (i < RETURN_ADDRESS_SGPR || i > FRAME_POINTER_SGPR)
            end += sprintf(end, ",~{s%u}", i);
    return list;
}

static Value define_service(Emitter *e, const char *name, LLVMTypeRef type, const char *source,
                            Effect effect) {
    const MachineCode *code = find_code(e->target->processor, source);
    const char *constraints = overwritten_registers(e, code, effect != ENDS_KERNEL);
    Value function = LLVMAddFunction(e->llvm, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    static const char *const attributes[] = {"naked", "noinline", "convergent", "nounwind", "norecurse"};
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        add_attribute(e, function, attributes[i], NULL);
    // The kernel's loads then stay scalar, and may move past the call.
    if (effect != WRITES_MEMORY)
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                numbered_attribute(e, "memory", WRITES_ONLY_ITS_OWN));
    LLVMBuilderRef callers = e->builder;
    e->builder = LLVMCreateBuilderInContext(e->context);
    LLVMPositionBuilderAtEnd(e->builder, LLVMAppendBasicBlockInContext(e->context, function, ""));
    call_assembly(e, code->assembly, constraints, true, integer_type(e, wave_size(e)), NULL, 0);
    LLVMBuildUnreachable(e->builder);
    LLVMDisposeBuilder(e->builder);
    e->builder = callers;
    return function;
}

Value call_precompiled(Emitter *e, const char *source, Effect effect, LLVMTypeRef result,
                       const Value *arguments, size_t count) {
    // No PTX name holds a dot.
    const char *name = arena_format(e->arena, "%s.service", source);
    LLVMTypeRef type = signature_of(result, arguments, count);
    Value function = LLVMGetNamedFunction(e->llvm, name);
    if (!function)
        function = define_service(e, name, type, source, effect);
    return LLVMBuildCall2(e->builder, type, function, (Value *)arguments, (unsigned)count, "");
}

Value call_service(Emitter *e, const BuiltIn *service, LLVMTypeRef result, const Value *arguments,
                   size_t count) {
    e->services |= service->service;
    Effect effect = service->service == SERVICE_HEAP     ? WRITES_MEMORY
                    : service->service == SERVICE_ASSERT ? ENDS_KERNEL
                                                         : KEEPS_MEMORY;
    return call_precompiled(e, service->library_function, effect, result, arguments, count);
}
