// cvt to and from the packed formats of eight bits or fewer: fp8, fp6, fp4, ue8m0 scales and s2f6.
#include "codegen/floats/floats.h"

// The formats without a NaN give their greatest number for one.
static const SmallFormat formats[] = {
    {TYPE_e4m3, 4, 3, 448, 0x7f}, {TYPE_e5m2, 5, 2, 57344, 0x7f}, {TYPE_e2m3, 2, 3, 7.5, 0x1f},
    {TYPE_e3m2, 3, 2, 28, 0x1f},  {TYPE_e2m1, 2, 1, 6, 0x7},
};

static const SmallFormat *format_of(Type packed) {
    const SmallFormat *format = formats;
    while (format->type != type_info[packed].element)
        format++;
    return format;
}

// A NaN gives `high`.
static Value clamp_float(Emitter *e, Value value, double low, double high) {
    Value least = constant_float_like(value, low), greatest = constant_float_like(value, high);
    value = call_like(e, "minimumnum", VALUES(value, greatest));
    return call_like(e, "maximumnum", VALUES(value, least));
}

// The instruction's sources as f32, the one for the result's lowest bits first. Gives how many.
static unsigned read_sources(Emitter *e, Value *sources) {
    unsigned count = type_info[e->op->types[0]].elements;
    Value pair = e->op->types[1] == TYPE_f32 ? NULL : widen_float(e, read_float(e, 1), e->f32);
    for (unsigned i = 0; i < count; i++) {
        if (pair)
            sources[i] = build_extract(e, pair, i);
        else
            sources[i] = read_value(e, count == 4 ? &e->operands[1].items[3 - i] : &e->operands[2 - i]);
        if (HAS(e->op, relu))
            sources[i] = clear_negative(e, sources[i]);
    }
    return count;
}

static void write_packed(Emitter *e, const Value *codes, unsigned count) {
    unsigned bits = type_bits(e->op->types[0]);
    Value packed = codes[0];
    for (unsigned i = 1; i < count; i++)
        packed = build_or(e, packed, build_shl_by(e, codes[i], i * bits / count));
    write_operand(e, 0, build_resize(e, packed, bits, false));
}

// Sixteen random bits serve each two elements. The manual leaves open how, so one takes them in reverse.
static Value random_bits(Emitter *e, unsigned element) {
    Value random = read_operand(e, 2);
    unsigned pair = element / 2;
    if (e->op->types[0] == TYPE_e2m1x4) {
        random = build_and_by(e, build_lshr_by(e, random, 8 * pair), 0x00ff00ff);
        random = build_or(e, random, build_lshr_by(e, random, 8));
    } else {
        random = build_lshr_by(e, random, 16 * pair);
    }
    return element % 2 ? build_lshr_by(e, call_like(e, "bitreverse", VALUES(random)), 16)
                       : build_and_by(e, random, 0xffff);
}

// The hardware does not saturate, and has NaNs of its own. So a NaN goes in as the limit, whose code is
// within the bits of NVIDIA's NaN.
static Value narrow_pair_in_hardware(Emitter *e, Value *values, const SmallFormat *format) {
    Value zero = constant_i32(e, 0), nans[2], upper_word = constant_bool(e, false);
    for (unsigned i = 0; i < 2; i++) {
        nans[i] = build_select(e, is_nan(e, values[i]), constant_i32(e, format->nan << 8 * i), zero);
        values[i] = clamp_float(e, values[i], -format->limit, format->limit);
    }
    const char *name = format->type == TYPE_e4m3 ? "amdgcn.cvt.pk.fp8.f32" : "amdgcn.cvt.pk.bf8.f32";
    Value codes = call_intrinsic(e, name, e->i32, VALUES(values[0], values[1], zero, upper_word));
    return build_resize(e, build_or(e, codes, build_or(e, nans[0], nans[1])), 16, false);
}

void emit_convert_to_small(Emitter *e) {
    const SmallFormat *format = format_of(e->op->types[0]);
    Value values[4] = {0};
    unsigned count = read_sources(e, values);
    if (count == 2 && format->exponent_bits + format->mantissa_bits == 7 &&
        target_can(e->target, CAN_CONVERT_FP8)) {
        write_operand(e, 0, narrow_pair_in_hardware(e, values, format));
        return;
    }
    for (unsigned i = 0; i < count; i++)
        values[i] = encode_small(e, values[i], format, HAS(e->op, rs) ? random_bits(e, i) : NULL, 16);
    write_packed(e, values, count);
}

// The two codes of an operand, each in an i16.
static Value read_codes(Emitter *e, unsigned index) {
    Value packed = read_operand(e, index);
    unsigned bits = bits_of(packed) / 2;
    packed = build_resize(e, packed, 32, false);
    Value spread = build_or(e, packed, build_shl_by(e, packed, 16 - bits));
    return build_bitcast(e, build_and_by(e, spread, ((1u << bits) - 1) * 0x10001), llvm_type(e, TYPE_u16x2));
}

