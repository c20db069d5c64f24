// Prints "sum 1984". With SPLIT its device function is in twice.cu; with LIBRARY it is a library's entry point.
#include <cstdio>

#ifdef SPLIT
extern __device__ int factor;
__device__ int twice(int value);
#else
static __device__ int factor = 2;
static __device__ int twice(int value) {
    return 2 * value;
}
#endif

static __global__ void sum(int *total) {
    atomicAdd(total, twice(threadIdx.x) * factor);
}

#ifdef LIBRARY
#define main run_library
extern "C"
#endif
int main() {
    int *total = nullptr, result = 0;
    cudaMalloc(&total, sizeof result);
    cudaMemset(total, 0, sizeof result);
    sum<<<1, 32>>>(total);
    cudaError_t error = cudaGetLastError();
    cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
    error ? printf("%s\n", cudaGetErrorName(error)) : printf("sum %d\n", result);
    return error != cudaSuccess;
}
