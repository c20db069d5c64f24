// Arithmetic and comparison in the instruction's own mode. PTX gives each instruction a rounding and a .ftz;
// AMD gives them to the wave. Where the two agree, the operation is a plain one.
#include <stdio.h>

#include "codegen/floats/floats.h"
#include "codegen/pipeline/rewrite.h"

static const uint32_t F32_SIGN = 0x80000000, F32_ONE = 0x3f800000, F32_LEAST_NORMAL = 0x00800000;

static bool wave_flushes(const Emitter *e, Value value) {
    return e->unit->flush_f32 && element_type(value) == e->f32;
}

Value zero_where(Emitter *e, Value condition, Value value) {
    Value sign = build_and_by(e, element_bits(e, value), 1ull << (bits_of_type(element_type(value)) - 1));
    return build_select(e, condition, build_bitcast(e, sign, LLVMTypeOf(value)), value);
}

Value flush_subnormals(Emitter *e, Value value) {
    // The back end drops this after an operation that has flushed already.
    if (wave_flushes(e, value))
        return call_like(e, "canonicalize", VALUES(value));
    return zero_where(e, is_zero_or_subnormal(e, value), value);
}

Value flush_result(Emitter *e, Value result, Value doubled) {
    Value is_tiny = build_fcmp_with(e, LLVMRealOLT, build_fabs(e, doubled), 2 * least_normal(e, result));
    // Doubling an operand may have overflowed.
    return zero_where(e, build_or(e, is_tiny, is_zero_or_subnormal(e, result)), result);
}

Value flush_operand(Emitter *e, Value value) {
    if (!wave_flushes(e, value))
        return flush_subnormals(e, value);
    if (calls_intrinsic(value, "llvm.canonicalize"))
        value = LLVMGetOperand(value, 0);
    if (!LLVMIsConstant(value))
        return value;
    uint64_t bits = 0;
    if (!is_constant(element_bits(e, value), &bits))
        return hide_value(e, value);
    return (bits & ~F32_SIGN) < F32_LEAST_NORMAL ? build_bitcast(e, constant_i32(e, bits & F32_SIGN), e->f32)
                                                 : value;
}

// ---- Arithmetic

static unsigned operand_count(Arithmetic arithmetic) {
    return arithmetic == FLOAT_FMA ? 3 : 2;
}

static Value plain_arithmetic(Emitter *e, Arithmetic arithmetic, const Value *operands, bool may_fuse) {
    if (arithmetic == FLOAT_FMA)
        return build_fma(e, operands[0], operands[1], operands[2]);
    Value result = (arithmetic == FLOAT_ADD ? build_fadd : build_fmul)(e, operands[0], operands[1]);
    if (may_fuse && LLVMIsAInstruction(result))
        LLVMSetFastMathFlags(result, LLVMFastMathAllowContract);
    return result;
}

static Value flushed_half_arithmetic(Emitter *e, Arithmetic arithmetic, Value *operands) {
    Value result = plain_arithmetic(e, arithmetic, operands, false);
    if (arithmetic == FLOAT_ADD) // a tiny sum is exact
        return flush_subnormals(e, result);
    for (unsigned i = 0; i < operand_count(arithmetic); i += 2)
        operands[i] = build_fadd(e, operands[i], operands[i]);
    return flush_result(e, result, plain_arithmetic(e, arithmetic, operands, false));
}

// LLVM folds constants, x + -0 and x * 1 without flushing. Hiding a constant stops all three.
static void prevent_folding(Emitter *e, Arithmetic arithmetic, Value *operands) {
    unsigned count = operand_count(arithmetic), constants = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t bits = 0;
        if (!LLVMIsAConstantFP(operands[i]) || !is_constant(element_bits(e, operands[i]), &bits))
            continue;
        bool is_identity = arithmetic == FLOAT_MULTIPLY ? (bits & ~F32_SIGN) == F32_ONE : bits == F32_SIGN;
        if (++constants == count || is_identity)
            operands[i] = hide_value(e, operands[i]);
    }
}

// Values of the MODE register's fields. Each holds two bits for f32, then two for f16 and f64.
enum { DENORMALS_FLUSH_F32 = 12, DENORMALS_KEPT = 15 };

static void print_mode_change(FILE *text, const Target *target, int rounding, int denormals) {
    if (target_can(target, CAN_MODE_INSTRUCTIONS)) {
        if (rounding >= 0)
            fprintf(text, "s_round_mode %d\n", rounding);
        if (denormals >= 0)
            fprintf(text, "s_denorm_mode %d\n", denormals);
    } else if (denormals < 0) {
        fprintf(text, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), %d\n", rounding);
    } else {
        fprintf(text, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), %d\n",
                denormals << 4 | (rounding < 0 ? 0 : rounding));
    }
}

// LLVM looks for no hazards between inline assembly and the instructions around it, so these waits stand in.
static void print_waits_before(FILE *text, const Emitter *e, bool sets_denormals) {
    if (!target_can(e->target, CAN_MODE_INSTRUCTIONS)) {
        // The longest that a result of a matrix core needs; else the two between writes of one register.
        bool after_mfma = e->unit->multiplies_matrices && target_can(e->target, CAN_MFMA);
        fputs(after_mfma ? "s_nop 15\ns_nop 3\n" : "s_nop 1\n", text);
        return;
    }
    if (target_can(e->target, HAS_TRANS_USE_HAZARD))
        fputs("s_waitcnt_depctr 0xfff\n", text);
    if (sets_denormals) // gfx10 needs three wait states after a floating-point atomic
        fputs("s_nop 2\n", text);
}

