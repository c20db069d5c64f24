// Cooperative groups, and libcu++'s barriers, pipelines, semaphores and atomic waits.
// RUN: %nvcc -ptx %s -o %t.ptx
// RUN: PTX2GCN_SIM_SEED=1 %check-kernel --ptx=%t.ptx %s
// RUN: %nvcc -ptx -G %s -o %t.debug.ptx
// RUN: PTX2GCN_SIM_SEED=2 %check-kernel --ptx=%t.debug.ptx --arch=gfx942 --no-O0 %s
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#pragma nv_diag_suppress static_var_with_dynamic_init
namespace cg = cooperative_groups;
using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;

// PYTHON: def tile(t, size):
// PYTHON:     return range(t // size * size, t // size * size + size)
// PYTHON: def by_tiles(x, t):
// PYTHON:     return [sum(x[u] for u in tile(t, 8)) if t // 8 % 3 else 0, sum(x[u] for u in tile(t, 16) if u <= t),
// PYTHON:             max(x[u] for u in tile(t, 64))]
// LAUNCH: tiles block=192
// ARG: x = u32[192] random()
// ARG: out = u32[576]
// EXPECT: out = by_tiles(x, i // 3)[i % 3]
extern "C" __global__ void tiles(const unsigned *x, unsigned *out) {
    cg::thread_block block = cg::this_thread_block();
    unsigned value = x[threadIdx.x];
    out += 3 * threadIdx.x;
    auto eight = cg::tiled_partition<8>(block);
    if (eight.meta_group_rank() % 3)
        out[0] = cg::reduce(eight, value, cg::plus<unsigned>());
    out[1] = cg::inclusive_scan(cg::tiled_partition<16>(block), value);
    out[2] = cg::reduce(cg::tiled_partition<64>(block), value, cg::greater<unsigned>());
}

// LAUNCH: coalesced block=100
// ARG: x = u32[100] randint(0, 5)
// ARG: count = u32[1]
// ARG: kept = u32[100]
// ARG: alike = u32[100]
// EXPECT: count = sum(v > 1 for v in x)
// EXPECT: kept = such that sorted(v for v in got_kept if v) == sorted(v for v in x if v > 1)
// EXPECT: alike = sum(x[u] == x[i] for u in tile(i, 32) if u < 96) if i < 96 else 0
extern "C" __global__ void coalesced(const unsigned *x, unsigned *count, unsigned *kept, unsigned *alike) {
    unsigned value = x[threadIdx.x], first = 0;
    if (value > 1) {
        cg::coalesced_group group = cg::coalesced_threads();
        if (group.thread_rank() == 0)
            first = atomicAdd(count, group.size());
        kept[group.shfl(first, 0) + group.thread_rank()] = value;
    }
    if (threadIdx.x < 96)
        alike[threadIdx.x] = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), value).size();
}

// LAUNCH: grid_sync grid=3 block=40,2 cooperative=1
// ARG: x = u32[240] i
// EXPECT: x = (i + 3 * 101) % 240
extern "C" __global__ void grid_sync(unsigned *x) {
    cg::grid_group grid = cg::this_grid();
    for (int step = 0; step < 3; step++) {
        unsigned value = x[(grid.thread_rank() + 101) % grid.size()];
        grid.sync();
        x[grid.thread_rank()] = value;
        grid.sync();
    }
}

// A third of the threads drop out, and the rest go on through more phases.
// LAUNCH: barrier block=96
// ARG: out = u32[96]
// EXPECT: out = 0 if i >= 64 else (i + 3 * 37) % 64
extern "C" __global__ void barrier(unsigned *out) {
    __shared__ BlockBarrier gate;
    __shared__ unsigned values[64];
    if (threadIdx.x == 0)
        init(&gate, blockDim.x);
    __syncthreads();
    if (threadIdx.x >= 64) {
        gate.arrive_and_drop();
        return;
    }
    unsigned value = threadIdx.x;
    for (int step = 0; step < 3; step++) {
        values[threadIdx.x] = value;
        gate.arrive_and_wait();
        value = values[(threadIdx.x + 37) % 64];
        gate.wait(gate.arrive());
    }
    out[threadIdx.x] = value;
}

// Even lanes produce and odd lanes consume.
// LAUNCH: pipeline block=64
// ARG: x = u32[160] random()
// ARG: out = u32[32]
// EXPECT: out = sum(x[31 - i :: 32])
extern "C" __global__ void pipeline(const unsigned *x, unsigned *out) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    __shared__ unsigned stages[2][32];
    bool produces = threadIdx.x % 2 == 0;
    unsigned slot = threadIdx.x / 2, sum = 0;
    auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state,
                                    produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
    for (int step = 0; step < 5; step++)
        if (produces) {
            pipe.producer_acquire();
            cuda::memcpy_async(&stages[step % 2][slot], &x[32 * step + slot], sizeof *x, pipe);
            pipe.producer_commit();
        } else {
            pipe.consumer_wait();
            sum += stages[step % 2][31 - slot];
            pipe.consumer_release();
        }
    if (!produces)
        out[slot] = sum;
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> mutex(1);

// LAUNCH: semaphore grid=2 block=40
// ARG: sum = u32[1]
// EXPECT: sum = 40 * 39
extern "C" __global__ void semaphore(unsigned *sum) {
    mutex.acquire();
    *sum += threadIdx.x;
    mutex.release();
}

// LAUNCH: atomic_wait block=48
// ARG: flags = u32[49] i == 48
// EXPECT: flags = 49 - i
extern "C" __global__ void atomic_wait(unsigned *flags) {
    cuda::atomic_ref<unsigned, cuda::thread_scope_block> next(flags[threadIdx.x + 1]), own(flags[threadIdx.x]);
    next.wait(0);
    own.store(next.load() + 1);
    own.notify_all();
}
