// mov, and moves between state spaces.
#include "codegen/emitter.h"

void emit_mov(Emitter *e) {
    const Operand *source = &e->operands[1];
    bool is_copy = source->kind == OPERAND_REGISTER && !source->negated &&
                   e->operands[0].kind == OPERAND_REGISTER &&
                   !origin_is_based(e->function.facts->registers[source->index].origin);
    // A copy keeps its value's LLVM type, whatever type the instruction names.
    write_operand(e, 0, is_copy ? read_register(e, source->index) : read_value(e, source));
}

static bool is_window(Space space) {
    return space == SPACE_SHARED || space == SPACE_LOCAL;
}

static AddressSpace window_space(Space space) {
    return space == SPACE_SHARED ? AS_LDS : AS_PRIVATE;
}

static Origin result_origin(const Emitter *e) {
    return e->raw_offsets ? e->function.facts->registers[e->operands[0].index].origin : ORIGIN_PLAIN;
}

void emit_to_generic(Emitter *e) {
    if (type_bits(e->op->types[0]) != 64) {
        instruction_error(e, "a generic address needs 64 bits");
        return;
    }
    Origin origin = result_origin(e);
    e->raw_offsets = origin == ORIGIN_GENERIC_FRAME;
    Value address = read_operand(e, 1);
    if (is_window(e->op->space) && !origin_is_based(origin))
        address = build_add(e, aperture(e, window_space(e->op->space)), address);
    write_operand(e, 0, address);
}

void emit_from_generic(Emitter *e) {
    Value address = read_operand(e, 1);
    if (is_window(e->op->space) && !e->raw_offsets)
        address = build_and_by(e, address, UINT32_MAX);
    write_operand(e, 0, address);
}

static Value is_in_window(Emitter *e, Value address, Space space) {
    const Operand *source = &e->operands[1];
    Origin origin =
        source->kind == OPERAND_REGISTER ? e->function.facts->registers[source->index].origin : ORIGIN_MIXED;
    if (origin_is_based(origin) && origin != ORIGIN_FRAME)
        return constant_bool(e, (origin == ORIGIN_GENERIC_SHARED) == (space == SPACE_SHARED));
    if (origin <= ORIGIN_PLAIN)
        return constant_bool(e, false);
    const char *test = space == SPACE_SHARED ? "amdgcn.is.shared" : "amdgcn.is.private";
    return call_intrinsic(e, test, e->i1, VALUES(build_pointer(e, address, AS_FLAT)));
}

static Value is_within(Emitter *e, Value address, Value start, Value size) {
    return build_icmp(e, LLVMIntULT, build_sub(e, address, start), size);
}

static Value is_constant_memory(Emitter *e, Value address) {
    Value start = pointer_bits(e, constant_bank_bound(e, false));
    return is_within(e, address, start, build_sub(e, pointer_bits(e, constant_bank_bound(e, true)), start));
}

static Value is_in_space(Emitter *e, Value address, Space space) {
    if (is_window(space))
        return is_in_window(e, address, space);
    if (space == SPACE_CONST)
        return is_constant_memory(e, address);
    if (space == SPACE_PARAM) {
        Value start = kernel_parameters_bound(e, false);
        return is_within(e, address, start, build_sub(e, kernel_parameters_bound(e, true), start));
    }
    Value shared = is_in_window(e, address, SPACE_SHARED);
    Value window = build_or(e, shared, is_in_window(e, address, SPACE_LOCAL));
    return build_not(e, build_or(e, window, is_constant_memory(e, address)));
}

void emit_isspacep(Emitter *e) {
    write_operand(e, 0, is_in_space(e, build_resize(e, read_operand(e, 1), 64, false), e->op->space));
}
