// Converts values to and from a texel's channels as NVIDIA's texture unit does, for kernels and the stub
// alike.
#pragma once

#include "abi/texture.h"

static inline float float_from_bits(uint32_t bits) {
    return ((union {
               uint32_t bits;
               float value;
           }){bits})
        .value;
}

// Rounds toward zero.
static inline uint32_t encode_half(uint32_t bits) {
    uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & INT32_MAX;
    if (magnitude >= 0x7f800000) {
        uint32_t payload = magnitude >> 13 & 0x3ff;
        return sign | 0x7c00 | (magnitude > 0x7f800000 && !payload ? 1 : payload);
    }
    float value = float_from_bits(magnitude);
    if (value < 0x1p-14F)
        return sign | (uint32_t)(value * 0x1p24F);
    return sign | (value >= 0x1p16F ? 0x7bff : (magnitude - ((127 - 15) << 23)) >> 13);
}

// A magnitude is cut to four more bits than the channel has, and then rounded with ties toward zero.
static inline uint32_t encode_fraction(float value, unsigned bits) {
    uint64_t fixed = value > 0 ? (uint32_t)((value < 1 ? value : 1) * (float)(16U << bits)) : 0;
    return (uint32_t)((fixed * ((1U << bits) - 1) + (8U << bits) - 1) >> (bits + 4));
}

// `value` is an integer for the integer types, which saturate, and else the bits of a float.
static inline uint32_t encode_channel(uint32_t value, ChannelType type, unsigned bits) {
    if (bits == 32)
        return value;
    uint32_t most = (1U << bits) - 1;
    int32_t most_signed = (int32_t)(most / 2), number = (int32_t)value;
    float real = float_from_bits(value);
    switch (type) {
    case CHANNEL_UNSIGNED:
        return value < most ? value : most;
    case CHANNEL_SIGNED:
        return (uint32_t)(number > most_signed    ? most_signed
                          : number < ~most_signed ? ~most_signed
                                                  : number) &
               most;
    case CHANNEL_UNORM:
        // Two bits are made from the first four of ten.
        return bits == 2 ? ((encode_fraction(real, PACKED_CHANNEL_BITS) >> 6) + 2) / 5
                         : encode_fraction(real, bits);
    case CHANNEL_SNORM:
        return (real < 0 ? -encode_fraction(-real, bits - 1) : encode_fraction(real, bits - 1)) & most;
    case CHANNEL_FLOAT:
        break;
    }
    return encode_half(value);
}

static inline unsigned bits_of_channel(unsigned channel_bits, unsigned channel) {
    return channel_bits == PACKED_CHANNEL_BITS && channel == 3 ? 2 : channel_bits;
}
