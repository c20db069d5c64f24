// The functions of libdevice that ROCm's math library lacks, has in another shape, or gives other edge
// cases of.
#include <limits.h>

#define PRIVATE __attribute__((address_space(5)))

#define WITH_SIGN_OF(x, value) __builtin_elementwise_copysign(value, x)
#define ZERO_HAS_SIGN_OF(x, value) ((value) == 0 ? WITH_SIGN_OF(x, value) : (value))
#define ZERO_IS_POSITIVE(value) ((value) + 0)

// `result` is made from `x` and from `y`, which is what ROCm's function gives for `argument`.
#define ADJUSTED_AS(Real, suffix, name, ocml, argument, result)                                              \
    Real __ocml_##ocml##_##suffix(Real);                                                                     \
    Real ptx2gcn_##name##_##suffix(Real x) {                                                                 \
        Real y = __ocml_##ocml##_##suffix(argument);                                                         \
        return result;                                                                                       \
    }
#define ADJUSTED(...) ADJUSTED_AS(float, f32, __VA_ARGS__) ADJUSTED_AS(double, f64, __VA_ARGS__)

ADJUSTED(sinpi, sinpi, x, ZERO_HAS_SIGN_OF(x, y))
ADJUSTED(expm1, expm1, x, ZERO_HAS_SIGN_OF(x, y))
ADJUSTED(log1p, log1p, x, ZERO_HAS_SIGN_OF(x, y))
ADJUSTED(cospi, cospi, x, ZERO_IS_POSITIVE(y))
ADJUSTED(normcdfinv, ncdfinv, x, ZERO_IS_POSITIVE(y))
// ROCm's f64 function gives NaN for large negative arguments.
ADJUSTED(cyl_bessel_i1, i1, __builtin_elementwise_abs(x), WITH_SIGN_OF(x, y))

// ROCm's second results are always in private memory; libdevice's may be anywhere.
#define RESHAPED(Real, suffix)                                                                               \
    typedef Real Real_##suffix;                                                                              \
    Real __ocml_sincos_##suffix(Real, PRIVATE Real_##suffix *);                                              \
    Real __ocml_sincospi_##suffix(Real, PRIVATE Real_##suffix *);                                            \
    Real __ocml_modf_##suffix(Real, PRIVATE Real_##suffix *);                                                \
    Real __ocml_frexp_##suffix(Real, PRIVATE int *);                                                         \
    Real __ocml_remquo_##suffix(Real, Real, PRIVATE int *);                                                  \
    int __ocml_ilogb_##suffix(Real);                                                                         \
                                                                                                             \
    void ptx2gcn_sincos_##suffix(Real x, Real_##suffix *sine, Real_##suffix *cosine) {                       \
        Real second;                                                                                         \
        *sine = __ocml_sincos_##suffix(x, (PRIVATE Real_##suffix *)&second);                                 \
        *cosine = second;                                                                                    \
    }                                                                                                        \
    void ptx2gcn_sincospi_##suffix(Real x, Real_##suffix *sine, Real_##suffix *cosine) {                     \
        Real second, first = __ocml_sincospi_##suffix(x, (PRIVATE Real_##suffix *)&second);                  \
        *sine = ZERO_HAS_SIGN_OF(x, first);                                                                  \
        *cosine = ZERO_IS_POSITIVE(second);                                                                  \
    }                                                                                                        \
    Real ptx2gcn_modf_##suffix(Real x, Real_##suffix *whole) {                                               \
        Real second, fraction = __ocml_modf_##suffix(x, (PRIVATE Real_##suffix *)&second);                   \
        *whole = second;                                                                                     \
        return fraction;                                                                                     \
    }                                                                                                        \
    Real ptx2gcn_frexp_##suffix(Real x, int *exponent) {                                                     \
        int second;                                                                                          \
        Real significand = __ocml_frexp_##suffix(x, (PRIVATE int *)&second);                                 \
        *exponent = second;                                                                                  \
        return significand;                                                                                  \
    }                                                                                                        \
    Real ptx2gcn_remquo_##suffix(Real x, Real y, int *quotient) {                                            \
        int second;                                                                                          \
        Real remainder = __ocml_remquo_##suffix(x, y, (PRIVATE int *)&second);                               \
        *quotient = second % 8;                                                                              \
        return remainder;                                                                                    \
    }                                                                                                        \
    int ptx2gcn_ilogb_##suffix(Real x) {                                                                     \
        return x == 0 || __builtin_isnan(x) ? INT_MIN : __ocml_ilogb_##suffix(x);                            \
    }

