// Numba synchronises a grid through two functions of CUDA's device runtime, which the compiler supplies.
// RUN: nvcc -arch=compute_80 -rdc=true -ptx %s -o %t.ptx && %check-kernel --ptx=%t.ptx %s

// LAUNCH: rotate grid=3,2 block=24,3 cooperative=1
// ARG: values = s32[432] i
// EXPECT: values = (i + 5 * 100) % 432 + 5
extern "C" __global__ void rotate(int *values) {
    unsigned long long grid = cudaCGGetIntrinsicHandle(cudaCGScopeGrid);
    int self = (blockIdx.y * 3 + blockIdx.x) * 72 + threadIdx.y * 24 + threadIdx.x;
#pragma unroll 1
    for (int round = 0; round < 5; round++) {
        int value = values[(self + 100) % 432];
        cudaCGSynchronize(grid, 0);
        values[self] = value + 1;
        cudaCGSynchronize(grid, 0);
    }
}
