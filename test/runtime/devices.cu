// Device properties, occupancy, cooperative launch, and using several devices.
// RUN: %check-program %t %nvcc %s
// RUN: %check-program %t.clang %clang-cuda %s
// RUN: export PTX2GCN_DEVICE=sim:gfx942,sim:gfx1100
// RUN: ptx2gcn-run %t | FileCheck %s --check-prefix=TWO
// RUN: CUDA_VISIBLE_DEVICES=1,7,0 PTX2GCN_COMPUTE_CAPABILITY=8.6 ptx2gcn-run %t | FileCheck %s --check-prefix=ONE
// RUN: CUDA_VISIBLE_DEVICES= ptx2gcn-run %t | FileCheck %s --check-prefix=NONE
// RUN: PTX2GCN_DEVICE=sim:gfx906 not ptx2gcn-run %t 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: PTX2GCN_DEVICE=gfx942 LD_LIBRARY_PATH=%libdir %t 2>&1 | FileCheck %s --check-prefixes=MISSPELT,NONE

// TWO: 0: {{.*}}gfx942{{.*}}, 8.0, 65536 bytes shared
// TWO-NEXT: 1: {{.*}}gfx1100{{.*}}, 8.0, 65536 bytes shared
// ONE: 0: {{.*}}gfx1100{{.*}}, 8.6
// ONE-NEXT: passed
// OTHER: no code for device 0, gfx906{{.*}}: the module has gfx{{.*}}, gfx{{.*}}; add --arch=gfx906
// MISSPELT: PTX2GCN_DEVICE is 'gfx942'; expected a list such as sim:gfx1100
// NONE: cudaErrorNoDevice, 0 devices
#include "Inputs/expect.h"

#include <cooperative_groups.h>

__device__ int per_device;

__global__ void count(int *to, int *for_all, int amount) {
    *to = per_device += amount;
    *for_all += amount;
}

// Each round reads what another block wrote in the round before.
__global__ void rotate(int *values, int rounds) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (int round = 0; round < rounds; round++) {
        int next = values[(blockIdx.x + 1) % gridDim.x];
        grid.sync();
        if (threadIdx.x == 0)
            values[blockIdx.x] = next + 1;
        grid.sync();
    }
}

static int attribute(cudaDeviceAttr name, int device) {
    int value = -7;
    OK(cudaDeviceGetAttribute(&value, name, device));
    return value;
}

static void properties(int device) {
    struct {
        cudaDeviceProp properties;
        int after = 42;
    } guarded;
    const cudaDeviceProp &found = guarded.properties;
    OK(cudaGetDeviceProperties(&guarded.properties, device));
    printf("%d: %s, %d.%d, %zu bytes shared\n", device, found.name, found.major, found.minor,
           found.sharedMemPerBlockOptin);
    EXPECT(guarded.after, 42);
    EXPECT(found.warpSize, 32);
    EXPECT(found.maxThreadsPerBlock, 1024);
    EXPECT(found.maxGridSize[2], 65535);
    EXPECT(found.sharedMemPerBlock, 48 * 1024);
    EXPECT(found.totalConstMem, 65536);
    EXPECT(found.textureAlignment, 512);
    EXPECT(found.maxTexture2DLinear[2], attribute(cudaDevAttrMaxTexture2DLinearPitch, device));
    EXPECT(found.maxSurfaceCubemapLayered[1], attribute(cudaDevAttrMaxSurfaceCubemapLayeredLayers, device));
    EXPECT(found.multiProcessorCount, attribute(cudaDevAttrMultiProcessorCount, device));
    EXPECT(found.maxThreadsPerMultiProcessor, attribute(cudaDevAttrMaxThreadsPerMultiProcessor, device));
    EXPECT(found.sharedMemPerMultiprocessor, attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, device));
    EXPECT(found.maxBlocksPerMultiProcessor, attribute(cudaDevAttrMaxBlocksPerMultiprocessor, device));
    EXPECT(found.l2CacheSize, attribute(cudaDevAttrL2CacheSize, device));
    EXPECT(found.pciBusID, attribute(cudaDevAttrPciBusId, device));
    TRUE(found.canMapHostMemory && found.unifiedAddressing && found.managedMemory && found.cooperativeLaunch &&
         found.concurrentManagedAccess && found.hostRegisterSupported && found.memoryPoolsSupported);
#if CUDART_VERSION >= 13000
    EXPECT(found.gpuPciDeviceID, (unsigned)attribute(cudaDevAttrGpuPciDeviceId, device));
    EXPECT(sizeof found, 1008);
#else
    EXPECT(found.clockRate, attribute(cudaDevAttrClockRate, device));
    EXPECT(sizeof found, 1032);