RESHAPED(float, f32)
RESHAPED(double, f64)

double __ocml_j0_f64(double x);
double __ocml_j1_f64(double x);
double __ocml_y0_f64(double x);
double __ocml_y1_f64(double x);

// From the values for orders 0 and 1. Both kinds of Bessel function obey f(k+1) = 2k/x f(k) - f(k-1).
static double recur_upwards(int order, double x, double before, double value) {
    for (int k = 1; k < order && !__builtin_isinf(value); k++) {
        double next = (2.0 * k / x * value) - before;
        before = value;
        value = next;
    }
    return order ? value : before;
}

// Where the order exceeds x, going upwards is unstable. The ratios J(k)/J(k-1) converge going downwards.
static double bessel_from_ratios(int order, double x, double j0, double j1) {
    double ratio = 0, product = 1;
    for (long k = order + 16L + (long)__builtin_sqrt(64.0 * order); k > 1; k--) {
        ratio = x / ((2.0 * (double)k) - (x * ratio));
        product *= k <= order ? ratio : 1;
    }
    // One of the two may be near a zero.
    return product * (__builtin_fabs(j1) > __builtin_fabs(j0) ? j1 : j0 * x / (2 - (x * ratio)));
}

double ptx2gcn_jn_f64(int order, double x) {
    if (order < 0)
        return __builtin_nan("");
    double j0 = __ocml_j0_f64(x), j1 = __ocml_j1_f64(x);
    return order < 2 || __builtin_fabs(x) > order ? recur_upwards(order, x, j0, j1)
                                                  : bessel_from_ratios(order, x, j0, j1);
}

double ptx2gcn_yn_f64(int order, double x) {
    return order < 0 ? __builtin_nan("") : recur_upwards(order, x, __ocml_y0_f64(x), __ocml_y1_f64(x));
}

float ptx2gcn_jn_f32(int order, float x) {
    return (float)ptx2gcn_jn_f64(order, x);
}

float ptx2gcn_yn_f32(int order, float x) {
    return (float)ptx2gcn_yn_f64(order, x);
}

// An infinity outweighs a NaN, as in hypot.
static double length_f32(int count, const float *items) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        if (__builtin_isinf(items[i]))
            return __builtin_inf();
        sum += (double)items[i] * items[i];
    }
    return __builtin_sqrt(sum);
}

float ptx2gcn_norm_f32(int count, const float *items) {
    return (float)length_f32(count, items);
}

float ptx2gcn_rnorm_f32(int count, const float *items) {
    return (float)(1 / length_f32(count, items));
}

// The length is the result times 2^exponent, so that no square overflows.
static double scaled_length(int count, const double *items, int *exponent) {
    double largest = 0, sum = 0;
    for (int i = 0; i < count; i++)
        largest = __builtin_fmax(largest, __builtin_fabs(items[i]));
    *exponent = __builtin_amdgcn_frexp_exp(largest);
    for (int i = 0; i < count; i++) {
        double item = __builtin_ldexp(items[i], -*exponent);
        sum = __builtin_fma(item, item, sum);
    }
    return __builtin_isinf(largest) ? largest : __builtin_sqrt(sum);
}

double ptx2gcn_norm_f64(int count, const double *items) {
    int exponent;
    double length = scaled_length(count, items, &exponent);
    return __builtin_ldexp(length, exponent);
}

double ptx2gcn_rnorm_f64(int count, const double *items) {
    int exponent;
    double length = scaled_length(count, items, &exponent);
    return __builtin_ldexp(1 / length, -exponent);
}
