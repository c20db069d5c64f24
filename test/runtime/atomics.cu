// Kernels take faster atomics while the program has only device memory. On gfx1100 the simulator refuses those on
// host or peer memory, so each way of gaining such memory late must turn them off.
// RUN: %check-program %t %nvcc %s
// RUN: for mode in pinned managed registered graph; do %on-both %t $mode || exit; done
// RUN: PTX2GCN_DEVICE=sim:gfx1100,sim:gfx1100 ptx2gcn-run %t peer
// To TSan, a kernel that polls what a copy writes is a race.
// RUN: export TSAN_OPTIONS=report_bugs=0 && %on-both %t queued && %on-both %t running
// ON-NVIDIA: pinned managed registered graph queued running
#include "Inputs/expect.h"

#include <string>

__device__ int *target;

__global__ void raise() {
    atomicMax(target, (int)threadIdx.x);
}

__global__ void await(int *volatile *pointer, bool raises) {
    while (!*pointer) {
    }
    if (raises)
        atomicMax(*pointer, 63);
}

static void aim_at(int *memory, cudaStream_t stream) {
    OK(cudaMemsetAsync(memory, 0, 4, stream));
    OK(cudaMemcpyToSymbolAsync(target, &memory, sizeof memory, 0, cudaMemcpyHostToDevice, stream));
    OK(cudaStreamSynchronize(stream));
}

int main(int argc, char **argv) {
    std::string mode = argc > 1 ? argv[1] : "";
    int *memory;
    cudaStream_t stream, other;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    OK(cudaMalloc(&memory, 4));
    aim_at(memory, stream);
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    raise<<<1, 64, 0, stream>>>();
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    EXPECT(read_back(memory), 63);

    if (mode == "queued" || mode == "running") {
        int **address;
        OK(cudaGetSymbolAddress((void **)&address, target));
        OK(cudaMemsetAsync(address, 0, sizeof *address, stream));
        await<<<1, 1, 0, stream>>>(address, mode == "running");
        if (mode == "queued")
            raise<<<1, 64, 0, stream>>>();
        usleep(50000);
        OK(cudaMallocHost(&memory, 4));
        *memory = 0;
        OK(cudaMemcpyAsync(address, &memory, sizeof memory, cudaMemcpyHostToDevice, other));
    } else {
        if (mode == "managed") {
            OK(cudaMallocManaged(&memory, 4));
        } else if (mode == "registered") {
            static int own;
            OK(cudaHostRegister(&own, 4, cudaHostRegisterMapped));
            OK(cudaHostGetDevicePointer(&memory, &own, 0));
        } else if (mode == "peer") {
            OK(cudaDeviceEnablePeerAccess(1, 0));
            OK(cudaSetDevice(1));
            OK(cudaMalloc(&memory, 4));
            OK(cudaSetDevice(0));
        } else if (mode != "") {
            OK(cudaMallocHost(&memory, 4));
        }
        aim_at(memory, stream);
        if (mode == "graph")
            OK(cudaGraphLaunch(executable, stream));
        else
            raise<<<1, 64, 0, stream>>>();
    }
    OK(cudaStreamSynchronize(stream));
    EXPECT(read_back(memory), 63);
    return finish();
}