#endif

    char address[16];
    int same;
    OK(cudaDeviceGetPCIBusId(address, sizeof address, device));
    OK(cudaDeviceGetByPCIBusId(&same, address));
    EXPECT(same, device);
    FAILS(cudaDeviceGetAttribute(&same, (cudaDeviceAttr)9999, device), cudaErrorInvalidValue);
}

static void cooperative_launch(int device) {
    int blocks, fewer, min_grid, threads, rounds = 3, *values;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, rotate, 256, 0));
    EXPECT(blocks * 256, attribute(cudaDevAttrMaxThreadsPerMultiProcessor, device) / 256 * 256);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fewer, rotate, 256, 40000));
    TRUE(fewer >= 1 && fewer < blocks);
    OK(cudaOccupancyMaxPotentialBlockSize(&min_grid, &threads, rotate));
    TRUE(threads >= 256 && threads % 32 == 0 && min_grid >= attribute(cudaDevAttrMultiProcessorCount, device));

    blocks *= attribute(cudaDevAttrMultiProcessorCount, device);
    OK(cudaMalloc(&values, blocks * sizeof *values));
    OK(cudaMemset(values, 0, blocks * sizeof *values));
    void *arguments[] = {&values, &rounds};
    FAILS(cudaLaunchCooperativeKernel((void *)rotate, blocks + 1, 256, arguments), cudaErrorCooperativeLaunchTooLarge);
    OK(cudaLaunchCooperativeKernel((void *)rotate, blocks, 256, arguments));
    cudaLaunchAttribute cooperative = {cudaLaunchAttributeCooperative};
    cooperative.val.cooperative = 1;
    cudaLaunchConfig_t configuration = {dim3(blocks), 32, 0, 0, &cooperative, 1};
    OK(cudaLaunchKernelEx(&configuration, rotate, values, 2));
    EXPECT(read_back(values + blocks - 1), 5);

    // A node stays cooperative when its parameters change.
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaKernelNodeParams changed = {(void *)rotate, dim3(blocks), 32, 0, arguments};
    size_t count = 1;
    OK(cudaStreamBeginCapture(configuration.stream = cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    OK(cudaLaunchKernelEx(&configuration, rotate, values, 1));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    OK(cudaGraphGetNodes(graph, &node, &count));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphExecKernelNodeSetParams(executable, node, &changed));
    OK(cudaGraphLaunch(executable, 0));
    EXPECT(read_back(values), 8);
}

static void limits() {
    size_t size;
    OK(cudaDeviceGetLimit(&size, cudaLimitStackSize));
    EXPECT(size, 1024);
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 2001));
    OK(cudaDeviceGetLimit(&size, cudaLimitStackSize));
    EXPECT(size, 2016);
    OK(cudaDeviceGetLimit(&size, cudaLimitPrintfFifoSize));
    EXPECT(size, 8650752);
    FAILS(cudaDeviceGetLimit(&size, (cudaLimit)99), cudaErrorInvalidValue);
    unsigned flags;
    OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    OK(cudaGetDeviceFlags(&flags));
    EXPECT(flags, cudaDeviceScheduleBlockingSync | cudaDeviceMapHost);
    FAILS(cudaSetDeviceFlags(3), cudaErrorInvalidValue);
}

// Device 1 waits for an event of device 0, and writes into its memory.
static void two_devices() {
    int *first, *for_all, can;
    cudaEvent_t done;
    OK(cudaSetDevice(0));
    OK(cudaMalloc(&first, 8));
    OK(cudaMallocManaged(&for_all, 4));
    *for_all = 0;
    OK(cudaEventCreate(&done));
    Gate gate(0);
    count<<<1, 1>>>(first, for_all, 5);
    OK(cudaEventRecord(done));
    OK(cudaSetDevice(1));
    FAILS(cudaEventRecord(done), cudaErrorInvalidResourceHandle);
    OK(cudaDeviceCanAccessPeer(&can, 1, 0));
    TRUE(can);
    FAILS(cudaDeviceDisablePeerAccess(0), cudaErrorPeerAccessNotEnabled);
    OK(cudaDeviceEnablePeerAccess(0, 0));
    FAILS(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
    OK(cudaStreamWaitEvent(0, done));
    count<<<1, 1>>>(first + 1, for_all, 2);
    gate.open();
    EXPECT(read_back(first + 1), 2);
    EXPECT(read_back(first), 5);
    EXPECT(*for_all, 7);
}

int main() {
    int devices = -1, current;
    cudaError_t status = cudaGetDeviceCount(&devices);
    if (status)
        return printf("%s, %d devices\n", cudaGetErrorName(status), devices) < 0;
    for (int device = 0; device < devices; device++) {
        OK(cudaSetDevice(device));
        OK(cudaGetDevice(&current));
        EXPECT(current, device);
        properties(device);
        cooperative_launch(device);
        limits();
    }
    FAILS(cudaSetDevice(devices), cudaErrorInvalidDevice);
    if (devices > 1)
        two_devices();
    return finish();
}
