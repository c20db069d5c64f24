// Every kind of memory, and what is known about a pointer.
// RUN: %check-program %t %nvcc %s
// RUN: %check-program %t.clang %clang-cuda %s
#include "Inputs/expect.h"

#include <stdint.h>
#include <string.h>

__device__ int counter = 40;

__global__ void add(int *values, int amount) {
    values[threadIdx.x] += amount;
}

static cudaPointerAttributes attributes_of(const void *pointer) {
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes;
}

static void device_memory() {
    int *memory = (int *)&memory, on_stack = 0;
    OK(cudaMalloc(&memory, 0));
    EXPECT(memory, 0);
    OK(cudaFree(nullptr));
    FAILS(cudaMalloc((void **)nullptr, 4), cudaErrorInvalidValue);
    FAILS(cudaMalloc(&memory, (size_t)1 << 46), cudaErrorMemoryAllocation);
    FAILS(cudaMalloc(&memory, SIZE_MAX), cudaErrorMemoryAllocation);

    size_t before, after, total;
    OK(cudaMemGetInfo(&before, &total));
    OK(cudaMalloc(&memory, 64 << 20));
    OK(cudaMemGetInfo(&after, &total));
    TRUE(before <= total && before - after >= 64 << 20);
    EXPECT((uintptr_t)memory % 256, 0);
    EXPECT(attributes_of(memory + 5).type, cudaMemoryTypeDevice);
    EXPECT(attributes_of(memory + 5).devicePointer, memory + 5);
    EXPECT(attributes_of(memory + 5).hostPointer, 0);
    EXPECT(attributes_of(&on_stack).type, cudaMemoryTypeUnregistered);
    EXPECT(attributes_of(&on_stack).device, cudaInvalidDeviceId);
    EXPECT(attributes_of(&on_stack).hostPointer, &on_stack);
    FAILS(cudaFree(memory + 1), cudaErrorInvalidValue);
    FAILS(cudaFree(&on_stack), cudaErrorInvalidValue);
    FAILS(cudaFreeHost(memory), cudaErrorInvalidValue);
    OK(cudaFree(memory));
    FAILS(cudaFree(memory), cudaErrorInvalidValue);

    size_t pitch;
    OK(cudaMallocPitch(&memory, &pitch, 513, 3));
    EXPECT(pitch, 1024);
    OK(cudaFree(memory));
}

static void pinned_memory() {
    int *pinned, *mapped;
    unsigned flags;
    OK(cudaHostAlloc(&pinned, 4096, cudaHostAllocPortable));
    OK(cudaHostGetFlags(&flags, pinned));
    EXPECT(flags, cudaHostAllocPortable | cudaHostAllocMapped);
    OK(cudaHostGetDevicePointer(&mapped, pinned + 1, 0));
    EXPECT(mapped, pinned + 1);
    EXPECT(attributes_of(pinned).type, cudaMemoryTypeHost);
    pinned[1] = 1;
    add<<<1, 1>>>(mapped, 2);
    OK(cudaDeviceSynchronize());
    EXPECT(pinned[1], 3);
    FAILS(cudaFree(pinned), cudaErrorInvalidValue);
    FAILS(cudaHostRegister(pinned, 4096, 0), cudaErrorInvalidValue);
    OK(cudaFreeHost(pinned));
    FAILS(cudaHostAlloc(&pinned, 4096, 0x100), cudaErrorInvalidValue);

    int *own = (int *)calloc(3000, sizeof(int));
    FAILS(cudaHostGetDevicePointer(&mapped, own, 0), cudaErrorInvalidValue);
    FAILS(cudaHostUnregister(own), cudaErrorHostMemoryNotRegistered);
    OK(cudaHostRegister(own, 3000 * sizeof(int), cudaHostRegisterMapped));
    FAILS(cudaHostRegister(own + 8, 64, 0), cudaErrorHostMemoryAlreadyRegistered);
    OK(cudaHostGetDevicePointer(&mapped, own + 2000, 0));
    EXPECT(attributes_of(own + 2000).devicePointer, mapped);
    add<<<1, 2>>>(mapped, 5);
    EXPECT(read_back(mapped + 1), 5);
    EXPECT(own[2001], 5);
    OK(cudaHostUnregister(own));
    free(own);
}

