// The steps of IEEE division, and the argument reduction of the trigonometric functions.
//
// The manuals' pseudocode does not undo its own scaling: V_DIV_SCALE scales a quotient either way by 2**64,
// and V_DIV_FMAS multiplies by 2**32. These follow their prose, under which the sequence divides correctly.
#include "simulator/bits.h"
#include "simulator/vector.h"

#include <float.h>

typedef struct Scaling {
    int step;           // the power of two that is applied
    int large_quotient; // a difference of exponents near overflow
    int tiny_numerator; // a biased exponent
    double least_normal;
} Scaling;

static const Scaling single_scaling = {64, 96, 23, FLT_MIN}, double_scaling = {128, 768, 53, DBL_MIN};

// `exponents` are the biased ones of the denominator and numerator. Sets `flag` if the quotient changes.
static inline double scale_for_division(double value, double denominator, double numerator,
                                        int denominator_exponent, int numerator_exponent,
                                        const Scaling *scaling, uint32_t *flag) {
    if (numerator == 0 || denominator == 0)
        return NAN;
    bool huge_denominator = fabs(denominator) * scaling->least_normal > 1;
    bool tiny_quotient =
        fabsl((long double)numerator) < fabsl((long double)denominator) * scaling->least_normal;
    int step = 0;
    if (numerator_exponent - denominator_exponent >= scaling->large_quotient) {
        *flag = 1;
        step = value == denominator;
    } else if (denominator_exponent == 0) {
        step = 1;
    } else if (huge_denominator) {
        *flag = tiny_quotient;
        step = -(!tiny_quotient || value == denominator);
    } else if (tiny_quotient) {
        *flag = 1;
        step = value == numerator;
    } else {
        step = numerator_exponent <= scaling->tiny_numerator;
    }
    return step ? scalbn(value, step * scaling->step) : value;
}

// Rounds to odd, so that the caller's rounding is the only one that counts, even for a denormal.
static __float128 unscaled_fma(double a, double b, double quotient, const Scaling *scaling) {
    __float128 product = (__float128)a * b;
    union {
        __float128 value;
        unsigned __int128 bits;
    } sum = {product + quotient};
    __float128 added = sum.value - product, error = (product - (sum.value - added)) + (quotient - added);
    if ((error > 0 || error < 0) && !(sum.bits & 1))
        sum.bits += (error > 0) == (sum.value > 0) ? 1 : -1;
    // A quotient that was scaled down is still above 2, and one that was scaled up is below.
    return sum.value * scalbn(1, fabs(quotient) >= 2 ? scaling->step : -scaling->step);
}

static inline uint64_t fix_quotient(uint64_t quotient, uint64_t denominator, uint64_t numerator,
                                    unsigned width, uint32_t mode) {
    uint64_t sign = (denominator ^ numerator) & sign_bit(width), infinity = infinity_bits(width);
    uint64_t bottom = magnitude(denominator, width), top = magnitude(numerator, width);
    if (top > infinity || bottom > infinity)
        return (top > infinity ? numerator : denominator) | quiet_bit(width);
    if (top == bottom && (top == 0 || top == infinity))
        return sign_bit(width) | infinity | quiet_bit(width);
    if (bottom == 0 || top == infinity)
        return sign | infinity;
    if (bottom == infinity || top == 0)
        return sign;

    unsigned rounding = mode >> (width == 32 ? MODE_ROUND_SINGLE : MODE_ROUND_DOUBLE) & 3;
    bool away = rounding == (sign ? ROUND_DOWN : ROUND_UP);
    int vanishing = width == 64 ? -1075 : -150;
    if (biased_exponent(top, width) - biased_exponent(bottom, width) < vanishing)
        return sign | away;
    if (magnitude(quotient, width) >= infinity)
        return sign | (infinity - !(away || rounding == ROUND_NEAREST));
    return sign | magnitude(quotient, width);
}

// The first 1201 bits of 2/pi.
static const uint64_t two_over_pi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
};

static uint64_t two_over_pi_word(size_t index) {
    return index < sizeof two_over_pi / sizeof *two_over_pi ? two_over_pi[index] : 0;
}

static double two_over_pi_segment(uint64_t angle, uint32_t segment) {
    int exponent = biased_exponent(angle, 64),
        skipped = (int)(segment & 31) * 53 + GREATER(exponent - 1077, 0);
    uint64_t window = two_over_pi_word(skipped / 64) << skipped % 64 |
                      two_over_pi_word(skipped / 64 + 1) >> 1 >> (63 - skipped % 64);
    int scale = -53 - skipped + (exponent >= 1968 ? 128 : 0);
    // Bits below the least denormal are dropped, not rounded.
    return scalbn((double)(window >> 11 & ~low_mask(GREATER(-1074 - scale, 0))), scale);
}

// clang-format off
VECTOR3(v_div_scale_f32, F32, F32, F32, F32, WRITES_MASK,
        (float)scale_for_division(a, b, c, biased_exponent(bits_of_float(b), 32),
                                  biased_exponent(bits_of_float(c), 32), &single_scaling, &flag));
VECTOR3(v_div_scale_f64, F64, F64, F64, F64, WRITES_MASK,
        scale_for_division(a, b, c, biased_exponent(bits_of_double(b), 64),
                           biased_exponent(bits_of_double(c), 64), &double_scaling, &flag));
VECTOR3(v_div_fmas_f32, F32, F32, F32, F32, READS_MASK | KEEPS_INPUTS,
        flag ? (float)unscaled_fma(a, b, c, &single_scaling) : fmaf(a, b, c));
VECTOR3(v_div_fmas_f64, F64, F64, F64, F64, READS_MASK | KEEPS_INPUTS,
        flag ? (double)unscaled_fma(a, b, c, &double_scaling) : fma(a, b, c));
VECTOR3(v_div_fixup_f16, F16_BITS, F16_BITS, F16_BITS, F16_BITS, PLAIN, fix_quotient(a, b, c, 16, mode));
VECTOR3(v_div_fixup_f32, F32_BITS, F32_BITS, F32_BITS, F32_BITS, PLAIN, fix_quotient(a, b, c, 32, mode));
VECTOR3(v_div_fixup_f64, F64_BITS, F64_BITS, F64_BITS, F64_BITS, PLAIN, fix_quotient(a, b, c, 64, mode));
VECTOR2(v_trig_preop_f64, F64, F64_BITS, U32, PLAIN, two_over_pi_segment(a, b));
// clang-format on
