// cvt between the integer types, f16, bf16, tf32, f32 and f64, and cvt.pack.
#include "codegen/emit_integer.h"
#include "codegen/floats/floats.h"

static Value saturate_integer(Emitter *e, Value value, Type from, Type to) {
    unsigned from_bits = type_bits(from), to_bits = type_bits(to);
    bool from_signed = type_is_signed(from), to_signed = type_is_signed(to);
    if (to_bits - to_signed >= from_bits - from_signed)
        return from_signed && !to_signed ? build_max(e, value, constant_like(value, 0), true) : value;
    if (from_signed)
        return clamp_to_bits(e, value, to_bits, to_signed);
    return build_min(e, value, constant_like(value, UINT64_MAX >> (64 - to_bits + to_signed)), false);
}

void emit_convert_integer(Emitter *e) {
    Type to = e->op->types[0], from = e->op->types[1];
    Value value = read_operand(e, 1);
    if (HAS(e->op, sat))
        value = saturate_integer(e, value, from, to);
    write_operand(e, 0, build_resize(e, value, type_bits(to), type_is_signed(from)));
}

void emit_convert_pack(Emitter *e) {
    Type type = e->op->types[0];
    unsigned bits = type_bits(type);
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    if (bits == 16) {
        const char *name = "amdgcn.cvt.pk.i16";
        if (type == TYPE_u16) { // its operands are unsigned too
            name = "amdgcn.cvt.pk.u16";
            a = build_max(e, a, constant_i32(e, 0), true);
            b = build_max(e, b, constant_i32(e, 0), true);
        }
        write_operand(e, 0, call_intrinsic(e, name, llvm_type(e, TYPE_u16x2), VALUES(b, a)));
        return;
    }
    Value packed = read_operand(e, 3);
    for (unsigned i = 0; i < 2; i++) {
        Value field =
            build_and_by(e, clamp_to_bits(e, i ? b : a, bits, type_is_signed(type)), (1u << bits) - 1);
        packed = build_or(e, build_shl_by(e, packed, bits), field);
    }
    write_operand(e, 0, packed);
}

// ---- To floating point

// `value` is f32, or f64 that holds the source exactly or rounded to odd.
static Value round_to_type(Emitter *e, Value value, Type type, Rounding rounding) {
    LLVMTypeRef from = element_type(value);
    if (type == TYPE_f64)
        return widen_float(e, value, e->f64);
    if (type == TYPE_f16)
        return narrow_float(e, value, e->f16, rounding);
    if (from == e->f64)
        value = narrow_float(e, value, e->f32, type == TYPE_f32 ? rounding : ROUND_TO_ODD);
    if (type == TYPE_tf32)
        return build_and_by(e, round_bits(e, value, 13, rounding), 0xffffe000);
    return type == TYPE_bf16 ? narrow_to_bfloat(e, value, rounding) : value;
}

static void write_rounded(Emitter *e, Value value, Rounding rounding) {
    Type type = type_info[e->op->types[0]].element;
    if (HAS(e->op, relu))
        value = clear_negative(e, value);
    // Rounding keeps 0 and 1, so the order matters only for speed.
    bool saturates_first = HAS(e->op, sat) && type == TYPE_bf16;
    Value exact = saturates_first ? saturate_float(e, value) : value;
    bool flushes = HAS(e->op, ftz) && type == TYPE_f32 && e->op->types[1] == TYPE_f64;
    // LLVM would fold the conversion as if the wave kept subnormals.
    if (flushes && e->unit->flush_f32 && LLVMIsConstant(exact))
        exact = hide_value(e, exact);
    value = round_to_type(e, exact, type, rounding);
    if (flushes)
        value = e->unit->flush_f32
                    ? flush_subnormals(e, value)
                    : flush_result(e, value, narrow_float(e, build_fadd(e, exact, exact), e->f32, rounding));
    if (HAS(e->op, sat) && !saturates_first)
        value = saturate_float(e, value);
    write_operand(e, 0, HAS(e->op, satfinite) ? keep_finite(e, value, type) : value);
}

static Value integer_to_float(Emitter *e, Value value, bool is_signed, LLVMTypeRef type) {
    return LLVMBuildCast(e->builder, is_signed ? LLVMSIToFP : LLVMUIToFP, value, type, "");
}

// Both words convert exactly, so their sum is the only rounding.
static Value long_to_double(Emitter *e, Value value, bool is_signed, Rounding rounding) {
    Value high =
        integer_to_float(e, build_resize(e, build_lshr_by(e, value, 32), 32, false), is_signed, e->f64);
    Value low = integer_to_float(e, build_resize(e, value, 32, false), false, e->f64);
    Value operands[] = {high, constant_float_like(high, 0x1p32), low};
    return float_arithmetic(e, FLOAT_FMA, operands, (FloatMode){.rounding = rounding});
}

// Gathers the bits of a 64-bit integer that f64 may not hold into the lowest that it does.
static Value round_long_to_odd(Emitter *e, Value value, bool is_signed) {
    Value sticky = build_add_by(e, build_and_by(e, value, 0x7ff), 0x7ff);
    Value odd = build_and_by(e, build_or(e, value, sticky), ~0x7ffull);
    Value offset = is_signed ? build_add_by(e, value, 1ull << 52) : value;
    return build_select(e, build_icmp_with(e, LLVMIntULT, offset, 1ull << 53), value, odd);
}

