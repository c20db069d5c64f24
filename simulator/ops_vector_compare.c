// Vector comparisons and classification. The scalar floating-point comparisons use these rows too.
#include "simulator/vector.h"

// A comparison's parameter is the set of relations under which it holds.
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

#define COMPARE_FUNCTION(type, T)                                                                            \
    LANE_FUNCTION(compare_##type, MASK, T, T, NONE, PLAIN,                                                   \
                  parameter >> (a < b    ? 0                                                                 \
                                : a == b ? 1                                                                 \
                                : a > b  ? 2                                                                 \
                                         : 3) &                                                              \
                      1)
#define COMPARE(name, type, T, relations)                                                                    \
    VECTOR_ROW(v_cmp_##name##_##type, MASK, T, T, NONE, PLAIN, .prepare = prepare_vector,                    \
               .lanes = compare_##type, .parameter = (relations))

#define COMPARISONS(type, T)                                                                                 \
    COMPARE_FUNCTION(type, T)                                                                                \
    COMPARE(f, type, T, 0);                                                                                  \
    COMPARE(lt, type, T, LESS);                                                                              \
    COMPARE(eq, type, T, EQUAL);                                                                             \
    COMPARE(le, type, T, LESS | EQUAL);                                                                      \
    COMPARE(gt, type, T, GREATER);                                                                           \
    COMPARE(ge, type, T, GREATER | EQUAL);                                                                   \
    COMPARE(t, type, T, LESS | EQUAL | GREATER | UNORDERED)

#define INTEGER_COMPARISONS(type, T)                                                                         \
    COMPARISONS(type, T);                                                                                    \
    COMPARE(ne, type, T, LESS | GREATER)

#define FLOAT_COMPARISONS(type, T)                                                                           \
    COMPARISONS(type, T);                                                                                    \
    COMPARE(lg, type, T, LESS | GREATER);                                                                    \
    COMPARE(o, type, T, LESS | EQUAL | GREATER);                                                             \
    COMPARE(u, type, T, UNORDERED);                                                                          \
    COMPARE(nge, type, T, UNORDERED | LESS);                                                                 \
    COMPARE(nlg, type, T, UNORDERED | EQUAL);                                                                \
    COMPARE(ngt, type, T, UNORDERED | LESS | EQUAL);                                                         \
    COMPARE(nle, type, T, UNORDERED | GREATER);                                                              \
    COMPARE(neq, type, T, UNORDERED | LESS | GREATER);                                                       \
    COMPARE(nlt, type, T, UNORDERED | GREATER | EQUAL)

INTEGER_COMPARISONS(u16, U16);
INTEGER_COMPARISONS(i16, I16);
INTEGER_COMPARISONS(u32, U32);
INTEGER_COMPARISONS(i32, I32);
INTEGER_COMPARISONS(u64, U64);
INTEGER_COMPARISONS(i64, I64);
FLOAT_COMPARISONS(f16, F16);
FLOAT_COMPARISONS(f32, F32);
FLOAT_COMPARISONS(f64, F64);

// Signalling NaN is 0 and quiet NaN 1; then the numbers ascend from -infinity (2) to +infinity (9).
static inline unsigned class_of(uint64_t bits, unsigned width) {
    if (is_nan(bits, width))
        return !is_signalling(bits, width);
    uint64_t size = magnitude(bits, width);
    unsigned rank = (size != 0) + (biased_exponent(bits, width) != 0) + (size == infinity_bits(width));
    return bits & sign_bit(width) ? 5 - rank : 6 + rank;
}

VECTOR2(v_cmp_class_f16, MASK, F16_BITS, U16, KEEPS_INPUTS, b >> class_of(a, 16) & 1);
VECTOR2(v_cmp_class_f32, MASK, F32_BITS, U32, KEEPS_INPUTS, b >> class_of(a, 32) & 1);
VECTOR2(v_cmp_class_f64, MASK, F64_BITS, U32, KEEPS_INPUTS, b >> class_of(a, 64) & 1);
