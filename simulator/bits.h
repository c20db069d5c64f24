// Bit operations that the scalar and vector ALUs share.
#pragma once

#include <stdint.h>

// The first three give all ones when there is no such bit.
static inline uint32_t leading_zeros(uint64_t value, unsigned width) {
    return value ? __builtin_clzll(value) - (64 - width) : UINT32_MAX;
}

static inline uint32_t trailing_zeros(uint64_t value) {
    return value ? (uint32_t)__builtin_ctzll(value) : UINT32_MAX;
}

static inline uint32_t leading_signs(int64_t value, unsigned width) {
    return leading_zeros(value < 0 ? ~value : value, width);
}

static inline uint32_t reverse_bits(uint32_t value) {
    value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
    value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
    return __builtin_bswap32((value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f));
}

static inline uint64_t low_mask(unsigned width) {
    return width >= 64 ? UINT64_MAX : (1ull << width) - 1;
}

static inline int64_t sign_extend(uint64_t value, unsigned width) {
    return width >= 64 ? (int64_t)value : width ? (int64_t)(value << (64 - width)) >> (64 - width) : 0;
}

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
