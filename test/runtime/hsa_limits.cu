// What the stub must allow for in ROCr and the hardware: rings that wrap, few scratch slots, coarse LDS, and
// one report of a fault.

// RUN: %nvcc %s -o %t && ptx2gcn --arch=gfx906,gfx950,gfx1100 %t -o %t.amd
// RUN: ptx2gcn-run %t.amd rings
// RUN: PTX2GCN_DEVICE=sim:gfx906 ptx2gcn-run %t.amd scratch | grep -x '10 blocks without scratch, 8 with'
// RUN: PTX2GCN_DEVICE=sim:gfx906 ptx2gcn-run %t.amd lds 6500 | grep -x '9 blocks'
// RUN: PTX2GCN_DEVICE=sim:gfx950 ptx2gcn-run %t.amd lds 16384 | grep -x '9 blocks'
// RUN: PTX2GCN_DEVICE=sim:gfx1100 ptx2gcn-run %t.amd lds 4097 | grep -x '25 blocks'
// RUN: PTX2GCN_DEVICE=sim:gfx1100,sim:gfx906 timeout 60 ptx2gcn-run %t.amd faults
// RUN: %nvcc -ptx %s -o %t.ptx && ptx2gcn --arch=gfx1100 %t.ptx -o %t.hsaco && llvm-strip %t.hsaco
// RUN: not ptx2gcn-info --strict %t.hsaco 2>&1 | grep 'stripped of its symbol table'
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

struct Words {
    unsigned at[200];
};

__global__ void fold(unsigned *hash, Words words) {
    *hash = *hash * 31 + words.at[0] + words.at[199];
}

__global__ void store(int *out) {
    *out = 1;
}

// Every block waits for all the others.
__global__ void meet(int *count, int index) {
    int local[128];
    for (int i = 0; i < 128; i++)
        local[(i * index) % 128] = i;
    if (threadIdx.x == 0) {
        atomicAdd(count, local[index]);
        while (*(volatile int *)count < gridDim.x)
            __nanosleep(100);
    }
    __syncthreads();
}

// Two streams take turns, for more packets, signals and argument bytes than a queue holds.
static void rings() {
    unsigned *hash, expected = 0, got;
    cudaStream_t streams[2];
    cudaEvent_t turn;
    CHECK(!cudaMalloc(&hash, 4) && !cudaMemset(hash, 0, 4) && !cudaEventCreate(&turn));
    CHECK(!cudaStreamCreate(&streams[0]) && !cudaStreamCreate(&streams[1]));
    for (unsigned i = 0; i < 5000; i++) {
        Words words = {{i}};
        words.at[199] = i * i;
        expected = expected * 31 + i + i * i;
        fold<<<1, 1, 0, streams[i % 2]>>>(hash, words);
        CHECK(!cudaEventRecord(turn, streams[i % 2]) && !cudaStreamWaitEvent(streams[~i % 2], turn));
    }
    CHECK(!cudaMemcpy(&got, hash, 4, cudaMemcpyDeviceToHost) && got == expected);
}

static void scratch() {
    int without, with, multiprocessors, *count, index = 3, got;
    CHECK(!cudaOccupancyMaxActiveBlocksPerMultiprocessor(&without, store, 256, 0));
    CHECK(!cudaOccupancyMaxActiveBlocksPerMultiprocessor(&with, meet, 256, 0));
    printf("%d blocks without scratch, %d with\n", without, with);
    CHECK(!cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    CHECK(!cudaMalloc(&count, 4) && !cudaMemset(count, 0, 4));
    void *arguments[] = {&count, &index};
    CHECK(!cudaLaunchCooperativeKernel(meet, with * multiprocessors, 256, arguments));
    CHECK(!cudaMemcpy(&got, count, 4, cudaMemcpyDeviceToHost) && got == with * multiprocessors);
}

static void lds(int bytes) {
    int blocks;
    CHECK(!cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 64, bytes));
    printf("%d blocks\n", blocks);
}

static void faults() {
    for (int device = 0; device < 2; device++) {
        cudaSetDevice(device);
        store<<<1, 1>>>((int *)4096);
        CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
    }
}

int main(int, char **arguments) {
    const char *name = arguments[1];
    if (!strcmp(name, "lds"))
        lds(atoi(arguments[2]));
    else
        (!strcmp(name, "rings") ? rings : !strcmp(name, "scratch") ? scratch : faults)();
}
