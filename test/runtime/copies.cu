// Copies and sets of each dimension between each kind of memory, against the same done on the host.
// RUN: %check-program %t %nvcc %s
// RUN: %check-program %t.clang %clang-cuda %s
// RUN: PTX2GCN_DEVICE=sim:gfx1100,sim:gfx942 ptx2gcn-run %t
#include "Inputs/expect.h"

#include <algorithm>
#include <stdint.h>
#include <string.h>
#include <vector>

typedef std::vector<char> Bytes;
enum Kind { PAGEABLE, PINNED, MANAGED, REGISTERED, DEVICE, LAST_DEVICE, KIND_COUNT };
enum { SIZE = 1 << 14 };

static char *allocate(int kind, size_t size) {
    char *memory = nullptr;
    int devices;
    OK(cudaGetDeviceCount(&devices));
    OK(cudaSetDevice(kind == LAST_DEVICE ? devices - 1 : 0));
    if (kind == PAGEABLE || kind == REGISTERED)
        memory = (char *)malloc(size);
    OK(kind == PINNED       ? cudaMallocHost(&memory, size)
       : kind == MANAGED    ? cudaMallocManaged(&memory, size)
       : kind == REGISTERED ? cudaHostRegister(memory, size, 0)
       : kind >= DEVICE     ? cudaMalloc(&memory, size)
                            : cudaSuccess);
    OK(cudaSetDevice(0));
    return memory;
}

static Bytes fill_randomly(char *memory, size_t size) {
    static unsigned state;
    Bytes bytes(size);
    for (char &byte : bytes)
        byte = (state = state * 1664525 + 1013904223) >> 24;
    OK(cudaMemcpy(memory, bytes.data(), size, cudaMemcpyDefault));
    OK(cudaDeviceSynchronize());
    return bytes;
}

static bool holds(const char *memory, const Bytes &wanted) {
    Bytes bytes(wanted.size());
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(bytes.data(), memory, bytes.size(), cudaMemcpyDefault));
    return bytes == wanted;
}

static void copy_between(char *to, char *from, cudaStream_t stream) {
    Bytes wanted = fill_randomly(to, SIZE), source = fill_randomly(from, SIZE);
    // Each alignment of the two sides takes another path in the kernel.
    const struct {
        size_t to, from, size;
    } lines[] = {{0, 0, 1024}, {1029, 2001, 777}, {2052, 3000, 500}, {2603, 17, 1}};
    for (auto line : lines) {
        OK(cudaMemcpyAsync(to + line.to, from + line.from, line.size, cudaMemcpyDefault, stream));
        memcpy(&wanted[line.to], &source[line.from], line.size);
    }
    OK(cudaMemcpy2DAsync(to + 3001, 100, from + 2, 53, 37, 9, cudaMemcpyDefault, stream));
    for (int row = 0; row < 9; row++)
        memcpy(&wanted[3001 + 100 * row], &source[2 + 53 * row], 37);

    cudaMemcpy3DParms box = {};
    box.dstPtr = make_cudaPitchedPtr(to + 4096, 64, 64, 8);
    box.srcPtr = make_cudaPitchedPtr(from, 48, 48, 11);
    box.dstPos = make_cudaPos(5, 2, 1);
    box.srcPos = make_cudaPos(3, 4, 2);
    box.extent = make_cudaExtent(40, 5, 3);
    box.kind = cudaMemcpyDefault;
    OK(cudaMemcpy3D(&box));
    for (int z = 0; z < 3; z++)
        for (int y = 0; y < 5; y++)
            memcpy(&wanted[4096 + ((z + 1) * 8 + y + 2) * 64 + 5], &source[((z + 2) * 11 + y + 4) * 48 + 3], 40);
    TRUE(holds(to, wanted));
}

