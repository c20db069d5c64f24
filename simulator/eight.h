// Eight lanes of a register, as the host's vector unit holds them.
#pragma once

#include <immintrin.h>
#include <stdint.h>

// For code that is compiled once for each value of an argument, such as the wave size.
#define SPECIALISED static inline __attribute__((always_inline))

typedef uint32_t Eight __attribute__((vector_size(32), may_alias));
typedef int32_t SignedEight __attribute__((vector_size(32)));
typedef uint64_t WideEight __attribute__((vector_size(64), may_alias));

// All ones in each lane whose bit is set, for one block of eight in the mask.
SPECIALISED Eight spread(uint64_t mask, unsigned block) {
    const Eight bits = {1, 2, 4, 8, 16, 32, 64, 128};
    return (Eight)((bits & (uint32_t)(mask >> (8 * block))) == bits);
}

// The top bit of each lane.
SPECIALISED uint64_t gather_bits(Eight lanes) {
    return (uint64_t)_mm256_movemask_ps((__m256)lanes);
}