// With its fields moved into place, a code is an f16 that is too small by the difference of the biases.
Value decode_small(Emitter *e, Value words, unsigned position, Type small) {
    const SmallFormat *format = format_of(small);
    unsigned magnitude_bits = format->exponent_bits + format->mantissa_bits;
    unsigned mask = 0x8000 | ((1u << magnitude_bits) - 1) << (10 - format->mantissa_bits);
    Value codes = build_bitcast(e, words, LLVMVectorType(e->i16, bits_of(words) / 16));
    codes =
        build_ashr_by(e, build_shl_by(e, codes, 15 - magnitude_bits - position), 5 - format->exponent_bits);
    words = build_and_by(e, build_bitcast(e, codes, LLVMTypeOf(words)), mask * 0x10001);
    Value halves = build_bitcast(e, words, shaped_like(codes, e->f16));
    if (format->type == TYPE_e5m2)
        return halves;
    Value exact =
        build_fmul(e, halves, constant_float_like(halves, 1 << (16 - (1 << (format->exponent_bits - 1)))));
    if (format->type != TYPE_e4m3)
        return exact;
    // Its only NaN has the greatest magnitude, which alone overflows here; and infinity times zero is NaN.
    Value large = build_fmul(e, halves, constant_float_like(halves, 0x1.2p15));
    return build_fma(e, large, constant_float_like(halves, 0), exact);
}

static Value read_small_floats(Emitter *e) {
    return decode_small(e, as_integer(e, read_codes(e, 1)), 0, e->op->types[1]);
}

void emit_convert_from_small(Emitter *e) {
    Value halves = read_small_floats(e);
    write_operand(e, 0, HAS(e->op, relu) ? clear_negative(e, halves) : halves);
}

// ---- ue8m0: code n is 2^(n - 127), and 255 is NaN.

enum { SCALE_BIAS = 127, SCALE_NAN = 255 };

void emit_convert_to_scales(Emitter *e) {
    Value values[4] = {0};
    unsigned count = read_sources(e, values);
    for (unsigned i = 0; i < count; i++) {
        Value magnitude = build_and_by(e, element_bits(e, values[i]), 0x7fffffff), rounded = magnitude;
        if (HAS(e->op, rp)) {
            // Code 0 stands for the subnormal 0x00400000, not for zero.
            Value is_least = build_icmp_with(e, LLVMIntULE, magnitude, 0x00400000);
            rounded = build_select(e, is_least, magnitude, build_add_by(e, magnitude, 0x007fffff));
        }
        Value code = build_lshr_by(e, rounded, 23);
        if (HAS(e->op, satfinite))
            code = build_min(e, code, constant_i32(e, SCALE_NAN - 1), false);
        values[i] = build_select(e, is_nan(e, values[i]), constant_i32(e, SCALE_NAN), code);
    }
    write_packed(e, values, count);
}

void emit_convert_from_scales(Emitter *e) {
    Value codes = read_codes(e, 1);
    Value bits = build_max(e, build_shl_by(e, codes, 7), constant_like(codes, 0x0040), false);
    Value invalid = build_icmp_with(e, LLVMIntEQ, codes, SCALE_NAN);
    write_operand(e, 0, build_select(e, invalid, constant_like(codes, 0x7fff), bits));
}

// ---- s2f6: a signed byte that counts 64ths.

// Multiplies by the element's scale, or divides by it, and by 2^exponent.
static Value apply_scale(Emitter *e, Value value, unsigned element, bool divides, int exponent) {
    Value code = constant_i32(e, SCALE_BIAS), bias = code;
    if (has_word(e->op, "scaled::n2::ue8m0")) {
        Value codes = read_codes(e, e->instruction->operand_count - 1);
        code = build_resize(e, build_extract(e, codes, element), 32, false);
    }
    Value power = divides ? build_sub(e, bias, code) : build_sub(e, code, bias);
    value = build_ldexp(e, value, build_add(e, power, constant_i32(e, exponent)));
    Value nan = build_bitcast(e, constant_i32(e, 0x7fffffff), e->f32);
    return build_select(e, build_icmp_with(e, LLVMIntEQ, code, SCALE_NAN), nan, value);
}

void emit_convert_to_fixed(Emitter *e) {
    Value values[4] = {0};
    unsigned count = read_sources(e, values);
    for (unsigned i = 0; i < count; i++) {
        Value value = clamp_float(e, apply_scale(e, values[i], i, true, 6), -128, 127);
        value = call_like(e, "roundeven", VALUES(value));
        values[i] = build_and_by(e, LLVMBuildFPToSI(e->builder, value, e->i32, ""), 0xff);
    }
    write_packed(e, values, count);
}

// From s2f6 or a small float.
void emit_convert_small_to_bfloats(Emitter *e) {
    bool is_fixed = e->op->types[1] == TYPE_s2f6x2;
    Value pair, values[2];
    if (is_fixed)
        pair = LLVMBuildSIToFP(e->builder, build_bitcast(e, read_operand(e, 1), LLVMVectorType(e->i8, 2)),
                               LLVMVectorType(e->f32, 2), "");
    else
        pair = widen_float(e, read_small_floats(e), e->f32);
    if (is_fixed || has_word(e->op, "scaled::n2::ue8m0")) {
        for (unsigned i = 0; i < 2; i++)
            values[i] = apply_scale(e, build_extract(e, pair, i), i, false, is_fixed ? -6 : 0);
        pair = build_vector(e, values, 2);
    }
    pair = narrow_to_bfloat(e, HAS(e->op, relu) ? clear_negative(e, pair) : pair, ROUND_NEAREST);
    write_operand(e, 0, HAS(e->op, satfinite) ? keep_finite(e, pair, TYPE_bf16) : pair);
}
