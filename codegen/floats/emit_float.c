// Floating-point add, multiply, fma, sign operations, minimum, maximum and classification.
#include "codegen/floats/floats.h"

static bool is_splat(Value value, double number) {
    return value == constant_float_like(value, number); // constants are unique
}

// An f32 sum or product of bf16 numbers can be rounded again, but an fma cannot: where the product lies half
// way between two results, an addend too small for f32 still breaks the tie. The product then has the larger
// magnitude, so `error` is exact.
static Value bfloat_fma(Emitter *e, const Value *operands) {
    FloatMode mode = {0};
    Value sum = float_arithmetic(e, FLOAT_FMA, operands, mode);
    if (is_splat(operands[0], 1) || is_splat(operands[1], 1) || is_splat(operands[2], -0.0))
        return sum;
    Value rest =
        float_arithmetic(e, FLOAT_FMA, (Value[]){operands[0], operands[1], build_fneg(e, sum)}, mode);
    Value error = element_bits(e, float_arithmetic(e, FLOAT_ADD, (Value[]){rest, operands[2]}, mode));
    Value bits = element_bits(e, sum);
    Value is_tie = build_icmp_with(e, LLVMIntEQ, build_and_by(e, bits, 0xffff), 0x8000);
    Value is_false_tie = build_and(e, is_tie, build_icmp_with(e, LLVMIntNE, error, 0));
    Value step = build_or_by(e, build_ashr_by(e, build_xor(e, error, bits), 31), 1);
    return build_bitcast(e, build_select(e, is_false_tie, build_add(e, bits, step), bits), LLVMTypeOf(sum));
}

// The NaN that a tensor copy writes for an element out of bounds.
static Value is_out_of_bounds(Emitter *e, Value value) {
    Value bits = element_type(value) == e->f16 ? element_bits(e, value) : upper_halves(e, value);
    return build_icmp_with(e, LLVMIntEQ, build_and_by(e, bits, 0x7fff), 0x7ff7);
}

void emit_float_arithmetic(Emitter *e) {
    const Operation *op = e->op;
    unsigned count = e->instruction->operand_count - 1;
    Value operands[3] = {0};
    for (unsigned i = 0; i < count; i++) {
        operands[i] = read_float(e, i + 1);
        if (op->types[1] != TYPE_none)
            operands[i] = widen_float(e, operands[i], e->f32);
    }
    if (op->opcode == OP_sub)
        operands[1] = build_fneg(e, operands[1]);

    Arithmetic arithmetic = count == 3 ? FLOAT_FMA : op->opcode == OP_mul ? FLOAT_MULTIPLY : FLOAT_ADD;
    bool bfloat = is_bfloat(op->types[0]);
    FloatMode mode = {rounding_of(op), .flush = HAS(op, ftz), .may_fuse = !HAS(op, rn) && !bfloat};
    Value result = bfloat && count == 3 && HAS(op, rn) ? bfloat_fma(e, operands)
                                                       : float_arithmetic(e, arithmetic, operands, mode);
    if (HAS(op, oob)) {
        Value outside = is_out_of_bounds(e, operands[0]);
        outside = build_or(e, outside, is_out_of_bounds(e, operands[1]));
        result = build_select(e, outside, constant_float_like(result, 0), result);
    }
    if (HAS(op, sat))
        result = saturate_float(e, result);
    if (HAS(op, relu))
        result = clear_negative(e, result);
    write_operand(e, 0, bfloat ? narrow_to_bfloat(e, result, mode.rounding) : result);
}

void emit_float_sign(Emitter *e) {
    Value value = read_operand(e, 1);
    bool negates = e->op->opcode == OP_neg;
    if (is_bfloat(e->op->types[0])) {
        Value signs = constant_like(value, e->op->types[0] == TYPE_bf16 ? 0x8000 : 0x80008000);
        value = negates ? build_xor(e, value, signs) : build_and(e, value, build_not(e, signs));
    } else {
        value = negates ? build_fneg(e, value) : build_fabs(e, value);
    }
    write_operand(e, 0, HAS(e->op, ftz) ? flush_subnormals(e, value) : value);
}

void emit_float_min_max(Emitter *e) {
    const Operation *op = e->op;
    Value result = NULL, signs = NULL;
    for (unsigned i = 1; i < e->instruction->operand_count; i++) {
        Value value = read_float(e, i);
        if (HAS(op, xorsign))
            signs = signs ? build_xor(e, signs, element_bits(e, value)) : element_bits(e, value);
        if (HAS(op, abs))
            value = build_fabs(e, value);
        result = result ? float_extreme(e, result, value, op->opcode == OP_max, HAS(op, NaN), HAS(op, ftz))
                        : value;
    }
    if (signs) {
        signs = build_bitcast(e, signs, LLVMTypeOf(result));
        result = call_like(e, "copysign", VALUES(result, signs));
    }
    write_operand(e, 0, is_bfloat(op->types[0]) ? upper_halves(e, result) : result);
}

void emit_copysign(Emitter *e) {
    Value sign = read_operand(e, 1), magnitude = read_operand(e, 2);
    write_operand(e, 0, call_like(e, "copysign", VALUES(magnitude, sign)));
}

void emit_testp(Emitter *e) {
    enum { NAN = 0x003, INFINITE = 0x204, NORMAL = 0x108, SUBNORMAL = 0x090, ZERO = 0x060 }; // LLVM's classes
    static const struct {
        const char *word;
        unsigned classes;
    } tests[] = {
        {"finite", NORMAL | SUBNORMAL | ZERO},
        {"infinite", INFINITE},
        {"number", INFINITE | NORMAL | SUBNORMAL | ZERO},
        {"notanumber", NAN},
        {"normal", NORMAL | ZERO},
        {"subnormal", SUBNORMAL},
    };
    Value value = read_operand(e, 1), classes = constant_i32(e, FIND_ROW(e->op, tests)->classes);
    write_operand(e, 0, call_intrinsic(e, "is.fpclass", e->i1, VALUES(value, classes)));
}
