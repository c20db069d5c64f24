// Floating-point formats as bits, and the rules of AMD's manuals that several operations share.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define DEFINE_BIT_CAST(name, To, From)                                                                      \
    static inline To name(From from) {                                                                       \
        To to;                                                                                               \
        memcpy(&to, &from, sizeof to);                                                                       \
        return to;                                                                                           \
    }
DEFINE_BIT_CAST(bits_of_half, uint16_t, _Float16)
DEFINE_BIT_CAST(half_of_bits, _Float16, uint16_t)
DEFINE_BIT_CAST(bits_of_float, uint32_t, float)
DEFINE_BIT_CAST(float_of_bits, float, uint32_t)
DEFINE_BIT_CAST(bits_of_double, uint64_t, double)
DEFINE_BIT_CAST(double_of_bits, double, uint64_t)

// These take the low 16 bits.
static inline float float_of_half(uint32_t bits) {
    return (float)half_of_bits((uint16_t)bits);
}

static inline float float_of_bfloat(uint32_t bits) {
    return float_of_bits(bits << 16);
}

// Rounds in the host's current mode.
static inline uint32_t half_of_float(float value) {
    return bits_of_half((_Float16)value);
}

// Rounds to nearest even.
static inline uint32_t bfloat_of_float(float value) {
    uint32_t bits = bits_of_float(value);
    return isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Rounds to odd, so that rounding again to a narrower format gives what one rounding would.
static inline float sticky_float(double value) {
    const uint64_t dropped = (1 << 29) - 1;
    uint64_t bits = bits_of_double(value);
    return (float)double_of_bits((bits | ((bits & dropped) + dropped)) & ~dropped);
}

// The rest work on the bits of a format that is 16, 32 or 64 wide.
static inline unsigned mantissa_width(unsigned width) {
    return width == 16 ? 10 : width == 32 ? 23 : 52;
}

static inline uint64_t sign_bit(unsigned width) {
    return 1ull << (width - 1);
}

static inline uint64_t quiet_bit(unsigned width) {
    return 1ull << (mantissa_width(width) - 1);
}

static inline uint64_t infinity_bits(unsigned width) {
    return sign_bit(width) - (1ull << mantissa_width(width));
}

static inline uint64_t magnitude(uint64_t bits, unsigned width) {
    return bits & (sign_bit(width) - 1);
}

static inline int biased_exponent(uint64_t bits, unsigned width) {
    return (int)(magnitude(bits, width) >> mantissa_width(width));
}

static inline bool is_nan(uint64_t bits, unsigned width) {
    return magnitude(bits, width) > infinity_bits(width);
}

static inline bool is_signalling(uint64_t bits, unsigned width) {
    return is_nan(bits, width) && !(bits & quiet_bit(width));
}

static inline uint64_t flush_bits(uint64_t bits, unsigned width) {
    return bits & infinity_bits(width) ? bits : bits & sign_bit(width);
}

static inline float flush_float(float value) {
    return float_of_bits((uint32_t)flush_bits(bits_of_float(value), 32));
}

// Orders numbers, with -0 below +0.
static inline bool is_below(uint64_t a, uint64_t b, unsigned width) {
    return (a | b) & sign_bit(width) ? a > b : a < b;
}

// The lesser or greater. A NaN loses to a number, unless it signals in IEEE mode.
static inline uint64_t pick_number(uint64_t a, uint64_t b, bool greater, unsigned width, bool ieee) {
    if (ieee && (is_signalling(a, width) || is_signalling(b, width)))
        return (is_signalling(a, width) ? a : b) | quiet_bit(width);
    if (is_nan(b, width))
        return is_nan(a, width) ? a | quiet_bit(width) : a;
    return is_nan(a, width) || is_below(a, b, width) == greater ? b : a;
}
