// What the services share.
#pragma once

#include "abi/launch.h"

#define GLOBAL __attribute__((address_space(1)))
#define CONSTANT __attribute__((address_space(4)))

// Only a service's own machine code is kept, so it can call nothing and refer to no data.
#define INLINE static inline __attribute__((always_inline))

#define HIDDEN_ARGUMENT(type, offset)                                                                        \
    (*(const CONSTANT type *)((const CONSTANT char *)__builtin_amdgcn_implicitarg_ptr() + (offset)))

INLINE const CONSTANT LaunchBlock *launch_block(void) {
    return (const CONSTANT LaunchBlock *)HIDDEN_ARGUMENT(uint64_t, HIDDEN_LAUNCH_BLOCK);
}

// A null string reads as "(null)". A literal would be data.
INLINE uint8_t character_of(const uint8_t *string, uint32_t index) {
    return string ? string[index] : (uint8_t)(UINT64_C(0x296c6c756e28) >> (8 * index));
}
