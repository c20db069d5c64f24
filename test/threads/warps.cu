// Votes, matches and reductions with partial masks, in partial warps and after lanes exit.
// RUN: %clang-ptx %s -o %t.ptx
// RUN: %check-kernel --ptx=%t.ptx %s

// PYTHON: def peers(t, count, same=lambda u: True):
// PYTHON:     return [u for u in range(t // 32 * 32, min(count, t // 32 * 32 + 32)) if same(u)]
// PYTHON: def lanes(threads):
// PYTHON:     return sum(1 << u % 32 for u in threads)

// Groups that the data picks act at once, each with its own mask. The last warp has 13 lanes.
// PYTHON: def in_groups(key, x, t):
// PYTHON:     group = peers(t, 77, lambda u: key[u] == key[t])
// PYTHON:     values = [x[u] for u in group]
// PYTHON:     return [lanes(group), sum(values), min(values), max(u32(v) for v in values), x[group[-1]],
// PYTHON:             lanes(u for u in group if x[u] < 0), all(v < 0 for v in values), lanes(group)]
// LAUNCH: groups block=77
// ARG: key = u64[77] randint(0, 2) << 32 | randint(0, 1)
// ARG: x = s32[77] edge()
// ARG: out = u32[616]
// EXPECT: out = in_groups(key, x, i // 8)[i % 8]
extern "C" __global__ void groups(const unsigned long long *key, const int *x, unsigned *out) {
    int value = x[threadIdx.x], same;
    unsigned mask = __match_any_sync(~0u, key[threadIdx.x]);
    out += 8 * threadIdx.x;
    out[0] = mask;
    out[1] = __reduce_add_sync(mask, value);
    out[2] = __nvvm_redux_sync_min(value, mask);
    out[3] = __reduce_max_sync(mask, unsigned(value));
    out[4] = __shfl_sync(mask, value, 31 - __clz(mask));
    out[5] = __ballot_sync(mask, value < 0);
    out[6] = __all_sync(mask, value < 0);
    out[7] = __match_all_sync(mask, key[threadIdx.x], &same);
}

// A full mask means the lanes that have not exited.
// PYTHON: def after_exits(x, t):
// PYTHON:     left = peers(t, 90, lambda u: x[u] % 3)
// PYTHON:     return [lanes(left), sum(x[u] for u in left), 1, lanes(left)] if x[t] % 3 else [0] * 4
// LAUNCH: exits block=10,3,3
// ARG: x = u32[90] random()
// ARG: out = u32[360]
// EXPECT: out = after_exits(x, i // 4)[i % 4]
extern "C" __global__ void exits(const unsigned *x, unsigned *out) {
    unsigned thread = (threadIdx.z * 3 + threadIdx.y) * 10 + threadIdx.x, value = x[thread];
    if (value % 3 == 0)
        return;
    int same;
    out += 4 * thread;
    out[0] = __ballot_sync(~0u, 1);
    out[1] = __reduce_add_sync(~0u, value);
    out[2] = __all_sync(~0u, x[thread] % 3);
    out[3] = __match_all_sync(~0u, thread / 32, &same);
}

// NVIDIA's %warpid is a slot in the multiprocessor, and any number would do; ours is the warp's in its block.
// PYTHON: def numbers(t):
// PYTHON:     return [t % 32, t // 32, (1 << t % 32) - 1, -2 << t % 32]
// LAUNCH: lane_numbers block=7,5,3
// ARG: out = u32[420]
// EXPECT: out = numbers(i // 4)[i % 4]
extern "C" __global__ void lane_numbers(unsigned *out) {
    out += 4 * ((threadIdx.z * 5 + threadIdx.y) * 7 + threadIdx.x);
    asm("mov.u32 %0, %%laneid; mov.u32 %1, %%warpid; mov.u32 %2, %%lanemask_lt; mov.u32 %3, %%lanemask_gt;"
        : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3]));
}

// The manual leaves it open, but on NVIDIA's GPUs a lane that does not exist gives zero, and programs rely on it.
// LAUNCH: partial_sums block=53
// ARG: out = u32[6]
// EXPECT: out = [sum(range(32)), sum(range(32, 53)), sum(range(16)), sum(range(16, 32)), sum(range(32, 48)), 250]
extern "C" __global__ void partial_sums(unsigned *out) {
    unsigned whole = threadIdx.x, half = threadIdx.x;
    for (int offset = 16; offset; offset /= 2)
        whole += __shfl_down_sync(~0u, whole, offset);
    for (int offset = 8; offset; offset /= 2)
        half += __shfl_down_sync(~0u, half, offset, 16);
    if (threadIdx.x % 32 == 0)
        out[threadIdx.x / 32] = whole;
    if (threadIdx.x % 16 == 0)
        out[2 + threadIdx.x / 16] = half;
}
