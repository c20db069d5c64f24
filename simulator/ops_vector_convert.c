// Vector conversions to and from floating point.
#include "simulator/fp8.h"
#include "simulator/vector.h"

#include <immintrin.h>

// Out-of-range values saturate, and NaN gives 0.
static inline double bounded(double value, double low, double high) {
    return value >= low ? (value <= high ? value : high) : value < low ? low : 0;
}

static inline int32_t to_i32(double value) {
    return (int32_t)bounded(value, INT32_MIN, INT32_MAX);
}

static inline uint32_t to_u32(double value) {
    return (uint32_t)bounded(value, 0, UINT32_MAX);
}

static inline uint32_t to_i16(double value) {
    return (uint16_t)(int32_t)bounded(value, INT16_MIN, INT16_MAX);
}

static inline uint32_t to_u16(double value) {
    return (uint32_t)(int32_t)bounded(value, 0, UINT16_MAX);
}

// The host compiler's own unsigned conversion is right only when rounding to nearest.
static inline double from_u32(uint32_t value) {
    return fabs((int32_t)(value ^ 0x80000000) + 0x1p31);
}

static inline uint32_t signed_norm(double value) {
    return to_i16(rint(bounded(value, -1, 1) * INT16_MAX));
}

static inline uint32_t unsigned_norm(double value) {
    return to_u16(rint(value * UINT16_MAX));
}

static inline uint32_t half_toward_zero(float value) {
    return (uint16_t)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(value), _MM_FROUND_TO_ZERO));
}

static inline uint32_t replace_byte(uint32_t word, uint32_t position, uint32_t byte) {
    return (word & ~(0xffu << 8 * (position & 3))) | byte << 8 * (position & 3);
}

// Stochastic rounding adds random bits below the narrow mantissa, then truncates.
static float dither(float value, uint32_t random, Fp8Format format) {
    uint32_t dropped = UINT32_MAX >> (9 + format);
    return isfinite(value) ? float_of_bits((bits_of_float(value) + (random >> (9 + format))) & ~dropped)
                           : value;
}

static float dot_fp8(uint32_t a, Fp8Format first, uint32_t b, Fp8Format second, float sum,
                     const Processor *processor) {
    for (unsigned i = 0; i < 32; i += 8)
        sum += float_of_fp8(a >> i, first, processor) * float_of_fp8(b >> i, second, processor);
    return sum;
}

// clang-format off
VECTOR1(v_cvt_f32_f16, F32, F16, PLAIN, a);
VECTOR1(v_cvt_f16_f32, F16, F32, PLAIN, a);
VECTOR1(v_cvt_f64_f32, F64, F32, PLAIN, a);
VECTOR1(v_cvt_f32_f64, F32, F64, PLAIN, (float)a);
VECTOR1(v_cvt_f32_bf16, F32, BF16, PLAIN, a);

VECTOR1(v_cvt_f16_i16, F16, I16, PLAIN, (float)a);
VECTOR1(v_cvt_f16_u16, F16, U16, PLAIN, (float)(int32_t)a);
VECTOR1(v_cvt_f32_i32, F32, I32, PLAIN, (float)a);
VECTOR1(v_cvt_f32_u32, F32, U32, PLAIN, (float)from_u32(a));
VECTOR1(v_cvt_f64_i32, F64, I32, PLAIN, a);
VECTOR1(v_cvt_f64_u32, F64, U32, PLAIN, from_u32(a));
VECTOR1(v_cvt_f32_ubyte0, F32, U32, PLAIN, (float)(a & 0xff));
VECTOR1(v_cvt_f32_ubyte1, F32, U32, PLAIN, (float)(a >> 8 & 0xff));
VECTOR1(v_cvt_f32_ubyte2, F32, U32, PLAIN, (float)(a >> 16 & 0xff));
VECTOR1(v_cvt_f32_ubyte3, F32, U32, PLAIN, (float)(a >> 24));
VECTOR1(v_cvt_off_f32_i4, F32, U32, PLAIN, (float)((int32_t)(a << 28) >> 28) / 16);

