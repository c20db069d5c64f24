// Integer arithmetic.
#include "codegen/emit_integer.h"

static bool is_signed(const Emitter *e) {
    return type_is_signed(e->op->types[0]);
}

void emit_integer_add(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    write_operand(e, 0, build_add(e, a, b));
}

void emit_integer_sub(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    write_operand(e, 0, build_sub(e, a, b));
}

void emit_saturating_add(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    write_operand(e, 0, call_like(e, e->op->opcode == OP_add ? "sadd.sat" : "ssub.sat", VALUES(a, b)));
}

Value integer_product(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    if (HAS(e->op, lo))
        return build_mul(e, a, b);
    unsigned bits = bits_of(a);
    a = build_resize(e, a, 2 * bits, is_signed(e));
    Value product = build_mul(e, a, build_resize(e, b, 2 * bits, is_signed(e)));
    return HAS(e->op, wide) ? product : build_resize(e, build_lshr_by(e, product, bits), bits, false);
}

static void write_with_addend(Emitter *e, Value product) {
    if (has_operand(e, 3)) {
        Value addend = read_operand(e, 3);
        product = HAS(e->op, sat) ? call_like(e, "sadd.sat", VALUES(product, addend))
                                  : build_add(e, product, addend);
    }
    write_operand(e, 0, product);
}

void emit_integer_multiply(Emitter *e) {
    write_with_addend(e, integer_product(e));
}

Value bit_field(Emitter *e, Value value, unsigned position, unsigned length, bool is_signed) {
    unsigned bits = bits_of(value);
    if (is_signed)
        return build_ashr_by(e, build_shl_by(e, value, bits - position - length), bits - length);
    value = build_lshr_by(e, value, position);
    return position + length == bits ? value : build_and_by(e, value, (UINT64_C(1) << length) - 1);
}

void emit_multiply24(Emitter *e) {
    unsigned bits = HAS(e->op, lo) ? 32 : 64;
    Value factors[2];
    for (unsigned i = 0; i < 2; i++)
        factors[i] =
            build_resize(e, bit_field(e, read_operand(e, 1 + i), 0, 24, is_signed(e)), bits, is_signed(e));
    Value product = build_mul(e, factors[0], factors[1]);
    write_with_addend(e, build_resize(e, build_lshr_by(e, product, HAS(e->op, lo) ? 0 : 16), 32, false));
}

void emit_sad(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    Value larger = build_max(e, a, b, is_signed(e));
    write_with_addend(e, build_sub(e, larger, build_min(e, a, b, is_signed(e))));
}

static Value magnitude(Emitter *e, Value value) {
    return call_like(e, "abs", VALUES(value, constant_bool(e, false)));
}

// LLVM may assume that no division is by zero, or of the least integer by -1. PTX lets both give any value.
static Value divide(Emitter *e, Value a, Value b) {
    bool is_remainder = e->op->opcode == OP_rem;
    LLVMOpcode opcode = is_remainder ? LLVMURem : LLVMUDiv;
    if (!is_signed(e))
        return LLVMBuildBinOp(e->builder, opcode, a, build_max(e, b, constant_like(b, 1), false), "");
    if (LLVMIsAConstantInt(b) && !LLVMIsNull(b) && LLVMConstIntGetSExtValue(b) != -1)
        return LLVMBuildBinOp(e->builder, is_remainder ? LLVMSRem : LLVMSDiv, a, b, "");
    // The hardware has no division, and LLVM's expansion would take magnitudes as well.
    Value divisor = build_max(e, magnitude(e, b), constant_like(b, 1), false);
    Value result = LLVMBuildBinOp(e->builder, opcode, magnitude(e, a), divisor, "");
    Value sign = build_ashr_by(e, is_remainder ? a : build_xor(e, a, b), bits_of(a) - 1);
    return build_sub(e, build_xor(e, result, sign), sign);
}

void emit_integer_divide(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    // At -O0, LLVM 22 cannot select a 16-bit division whose remainder is wanted too.
    unsigned bits = bits_of(a), working_bits = bits < 32 ? 32 : bits;
    a = build_resize(e, a, working_bits, is_signed(e));
    b = build_resize(e, b, working_bits, is_signed(e));
    write_operand(e, 0, build_resize(e, divide(e, a, b), bits, false));
}

void emit_integer_abs(Emitter *e) {
    write_operand(e, 0, magnitude(e, read_operand(e, 1)));
}

void emit_integer_neg(Emitter *e) {
    write_operand(e, 0, LLVMBuildNeg(e->builder, read_operand(e, 1), ""));
}

void emit_integer_min_max(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    Value result = (e->op->opcode == OP_min ? build_min : build_max)(e, a, b, is_signed(e));
    write_operand(e, 0, HAS(e->op, relu) ? build_max(e, result, constant_like(result, 0), true) : result);
}

// Multiplies `count` fields of `a` by as many of the low bytes of `b`, and adds them to `sum`.
static Value dot_fields(Emitter *e, unsigned count, Value a, bool a_signed, Value b, bool b_signed,
                        Value sum) {
    for (unsigned i = 0; i < count; i++) {
        Value left = bit_field(e, a, i * 32 / count, 32 / count, a_signed);
        sum = build_add(e, build_mul(e, left, bit_field(e, b, i * 8, 8, b_signed)), sum);
    }
    return sum;
}

Value dot_bytes(Emitter *e, Value a, bool a_signed, Value b, bool b_signed, Value sum) {
    Value wrap = constant_bool(e, false);
    if (target_can(e->target, CAN_DOT4_MIXED))
        return call_intrinsic(
            e, "amdgcn.sudot4", e->i32,
            VALUES(constant_bool(e, a_signed), a, constant_bool(e, b_signed), b, sum, wrap));
    if (!target_can(e->target, CAN_DOT4))
        return dot_fields(e, 4, a, a_signed, b, b_signed, sum);
    if (a_signed == b_signed)
        return call_like(e, a_signed ? "amdgcn.sdot4" : "amdgcn.udot4", VALUES(a, b, sum, wrap));
    // With its top bit flipped, a signed byte is unsigned and 128 too great.
    Value bias = constant_i32(e, 0x80808080), plain = a_signed ? b : a;
    sum = dot_bytes(e, build_xor(e, a_signed ? a : b, bias), false, plain, false, sum);
    return build_sub(e, sum, dot_bytes(e, bias, false, plain, false, constant_i32(e, 0)));
}

void emit_dp4a(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2), c = read_operand(e, 3);
    write_operand(e, 0, dot_bytes(e, a, is_signed(e), b, type_is_signed(e->op->types[1]), c));
}

void emit_dp2a(Emitter *e) {
    Value a = read_operand(e, 1), b = build_lshr_by(e, read_operand(e, 2), HAS(e->op, hi) ? 16 : 0);
    write_operand(e, 0,
                  dot_fields(e, 2, a, is_signed(e), b, type_is_signed(e->op->types[1]), read_operand(e, 3)));
}

Value clamp_to_bits(Emitter *e, Value value, unsigned bits, bool is_signed) {
    uint64_t greatest = UINT64_MAX >> (64 - bits + is_signed);
    Value high = constant_like(value, greatest), low = constant_like(value, is_signed ? ~greatest : 0);
    return build_min(e, build_max(e, value, low, true), high, true);
}
