// Variables and kernels that the host knows by name.
// RUN: %check-program %t %nvcc %s
// RUN: %check-program %t.clang %clang-cuda %s
// RUN: %check-program %t.rdc %nvcc -arch=sm_80 -rdc=true %s
// RUN: %check-program %t.debug %nvcc -G %s
#include "Inputs/expect.h"

typedef int (*Operation)(int);

__device__ int counter = 40;
__device__ int *to_counter = &counter;
__constant__ float weights[4] = {1, 2, 3, 4};
static __device__ int unused_by_kernels = 5;
static __constant__ short never_initialised[3];
template <class T> __device__ T of_type = T(3);

namespace {
__device__ int negate(int value) {
    return -value;
}
__device__ Operation to_negate = negate;
} // namespace

__global__ void use_symbols(int **address, Operation operation) {
    counter += (int)weights[3];
    of_type<long> = operation(never_initialised[2] + never_initialised[1]);
    *address = to_counter;
}

template <class T> static T value_of(const T &symbol) {
    T value = T();
    OK(cudaMemcpyFromSymbol(&value, symbol, sizeof value));
    return value;
}

static void variables() {
    static const float read_only = 9;
    short seven = 7;
    int **reported, *address, value;
    size_t size;
    OK(cudaMemcpyToSymbol(weights, &read_only, 4, 12));
    OK(cudaMemcpyToSymbolAsync(never_initialised, &seven, 2, 4));
    OK(cudaMalloc(&reported, sizeof *reported));
    EXPECT(value_of(of_type<long>), 3);
    use_symbols<<<1, 1>>>(reported, value_of(to_negate));
    EXPECT(value_of(counter), 49);
    EXPECT(value_of(of_type<long>), -7);
    EXPECT(value_of(unused_by_kernels), 5);
    OK(cudaGetSymbolAddress((void **)&address, counter));
    EXPECT(read_back(reported), address);
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, address));
    EXPECT(attributes.type, cudaMemoryTypeDevice);
    OK(cudaMemset(address, 0, 4));
    EXPECT(value_of(counter), 0);
    OK(cudaGetSymbolSize(&size, weights));
    EXPECT(size, 16);

    FAILS(cudaMemcpyToSymbol(weights, &value, 4, 16), cudaErrorInvalidValue);
    FAILS(cudaMemcpyToSymbol(value, &value, 4), cudaErrorInvalidSymbol);
    FAILS(cudaMemcpyToSymbol("counter", &value, 4), cudaErrorInvalidSymbol);
    FAILS(cudaMemcpyToSymbol(counter, &value, 4, 0, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
    FAILS(cudaGetSymbolSize(&size, value), cudaErrorInvalidSymbol);
    FAILS(cudaFree(address), cudaErrorInvalidValue);
}

#ifdef __NVCC__ // clang has managed variables only for HIP
__managed__ int pair[2] = {7, 8};
static int before_main = pair[0];

__global__ void add_pair() {
    pair[1] += pair[0];
}

static void managed_variables() {
    int value;
    EXPECT(before_main, 7);
    pair[0] = 100;
    add_pair<<<1, 1>>>();
    OK(cudaDeviceSynchronize());
    EXPECT(pair[1], 108);
    OK(cudaMemcpyFromSymbol(&value, pair, 4, 4));
    EXPECT(value, 108);
}
#endif

// Far more than the 4 KiB that older releases allowed.
struct Large {
    char first;
    alignas(32) int values[7000];
};

__global__ void pick(char offset, const __grid_constant__ Large large, int index) {
    counter = offset + large.values[index];
}

static void large_parameters() {
    static Large large;
    for (int round = 0; round < 100; round++) {
        large.values[6900 + round] = round;
        pick<<<1, 1>>>(1, large, 6900 + round);
    }
    EXPECT(value_of(counter), 100);
}

int main() {
    variables();
#ifdef __NVCC__
    managed_variables();
#endif
    large_parameters();
    return finish();
}