// LLVM moves plain operations across a write of the mode, so the write, the operation and the write back
// are one piece of assembly.
static Value switched_arithmetic(Emitter *e, Arithmetic arithmetic, const Value *operands, FloatMode mode) {
    static const char *const names[] = {[FLOAT_ADD] = "add", [FLOAT_MULTIPLY] = "mul", [FLOAT_FMA] = "fma"};
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    bool rounds = mode.rounding != ROUND_NEAREST;
    bool sets_denormals = mode.flush != wave_flushes(e, operands[0]);
    bool pads = !target_can(e->target, CAN_MODE_INSTRUCTIONS);

    char buffer[320];
    FILE *text = fmemopen(buffer, sizeof buffer, "w");
    print_waits_before(text, e, sets_denormals);
    int wanted = mode.flush ? DENORMALS_FLUSH_F32 : DENORMALS_KEPT;
    int usual = mode.flush ? DENORMALS_KEPT : DENORMALS_FLUSH_F32;
    print_mode_change(text, e->target, rounds ? (int)mode.rounding * 5 : -1, sets_denormals ? wanted : -1);
    fprintf(text, "v_%s_f%u $0, $1, $2%s\n%s", names[arithmetic], bits_of_type(type),
            arithmetic == FLOAT_FMA ? ", $3" : "", pads ? "s_nop 0\n" : "");
    print_mode_change(text, e->target, rounds ? ROUND_NEAREST : -1, sets_denormals ? usual : -1);
    if (pads)
        fputs("s_nop 3", text);
    fclose(text);
    return call_assembly(e, buffer, arithmetic == FLOAT_FMA ? "=v,v,v,v" : "=v,v,v", false, type, operands,
                         operand_count(arithmetic));
}

Value float_arithmetic(Emitter *e, Arithmetic arithmetic, const Value *operands, FloatMode mode) {
    unsigned count = operand_count(arithmetic);
    bool is_half = element_type(operands[0]) == e->f16;
    Value prepared[3] = {0};
    if (!is_half && (mode.rounding != ROUND_NEAREST || mode.flush != wave_flushes(e, operands[0]))) {
        Value results[2] = {0};
        unsigned elements = element_count(operands[0]);
        for (unsigned element = 0; element < elements; element++) {
            for (unsigned i = 0; i < count; i++)
                prepared[i] = element_of(e, operands[i], element);
            results[element] = switched_arithmetic(e, arithmetic, prepared, mode);
        }
        return join_elements(e, results, elements);
    }
    if (!mode.flush)
        return plain_arithmetic(e, arithmetic, operands, mode.may_fuse);

    for (unsigned i = 0; i < count; i++)
        prepared[i] = flush_operand(e, operands[i]);
    if (is_half)
        return flushed_half_arithmetic(e, arithmetic, prepared);
    prevent_folding(e, arithmetic, prepared);
    return plain_arithmetic(e, arithmetic, prepared, mode.may_fuse);
}

// ---- Comparison

// Integers that are ordered as the f32 numbers are, for a wave that would compare subnormals as zeros.
static Value ordering_key(Emitter *e, Value value, bool zeros_differ) {
    Value bits = element_bits(e, value), sign = build_ashr_by(e, bits, 31);
    Value key = build_xor(e, build_and_by(e, bits, ~F32_SIGN), sign);
    return zeros_differ ? key : build_sub(e, key, sign);
}

static Value compare_as_integers(Emitter *e, LLVMRealPredicate predicate, Value a, Value b) {
    // A predicate's bits say whether it holds for equal, greater, less and unordered operands.
    static const LLVMIntPredicate relations[] = {
        [LLVMRealOEQ] = LLVMIntEQ,  [LLVMRealOGT] = LLVMIntSGT, [LLVMRealOGE] = LLVMIntSGE,
        [LLVMRealOLT] = LLVMIntSLT, [LLVMRealOLE] = LLVMIntSLE, [LLVMRealONE] = LLVMIntNE,
    };
    Value left = ordering_key(e, a, false), right = ordering_key(e, b, false);
    Value holds = build_icmp(e, relations[predicate & LLVMRealORD], left, right);
    return predicate & LLVMRealUNO ? build_or(e, holds, build_fcmp(e, LLVMRealUNO, a, b))
                                   : build_and(e, holds, build_fcmp(e, LLVMRealORD, a, b));
}

Value float_compare(Emitter *e, LLVMRealPredicate predicate, Value a, Value b, bool flush) {
    if (predicate == LLVMRealORD || predicate == LLVMRealUNO)
        return build_fcmp(e, predicate, a, b);
    if (flush) {
        a = flush_operand(e, a);
        b = flush_operand(e, b);
    } else if (wave_flushes(e, a)) {
        return compare_as_integers(e, predicate, a, b);
    }
    return build_fcmp(e, predicate, a, b);
}

Value float_extreme(Emitter *e, Value a, Value b, bool is_max, bool propagate_nan, bool flush) {
    if (!flush && wave_flushes(e, a)) {
        Value left = ordering_key(e, a, true), right = ordering_key(e, b, true);
        Value result = build_select(e, build_icmp(e, is_max ? LLVMIntSGT : LLVMIntSLT, left, right), a, b);
        result = build_select(e, is_nan(e, a), propagate_nan ? a : b, result);
        return build_select(e, is_nan(e, b), propagate_nan ? b : a, result);
    }
    static const char *const names[2][2] = {{"minimumnum", "minimum"}, {"maximumnum", "maximum"}};
    Value result = call_like(e, names[is_max][propagate_nan], VALUES(a, b));
    // Flushing keeps the order, so the operands need none.
    return flush ? flush_subnormals(e, result) : result;
}
