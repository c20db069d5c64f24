// An ordinary CUDA program, which knows nothing of AMD: it counts primes with warp shuffles and an atomic.
#include <cstdio>

__device__ bool is_prime(unsigned number) {
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

__global__ void count_primes(unsigned limit, unsigned *total) {
    unsigned found = 0;
    for (unsigned n = blockIdx.x * blockDim.x + threadIdx.x; n < limit; n += gridDim.x * blockDim.x)
        found += is_prime(n);
    for (int distance = warpSize / 2; distance; distance /= 2)
        found += __shfl_down_sync(0xffffffff, found, distance);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, found);
}

int main() {
    const unsigned limit = 100000, expected = 9592;
    cudaDeviceProp device;
    unsigned *counter = nullptr, total = 0;
    cudaGetDeviceProperties(&device, 0);
    cudaMalloc(&counter, sizeof total);
    cudaMemset(counter, 0, sizeof total);
    count_primes<<<16, 256>>>(limit, counter);
    cudaMemcpy(&total, counter, sizeof total, cudaMemcpyDeviceToHost);
    cudaFree(counter);
    if (cudaError_t error = cudaGetLastError()) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return 1;
    }
    printf("%s: %u primes below %u: %s\n", device.name, total, limit, total == expected ? "ok" : "WRONG");
    return total != expected;
}
