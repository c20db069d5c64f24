// The features that LLVM's back end may use, as the list that it reads.
#pragma once

#include "ir/targets.h"

typedef struct Features {
    char text[128];
} Features;

// LLVM 22 makes wrong dot products out of ordinary sums wherever it has both the signed and the unsigned
// v_dot4, so a function gets one of them.
Features features_of(const Target *target, bool has_unsigned_dot);
