// Vector integer and bit operations.
#include "simulator/bits.h"
#include "simulator/vector.h"

// The 64-bit exact result of 32-bit arithmetic, whose carry or borrow goes to `flag`.
#define CARRYING(exact) (flag = (uint32_t)((uint64_t)(exact) >> 32 & 1), (exact))
#define CARRYING_IN(exact) (c = flag, CARRYING(exact))

static inline int64_t u24(uint32_t value) {
    return value & 0xffffff;
}

static inline int64_t i24(uint32_t value) {
    return (int32_t)(value << 8) >> 8;
}

static inline uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors) {
    uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (unsigned i = 0; i < 32; i += 8) {
        unsigned selector = selectors >> i & 0xff;
        uint32_t byte = selector < 8    ? bytes >> (8 * selector) & 0xff
                        : selector < 12 ? (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff
                                        : (selector > 12) * 0xff;
        result |= byte << i;
    }
    return result;
}

static inline uint32_t truth_table(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

static inline int64_t element(uint32_t word, unsigned position, unsigned width, bool is_signed) {
    return is_signed ? sign_extend(word >> position, width) : (int64_t)(word >> position & low_mask(width));
}

// Bit 0 of `signs` says that a is signed, and bit 1 that b is.
static inline int64_t dot(uint32_t a, uint32_t b, unsigned width, unsigned signs) {
    int64_t sum = 0;
    for (unsigned i = 0; i < 32; i += width)
        sum += element(a, i, width, signs & 1) * element(b, i, width, signs & 2);
    return sum;
}

// The masked form passes over the elements of b that are zero.
static inline int64_t differences(uint32_t a, uint32_t b, unsigned width, bool masked) {
    int64_t sum = 0;
    for (unsigned i = 0; i < 32; i += width) {
        int64_t x = element(a, i, width, false), y = element(b, i, width, false);
        sum += masked && !y ? 0 : GREATER(x - y, y - x);
    }
    return sum;
}

static uint64_t sliding_differences(uint64_t a, uint32_t b, uint64_t c, bool masked) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= ((differences((uint32_t)(a >> 8 * i), b, 8, masked) + (c >> 16 * i)) & 0xffff) << 16 * i;
    return result;
}

static inline uint32_t average_bytes(uint32_t a, uint32_t b, uint32_t round) {
    return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & round & 0x01010101);
}

static inline uint32_t clamp_byte(int32_t value, int32_t low) {
    return (uint32_t)GREATER(low, LESSER(value, low + 255)) & 0xff;
}

// clang-format off
VECTOR1(v_mov_b16, U16, U16, PLAIN, a);
VECTOR1(v_mov_b32, U32, U32, PLAIN, a);
VECTOR1(v_mov_b64, U64, U64, PLAIN, a);
VECTOR2(v_cndmask_b16, U16, U16, U16, READS_MASK, flag ? b : a);
VECTOR2(v_cndmask_b32, U32, U32, U32, READS_MASK, flag ? b : a);

