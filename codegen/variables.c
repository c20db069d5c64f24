// The module's .global and .const variables.
#include <string.h>

#include "abi/launch.h"
#include "codegen/textures/descriptors.h"

// Named as a C identifier, so that the linker marks its bounds.
#define CONSTANT_BANK "ptx2gcn_const"

enum { ADDRESS_BYTES = 8 };

typedef ARRAY(Value) Pieces;

static bool is_opaque(const Variable *variable) {
    return type_info[variable->type].kind == KIND_OPAQUE;
}

static void add_bytes(Emitter *e, Pieces *pieces, const Variable *variable, uint64_t from, uint64_t to) {
    uint64_t initial_end = variable->initial_size < to ? variable->initial_size : to;
    if (from < initial_end) {
        PUSH(e->arena, *pieces,
             LLVMConstStringInContext2(e->context, (const char *)variable->initial + from, initial_end - from,
                                       true));
        from = initial_end;
    }
    if (from < to)
        PUSH(e->arena, *pieces, LLVMConstNull(LLVMArrayType2(e->i8, to - from)));
}

// How many relocations, from `first` on, make one whole address; 0 if they do not. The loader can write no
// less.
static uint32_t whole_address(const Relocation *first, const Relocation *end) {
    if (first->size == ADDRESS_BYTES)
        return 1;
    if (end - first < ADDRESS_BYTES)
        return 0;
    for (uint8_t i = 0; i < ADDRESS_BYTES; i++) {
        const Relocation *part = first + i;
        if (part->size != 1 || part->byte != i || part->offset != first->offset + i ||
            part->target.kind != first->target.kind || part->target.index != first->target.index ||
            part->target.value != first->target.value)
            return 0;
    }
    return ADDRESS_BYTES;
}

// NULL if the address is not known at load time.
static Value relocated(Emitter *e, const Operand *target) {
    if (target->kind == OPERAND_FUNCTION)
        return e->functions[target->index];
    if (e->module->variables.items[target->index].is_managed || !e->variables[target->index])
        return NULL;
    Value offset = constant_i64(e, (uint64_t)target->value);
    return LLVMConstGEP2(e->i8, e->variables[target->index], &offset, 1);
}

// Until all variables are declared, `resolve` is false and addresses are null: only the type is wanted.
static Value initialiser(Emitter *e, const Variable *variable, bool resolve) {
    Pieces pieces = {0};
    uint64_t offset = 0;
    for (uint32_t i = 0; i < variable->relocations.count;) {
        const Relocation *relocation = &variable->relocations.items[i];
        uint32_t parts = whole_address(relocation, variable->relocations.items + variable->relocations.count);
        Value address = resolve ? relocated(e, &relocation->target) : NULL;
        if (resolve && (!parts || !address))
            diag_error(e->diagnostics, variable->location,
                       "the initialiser of '%s' holds %s, which is unsupported", variable->name,
                       parts ? "the address of a managed or shared variable" : "part of an address");
        if (!parts)
            break;
        add_bytes(e, &pieces, variable, offset, relocation->offset);
        PUSH(e->arena, pieces, address ? LLVMConstPtrToInt(address, e->i64) : constant_i64(e, 0));
        offset = relocation->offset + ADDRESS_BYTES;
        i += parts;
    }
    add_bytes(e, &pieces, variable, offset, variable->size);
    return pieces.count == 1 ? pieces.items[0]
                             : LLVMConstStructInContext(e->context, pieces.items, pieces.count, true);
}

static Value add_global(Emitter *e, const Variable *variable, const char *name, LLVMTypeRef type,
                        unsigned alignment) {
    Value global = LLVMAddGlobalInAddressSpace(e->llvm, type, name,
                                               variable->space == SPACE_CONST ? AS_CONSTANT : AS_GLOBAL);
    LLVMSetAlignment(global, alignment);
    if (variable->linkage == LINKAGE_INTERNAL) {
        LLVMSetLinkage(global, LLVMInternalLinkage);
        LLVMSetGlobalConstant(global, true);
        return global;
    }
    LLVMSetVisibility(global, LLVMProtectedVisibility);
    if (variable->linkage != LINKAGE_EXTERN)
        LLVMSetExternallyInitialized(global, true);
    if (variable->linkage != LINKAGE_EXTERN && variable->space == SPACE_CONST)
        LLVMSetSection(global, CONSTANT_BANK);
    return global;
}

static Value declare_variable(Emitter *e, const Variable *variable) {
    if (is_opaque(variable))
        return add_global(e, variable, variable->name, LLVMArrayType2(e->i8, sizeof(TextureDescriptor)),
                          _Alignof(TextureDescriptor));
    if (variable->is_managed)
        return add_global(e, variable, variable->name, e->i64, ADDRESS_BYTES);
    // Scalar loads read whole words.
    unsigned alignment = variable->alignment > 4 ? variable->alignment : 4;
    return add_global(e, variable, variable->name, LLVMTypeOf(initialiser(e, variable, false)), alignment);
}

static void define_variable(Emitter *e, const Variable *variable, Value global) {
    if (!variable->is_managed && !is_opaque(variable)) {
        LLVMSetInitializer(global, initialiser(e, variable, true));
        VariableNote note = {.kind = VARIABLE_CONSTANT, .alignment = variable->alignment};
        if (variable->space == SPACE_CONST && variable->linkage != LINKAGE_INTERNAL)
            add_note(e, NOTE_VARIABLE, &note, sizeof note, variable->name);
        return;
    }
    LLVMSetInitializer(global,
                       variable->is_managed ? constant_i64(e, 0) : reference_initialiser(e, variable));
    VariableNote note = {.kind = variable->is_managed ? VARIABLE_MANAGED : reference_kind(variable->type),
                         .alignment = variable->alignment};
    if (variable->is_managed) {
        Value image = initialiser(e, variable, true);
        const char *name = arena_format(e->arena, "%s" MANAGED_SUFFIX, variable->name);
        LLVMSetInitializer(add_global(e, variable, name, LLVMTypeOf(image), variable->alignment), image);
    }
    add_note(e, NOTE_VARIABLE, &note, sizeof note, variable->name);
}

void declare_variables(Emitter *e) {
    uint32_t count = e->module->variables.count;
    const Variable *variables = e->module->variables.items;
    e->variables = NEW_ARRAY(e->arena, Value, count);
    for (uint32_t i = 0; i < count; i++)
        if (variables[i].space != SPACE_SHARED)
            e->variables[i] = declare_variable(e, &variables[i]);
    for (uint32_t i = 0; i < count; i++)
        if (e->variables[i] && variables[i].linkage != LINKAGE_EXTERN)
            define_variable(e, &variables[i], e->variables[i]);
}

Value constant_bank_bound(Emitter *e, bool end) {
    const char *name = end ? "__stop_" CONSTANT_BANK : "__start_" CONSTANT_BANK;
    Value bound = LLVMGetNamedGlobal(e->llvm, name);
    if (bound)
        return bound;
    bound = LLVMAddGlobalInAddressSpace(e->llvm, LLVMArrayType2(e->i8, 0), name, AS_CONSTANT);
    LLVMSetVisibility(bound, LLVMHiddenVisibility);
    // The bank must exist even if the module has no .const variable.
    if (end)
        PUSH(e->arena, e->records, (Record){CONSTANT_BANK, constant_i32(e, 0), true});
    return bound;
}