// On these, clamp only enables the inexact exception.
VECTOR1(v_cvt_i16_f16, U16, F16, IGNORES_CLAMP, to_i16(a));
VECTOR1(v_cvt_u16_f16, U16, F16, IGNORES_CLAMP, to_u16(a));
VECTOR1(v_cvt_i32_f32, I32, F32, IGNORES_CLAMP, to_i32(a));
VECTOR1(v_cvt_u32_f32, U32, F32, IGNORES_CLAMP, to_u32(a));
VECTOR1(v_cvt_i32_f64, I32, F64, IGNORES_CLAMP, to_i32(a));
VECTOR1(v_cvt_u32_f64, U32, F64, IGNORES_CLAMP, to_u32(a));
VECTOR1(v_cvt_floor_i32_f32, I32, F32, IGNORES_CLAMP, to_i32(floorf(a)));
VECTOR1(v_cvt_nearest_i32_f32, I32, F32, IGNORES_CLAMP, to_i32(floorf(a + 0.5f)));

VECTOR2(v_pack_b32_f16, PACKED_F16, F16_BITS, F16_BITS, PLAIN, a | b << 16);
VECTOR2(v_cvt_pk_rtz_f16_f32, PACKED_F16, F32, F32, PLAIN, half_toward_zero(a) | half_toward_zero(b) << 16);
VECTOR2(v_cvt_pk_f16_f32, PACKED_F16, F32, F32, PLAIN, half_result(a, mode) | half_result(b, mode) << 16);
VECTOR2(v_cvt_pk_bf16_f32, PACKED_BF16, F32, F32, PLAIN, bfloat_of_float(a) | bfloat_of_float(b) << 16);
VECTOR2(v_cvt_pk_i16_f32, U32, F32, F32, PLAIN, to_i16(a) | to_i16(b) << 16);
VECTOR2(v_cvt_pk_u16_f32, U32, F32, F32, PLAIN, to_u16(a) | to_u16(b) << 16);
VECTOR3(v_cvt_pk_u8_f32, U32, F32, U32, U32, PLAIN, replace_byte(c, b, (uint32_t)bounded(rintf(a), 0, 255)));
VECTOR1(v_cvt_norm_i16_f16, U16, F16, PLAIN, signed_norm(a));
VECTOR1(v_cvt_norm_u16_f16, U16, F16, PLAIN, unsigned_norm(a));
VECTOR2(v_cvt_pk_norm_i16_f16, U32, F16, F16, PLAIN, signed_norm(a) | signed_norm(b) << 16);
VECTOR2(v_cvt_pk_norm_u16_f16, U32, F16, F16, PLAIN, unsigned_norm(a) | unsigned_norm(b) << 16);
VECTOR2(v_cvt_pk_norm_i16_f32, U32, F32, F32, PLAIN, signed_norm(a) | signed_norm(b) << 16);
VECTOR2(v_cvt_pk_norm_u16_f32, U32, F32, F32, PLAIN, unsigned_norm(a) | unsigned_norm(b) << 16);

#define WIDEN(bits, format) float_of_fp8(bits, format, context->processor)
#define SHRINK(value, format) fp8_of_float(value, format, context->processor, mode & MODE_FP16_OVERFLOW)
#define EIGHT_BIT(type, format)                                                                              \
    VECTOR1(v_cvt_f32_##type, F32, U8, PLAIN, WIDEN(a, format));                                             \
    VECTOR1(v_cvt_pk_f32_##type, U64, U16, PLAIN,                                                            \
            bits_of_float(WIDEN(a, format)) | (uint64_t)bits_of_float(WIDEN(a >> 8, format)) << 32);         \
    VECTOR2(v_cvt_pk_##type##_f32, U16, F32, F32, IGNORES_CLAMP, SHRINK(a, format) | SHRINK(b, format) << 8); \
    VECTOR2(v_cvt_sr_##type##_f32, U8, F32, U32, IGNORES_CLAMP, SHRINK(dither(a, b, format), format));       \
    VECTOR3(v_dot4_f32_##type##_fp8, F32, U32, U32, F32, ROUNDS_NEAREST,                                     \
            dot_fp8(a, format, b, FP8, c, context->processor));                                              \
    VECTOR3(v_dot4_f32_##type##_bf8, F32, U32, U32, F32, ROUNDS_NEAREST,                                     \
            dot_fp8(a, format, b, BF8, c, context->processor))
EIGHT_BIT(fp8, FP8);
EIGHT_BIT(bf8, BF8);
// clang-format on
