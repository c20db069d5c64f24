// Vector floating-point arithmetic. The executor sets the host's rounding mode and flushes denormals.
//
// Halves are computed as floats: for a sum, product, quotient or root the second rounding changes nothing.
#include "simulator/bits.h"
#include "simulator/vector.h"

static inline float flushed_half(float value) {
    return float_of_half((uint32_t)flush_bits(half_of_float(value), 16));
}

// DirectX 9's rule: zero times anything is zero.
static inline bool either_zero(float a, float b) {
    return a == 0 || b == 0;
}

static inline double power_of_two(int32_t exponent) {
    return double_of_bits((uint64_t)(1023 + GREATER(-400, LESSER(exponent, 400))) << 52);
}

// `below_one` is the format's greatest number under 1.
static inline double fraction_at_most(double fraction, double below_one) {
    return fraction > below_one ? below_one : fabs(fraction);
}

static double mantissa_of(double value) {
    int exponent;
    return frexp(value, &exponent);
}

static int32_t exponent_of(double value) {
    return isfinite(value) && value != 0 ? ilogb(value) + 1 : 0;
}

static inline uint64_t pick_or_nan(uint64_t a, uint64_t b, bool greater, unsigned width) {
    if (is_nan(a, width) || is_nan(b, width)) {
        bool first = is_signalling(a, width) || (is_nan(a, width) && !is_signalling(b, width));
        return (first ? a : b) | quiet_bit(width);
    }
    return is_below(a, b, width) == greater ? b : a;
}

#define MIN(a, b, width) pick_number(a, b, false, width, mode &MODE_IEEE)
#define MAX(a, b, width) pick_number(a, b, true, width, mode &MODE_IEEE)
#define MINIMUM(a, b, width) pick_or_nan(a, b, false, width)
#define MAXIMUM(a, b, width) pick_or_nan(a, b, true, width)

static inline bool is_equal(uint64_t a, uint64_t b, unsigned width) {
    return a == b || !magnitude(a | b, width);
}

static uint64_t median(uint64_t a, uint64_t b, uint64_t c, unsigned width, uint32_t mode) {
    if (is_nan(a, width) || is_nan(b, width) || is_nan(c, width))
        return MIN(MIN(a, b, width), c, width);
    uint64_t top = MAX(MAX(a, b, width), c, width);
    return is_equal(top, a, width) ? MAX(b, c, width) : MAX(a, is_equal(top, b, width) ? c : b, width);
}

// The sine of so many turns, with a quarter turn added for the cosine. Exact at each quarter.
static float sine_of_turns(float turns, unsigned quarter) {
    if (!isfinite(turns))
        return turns * 0; // a NaN
    if (turns == 0)
        return quarter ? 1 : turns;
    double quarters = 4 * remainder(turns, 1), whole = round(quarters), angle = (quarters - whole) * M_PI_2;
    unsigned quadrant = (unsigned)(whole + 4) + quarter;
    double value = quadrant & 1 ? cos(angle) : sin(angle);
    return value == 0 ? 0 : (float)(quadrant & 2 ? -value : value);
}

// The manuals promise only 2**29 ULP in double precision, so code must not rely on the low bits. Results
// next to a power of two stay whole, since Newton's iteration cannot recover that last bit.
static inline double coarse(double value) {
    uint64_t bits = bits_of_double(value), dropped = low_mask(24);
    return isnormal(value) && (bits & low_mask(52)) > 1 ? double_of_bits(bits & ~dropped) : value;
}

static inline float half_product(uint32_t a, uint32_t b, bool flushes) {
    if (flushes)
        return float_of_half((uint32_t)flush_bits(a, 16)) * float_of_half((uint32_t)flush_bits(b, 16));
    return float_of_half(a) * float_of_half(b);
}

// From CDNA 2 on, the manuals say that it flushes whatever MODE says.
static inline float dot_halves(uint32_t a, uint32_t b, float sum, const Processor *processor) {
    bool flushes = processor->features & HAS_FLUSHING_DOT2;
    sum = (flushes ? flush_float(sum) : sum) + half_product(a, b, flushes);
    return sum + half_product(a >> 16, b >> 16, flushes);
}

