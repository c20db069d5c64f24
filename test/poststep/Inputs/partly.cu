// One kernel that can be built, and two that cannot.
#include <cstdio>

template <int size> __global__ void greedy(int *out) {
    __shared__ volatile char tile[size];
    *out = tile[*out];
}

namespace hopper {
__global__ void fence(float) {
    asm volatile("wgmma.fence.sync.aligned;");
}
} // namespace hopper

__global__ void good() {
}

int main() {
    hopper::fence<<<1, 1>>>(0);
    puts(cudaGetErrorName(cudaGetLastError()));
    greedy<70000><<<1, 1>>>(nullptr);
    puts(cudaGetErrorName(cudaGetLastError()));
    good<<<1, 1>>>();
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
    return cudaGetLastError();
}