void emit_convert_from_integer(Emitter *e) {
    Type to = e->op->types[0], from = e->op->types[1];
    Rounding rounding = rounding_of(e->op);
    bool is_signed = type_is_signed(from), is_long = type_bits(from) == 64;
    Value value = read_operand(e, 1);
    // An integer that f32 cannot hold overflows f16 whichever way it was rounded.
    bool f32_serves =
        type_bits(from) <= 16 || to == TYPE_f16 || (to == TYPE_f32 && rounding == ROUND_NEAREST);
    if (to != TYPE_f64 && f32_serves)
        value = integer_to_float(e, value, is_signed, e->f32);
    else if (is_long && to != TYPE_f64)
        value = integer_to_float(e, round_long_to_odd(e, value, is_signed), is_signed, e->f64);
    else if (is_long && rounding != ROUND_NEAREST)
        value = long_to_double(e, value, is_signed, rounding);
    else
        value = integer_to_float(e, value, is_signed, e->f64);
    write_rounded(e, value, rounding);
}

static Value round_to_integral(Emitter *e, Value value) {
    static const char *const names[] = {[ROUND_NEAREST] = "roundeven",
                                        [ROUND_UP] = "ceil",
                                        [ROUND_DOWN] = "floor",
                                        [ROUND_TO_ZERO] = "trunc"};
    Rounding rounding = rounding_of(e->op);
    // In the other directions a subnormal gives zero anyway.
    if (HAS(e->op, ftz) && e->op->types[1] == TYPE_f32 && (rounding == ROUND_UP || rounding == ROUND_DOWN))
        value = flush_operand(e, value);
    return call_like(e, names[rounding], VALUES(value));
}

// In a wave that flushes, LLVM would fuse an f16 product with an f32 sum, across the conversion.
static Value widen_half(Emitter *e, Value value) {
    value = widen_float(e, value, e->f32);
    return e->unit->flush_f32 && e->unit->fuses_halves ? hide_value(e, value) : value;
}

void emit_convert_float(Emitter *e) {
    const Operation *op = e->op;
    Type to = op->types[0], from = op->types[1];
    Value value = read_float(e, 1);
    if (HAS(op, rni) || HAS(op, rzi) || HAS(op, rmi) || HAS(op, rpi))
        value = round_to_integral(e, value);
    else if (HAS(op, ftz) && (from == TYPE_f32 || from == TYPE_bf16) &&
             to != TYPE_f16) // the GPU ignores that one
        value = to == TYPE_f64 ? flush_operand(e, value) : flush_subnormals(e, value);

    if (to != from)
        write_rounded(e, from == TYPE_f16 ? widen_half(e, value) : value, rounding_of(op));
    else if (to == TYPE_bf16)
        write_operand(e, 0, upper_halves(e, value));
    else
        write_operand(e, 0, HAS(op, sat) ? saturate_float(e, value) : value);
}

static Value round_stochastically(Emitter *e, Value value, Type type, Value random) {
    static const SmallFormat half = {TYPE_f16, 5, 10, .limit = 0x1p16,
                                     .nan = 0x7fff}; // the limit is infinity
    if (HAS(e->op, relu))
        value = clear_negative(e, value);
    if (type == TYPE_bf16)
        return upper_halves(e, add_to_bits(e, value, build_and_by(e, random, 0xffff)));
    return build_resize(e, encode_small(e, value, &half, build_and_by(e, random, 0x1fff), 13), 16, false);
}

void emit_convert_to_halves(Emitter *e) {
    Value high = read_operand(e, 1), low = read_operand(e, 2);
    if (!HAS(e->op, rs)) {
        write_rounded(e, build_vector(e, VALUES(low, high)), rounding_of(e->op));
        return;
    }
    Type type = type_info[e->op->types[0]].element;
    Value random = read_operand(e, 3);
    low = round_stochastically(e, low, type, random);
    high = round_stochastically(e, high, type, build_lshr_by(e, random, 16));
    Value pair = build_vector(e, VALUES(low, high));
    write_operand(e, 0, HAS(e->op, satfinite) ? keep_finite(e, pair, type) : pair);
}

// ---- To integers

// AMD's conversions to 32 bits saturate and give 0 for NaN, as PTX's do, but LLVM 22 surrounds them with six
// more instructions for fptosi.sat. A plain conversion of a hidden value can only become the instruction.
Value truncate_to_word(Emitter *e, Value value, bool is_signed) {
    Value word =
        LLVMBuildCast(e->builder, is_signed ? LLVMFPToSI : LLVMFPToUI, hide_value(e, value), e->i32, "");
    return LLVMBuildFreeze(e->builder, word, "");
}

void emit_convert_to_integer(Emitter *e) {
    Type to = e->op->types[0], from = e->op->types[1];
    unsigned bits = type_bits(to);
    bool is_signed = type_is_signed(to);
    Value value = read_float(e, 1), result = NULL;
    if (from == TYPE_f16)
        value = widen_float(e, value, e->f32);
    if (!HAS(e->op, rzi))
        value = round_to_integral(e, value);

    if (bits == 64 || LLVMIsConstant(value)) {
        result =
            call_intrinsic(e, is_signed ? "fptosi.sat" : "fptoui.sat", integer_type(e, bits), VALUES(value));
    } else {
        result = truncate_to_word(e, value, is_signed);
        result =
            build_resize(e, saturate_integer(e, result, is_signed ? TYPE_s32 : TYPE_u32, to), bits, false);
    }
    if (bits == 64 || from == TYPE_f64)
        result = build_select(e, is_nan(e, value), constant_like(result, 1ull << (bits - 1)), result);
    write_operand(e, 0, result);
}