static inline float dot_bfloats(uint32_t a, uint32_t b, float sum) {
    sum = fmaf(flush_float(float_of_bfloat(a)), flush_float(float_of_bfloat(b)), flush_float(sum));
    return flush_float(
        fmaf(flush_float(float_of_bfloat(a >> 16)), flush_float(float_of_bfloat(b >> 16)), sum));
}

// clang-format off
#define COMMON(type, T, width, math)                                                                         \
    VECTOR2(v_add_##type, T, T, T, PLAIN, a + b);                                                            \
    VECTOR2(v_mul_##type, T, T, T, PLAIN, a * b);                                                            \
    VECTOR1(v_trunc_##type, T, T, PLAIN, trunc##math(a));                                                    \
    VECTOR1(v_floor_##type, T, T, PLAIN, floor##math(a));                                                    \
    VECTOR1(v_ceil_##type, T, T, PLAIN, ceil##math(a));                                                      \
    VECTOR1(v_rndne_##type, T, T, ROUNDS_NEAREST, rint##math(a));                                            \
    VECTOR1(v_frexp_mant_##type, T, T, PLAIN, (Lane##T)mantissa_of(a));                                      \
    VECTOR2(v_min_##type, T##_BITS, T##_BITS, T##_BITS, PLAIN, MIN(a, b, width));                            \
    VECTOR2(v_max_##type, T##_BITS, T##_BITS, T##_BITS, PLAIN, MAX(a, b, width));                            \
    VECTOR2(v_minimum_##type, T##_BITS, T##_BITS, T##_BITS, PLAIN, MINIMUM(a, b, width));                    \
    VECTOR2(v_maximum_##type, T##_BITS, T##_BITS, T##_BITS, PLAIN, MAXIMUM(a, b, width))
COMMON(f16, F16, 16, f);
COMMON(f32, F32, 32, f);
COMMON(f64, F64, 64, );

#define NARROW(type, T, B, width, approximation)                                                             \
    VECTOR2(v_sub_##type, T, T, T, PLAIN, a - b);                                                            \
    VECTOR2(v_subrev_##type, T, T, T, PLAIN, b - a);                                                         \
    VECTOR3(v_min3_##type, B, B, B, B, PLAIN, MIN(MIN(a, b, width), c, width));                              \
    VECTOR3(v_max3_##type, B, B, B, B, PLAIN, MAX(MAX(a, b, width), c, width));                              \
    VECTOR3(v_minmax_##type, B, B, B, B, PLAIN, MAX(MIN(a, b, width), c, width));                            \
    VECTOR3(v_maxmin_##type, B, B, B, B, PLAIN, MIN(MAX(a, b, width), c, width));                            \
    VECTOR3(v_med3_##type, B, B, B, B, PLAIN, median(a, b, c, width, mode));                                 \
    VECTOR3(v_minimum3_##type, B, B, B, B, PLAIN, MINIMUM(MINIMUM(a, b, width), c, width));                  \
    VECTOR3(v_maximum3_##type, B, B, B, B, PLAIN, MAXIMUM(MAXIMUM(a, b, width), c, width));                  \
    VECTOR3(v_minimummaximum_##type, B, B, B, B, PLAIN, MAXIMUM(MINIMUM(a, b, width), c, width));            \
    VECTOR3(v_maximumminimum_##type, B, B, B, B, PLAIN, MINIMUM(MAXIMUM(a, b, width), c, width));            \
    VECTOR1(v_rcp_##type, T, T, approximation, 1 / a);                                                       \
    VECTOR1(v_sqrt_##type, T, T, approximation, sqrtf(a));                                                   \
    VECTOR1(v_rsq_##type, T, T, approximation, (float)(1 / sqrt((double)a)));                                \
    VECTOR1(v_exp_##type, T, T, approximation, exp2f(a));                                                    \
    VECTOR1(v_log_##type, T, T, approximation, log2f(a));                                                    \
    VECTOR1(v_sin_##type, T, T, ROUNDS_NEAREST, sine_of_turns(a, 0));                    \
    VECTOR1(v_cos_##type, T, T, ROUNDS_NEAREST, sine_of_turns(a, 1))
NARROW(f16, F16, F16_BITS, 16, ROUNDS_NEAREST);
NARROW(f32, F32, F32_BITS, 32, ROUNDS_NEAREST | FLUSHES);
VECTOR1(v_rcp_f64, F64, F64, ROUNDS_NEAREST, coarse(1 / a));
VECTOR1(v_sqrt_f64, F64, F64, ROUNDS_NEAREST, coarse(sqrt(a)));
VECTOR1(v_rsq_f64, F64, F64, ROUNDS_NEAREST, coarse(1 / sqrt(a)));

VECTOR3(v_fma_f16, F16, F16, F16, F16, PLAIN, sticky_float((double)a * b + c));
VECTOR3(v_fma_f32, F32, F32, F32, F32, PLAIN, fmaf(a, b, c));
VECTOR3(v_fma_f64, F64, F64, F64, F64, PLAIN, fma(a, b, c));
VECTOR3(v_mad_f16, F16, F16, F16, F16, FLUSHES, flushed_half(a * b) + c);
VECTOR3(v_mad_f32, F32, F32, F32, F32, FLUSHES, flush_float(a * b) + c);
VECTOR2(v_mul_dx9_zero_f32, F32, F32, F32, PLAIN, either_zero(a, b) ? 0 : a * b);
VECTOR3(v_fma_dx9_zero_f32, F32, F32, F32, F32, PLAIN, either_zero(a, b) ? c : fmaf(a, b, c));
VECTOR3(v_mad_dx9_zero_f32, F32, F32, F32, F32, FLUSHES, (either_zero(a, b) ? 0 : flush_float(a * b)) + c);

#define MIXED(name, traits, ...)                                                                             \
    LANE_FUNCTION(name##_to_float, F32, F32, F32, F32, traits, __VA_ARGS__)                                  \
    LANE_FUNCTION(name##_to_half, F16, F32, F32, F32, traits, __VA_ARGS__)                                   \
    VECTOR_ROW(name##_f32, F32, F32, F32, F32, traits, .prepare = prepare_mixed, .lanes = name##_to_float);  \
    VECTOR_ROW(name##lo_f16, F16, F32, F32, F32, traits, .prepare = prepare_mixed, .lanes = name##_to_half); \
    VECTOR_ROW(name##hi_f16, F16, F32, F32, F32, traits, .prepare = prepare_mixed, .lanes = name##_to_half)
MIXED(v_fma_mix, PLAIN, fmaf(a, b, c));
MIXED(v_mad_mix, FLUSHES, flush_float(a * b) + c);

VECTOR1(v_fract_f16, F16, F16, PLAIN, (float)fraction_at_most(a - floorf(a), 0x1.ffcp-1));
VECTOR1(v_fract_f32, F32, F32, PLAIN, (float)fraction_at_most(a - floorf(a), 0x1.fffffep-1));
VECTOR1(v_fract_f64, F64, F64, PLAIN, fraction_at_most(a - floor(a), 0x1.fffffffffffffp-1));
VECTOR2(v_ldexp_f16, F16, F16, I16, PLAIN, (float)(a * power_of_two(GREATER(-60, LESSER(b, 60)))));
VECTOR2(v_ldexp_f32, F32, F32, I32, PLAIN, (float)(a * power_of_two(b)));
VECTOR2(v_ldexp_f64, F64, F64, I32, PLAIN, scalbn(a, b));
VECTOR1(v_frexp_exp_i16_f16, I16, F16, PLAIN, exponent_of(a));
VECTOR1(v_frexp_exp_i32_f32, I32, F32, PLAIN, exponent_of(a));
VECTOR1(v_frexp_exp_i32_f64, I32, F64, PLAIN, exponent_of(a));

enum { FLOAT_DOT = ROUNDS_NEAREST | IGNORES_CLAMP };
VECTOR3(v_dot2_f32_f16, F32, PACKED_F16, PACKED_F16, F32, FLOAT_DOT, dot_halves(a, b, c, context->processor));
VECTOR3(v_dot2_f16_f16, F16, PACKED_F16, PACKED_F16, F16, FLOAT_DOT, dot_halves(a, b, c, context->processor));
VECTOR3(v_dot2_f32_bf16, F32, PACKED_BF16, PACKED_BF16, F32, FLOAT_DOT, dot_bfloats(a, b, c));
VECTOR3(v_dot2_bf16_bf16, BF16, PACKED_BF16, PACKED_BF16, BF16, FLOAT_DOT, dot_bfloats(a, b, c));
// clang-format on
