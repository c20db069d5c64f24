// A launch allocates nothing and does not wait, and long runs keep the process at one size.
// UNSUPPORTED: sanitized
// RUN: %nvcc %s -lcuda -o %t && ptx2gcn --arch=gfx1100,gfx942 %t -o %t && ptx2gcn --arch=gfx1100,gfx942 --emit=bundle %t -o %t.hipfb
// RUN: %on-both %t %t.hipfb
#include "Inputs/expect.h"

#include <cuda.h>
#include <malloc.h>

// The C library's own calls come here too. The simulator's threads do not count.
static thread_local long allocations;
#ifndef __CUDA_ARCH__
extern "C" {
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *malloc(size_t size) noexcept {
    return allocations++, __libc_malloc(size);
}
void *calloc(size_t count, size_t size) noexcept {
    return allocations++, __libc_calloc(count, size);
}
void *realloc(void *old, size_t size) noexcept {
    return allocations++, __libc_realloc(old, size);
}
}
#endif

__device__ int total;
static cudaStream_t stream;

extern "C" __global__ void add(int amount) {
    total += amount;
}

static cudaGraphExec_t graph_of_two() {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add<<<1, 1, 0, stream>>>(1);
    add<<<1, 1, 0, stream>>>(-1);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphDestroy(graph));
    return executable;
}

// Nothing can finish while the gate is shut, so a launch that waited would never return.
static void launches_neither_wait_nor_allocate() {
    cudaGraphExec_t executable = graph_of_two();
    Gate gate(stream);
    long before = allocations;
    TRUE(before > 0);
    for (int round = 0; round < 300; round++) {
        add<<<1, 1, 0, stream>>>(0);
        OK(cudaGraphLaunch(executable, stream));
    }
    EXPECT(allocations - before, 0);
    gate.open();
    OK(cudaStreamSynchronize(stream));
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // mallinfo2 needs glibc 2.33
static long heap_bytes() {
    return mallinfo().uordblks + mallinfo().hblkhd;
}

static long device_bytes() {
    size_t available, all;
    OK(cudaMemGetInfo(&available, &all));
    return all - available;
}

// A leak of the smallest block in each round would be over the bound.
template <class Work> static void stays_flat(const char *what, int rounds, Work work) {
    auto repeat = [&](int count) {
        for (int round = 0; round < count; round++)
            work();
        OK(cudaDeviceSynchronize());
    };
    repeat(rounds / 10);
    long heap = heap_bytes(), device = device_bytes();
    repeat(rounds);
    printf("%d %s: the heap grew by %ld bytes\n", rounds, what, heap_bytes() - heap);
    TRUE(heap_bytes() - heap < 16 * rounds);
    EXPECT(device_bytes() - device, 0);
}

int main(int, char **argv) {
    int rounds = 10000, result;
    OK(cudaStreamCreate(&stream));
    launches_neither_wait_nor_allocate();
    stays_flat("launches", 10 * rounds, [] { add<<<1, 1, 0, stream>>>(1); });
    OK(cudaMemcpyFromSymbol(&result, total, sizeof result));
    EXPECT(result, 11 * rounds);

    stays_flat("module loads", rounds, [&] {
        CUmodule module;
        CUfunction function;
        void *parameters[] = {&rounds};
        OK(cuModuleLoad(&module, argv[1]));
        OK(cuModuleGetFunction(&function, module, "add"));
        OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, nullptr));
        OK(cuModuleUnload(module));
    });
    stays_flat("streams, events, graphs and allocations", rounds, [&] {
        cudaStream_t other;
        cudaEvent_t event;
        cudaGraphExec_t executable = graph_of_two();
        int *memory;
        OK(cudaStreamCreate(&other));
        OK(cudaEventCreate(&event));
        OK(cudaMallocAsync(&memory, 4, other));
        OK(cudaMemcpyAsync(memory, &rounds, 4, cudaMemcpyHostToDevice, other));
        OK(cudaGraphLaunch(executable, other));
        OK(cudaLaunchHostFunc(other, [](void *) {}, nullptr));
        OK(cudaEventRecord(event, other));
        OK(cudaStreamWaitEvent(stream, event));
        OK(cudaFree(memory));
        OK(cudaGraphExecDestroy(executable));
        OK(cudaEventDestroy(event));
        OK(cudaStreamDestroy(other));
    });
    return finish();
}
