// The one clock behind timestamps and the counters that kernels read.
#pragma once

#include <stdint.h>
#include <time.h>

enum { TIMESTAMP_HERTZ = 100000000, SHADER_MEGAHERTZ = 1000, NANOSECONDS_PER_TICK = 10 };

static inline uint64_t clock_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static inline uint64_t clock_ticks(void) {
    return clock_nanoseconds() / NANOSECONDS_PER_TICK;
}
