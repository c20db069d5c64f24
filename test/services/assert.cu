// A failed assertion: its message, and the error that then sticks.
// RUN: %S/Inputs/check.sh %s %t %nvcc
// RUN: FLAGS=-O0 %S/Inputs/check.sh %s %t %nvcc -G
#include <cassert>
#include <cstdio>

#line 100 "assert.cu"
template <class T> __device__ __noinline__ T checked(T value, T limit) {
    assert(value < limit && "100% in range");
    return value;
}

// The other threads wait at the barrier, and the other block for a flag that never comes.
__global__ void fill(unsigned *out, volatile unsigned *flag, unsigned limit) {
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (blockIdx.y) {
        if (thread == 63)
            printf("limit %u\n", limit);
        out[thread] = checked(thread, limit);
        __syncthreads();
        *flag = limit;
    }
    while (*flag != limit) {
    }
}

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call))

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    unsigned *out;
    cudaMalloc(&out, 65 * sizeof *out);
    cudaMemset(out, 0, 65 * sizeof *out);
    fill<<<dim3(1, 2), dim3(8, 4, 2)>>>(out, out + 64, 64);
    SHOW(cudaDeviceSynchronize());
    fill<<<dim3(1, 2), dim3(8, 4, 2)>>>(out, out + 64, 61);
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaMalloc(&out, 4));
    puts(cudaGetErrorString(cudaErrorAssert));
}