#define ARITHMETIC(type, T, Exact)                                                                           \
    SATURATING(v_add_##type, T, T, T, NONE, PLAIN, (Exact)a + (Exact)b);                                     \
    SATURATING(v_sub_##type, T, T, T, NONE, PLAIN, (Exact)a - (Exact)b);                                     \
    VECTOR2(v_min_##type, T, T, T, PLAIN, LESSER(a, b));                                                     \
    VECTOR2(v_max_##type, T, T, T, PLAIN, GREATER(a, b));                                                    \
    VECTOR3(v_min3_##type, T, T, T, T, PLAIN, LESSER(LESSER(a, b), c));                                      \
    VECTOR3(v_max3_##type, T, T, T, T, PLAIN, GREATER(GREATER(a, b), c));                                    \
    VECTOR3(v_med3_##type, T, T, T, T, PLAIN, GREATER(LESSER(a, b), LESSER(GREATER(a, b), c)))
ARITHMETIC(u16, U16, int32_t);
ARITHMETIC(i16, I16, int32_t);
ARITHMETIC(u32, U32, int64_t);
ARITHMETIC(i32, I32, int64_t);
SATURATING(v_subrev_u16, U16, U16, U16, NONE, PLAIN, (int64_t)b - a);
SATURATING(v_subrev_u32, U32, U32, U32, NONE, PLAIN, (int64_t)b - a);
VECTOR3(v_minmax_u32, U32, U32, U32, U32, PLAIN, GREATER(LESSER(a, b), c));
VECTOR3(v_minmax_i32, I32, I32, I32, I32, PLAIN, GREATER(LESSER(a, b), c));
VECTOR3(v_maxmin_u32, U32, U32, U32, U32, PLAIN, LESSER(GREATER(a, b), c));
VECTOR3(v_maxmin_i32, I32, I32, I32, I32, PLAIN, LESSER(GREATER(a, b), c));

SATURATING(v_add_co_u32, U32, U32, U32, NONE, WRITES_MASK, CARRYING((int64_t)a + b));
SATURATING(v_sub_co_u32, U32, U32, U32, NONE, WRITES_MASK, CARRYING((int64_t)a - b));
SATURATING(v_subrev_co_u32, U32, U32, U32, NONE, WRITES_MASK, CARRYING((int64_t)b - a));
SATURATING(v_add_co_ci_u32, U32, U32, U32, NONE, READS_MASK | WRITES_MASK, CARRYING_IN((int64_t)a + b + c));
SATURATING(v_sub_co_ci_u32, U32, U32, U32, NONE, READS_MASK | WRITES_MASK, CARRYING_IN((int64_t)a - b - c));
SATURATING(v_subrev_co_ci_u32, U32, U32, U32, NONE, READS_MASK | WRITES_MASK, CARRYING_IN((int64_t)b - a - c));

VECTOR2(v_mul_lo_u16, U16, U16, U16, PLAIN, a * b);
VECTOR2(v_mul_lo_u32, U32, U32, U32, PLAIN, a * b);
VECTOR2(v_mul_hi_u32, U32, U32, U32, PLAIN, (uint64_t)a * b >> 32);
VECTOR2(v_mul_hi_i32, I32, I32, I32, PLAIN, (int32_t)((int64_t)a * b >> 32));
SATURATING(v_mul_u32_u24, U32, U32, U32, NONE, PLAIN, u24(a) * u24(b));
SATURATING(v_mul_i32_i24, I32, U32, U32, NONE, PLAIN, i24(a) * i24(b));
VECTOR2(v_mul_hi_u32_u24, U32, U32, U32, PLAIN, u24(a) * u24(b) >> 32);
VECTOR2(v_mul_hi_i32_i24, U32, U32, U32, PLAIN, i24(a) * i24(b) >> 32);
SATURATING(v_mad_u16, U16, U16, U16, U16, PLAIN, (int64_t)a * b + c);
SATURATING(v_mad_i16, I16, I16, I16, I16, PLAIN, a * b + c);
SATURATING(v_mad_u32_u16, U32, U16, U16, U32, PLAIN, (int64_t)a * b + c);
SATURATING(v_mad_i32_i16, I32, I16, I16, I32, PLAIN, (int64_t)a * b + c);
SATURATING(v_mad_u32_u24, U32, U32, U32, U32, PLAIN, u24(a) * u24(b) + c);
SATURATING(v_mad_i32_i24, I32, U32, U32, I32, PLAIN, i24(a) * i24(b) + c);
// The mask takes bit 64 of the exact sum.
VECTOR3(v_mad_u64_u32, U64, U32, U32, U64, WRITES_MASK, flag = (uint64_t)a * b + c < c, (uint64_t)a * b + c);
VECTOR3(v_mad_i64_i32, U64, I32, I32, I64, WRITES_MASK,
        flag = ((int64_t)a * b >> 1) + (c >> 1) + (a & b & c & 1) < 0, (uint64_t)((int64_t)a * b) + (uint64_t)c);

VECTOR3(v_add3_u32, U32, U32, U32, U32, IGNORES_CLAMP, a + b + c);
VECTOR3(v_xad_u32, U32, U32, U32, U32, PLAIN, (a ^ b) + c);
VECTOR3(v_add_lshl_u32, U32, U32, U32, U32, IGNORES_CLAMP, (a + b) << (c & 31));
VECTOR3(v_lshl_add_u32, U32, U32, U32, U32, PLAIN, (a << (b & 31)) + c);
VECTOR3(v_lshl_add_u64, U64, U64, U32, U64, PLAIN, (a << ((b & 7) > 4 ? 0 : b & 7)) + c);
VECTOR3(v_lshl_or_b32, U32, U32, U32, U32, PLAIN, a << (b & 31) | c);

VECTOR2(v_lshlrev_b16, U16, U16, U16, PLAIN, b << (a & 15));
VECTOR2(v_lshrrev_b16, U16, U16, U16, PLAIN, b >> (a & 15));
VECTOR2(v_ashrrev_i16, I16, U16, I16, PLAIN, b >> (a & 15));
VECTOR2(v_lshlrev_b32, U32, U32, U32, PLAIN, b << (a & 31));
VECTOR2(v_lshrrev_b32, U32, U32, U32, PLAIN, b >> (a & 31));
VECTOR2(v_ashrrev_i32, I32, U32, I32, PLAIN, b >> (a & 31));
VECTOR2(v_lshlrev_b64, U64, U32, U64, PLAIN, b << (a & 63));
VECTOR2(v_lshrrev_b64, U64, U32, U64, PLAIN, b >> (a & 63));
VECTOR2(v_ashrrev_i64, I64, U32, I64, PLAIN, b >> (a & 63));
VECTOR3(v_alignbit_b32, U32, U32, U32, U16, PLAIN, b >> (c & 31) | a << 1 << (~c & 31));
VECTOR3(v_alignbyte_b32, U32, U32, U32, U16, PLAIN, b >> (8 * c & 31) | a << 1 << (~(8 * c) & 31));

#define BITWISE(type, T)                                                                                     \
    VECTOR1(v_not_##type, T, T, PLAIN, ~a);                                                                  \
    VECTOR2(v_and_##type, T, T, T, PLAIN, a & b);                                                            \
    VECTOR2(v_or_##type, T, T, T, PLAIN, a | b);                                                             \
    VECTOR2(v_xor_##type, T, T, T, PLAIN, a ^ b);                                                            \
    VECTOR3(v_bitop3_##type, T, T, T, T, PLAIN, truth_table(a, b, c, parameter))
BITWISE(b16, U16);
BITWISE(b32, U32);
VECTOR2(v_xnor_b32, U32, U32, U32, PLAIN, ~(a ^ b));
VECTOR3(v_or3_b32, U32, U32, U32, U32, PLAIN, a | b | c);
VECTOR3(v_xor3_b32, U32, U32, U32, U32, PLAIN, a ^ b ^ c);
VECTOR3(v_and_or_b32, U32, U32, U32, U32, PLAIN, (a & b) | c);

VECTOR3(v_bfe_u32, U32, U32, U32, U32, PLAIN, a >> (b & 31) & ((1u << (c & 31)) - 1));
VECTOR3(v_bfe_i32, I32, I32, U32, U32, PLAIN,
        c & 31 ? (int32_t)((uint32_t)(a >> (b & 31)) << (-c & 31)) >> (-c & 31) : 0);
VECTOR3(v_bfi_b32, U32, U32, U32, U32, PLAIN, (a & b) | (~a & c));
VECTOR2(v_bfm_b32, U32, U32, U32, PLAIN, ((1u << (a & 31)) - 1) << (b & 31));
VECTOR1(v_bfrev_b32, U32, U32, PLAIN, reverse_bits(a));
VECTOR3(v_perm_b32, U32, U32, U32, U32, IGNORES_CLAMP, permute_bytes(a, b, c));
VECTOR2(v_bcnt_u32_b32, U32, U32, U32, PLAIN, __builtin_popcount(a) + b);
VECTOR1(v_clz_i32_u32, U32, U32, PLAIN, leading_zeros(a, 32));
VECTOR1(v_ctz_i32_b32, U32, U32, PLAIN, trailing_zeros(a));
VECTOR1(v_cls_i32, U32, I32, PLAIN, leading_signs(a, 32));
VECTOR2(v_mbcnt_lo_u32_b32, U32, U32, U32, PLAIN, __builtin_popcount(a & (uint32_t)low_mask(lane)) + b);
VECTOR2(v_mbcnt_hi_u32_b32, U32, U32, U32, PLAIN, __builtin_popcount(a & (uint32_t)(low_mask(lane) >> 32)) + b);

SATURATING(v_dot2_u32_u16, U32, PACKED_I16, PACKED_I16, U32, PLAIN, dot(a, b, 16, 0) + c);
SATURATING(v_dot2_i32_i16, I32, PACKED_I16, PACKED_I16, I32, PLAIN, dot(a, b, 16, 3) + c);
SATURATING(v_dot4_u32_u8, U32, U32, U32, U32, PLAIN, dot(a, b, 8, 0) + c);
SATURATING(v_dot4_i32_i8, I32, U32, U32, I32, PLAIN, dot(a, b, 8, 3) + c);
SATURATING(v_dot4_i32_iu8, I32, U32, U32, I32, SIGNED_BY_NEG, dot(a, b, 8, parameter) + c);
SATURATING(v_dot8_u32_u4, U32, U32, U32, U32, PLAIN, dot(a, b, 4, 0) + c);
SATURATING(v_dot8_i32_i4, I32, U32, U32, I32, PLAIN, dot(a, b, 4, 3) + c);
SATURATING(v_dot8_i32_iu4, I32, U32, U32, I32, SIGNED_BY_NEG, dot(a, b, 4, parameter) + c);

SATURATING(v_sad_u8, U32, U32, U32, U32, PLAIN, differences(a, b, 8, false) + c);
SATURATING(v_sad_hi_u8, U32, U32, U32, U32, PLAIN, (differences(a, b, 8, false) << 16) + c);
SATURATING(v_sad_u16, U32, U32, U32, U32, PLAIN, differences(a, b, 16, false) + c);
SATURATING(v_sad_u32, U32, U32, U32, U32, PLAIN, differences(a, b, 32, false) + c);
SATURATING(v_msad_u8, U32, U32, U32, U32, PLAIN, differences(a, b, 8, true) + c);
VECTOR3(v_qsad_pk_u16_u8, U64, U64, U32, U64, PLAIN, sliding_differences(a, b, c, false));
VECTOR3(v_mqsad_pk_u16_u8, U64, U64, U32, U64, PLAIN, sliding_differences(a, b, c, true));
VECTOR3(v_lerp_u8, U32, U32, U32, U32, PLAIN, average_bytes(a, b, c));

VECTOR1(v_cvt_u32_u16, U32, U16, PLAIN, a);
VECTOR1(v_cvt_i32_i16, I32, I16, PLAIN, a);
VECTOR2(v_cvt_pk_u16_u32, U32, U32, U32, PLAIN, LESSER(a, 0xffff) | LESSER(b, 0xffff) << 16);
VECTOR2(v_cvt_pk_i16_i32, U32, I32, I32, PLAIN, (uint16_t)saturate(a, TYPE_I16) | (uint32_t)saturate(b, TYPE_I16) << 16);
VECTOR1(v_sat_pk_u8_i16, U16, U32, PLAIN, clamp_byte((int16_t)a, 0) | clamp_byte((int16_t)(a >> 16), 0) << 8);
VECTOR3(v_ashr_pk_u8_i32, U16, I32, I32, U32, PLAIN, clamp_byte(a >> (c & 31), 0) | clamp_byte(b >> (c & 31), 0) << 8);
VECTOR3(v_ashr_pk_i8_i32, U16, I32, I32, U32, PLAIN, clamp_byte(a >> (c & 31), -128) | clamp_byte(b >> (c & 31), -128) << 8);
// clang-format on
