// Arithmetic on the element formats of matrices.
#include "codegen/emit_integer.h"
#include "codegen/floats/floats.h"
#include "codegen/matrix/matrix.h"

#define TF32_BITS 0xffffe000U

Type widened_type(Type type) {
    if (type == TYPE_s4 || type == TYPE_u4)
        return TYPE_s8;
    return type_info[type].kind == KIND_ALTERNATE && type_bits(type) <= 8 ? TYPE_f16 : type;
}

static Value widen_nibbles(Emitter *e, Type type, Value words) {
    Value bytes = build_and_by(e, words, 0x0f0f0f0f);
    if (type == TYPE_u4)
        return bytes;
    // 8 * 30 is 0xf0: the sign, repeated.
    return build_or(e, bytes, build_mul(e, build_and_by(e, words, 0x08080808), constant_like(words, 30)));
}

// e2m1 is in the middle of its byte.
static Value widen_small_floats(Emitter *e, Type type, Value words, unsigned position) {
    Value halves = decode_small(e, words, position + (type == TYPE_e2m1 ? 2 : 0), type);
    return build_bitcast(e, halves, LLVMTypeOf(words));
}

// The even elements go to one word and the odd to the other. Any order will do, if A and B share it.
unsigned widen_words(Emitter *e, Type type, Value words, Value widened[2]) {
    if (widened_type(type) == type) {
        widened[0] = type == TYPE_tf32 ? build_and_by(e, words, TF32_BITS) : words;
        return 1;
    }
    for (unsigned i = 0; i < 2; i++) {
        unsigned position = i * element_bits_of(type);
        widened[i] = widened_type(type) == TYPE_s8 ? widen_nibbles(e, type, build_lshr_by(e, words, position))
                                                   : widen_small_floats(e, type, words, position);
    }
    return 2;
}

LLVMTypeRef sum_type(Emitter *e, Type type) {
    return llvm_type(e, type == TYPE_f16 ? TYPE_f32 : type);
}

Sum unpack_sum(Emitter *e, Sum sum, Type type) {
    for (unsigned i = 0; i < SUM_SLOTS; i++) {
        if (!sum.slots[i])
            continue;
        if (type != TYPE_f16) {
            sum.slots[i] = build_bitcast(e, sum.slots[i], sum_type(e, type));
            continue;
        }
        Value pair = build_bitcast(e, sum.slots[i], llvm_type(e, TYPE_f16x2));
        sum.slots[i] = widen_float(e, build_extract(e, pair, 0), e->f32);
        sum.slots[++i] = widen_float(e, build_extract(e, pair, 1), e->f32);
    }
    return sum;
}

Sum pack_sum(Emitter *e, Sum sum, Type type) {
    for (unsigned i = 0; type == TYPE_f16 && i < SUM_SLOTS; i += 2) {
        if (sum.slots[i])
            sum.slots[i] =
                LLVMBuildFPTrunc(e->builder, build_vector(e, &sum.slots[i], 2), llvm_type(e, TYPE_f16x2), "");
        sum.slots[i + 1] = NULL;
    }
    return sum;
}

static Value dot_halves(Emitter *e, Value a, Value b, Value sum) {
    a = build_bitcast(e, a, llvm_type(e, TYPE_f16x2));
    b = build_bitcast(e, b, llvm_type(e, TYPE_f16x2));
    if (target_can(e->target, CAN_DOT2_F16) &&
        (!target_can(e->target, HAS_FLUSHING_DOT2) || e->options->flush_matrix))
        return call_intrinsic(e, "amdgcn.fdot2", e->f32, VALUES(a, b, sum, constant_bool(e, false)));
    for (unsigned i = 0; i < 2; i++)
        sum = build_fma(e, widen_float(e, build_extract(e, a, i), e->f32),
                        widen_float(e, build_extract(e, b, i), e->f32), sum);
    return sum;
}

static Value add_float_product(Emitter *e, Value a, Value b, Value sum) {
    return build_fma(e, build_bitcast(e, a, e->f32), build_bitcast(e, b, e->f32), sum);
}

Value add_dot_product(Emitter *e, const Product *product, Value a, Value b, Value sum) {
    Type type = widened_type(product->a_type);
    switch (type) {
    case TYPE_f16:
        return dot_halves(e, a, b, sum);
    case TYPE_bf16:
        sum = add_float_product(e, build_shl_by(e, a, 16), build_shl_by(e, b, 16), sum);
        return add_float_product(e, build_and_by(e, a, 0xffff0000), build_and_by(e, b, 0xffff0000), sum);
    case TYPE_tf32:
        return add_float_product(e, a, b, sum);
    case TYPE_f64:
        return float_arithmetic(e, FLOAT_FMA, (Value[]){a, b, sum},
                                (FloatMode){.rounding = rounding_of(product->operation)});
    case TYPE_b1: {
        Value bits = HAS(product->operation, xor) ? build_xor(e, a, b) : build_and(e, a, b);
        return build_add(e, call_like(e, "ctpop", VALUES(bits)), sum);
    }
    default:
        return dot_bytes(e, a, type == TYPE_s8, b, widened_type(product->b_type) == TYPE_s8, sum);
    }
}
