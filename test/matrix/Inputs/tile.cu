// One warp's loop over a 16 by 16 tile, and kernels that do other things around it.
#include <assert.h>
#include <mma.h>

using namespace nvcuda::wmma;

__device__ __forceinline__ void multiply(const half *a, const half *b, float *c, int steps) {
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
#pragma unroll 1
    for (int i = 0; i < steps; i++) {
        load_matrix_sync(left, a + i * 256, 16);
        load_matrix_sync(right, b + i * 256, 16);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c, sum, 16, mem_row_major);
}

extern "C" __global__ void tile(const half *a, const half *b, float *c, int steps) {
    multiply(a, b, c + threadIdx.x / 32 * 256, steps);
}

extern "C" __global__ void checked(const half *a, const half *b, float *c, int steps) {
    assert(threadIdx.x != steps * 31);
    multiply(a, b, c, steps);
}

extern "C" __global__ void broadcast(const half *a, const half *b, float *c, int steps) {
    for (int left = __shfl_sync(~0u, steps, 0); left; left--) {
        __syncthreads();
        multiply(a, b, c, 1);
    }
}

#ifndef WHOLE_WAVES
// Each warp goes round once more than the last. The product is not in the loop's first block.
extern "C" __global__ void uneven(const half *a, const half *b, float *c, int steps) {
    int round = 0;
#pragma unroll 1
    do {
        if (steps == round + 100)
            __trap();
        multiply(a + round * 256, b + round * 256, c + threadIdx.x / 32 * 256, 1);
    } while (++round <= threadIdx.x / 32);
}
#endif

// Without the product, a block may end in an incomplete warp.
extern "C" __global__ void optional(const half *a, float *c, unsigned *votes, int steps) {
    if (steps)
        multiply(a, a, c, steps);
    votes[threadIdx.x] = __ballot_sync(threadIdx.x < 32 ? ~0u : 0xffff, threadIdx.x % 3);
    atomicAdd(votes + 48, 1);
}