static void set(char *to, cudaStream_t stream) {
    Bytes wanted = fill_randomly(to, SIZE);
    OK(cudaMemset(to + 3, 0x1ab, 5000));
    memset(&wanted[3], 0xab, 5000);
    OK(cudaMemset2DAsync(to + 6001, 50, 7, 33, 20, stream));
    for (int row = 0; row < 20; row++)
        memset(&wanted[6001 + 50 * row], 7, 33);
    OK(cudaMemset3D(make_cudaPitchedPtr(to + 8192, 32, 32, 6), 9, make_cudaExtent(17, 4, 5)));
    for (int z = 0; z < 5; z++)
        for (int y = 0; y < 4; y++)
            memset(&wanted[8192 + (z * 6 + y) * 32], 9, 17);
    TRUE(holds(to, wanted));
}

// Pageable memory travels in pieces of a few megabytes.
static void large_copies() {
    size_t size = (21 << 20) + 5;
    char *memory = allocate(DEVICE, size), *other = allocate(LAST_DEVICE, size);
    Bytes wanted = fill_randomly(memory, size);
    int last;
    OK(cudaGetDeviceCount(&last));
    OK(cudaMemcpyPeer(other, last - 1, memory, 0, size));
    TRUE(holds(other, wanted));
    cudaGraph_t graph;
    cudaGraphNode_t up, down;
    cudaGraphExec_t executable;
    Bytes returned(size);
    std::reverse(wanted.begin(), wanted.end());
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddMemcpyNode1D(&up, graph, nullptr, 0, memory, wanted.data(), size, cudaMemcpyHostToDevice));
    OK(cudaGraphAddMemcpyNode1D(&down, graph, &up, 1, returned.data(), memory, size, cudaMemcpyDeviceToHost));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, 0));
    OK(cudaDeviceSynchronize());
    TRUE(returned == wanted);

    Bytes rows(5 << 20);
    OK(cudaMemcpy2D(rows.data(), 1 << 20, memory, 2 << 20, 1 << 20, 5, cudaMemcpyDeviceToHost));
    TRUE(!memcmp(&rows[4 << 20], &wanted[8 << 20], 1 << 20) && !memcmp(&rows[1 << 20], &wanted[2 << 20], 1 << 20));
}

static void batch(cudaStream_t stream) {
    char *from = allocate(PINNED, 64), *to = allocate(DEVICE, 64);
    Bytes source = fill_randomly(from, 64), wanted = fill_randomly(to, 64);
    void *targets[] = {to, to + 40}, *sources[] = {from + 8, from};
    size_t sizes[] = {16, 3}, first = 0;
    cudaMemcpyAttributes in_order = {cudaMemcpySrcAccessOrderStream};
#if CUDART_VERSION >= 13000
    OK(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &in_order, &first, 1, stream));
#else
    size_t failed;
    OK(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &in_order, &first, 1, &failed, stream));
    EXPECT(failed, SIZE_MAX);
#endif
    memcpy(&wanted[0], &source[8], 16);
    memcpy(&wanted[40], &source[0], 3);
    TRUE(holds(to, wanted));
}

static void refusals() {
    char *device = allocate(DEVICE, 2 << 20), host[64];
    char *near_end = device + (2 << 20) - 8;
    FAILS(cudaMemcpy(near_end, host, 9, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(host, near_end, 9, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(host, host + 8, 4, cudaMemcpyDeviceToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(device, host, 4, (cudaMemcpyKind)7), cudaErrorInvalidMemcpyDirection);
    OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    FAILS(cudaMemcpy2D(device, 8, host, 16, 16, 2, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
    FAILS(cudaMemcpy2D(near_end, 8, host, 8, 8, 2, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemset(near_end, 0, 9), cudaErrorInvalidValue);
    FAILS(cudaMemset(host, 0, 4), cudaErrorInvalidValue);
    FAILS(cudaMemset2D(device, 8, 0, 16, 2), cudaErrorInvalidValue);
    OK(cudaMemset(nullptr, 0, 0));
}

int main() {
    static char *sources[KIND_COUNT], *targets[KIND_COUNT];
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        sources[kind] = allocate(kind, SIZE);
        targets[kind] = allocate(kind, SIZE);
    }
    for (int to = 0; to < KIND_COUNT; to++) {
        for (int from = 0; from < KIND_COUNT; from++)
            copy_between(targets[to], sources[from], stream);
        if (to != PAGEABLE)
            set(targets[to], stream);
    }
    large_copies();
    batch(stream);
    refusals();
    return finish();
}
