// The approximate instructions. AMD's f32 rcp, rsq, sqrt, exp and log flush subnormals whatever the wave's
// mode, so each is the .ftz form as it stands; the other forms scale their way around the subnormals.
#include <math.h>

#include "codegen/floats/floats.h"

// LLVM would fold a constant without flushing.
static Value hardware(Emitter *e, const char *name, Value value) {
    return call_on_elements(e, name, LLVMIsConstant(value) ? hide_value(e, value) : value);
}

static Value multiply(Emitter *e, Value a, Value b) {
    return float_arithmetic(e, FLOAT_MULTIPLY, (Value[]){a, b}, (FloatMode){.flush = HAS(e->op, ftz)});
}

static Value choose(Emitter *e, Value condition, double yes, double no) {
    return build_select(e, condition, LLVMConstReal(e->f32, yes), LLVMConstReal(e->f32, no));
}

static Value is_huge(Emitter *e, Value value) {
    return build_fcmp_with(e, LLVMRealOGT, build_fabs(e, value), 0x1p126);
}

// The factor that makes both a divisor and its reciprocal normal.
static Value divisor_scale(Emitter *e, Value divisor, bool full_range) {
    Value scale = constant_float_like(divisor, 1);
    if (full_range)
        scale = choose(e, is_huge(e, divisor), 0.25, 1);
    if (!HAS(e->op, ftz))
        scale = build_select(e, is_zero_or_subnormal(e, divisor), constant_float_like(scale, 0x1p24), scale);
    return scale;
}

// A constant divisor, as in a mean, becomes a multiplication.
static Value reciprocal(Emitter *e, Value value) {
    if (LLVMIsAConstantFP(value) && is_huge(e, value) == constant_bool(e, false) &&
        is_zero_or_subnormal(e, value) == constant_bool(e, false))
        return build_fdiv(e, constant_float_like(value, 1), value);
    return hardware(e, "amdgcn.rcp", value);
}

void emit_approximate_divide(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    Value scale = divisor_scale(e, b, HAS(e->op, full));
    if (scale != constant_float_like(b, 1)) {
        a = multiply(e, a, scale);
        b = multiply(e, b, scale);
    }
    write_operand(e, 0, multiply(e, a, reciprocal(e, b)));
}

void emit_approximate_reciprocal(Emitter *e) {
    Value a = read_operand(e, 1);
    if (HAS(e->op, ftz)) {
        write_operand(e, 0, hardware(e, "amdgcn.rcp", a));
        return;
    }
    Value scale = divisor_scale(e, a, true);
    write_operand(e, 0, multiply(e, scale, reciprocal(e, multiply(e, a, scale))));
}

void emit_approximate_root(Emitter *e) {
    bool is_reciprocal = e->op->opcode == OP_rsqrt;
    const char *name = is_reciprocal ? "amdgcn.rsq" : "amdgcn.sqrt";
    Value a = read_operand(e, 1);
    if (HAS(e->op, ftz)) {
        write_operand(e, 0, hardware(e, name, a));
        return;
    }
    Value tiny = is_zero_or_subnormal(e, a);
    Value root = hardware(e, name, multiply(e, a, choose(e, tiny, 0x1p24, 1)));
    Value exponent = build_select(e, tiny, constant_i32(e, is_reciprocal ? 12 : -12), constant_i32(e, 0));
    write_operand(e, 0, build_ldexp(e, root, exponent));
}

void emit_lg2(Emitter *e) {
    Value a = read_operand(e, 1);
    if (HAS(e->op, ftz)) {
        write_operand(e, 0, hardware(e, "amdgcn.log", a));
        return;
    }
    Value tiny = is_zero_or_subnormal(e, a);
    Value logarithm = hardware(e, "amdgcn.log", multiply(e, a, choose(e, tiny, 0x1p32, 1)));
    write_operand(e, 0, build_fsub(e, logarithm, choose(e, tiny, 32, 0)));
}

