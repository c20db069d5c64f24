// Correctly rounded division, reciprocal and square root. A directed result is the nearest one, stepped by
// the sign of its residual; the operands are scaled near 1 first, so that the residual cannot underflow.
#include "codegen/floats/floats.h"

static Value exponent_of(Emitter *e, Value value) {
    return call_intrinsic(e, "amdgcn.frexp.exp", e->i32, VALUES(value));
}

static Value scale_down(Emitter *e, Value value, Value exponent) {
    return build_ldexp(e, value, build_sub(e, constant_i32(e, 0), exponent));
}

static Value read_flushed(Emitter *e, unsigned index) {
    Value value = read_operand(e, index);
    return HAS(e->op, ftz) ? flush_operand(e, value) : value;
}

// Infinite, zero and NaN operands make the residual zero or NaN, which leaves the result alone.
static Value redirect(Emitter *e, Value nearest, Value product, Value factor, Value other_factor) {
    Value residual = build_fma(e, build_fneg(e, factor), other_factor, product);
    return redirect_rounding(e, nearest, residual, constant_float_like(residual, 0), rounding_of(e->op));
}

// No quotient is so close below the least normal number that it would round up to it at full precision.
static Value flush_quotient(Emitter *e, Value quotient, Value a, Value b) {
    bool is_single = e->op->types[0] == TYPE_f32;
    if (is_single && e->unit->flush_f32)
        return flush_subnormals(e, quotient);
    Value scaled = build_ldexp(e, build_fabs(e, a), constant_i32(e, is_single ? 126 : 1022));
    return zero_where(e, build_fcmp(e, LLVMRealOLT, scaled, build_fabs(e, b)), quotient);
}

void emit_float_divide(Emitter *e) {
    Value b = read_flushed(e, e->op->opcode == OP_div ? 2 : 1);
    Value a = e->op->opcode == OP_div ? read_flushed(e, 1) : constant_float_like(b, 1);
    Value quotient = build_fdiv(e, a, b);
    if (!HAS(e->op, rn)) {
        Value a_exponent = exponent_of(e, a), b_exponent = exponent_of(e, b);
        Value scaled_a = scale_down(e, build_fabs(e, a), a_exponent);
        Value scaled_b = scale_down(e, build_fabs(e, b), b_exponent);
        Value exponent = build_sub(e, a_exponent, b_exponent);
        quotient =
            redirect(e, quotient, scaled_a, scale_down(e, build_fabs(e, quotient), exponent), scaled_b);
    }
    write_operand(e, 0, HAS(e->op, ftz) ? flush_quotient(e, quotient, a, b) : quotient);
}

void emit_square_root(Emitter *e) {
    Value a = read_flushed(e, 1);
    Value root = call_like(e, "sqrt", VALUES(a));
    if (!HAS(e->op, rn)) {
        Value exponent = exponent_of(e, root), scaled = scale_down(e, root, exponent);
        root = redirect(e, root, scale_down(e, a, build_shl_by(e, exponent, 1)), scaled, scaled);
    }
    write_operand(e, 0, root);
}
