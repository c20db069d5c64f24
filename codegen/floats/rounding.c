// Rounding to narrower formats, in every direction, without changing the wave's mode.
#include <math.h>

#include "codegen/floats/floats.h"

static Value one_if(Emitter *e, Value condition, Value like) {
    return LLVMBuildZExt(e->builder, condition, LLVMTypeOf(like), "");
}

// For ROUND_UP and ROUND_DOWN.
static Value rounds_outwards(Emitter *e, Value bits, Rounding rounding) {
    return build_icmp_with(e, rounding == ROUND_DOWN ? LLVMIntSLT : LLVMIntSGE, bits, 0);
}

// Neighbouring magnitudes have consecutive bits, from zero to infinity.
Value redirect_rounding(Emitter *e, Value nearest, Value exact, Value rounded, Rounding rounding) {
    Value bits = element_bits(e, nearest);
    Value truncated = build_sub(e, bits, one_if(e, build_fcmp(e, LLVMRealOLT, exact, rounded), bits));
    if (rounding != ROUND_TO_ZERO) {
        Value inexact = build_fcmp(e, LLVMRealONE, exact, rounded);
        if (rounding == ROUND_TO_ODD) {
            truncated = build_or(e, truncated, one_if(e, inexact, bits));
        } else {
            Value steps = build_and(e, inexact, rounds_outwards(e, bits, rounding));
            truncated = build_add(e, truncated, one_if(e, steps, bits));
        }
    }
    return build_bitcast(e, truncated, LLVMTypeOf(nearest));
}

static Value truncate_to_half(Emitter *e, Value value) {
    Value low = element_of(e, value, 0), high = element_of(e, value, 1);
    Value pair = call_intrinsic(e, "amdgcn.cvt.pkrtz", llvm_type(e, TYPE_f16x2), VALUES(low, high));
    return element_count(value) == 2 ? pair : build_extract(e, pair, 0);
}

Value narrow_float(Emitter *e, Value value, LLVMTypeRef element, Rounding rounding) {
    if (element == e->f16 && element_type(value) == e->f64)
        value = narrow_float(e, value, e->f32, ROUND_TO_ODD);
    if (element == e->f16 && rounding == ROUND_TO_ZERO)
        return truncate_to_half(e, value);
    Value nearest = LLVMBuildFPTrunc(e->builder, value, shaped_like(value, element), "");
    if (rounding == ROUND_NEAREST)
        return nearest;
    Value exact = build_fabs(e, value);
    Value rounded = build_fabs(e, widen_float(e, nearest, element_type(value)));
    return redirect_rounding(e, nearest, exact, rounded, rounding);
}

Value add_to_bits(Emitter *e, Value value, Value increment) {
    Value sum = build_add(e, element_bits(e, value), increment);
    return build_select(e, is_nan(e, value), constant_like(sum, 0x7fffffff), sum);
}

Value round_bits(Emitter *e, Value value, unsigned dropped, Rounding rounding) {
    Value bits = element_bits(e, value), increment = constant_like(bits, 0);
    uint32_t half = 1u << (dropped - 1);
    if (rounding == ROUND_TIES_AWAY) { // as on NVIDIA, a NaN is merely truncated, even to infinity
        Value is_finite = build_fcmp_with(e, LLVMRealOLT, build_fabs(e, value), INFINITY);
        return build_select(e, is_finite, build_add_by(e, bits, half), bits);
    }
    if (rounding == ROUND_NEAREST)
        increment = build_add_by(e, build_and_by(e, build_lshr_by(e, bits, dropped), 1), half - 1);
    else if (rounding != ROUND_TO_ZERO)
        increment =
            build_select(e, rounds_outwards(e, bits, rounding), constant_like(bits, 2 * half - 1), increment);
    return add_to_bits(e, value, increment);
}

Value narrow_to_bfloat(Emitter *e, Value value, Rounding rounding) {
    if (rounding == ROUND_NEAREST && target_can(e->target, CAN_CONVERT_BF16) && !e->unit->flush_f32) {
        LLVMTypeRef type = shaped_like(value, LLVMBFloatTypeInContext(e->context));
        return LLVMBuildBitCast(e->builder, LLVMBuildFPTrunc(e->builder, value, type, ""),
                                shaped_like(value, e->i16), "");
    }
    return upper_halves(e, round_bits(e, value, 16, rounding));
}

Value keep_finite(Emitter *e, Value value, Type type) {
    uint32_t infinity = type == TYPE_tf32 ? 0x7f800000 : type == TYPE_f16 ? 0x7c00 : 0x7f80;
    Value bits = element_bits(e, value), last_place = constant_like(bits, type == TYPE_tf32 ? 1 << 13 : 1);
    Value magnitude = build_and_by(e, bits, (1u << (type_bits(type) - 1)) - 1);
    // NVIDIA steps a tf32 NaN down too.
    Value is_infinite = build_icmp_with(e, type == TYPE_tf32 ? LLVMIntUGE : LLVMIntEQ, magnitude, infinity);
    return build_select(e, is_infinite, build_sub(e, bits, last_place), bits);
}

// Scales the magnitude so that the format's last place is 1, and rounds that to an integer. Its leading bit,
// or a carry out of it, then adds to the exponent field.
Value encode_small(Emitter *e, Value value, const SmallFormat *format, Value random, unsigned random_bits) {
    unsigned mantissa_bits = format->mantissa_bits;
    unsigned least_exponent = 127 + 2 - (1u << (format->exponent_bits - 1)); // biased as in f32
    Value bits = element_bits(e, value), limit = element_bits(e, constant_float_like(value, format->limit));
    Value magnitude = build_min(e, build_and_by(e, bits, 0x7fffffff), limit, false);
    Value exponent = build_max(e, build_lshr_by(e, magnitude, 23), constant_i32(e, least_exponent), false);

    Value scale = build_sub(e, constant_i32(e, 127 + mantissa_bits + (random ? random_bits : 0)), exponent);
    Value scaled = build_ldexp(e, build_bitcast(e, magnitude, e->f32), scale);
    if (!random)
        scaled = call_like(e, "roundeven", VALUES(scaled));
    Value places = LLVMBuildFPToUI(e->builder, scaled, e->i32, "");
    if (random)
        places = build_lshr_by(e, build_add(e, places, random), random_bits);

    Value field = build_shl_by(e, build_sub(e, exponent, constant_i32(e, least_exponent)), mantissa_bits);
    Value sign = build_shl_by(e, build_lshr_by(e, bits, 31), format->exponent_bits + mantissa_bits);
    Value code = build_or(e, build_add(e, field, places), sign);
    return build_select(e, is_nan(e, value), constant_i32(e, format->nan), code);
}