void emit_ex2(Emitter *e) {
    Value a = read_float(e, 1);
    if (HAS(e->op, ftz)) {
        Value power = hardware(e, "amdgcn.exp2", a);
        write_operand(e, 0, is_bfloat(e->op->types[0]) ? narrow_to_bfloat(e, power, ROUND_NEAREST) : power);
        return;
    }
    Value underflows = build_fcmp_with(e, LLVMRealOLT, a, -126);
    Value power = hardware(e, "amdgcn.exp2", build_fadd(e, a, choose(e, underflows, 64, 0)));
    write_operand(e, 0, multiply(e, power, choose(e, underflows, 0x1p-64, 1)));
}

void emit_half_ex2(Emitter *e) {
    Value a = read_operand(e, 1);
    write_operand(e, 0, call_like(e, "exp2", VALUES(a)));
}

// The hardware takes turns, not radians.
void emit_sin_cos(Emitter *e) {
    Value a = read_operand(e, 1);
    Value turns = build_fmul(e, a, constant_float_like(a, 0.5 * M_1_PI));
    bool is_sine = e->op->opcode == OP_sin;
    Value result = hardware(e, is_sine ? "amdgcn.sin" : "amdgcn.cos", turns);
    write_operand(e, 0, is_sine && HAS(e->op, ftz) ? flush_subnormals(e, result) : result);
}

// 1 - 2 / (e^2x + 1) cancels near zero, where x itself is close enough.
void emit_tanh(Emitter *e) {
    Value source = read_float(e, 1), x = widen_float(e, source, e->f32), one = constant_float_like(x, 1);
    Value power = hardware(e, "amdgcn.exp2", build_fmul(e, x, constant_float_like(x, 2 * M_LOG2E)));
    Value inverse = hardware(e, "amdgcn.rcp", build_fadd(e, power, one));
    Value result = build_fma(e, inverse, constant_float_like(x, -2), one);
    result = build_select(e, build_fcmp_with(e, LLVMRealOLT, build_fabs(e, x), 0x1p-8), x, result);
    if (is_bfloat(e->op->types[0]))
        result = narrow_to_bfloat(e, result, ROUND_NEAREST);
    else if (element_type(source) == e->f16)
        result = narrow_float(e, result, e->f16, ROUND_NEAREST);
    write_operand(e, 0, result);
}

// An f64 without its lower word, or zero if it is subnormal.
static Value upper_word_flushed(Emitter *e, Value value) {
    Value upper = build_extract(e, build_bitcast(e, value, LLVMVectorType(e->i32, 2)), 1);
    upper = build_select(e, is_zero_or_subnormal(e, value), build_and_by(e, upper, 0x80000000), upper);
    Value lower = constant_i32(e, 0);
    return build_bitcast(e, build_vector(e, VALUES(lower, upper)), e->f64);
}

// rcp and rsqrt .approx.ftz.f64, the first steps of NVIDIA's double-precision library.
void emit_gross_approximation(Emitter *e) {
    Value a = upper_word_flushed(e, read_operand(e, 1));
    if (e->op->opcode == OP_rcp)
        write_operand(e, 0, upper_word_flushed(e, hardware(e, "amdgcn.rcp", a)));
    else
        write_operand(e, 0, build_and_by(e, as_integer(e, hardware(e, "amdgcn.rsq", a)), ~0ull << 32));
}

// One step of third order takes the hardware's estimate to full precision.
void emit_double_rsqrt(Emitter *e) {
    Value a = read_operand(e, 1), estimate = hardware(e, "amdgcn.rsq", a);
    Value root = build_fmul(e, a, estimate);
    Value error = build_fma(e, build_fneg(e, root), estimate, constant_float_like(a, 1));
    Value series = build_fma(e, error, constant_float_like(a, 0.375), constant_float_like(a, 0.5));
    Value refined = build_fma(e, build_fmul(e, estimate, error), series, estimate);
    // For zero and infinity the estimate is exact, and `root` is NaN.
    write_operand(e, 0, build_select(e, is_nan(e, root), estimate, refined));
}
