// How the device library reaches the launch block.
#pragma once

#include "abi/launch.h"

#define GLOBAL __attribute__((address_space(1)))
#define CONSTANT __attribute__((address_space(4)))

// Too large to copy to each of its calls.
#define SERVICE __attribute__((noinline))

#define HIDDEN_ARGUMENT(type, offset)                                                                        \
    (*(const CONSTANT type *)((const CONSTANT char *)__builtin_amdgcn_implicitarg_ptr() + (offset)))

static inline const CONSTANT LaunchBlock *launch_block(void) {
    return (const CONSTANT LaunchBlock *)HIDDEN_ARGUMENT(uint64_t, HIDDEN_LAUNCH_BLOCK);
}
