// Logic, shifts, and operations on bit fields.
#include "codegen/emit_integer.h"

static Value build_logic(Emitter *e, Opcode opcode, Value a, Value b) {
    return (opcode == OP_and ? build_and : opcode == OP_or ? build_or : build_xor)(e, a, b);
}

void emit_logic(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    write_operand(e, 0, build_logic(e, e->op->opcode, a, b));
}

void emit_not(Emitter *e) {
    write_operand(e, 0, build_not(e, read_operand(e, 1)));
}

void emit_cnot(Emitter *e) {
    Value a = read_operand(e, 1);
    write_operand(e, 0, build_resize(e, build_icmp_with(e, LLVMIntEQ, a, 0), bits_of(a), false));
}

// The function of `count` inputs whose truth table is `table`, split on the first input.
static Value lookup(Emitter *e, const Value *inputs, unsigned count, unsigned table) {
    if (!count)
        return constant_i32(e, table ? UINT32_MAX : 0);
    unsigned half = 1U << (count - 1), all = (1U << half) - 1;
    unsigned if_clear = table & all, if_set = table >> half;
    if (if_set == if_clear)
        return lookup(e, inputs + 1, count - 1, if_set);
    if (!if_clear || if_clear == all) {
        Value rest = lookup(e, inputs + 1, count - 1, if_set);
        return if_clear ? build_or(e, build_not(e, inputs[0]), rest) : build_and(e, inputs[0], rest);
    }
    Value clear = lookup(e, inputs + 1, count - 1, if_clear);
    if (!if_set || if_set == all)
        return if_set ? build_or(e, inputs[0], clear) : build_and(e, build_not(e, inputs[0]), clear);
    if ((if_set ^ if_clear) == all)
        return build_xor(e, inputs[0], clear);
    Value differs = build_xor(e, lookup(e, inputs + 1, count - 1, if_set), clear);
    return build_xor(e, build_and(e, inputs[0], differs), clear);
}

