// Stale handles and damaged modules give an error. NVIDIA's driver may crash on these, so nothing here runs there.
// RUN: ptx2gcn --arch=gfx942,gfx1100 %S/../driver/Inputs/three.ptx -o %t.hipfb
// RUN: ptx2gcn --arch=gfx1100 %S/../driver/Inputs/three.ptx -o %t.hsaco
// RUN: ptx2gcn --arch=gfx906 %S/../driver/Inputs/three.ptx -o %t.foreign.hsaco
// RUN: %nvcc -fatbin %S/../poststep/Inputs/app.cu -o %t.fatbin
// RUN: nvcc -arch=sm_80 -cubin %S/../poststep/Inputs/app.cu -o %t.cubin
// RUN: %cc %s %link-cuda -o %t && timeout 600 %t %t.{hipfb,hsaco,fatbin,foreign.hsaco,cubin} 2> %t.log
// RUN: FileCheck %s < %t.log
// CHECK: no code for device 0, gfx1100: the module has gfx906; add --arch=gfx1100
// CHECK-NEXT: cubin
// CHECK-NEXT: cannot load the code object
#include "Inputs/expect.h"

#include <cuda.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, ROOM = 64 * PAGE };

// An image is placed so that it ends where readable memory does.
static CUresult load(const char *bytes, size_t size) {
    static char *room;
    if (!room) {
        room = mmap(NULL, ROOM + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(room + ROOM, PAGE, PROT_NONE);
    }
    CUmodule module;
    CUresult result = cuModuleLoadData(&module, memcpy(room + ROOM - size, bytes, size));
    if (!result)
        OK(cuModuleUnload(module));
    return result;
}

static void damage(const char *path, int rounds) {
    static char whole[ROOM], copy[ROOM];
    FILE *file = fopen(path, "rb");
    size_t size = fread(whole, 1, sizeof whole, file);
    fclose(file);
    OK(load(whole, size));
    for (size_t kept = 1; kept < size; kept += kept / 4 + 1)
        EXPECT(load(whole, kept), CUDA_ERROR_INVALID_IMAGE);
    // Many bytes do not matter, so such a module may load. Headers are at both ends.
    for (int round = 0; round < rounds; round++) {
        size_t place = (size_t)rand() % (round % 3 ? 1024 : size) % size;
        memcpy(copy, whole, size);
        copy[round % 2 ? place : size - 1 - place] ^= (char)(1 + rand() % 255);
        CUresult result = load(copy, size);
        if (result && result != CUDA_ERROR_NO_BINARY_FOR_GPU && result != CUDA_ERROR_OUT_OF_MEMORY)
            EXPECT(result, CUDA_ERROR_INVALID_IMAGE);
    }
}

static void stale_handles(const char *path) {
    CUcontext context;
    CUstream stream, next;
    CUevent event;
    CUmodule module;
    CUfunction function;
    CUdeviceptr memory;
    CUgraph graph;
    CUgraphNode node;
    CUgraphExec executable;
    CUlinkState state;
    OK(cuCtxCreate(&context, NULL, 0, 0));
    OK(cuStreamCreate(&stream, 0));
    OK(cuStreamDestroy(stream));
    OK(cuStreamCreate(&next, 0)); // it takes the first one's place in the table
    EXPECT(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_HANDLE);
    EXPECT(cuStreamDestroy(stream), CUDA_ERROR_INVALID_HANDLE);
    EXPECT(cuStreamQuery((CUstream)&stream), CUDA_ERROR_INVALID_HANDLE);
    EXPECT(cuEventQuery((CUevent)next), CUDA_ERROR_INVALID_HANDLE);
    OK(cuLinkCreate(0, NULL, NULL, &state));
    OK(cuLinkDestroy(state));
    EXPECT(cuLinkDestroy(state), CUDA_ERROR_INVALID_HANDLE);

    // A graph outlives all that it names.
    OK(cuEventCreate(&event, 0));
    OK(cuModuleLoad(&module, path));
    OK(cuModuleGetFunction(&function, module, "first"));
    OK(cuMemAlloc(&memory, 4));
    void *parameters[] = {&memory, &memory, &memory};
    CUDA_KERNEL_NODE_PARAMS launch = {function, 1, 1, 1, 1, 1, 1, 0, parameters};
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddKernelNode(&node, graph, NULL, 0, &launch));
    OK(cuGraphAddEventRecordNode(&node, graph, NULL, 0, event));
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuCtxDestroy(context));
    EXPECT(cuGraphLaunch(executable, 0), CUDA_ERROR_INVALID_HANDLE);
    OK(cuGraphExecDestroy(executable));
    OK(cuGraphInstantiate(&executable, graph, 0));
    EXPECT(cuGraphLaunch(executable, 0), CUDA_ERROR_INVALID_HANDLE);
    OK(cuGraphDestroy(graph));
    OK(cuGraphExecDestroy(executable));
    EXPECT(cuGraphLaunch(executable, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuGraphDestroyNode(node), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuGraphDestroy(graph), CUDA_ERROR_INVALID_VALUE);

    EXPECT(cuCtxSetCurrent(context), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT(cuStreamSynchronize(next), CUDA_ERROR_INVALID_HANDLE);
    EXPECT(cuEventRecord(event, 0), CUDA_ERROR_INVALID_HANDLE);
    EXPECT(cuModuleUnload(module), CUDA_ERROR_INVALID_HANDLE);
    EXPECT(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, NULL), CUDA_ERROR_INVALID_HANDLE);
    EXPECT(cuMemFree(memory), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemsetD8(memory, 0, 4), CUDA_ERROR_INVALID_VALUE);
}

int main(int argc, char **argv) {
    EXPECT(argc, 6);
    CUcontext context;
    CUmodule module;
    OK(cuInit(0));
    OK(cuCtxCreate(&context, NULL, 0, 0));
    stale_handles(argv[2]);
    EXPECT(cuModuleLoad(&module, argv[4]), CUDA_ERROR_NO_BINARY_FOR_GPU);
    EXPECT(cuModuleLoad(&module, argv[5]), CUDA_ERROR_NO_BINARY_FOR_GPU);
    EXPECT(cuModuleLoad(&module, argv[0]), CUDA_ERROR_INVALID_IMAGE);
    int scale = getenv("PTX2GCN_TEST_THOROUGH") ? 20 : 1;
    damage(argv[1], 300 * scale);
    damage(argv[2], 1000 * scale);
    damage(argv[3], 30 * scale);
    return finish();
}
