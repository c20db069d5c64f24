// Cooperative groups as a whole program. Each line is a hash of what all threads computed.
// RUN: %S/Inputs/check.sh %s %t %nvcc
// RUN: %if thorough %{ PTX2GCN_SIM_SEED=1 FLAGS=-O0 %S/Inputs/check.sh %s %t %nvcc -G %}
// RUN: %if thorough %{ PTX2GCN_SIM_SEED=2 %S/Inputs/check.sh %s %t %nvcc -rdc=true %}
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>

namespace cg = cooperative_groups;

enum { BLOCKS = 3, THREADS = 256, ALL = BLOCKS * THREADS };

__device__ unsigned value_of(unsigned thread) {
    return (thread + 1) * 2654435761u >> 12;
}

__device__ unsigned mix(unsigned hash, unsigned value) {
    return hash * 31 + value;
}

struct Range {
    unsigned low, high;
};

template <class Group> __device__ unsigned collectives(const Group &group, unsigned value) {
    unsigned hash = mix(group.thread_rank(), group.num_threads());
    hash = mix(hash, group.shfl(value, group.num_threads() / 2));
    hash = mix(hash, group.any(value % 7 == 0) + 2 * group.all(value % 7));
    hash = mix(hash, cg::reduce(group, value, cg::plus<unsigned>()));
    hash = mix(hash, cg::reduce(group, float(value), cg::less<float>()));
    hash = mix(hash, cg::inclusive_scan(group, value, cg::bit_xor<unsigned>()));
    hash = mix(hash, cg::exclusive_scan(group, (unsigned long long)value << 20) >> 16);
    Range all = cg::reduce(group, Range{value, value},
                           [](Range a, Range b) { return Range{min(a.low, b.low), max(a.high, b.high)}; });
    hash = mix(hash, all.low + all.high);
    group.sync();
    return hash;
}

template <class Group> __device__ unsigned within_a_warp(const Group &group, unsigned value) {
    unsigned hash = collectives(group, value), rank = group.thread_rank();
    unsigned above = group.shfl_down(value, 1), below = group.shfl_up(value, 1);
    hash = mix(hash, (rank + 1 < group.num_threads() ? above : 0) + (rank ? below : 0));
    return mix(mix(hash, group.ballot(value & 1)), group.match_any(value % 3));
}

template <unsigned Size> __global__ void tiles(unsigned *out) {
    unsigned thread = cg::this_grid().thread_rank();
    auto tile = cg::tiled_partition<Size>(cg::this_thread_block());
    out[thread] = tile.meta_group_size();
    if (tile.meta_group_rank() % 3 == 1)
        return;
    if constexpr (Size <= 32)
        out[thread] = mix(within_a_warp(tile, value_of(thread)), tile.shfl_xor(thread, Size - 1));
    else
        out[thread] = collectives(tile, value_of(thread));
}

// Whichever lanes arrive together, each gets its own place.
__global__ void coalesced(unsigned *out) {
    __shared__ unsigned count;
    count = 0;
    __syncthreads();
    unsigned thread = cg::this_grid().thread_rank();
    out[thread] = 0;
    __syncthreads();
    if (value_of(thread) % 3) {
        cg::coalesced_group active = cg::coalesced_threads();
        unsigned first = cg::invoke_one_broadcast(active, [&] { return atomicAdd(&count, active.size()); });
        atomicAdd(&out[blockIdx.x * THREADS + first + active.thread_rank()], 1);
    }
}

__global__ void partitions(unsigned *out) {
    unsigned thread = cg::this_grid().thread_rank(), value = value_of(thread);
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    unsigned hash = within_a_warp(cg::labeled_partition(warp, value % 5), value);
    cg::coalesced_group half = cg::binary_partition(warp, value & 8);
    if (value & 8)
        hash = mix(hash, cg::reduce(half, value, cg::greater<unsigned>()));
    else
        hash = mix(hash, cg::inclusive_scan(cg::tiled_partition(half, 4), value));
    out[thread] = hash;
}

__global__ void atomic_updates(unsigned *out) {
    __shared__ unsigned total;
    cg::thread_block block = cg::this_thread_block();
    cg::invoke_one(block, [&] { total = 0; });
    block.sync();
    unsigned thread = cg::this_grid().thread_rank();
    cuda::atomic_ref<unsigned, cuda::thread_scope_block> sum(total);
    cg::reduce_update_async(cg::tiled_partition<64>(block), sum, value_of(thread), cg::plus<unsigned>());
    auto token = block.barrier_arrive();
    block.barrier_wait(std::move(token));
    out[thread] = total;
}

