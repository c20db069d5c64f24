// Turns a CUDA launch into AQL dispatches.
#pragma once

#include "runtime_stub/modules/module.h"

typedef struct Dim3 {
    uint32_t x, y, z;
} Dim3;

typedef struct Launch {
    Handle function;
    Dim3 grid, block;
    size_t shared_bytes; // dynamic
    // The parameters: a pointer to each, or all of them laid out as the kernel has them.
    void **parameters;
    const void *packed;
    bool is_cooperative;
    size_t missing_bytes; // at the end of `packed`; the kernel gets zeros
} Launch;

// The attributes of a stream or a kernel node that change no result, kept to be read back.
typedef struct LaunchHints {
    char cache_window[32], domain_map[2];
    int wait_policy, priority, domain, carveout;
} LaunchHints;

// Gives CUDA's error if the device or the kernel does not allow the launch.
Status launch_check(const Function *function, const Launch *launch);
Status launch_run(Queue *queue, const Function *function, const Launch *launch);

// Writes the kernel's `parameter_bytes`.
void launch_pack(const CodeKernel *code, const Launch *launch, char *packed);

// Refuses dynamic shared memory that does not fit beside the kernel's own, giving the need and the limit.
Status function_check_shared(const Function *function, size_t shared_bytes);

// How many such blocks one multiprocessor holds at once.
unsigned function_occupancy(const Function *function, unsigned threads, size_t shared_bytes);