static void managed_memory() {
    int *managed, value;
    FAILS(cudaMallocManaged(&managed, 64, 8), cudaErrorInvalidValue);
    OK(cudaMallocManaged(&managed, 4096));
    EXPECT(attributes_of(managed).type, cudaMemoryTypeManaged);
    EXPECT(attributes_of(managed).hostPointer, managed);
    managed[3] = 10;
#if CUDART_VERSION >= 13000
    cudaMemLocation device = {cudaMemLocationTypeDevice, 0};
    OK(cudaMemPrefetchAsync(managed, 4096, device, 0));
#else
    int device = 0;
    OK(cudaMemPrefetchAsync(managed, 4096, device));
#endif
    OK(cudaMemAdvise(managed, 4096, cudaMemAdviseSetPreferredLocation, device));
    OK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributePreferredLocation, managed, 4096));
    EXPECT(value, 0);
    FAILS(cudaMemAdvise(&value, 4, cudaMemAdviseSetReadMostly, device), cudaErrorInvalidValue);
    add<<<1, 4>>>(managed, 1);
    OK(cudaDeviceSynchronize());
    EXPECT(managed[3], 11);
    OK(cudaFree(managed));
}

static uint64_t pool_size(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
    uint64_t size = 0;
    OK(cudaMemPoolGetAttribute(pool, attribute, &size));
    return size;
}

static void stream_ordered_memory() {
    cudaStream_t stream, other;
    cudaMemPool_t pool;
    int *first, *second, *third;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamCreate(&other));
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    uint64_t everything = UINT64_MAX;
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
    OK(cudaMallocAsync(&first, 1 << 20, stream));
    EXPECT(pool_size(pool, cudaMemPoolAttrUsedMemCurrent), 1 << 20);

    // Another stream must not get the memory before the free is reached; the same stream may.
    Gate gate(stream);
    OK(cudaFreeAsync(first, stream));
    if (is_simulated()) {
        OK(cudaMallocAsync(&third, 1 << 20, other));
        TRUE(third != first);
        OK(cudaFreeAsync(third, other));
        OK(cudaMallocAsync(&third, 1 << 20, other));
    }
    OK(cudaMallocAsync(&second, 1 << 20, stream));
    EXPECT(second, first);
    gate.open();
    OK(cudaMemsetAsync(second, 0, 4, stream));
    add<<<1, 1, 0, stream>>>(second, 6);
    EXPECT(read_back(second), 6);
    OK(cudaFreeAsync(second, stream));
    if (is_simulated())
        OK(cudaFree(third));
    OK(cudaDeviceSynchronize());
    EXPECT(pool_size(pool, cudaMemPoolAttrUsedMemCurrent), 0);
    TRUE(pool_size(pool, cudaMemPoolAttrReservedMemCurrent) >= 1 << 20);
    OK(cudaMemPoolTrimTo(pool, 0));
    EXPECT(pool_size(pool, cudaMemPoolAttrReservedMemCurrent), 0);
    cudaMemAccessFlags access;
    cudaMemLocation own = {cudaMemLocationTypeDevice, 0};
    OK(cudaMemPoolGetAccess(&access, pool, &own));
    EXPECT(access, cudaMemAccessFlagsProtReadWrite);
    FAILS(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);

    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    OK(cudaMemPoolCreate(&pool, &properties));
#if CUDART_VERSION >= 13000
    cudaMemPool_t current, original;
    OK(cudaMemGetDefaultMemPool(&original, &own, cudaMemAllocationTypePinned));
    OK(cudaMemSetMemPool(&own, cudaMemAllocationTypePinned, pool));
    OK(cudaMemGetMemPool(&current, &own, cudaMemAllocationTypePinned));
    TRUE(current == pool && original != pool);
#endif
    OK(cudaMallocFromPoolAsync(&first, 100, pool, stream));
    OK(cudaMemPoolDestroy(pool));
    OK(cudaFreeAsync(first, stream));
    OK(cudaMalloc(&first, 100));
    OK(cudaFreeAsync(first, stream));
    OK(cudaStreamSynchronize(stream));
    EXPECT(attributes_of(first).type, cudaMemoryTypeUnregistered);
}

static void reset() {
    int *memory, value;
    OK(cudaMalloc(&memory, 4));
    value = 1;
    OK(cudaMemcpyToSymbol(counter, &value, 4));
    OK(cudaDeviceReset());
    FAILS(cudaFree(memory), cudaErrorInvalidValue);
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    EXPECT(value, 40);
}

// Filling the device is an error that the program recovers from.
static void out_of_memory() {
    void *blocks[64], *one_more;
    size_t available, total;
    int count = 0;
    OK(cudaMemGetInfo(&available, &total));
    while (count < 64 && cudaMalloc(&blocks[count], total / 4) == cudaSuccess)
        count++;
    TRUE(count == 3 || count == 4);
    EXPECT(cudaGetLastError(), cudaErrorMemoryAllocation);
    FAILS(cudaMallocAsync(&one_more, total / 2, 0), cudaErrorMemoryAllocation);
    while (count)
        OK(cudaFree(blocks[--count]));
    OK(cudaMallocAsync(&one_more, total / 2, 0));
    OK(cudaFree(one_more));
}

int main() {
    device_memory();
    pinned_memory();
    managed_memory();
    stream_ordered_memory();
    out_of_memory();
    reset();
    OK(cudaGetLastError());
    return finish();
}