// Two buffers, with copies of odd sizes and by a tile as well as the block.
__global__ void copies(unsigned *out) {
    __shared__ alignas(16) unsigned buffers[2][THREADS / 2];
    cg::thread_block block = cg::this_thread_block();
    unsigned *mine = out + blockIdx.x * THREADS, hash = 0;
    mine[threadIdx.x] = value_of(cg::this_grid().thread_rank());
    block.sync();
    cg::memcpy_async(block, buffers[0], mine, cuda::aligned_size_t<16>(sizeof buffers[0]));
    cg::memcpy_async(block, buffers[1], mine + THREADS / 2, sizeof buffers[1]);
    cg::wait_prior<1>(block);
    hash = mix(hash, buffers[0][threadIdx.x * 7 % (THREADS / 2)]);
    cg::wait(block);
    auto tile = cg::tiled_partition<16>(block);
    if (tile.meta_group_rank() == 3) {
        cg::memcpy_async(tile, (char *)buffers[1] + 1, (const char *)mine + 2, 101);
        cg::wait(tile);
    }
    block.sync();
    mine[threadIdx.x] = mix(hash, buffers[1][threadIdx.x / 2]);
}

__global__ void whole_grid(unsigned *out) {
    cg::grid_group grid = cg::this_grid();
    unsigned thread = grid.thread_rank();
    out[thread] = value_of(thread) + grid.is_valid();
    for (unsigned round = 1; round <= 3; round++) {
        grid.sync();
        unsigned other = out[(thread + round * 300) % grid.num_threads()];
        grid.barrier_wait(grid.barrier_arrive());
        out[thread] = mix(out[thread], other);
    }
}

__global__ void count_blocks(unsigned *out) {
    cg::grid_group grid = cg::this_grid();
    cg::invoke_one(cg::this_thread_block(), [&] { atomicAdd(&out[0], 1); });
    grid.sync();
    cg::invoke_one(cg::this_thread_block(),
                   [&] { atomicAdd(&out[1], *(volatile unsigned *)out == gridDim.x); });
}

static unsigned *out;

static void show(const char *name) {
    unsigned results[ALL], hash = 0;
    cudaError_t error = cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
    for (unsigned result : results)
        hash = (hash ^ hash >> 15 ^ result) * 0x9e3779b1;
    printf("%s: %08x, %s\n", name, hash, cudaGetErrorName(error));
}

static void cooperative_launches() {
    void *arguments[] = {&out};
    cudaLaunchCooperativeKernel(whole_grid, BLOCKS, THREADS, arguments);
    show("whole grid");

    cudaLaunchAttribute attribute = {cudaLaunchAttributeCooperative};
    attribute.val.cooperative = 1;
    cudaLaunchConfig_t configuration = {dim3(1, BLOCKS), dim3(16, 4, 4), 0, nullptr, &attribute, 1};
    cudaLaunchKernelEx(&configuration, whole_grid, out);
    show("whole grid, in three dimensions");

    int supported, multiprocessors, each;
    cudaDeviceGetAttribute(&supported, cudaDevAttrCooperativeLaunch, 0);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, count_blocks, THREADS, 0);
    unsigned most = multiprocessors * each, counts[2];
    cudaMemset(out, 0, sizeof counts);
    cudaError_t error = cudaLaunchCooperativeKernel(count_blocks, most, THREADS, arguments);
    cudaMemcpy(counts, out, sizeof counts, cudaMemcpyDeviceToHost);
    printf("supported %d; the largest grid: %s, all met %d\n", supported, cudaGetErrorName(error),
           counts[1] == most);
    error = cudaLaunchCooperativeKernel(count_blocks, most + 1, THREADS, arguments);
    printf("one block more: %s\n", cudaGetErrorName(error));
}

#define RUN(kernel) kernel<<<BLOCKS, THREADS>>>(out), show(#kernel)

int main() {
    cudaMalloc(&out, ALL * sizeof *out);
    RUN(tiles<1>);
    RUN(tiles<4>);
    RUN(tiles<32>);
    RUN(tiles<64>);
    RUN(tiles<128>);
    RUN(coalesced);
    RUN(partitions);
    RUN(atomic_updates);
    RUN(copies);
    cooperative_launches();
}