void emit_lop3(Emitter *e) {
    Value inputs[3];
    for (unsigned i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = read_operand(e, 1 + i);
    Value result = lookup(e, inputs, COUNT_OF(inputs), e->operands[4].value & 0xff);
    if (has_operand(e, 5)) {
        Value other = read_operand(e, 5), any = build_icmp_with(e, LLVMIntNE, result, 0);
        write_value(e, second_result(&e->operands[0]),
                    build_logic(e, HAS(e->op, and) ? OP_and : OP_or, any, other));
    }
    write_operand(e, 0, result);
}

static LLVMOpcode right_shift(const Emitter *e) {
    return type_is_signed(e->op->types[0]) ? LLVMAShr : LLVMLShr;
}

void emit_shift(Emitter *e) {
    Value a = read_operand(e, 1), amount = read_operand(e, 2);
    write_operand(e, 0, shift_clamped(e, e->op->opcode == OP_shl ? LLVMShl : right_shift(e), a, amount));
}

void emit_funnel_shift(Emitter *e) {
    Value low = read_operand(e, 1), high = read_operand(e, 2), amount = read_operand(e, 3);
    bool left = has_word(e->op, "l");
    Value result = call_like(e, left ? "fshl" : "fshr", VALUES(high, low, amount));
    if (HAS(e->op, clamp))
        result = build_select(e, build_icmp_with(e, LLVMIntULT, amount, 32), result, left ? low : high);
    write_operand(e, 0, result);
}

static Value population(Emitter *e, Value a) {
    return build_resize(e, call_like(e, "ctpop", VALUES(a)), 32, false);
}

static Value leading_zeros(Emitter *e, Value a) {
    return build_resize(e, call_like(e, "ctlz", VALUES(a, constant_bool(e, false))), 32, false);
}

void emit_popc(Emitter *e) {
    write_operand(e, 0, population(e, read_operand(e, 1)));
}

void emit_clz(Emitter *e) {
    write_operand(e, 0, leading_zeros(e, read_operand(e, 1)));
}

void emit_brev(Emitter *e) {
    write_operand(e, 0, call_like(e, "bitreverse", VALUES(read_operand(e, 1))));
}

void emit_bfind(Emitter *e) {
    Value a = read_operand(e, 1);
    unsigned top = bits_of(a) - 1;
    if (type_is_signed(e->op->types[0]))
        a = build_xor(e, a, build_ashr_by(e, a, top));
    Value zeros = leading_zeros(e, a);
    if (has_word(e->op, "shiftamt"))
        write_operand(
            e, 0, build_select(e, build_icmp_with(e, LLVMIntEQ, a, 0), constant_i32(e, UINT32_MAX), zeros));
    else
        write_operand(e, 0, build_sub(e, constant_i32(e, top), zeros));
}

// The position of the set bit that has `rank` others below it, by halving.
static Value nth_set_bit(Emitter *e, Value mask, Value rank) {
    Value position = constant_i32(e, 0);
    for (unsigned width = 16; width; width /= 2) {
        Value below = population(e, build_and_by(e, build_lshr(e, mask, position), (1U << width) - 1));
        Value beyond = build_icmp(e, LLVMIntUGE, rank, below);
        rank = build_select(e, beyond, build_sub(e, rank, below), rank);
        position = build_select(e, beyond, build_or_by(e, position, width), position);
    }
    return position;
}

void emit_fns(Emitter *e) {
    Value mask = read_operand(e, 1), base = read_operand(e, 2), offset = read_operand(e, 3);
    // Searching down is searching up in the mirror image.
    Value down = build_icmp_with(e, LLVMIntSLT, offset, 0), here = build_icmp_with(e, LLVMIntEQ, offset, 0);
    Value mirror = build_select(e, down, constant_i32(e, 31), constant_i32(e, 0));
    mask = build_select(e, down, call_like(e, "bitreverse", VALUES(mask)), mask);
    Value window = build_select(e, here, constant_i32(e, 1), constant_i32(e, UINT32_MAX));
    mask = build_and(e, mask, shift_clamped(e, LLVMShl, window, build_xor(e, base, mirror)));
    Value distance = call_like(e, "abs", VALUES(offset, constant_bool(e, false)));
    Value rank = call_like(e, "usub.sat", VALUES(distance, constant_i32(e, 1)));
    Value position = build_xor(e, nth_set_bit(e, mask, rank), mirror);
    Value found = build_icmp(e, LLVMIntULT, rank, population(e, mask));
    write_operand(e, 0, build_select(e, found, position, constant_i32(e, UINT32_MAX)));
}

static Value low_mask(Emitter *e, Value like, Value length) {
    return build_not(e, shift_clamped(e, LLVMShl, constant_like(like, UINT64_MAX), length));
}

// The low `length` bits, extended by the instruction's type. A length of zero gives zero.
static Value extend_low_bits(Emitter *e, Value a, Value length) {
    if (!type_is_signed(e->op->types[0]))
        return build_and(e, a, low_mask(e, a, length));
    Value bits = constant_i32(e, bits_of(a));
    Value spare = build_sub(e, bits, build_min(e, length, bits, false));
    return shift_clamped(e, LLVMAShr, shift_clamped(e, LLVMShl, a, spare), spare);
}

// The manual takes positions and lengths modulo 256. The GPU does so only in the 32-bit forms.
static Value field_operand(Emitter *e, unsigned index) {
    Value value = read_operand(e, index);
    return type_bits(e->op->types[0]) == 32 ? build_and_by(e, value, 0xff) : value;
}

void emit_bfe(Emitter *e) {
    Value a = read_operand(e, 1), position = field_operand(e, 2), length = field_operand(e, 3);
    write_operand(e, 0, extend_low_bits(e, shift_clamped(e, right_shift(e), a, position), length));
}

void emit_bfi(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2), position = field_operand(e, 3);
    Value mask = shift_clamped(e, LLVMShl, low_mask(e, a, field_operand(e, 4)), position);
    Value field = build_and(e, shift_clamped(e, LLVMShl, a, position), mask);
    write_operand(e, 0, build_or(e, field, build_and(e, b, build_not(e, mask))));
}

static Value wrapped_operand(Emitter *e, unsigned index) {
    return HAS(e->op, wrap) ? build_and_by(e, read_operand(e, index), 31) : read_operand(e, index);
}

void emit_szext(Emitter *e) {
    Value a = read_operand(e, 1);
    write_operand(e, 0, extend_low_bits(e, a, wrapped_operand(e, 2)));
}

void emit_bmsk(Emitter *e) {
    Value position = wrapped_operand(e, 1), length = wrapped_operand(e, 2);
    write_operand(e, 0, shift_clamped(e, LLVMShl, low_mask(e, length, length), position));
}
