// A graph's memory, reading nodes back, the calls that take any kind of node, attributes and user objects.
// RUN: rm -f %t.dot && export DOT_FILE=%t.dot && %check-program %t %nvcc %s && FileCheck %s < %t.dot
// RUN: %check-program %t.clang %clang-cuda %s
#include "Inputs/expect.h"

#include <stdint.h>

static int *cells;
static cudaStream_t stream;

__global__ void add(int *to, const int *from) {
    *to += *from;
}

static cudaGraph_t new_graph() {
    cudaGraph_t graph;
    OK(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned flags = 0) {
    cudaGraphExec_t executable = nullptr;
    OK(cudaGraphInstantiateWithFlags(&executable, graph, flags));
    return executable;
}

static int run(cudaGraphExec_t executable) {
    OK(cudaMemsetAsync(cells, 0, 4, stream));
    OK(cudaGraphLaunch(executable, stream));
    return read_back(cells);
}

static uint64_t graph_memory(cudaGraphMemAttributeType attribute) {
    uint64_t bytes = 1;
    OK(cudaDeviceGetGraphMemAttribute(0, attribute, &bytes));
    return bytes;
}

static void memory_nodes() {
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t allocate, set, kernel, release, again;
    cudaMemAllocNodeParams request = {}, read;
    request.poolProps.allocType = cudaMemAllocationTypePinned;
    request.poolProps.location = {cudaMemLocationTypeDevice, 0};
    request.bytesize = 1 << 20;
    OK(cudaGraphAddMemAllocNode(&allocate, graph, nullptr, 0, &request));
    void *first = request.dptr, *freed, *arguments[] = {&cells, &first};
    cudaMemsetParams nines = {first, 0, 9, 4, 1, 1};
    cudaKernelNodeParams launch = {(void *)add, 1, 1, 0, arguments};
    OK(cudaGraphAddMemsetNode(&set, graph, &allocate, 1, &nines));
    OK(cudaGraphAddKernelNode(&kernel, graph, &set, 1, &launch));
    OK(cudaGraphAddMemFreeNode(&release, graph, &kernel, 1, first));
    FAILS(cudaGraphAddMemFreeNode(&again, graph, &release, 1, first), cudaErrorInvalidValue);
    FAILS(cudaGraphAddMemFreeNode(&again, graph, &release, 1, cells), cudaErrorInvalidValue);
    OK(cudaGraphMemFreeNodeGetParams(release, &freed));
    EXPECT(freed, first);
    OK(cudaGraphMemAllocNodeGetParams(allocate, &read));
    TRUE(read.dptr == first && read.bytesize == 1 << 20 && read.poolProps.location.id == 0);
    FAILS(cudaGraphDestroyNode(set), cudaErrorNotSupported);
    FAILS(cudaGraphRemoveDependencies(graph, &kernel, &release, nullptr, 1), cudaErrorNotSupported);

    // What follows the free may have its address, and what does not may not.
    OK(cudaGraphAddMemAllocNode(&again, graph, &kernel, 1, &request));
    void *beside = request.dptr;
    TRUE(beside != first);
    OK(cudaGraphAddMemAllocNode(&again, graph, &release, 1, &request));
    EXPECT(request.dptr, first);

    cudaGraphExec_t executable = instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
    EXPECT(run(executable), 9);
    EXPECT(run(executable), 9);
    TRUE(graph_memory(cudaGraphMemAttrUsedMemCurrent) >= 2 << 20);
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    OK(cudaMemset(beside, 1, 1 << 20)); // it outlives its graph
    OK(cudaFree(beside));
    OK(cudaFreeAsync(first, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaDeviceGraphMemTrim(0));
    EXPECT(graph_memory(cudaGraphMemAttrReservedMemCurrent), 0);
    TRUE(graph_memory(cudaGraphMemAttrReservedMemHigh) >= 2 << 20);
    uint64_t zero = 0;
    OK(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &zero));
    EXPECT(graph_memory(cudaGraphMemAttrReservedMemHigh), 0);
}

static void memory_has_one_owner() {
    cudaGraph_t graph, clone;
    cudaGraphExec_t second;
    void *memory;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&memory, 16, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphLaunch(executable, stream));
    FAILS(cudaGraphLaunch(executable, stream), cudaErrorInvalidValue); // it is still to be freed
    FAILS(cudaGraphInstantiate(&second, graph), cudaErrorNotSupported);
    FAILS(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
}

// Together these are larger than any device.
static void captured_temporaries() {
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int step = 0; step < 200; step++) {
        int *temporary;
        OK(cudaMallocAsync(&temporary, 1 << 30, stream));
        OK(cudaMemsetAsync(temporary, 0, 4, stream));
        OK(cudaMemsetAsync(temporary, 2, 1, stream));
        add<<<1, 1, 0, stream>>>(cells, temporary);
        OK(cudaFreeAsync(temporary, stream));
    }
    OK(cudaStreamEndCapture(stream, &graph));
    EXPECT(run(instantiate(graph)), 400);
}

// CHECK: digraph
// CHECK-DAG: 0 [label="{{.*}}memset
// CHECK-DAG: 1 [label="{{.*}}_Z3addPiPKi
// CHECK-DAG: 0 -> 1
static void any_kind_of_node() {
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t set, kernel, copy;
    int *from = cells + 1, result = 0;
    void *arguments[] = {&cells, &from};
    cudaGraphNodeParams fill = {cudaGraphNodeTypeMemset}, launch = {cudaGraphNodeTypeKernel},
                        download = {cudaGraphNodeTypeMemcpy};
    fill.memset = {from, 0, 6, 2, 1, 1};
    launch.kernel = {(void *)add, 1, 1, 0, arguments};
    download.memcpy.copyParams.srcPtr = make_cudaPitchedPtr(cells, 4, 4, 1);
    download.memcpy.copyParams.dstPtr = make_cudaPitchedPtr(&result, 4, 4, 1);
    download.memcpy.copyParams.extent = make_cudaExtent(4, 1, 1);
    download.memcpy.copyParams.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemset(from, 0, 4));
    OK(cudaGraphAddNode(&set, graph, nullptr, nullptr, 0, &fill));
    OK(cudaGraphAddNode(&kernel, graph, &set, nullptr, 1, &launch));
    OK(cudaGraphAddNode(&copy, graph, &kernel, nullptr, 1, &download));
    OK(cudaGraphDebugDotPrint(graph, getenv("DOT_FILE") ?: "/dev/null", 0));
    cudaGraphExec_t executable = instantiate(graph);
    EXPECT(run(executable), 6);
    EXPECT(result, 6);
    fill.memset.value = 7;
    OK(cudaGraphExecNodeSetParams(executable, set, &fill));
    EXPECT(run(executable), 7);
    fill.memset.value = 8;
    OK(cudaGraphNodeSetParams(set, &fill));
    FAILS(cudaGraphNodeSetParams(kernel, &fill), cudaErrorInvalidValue);
    EXPECT(run(instantiate(graph)), 8);

    cudaMemsetParams read_fill;
    cudaMemcpy3DParms read_copy;
    OK(cudaGraphMemsetNodeGetParams(set, &read_fill));
    TRUE(read_fill.dst == from && read_fill.value == 8 && read_fill.elementSize == 2 && read_fill.width == 1);
    OK(cudaGraphMemcpyNodeGetParams(copy, &read_copy));
    TRUE(read_copy.dstPtr.ptr == &result && read_copy.extent.width == 4 && read_copy.kind == cudaMemcpyDeviceToHost);
    read_copy.dstPtr.ptr = &read_fill.value;
    OK(cudaGraphExecMemcpyNodeSetParams(executable, copy, &read_copy));
    run(executable);
    EXPECT(read_fill.value, 7);

    cudaLaunchAttributeValue value = {};
    OK(cudaGraphKernelNodeGetAttribute(kernel, cudaLaunchAttributeCooperative, &value));
    EXPECT(value.cooperative, 0);
    value.cooperative = 1;
    OK(cudaGraphKernelNodeSetAttribute(kernel, cudaLaunchAttributeCooperative, &value));
    OK(cudaGraphNodeSetParams(kernel, &launch));
    OK(cudaGraphKernelNodeGetAttribute(kernel, cudaLaunchAttributeCooperative, &value));
    EXPECT(value.cooperative, 1);
    EXPECT(run(instantiate(graph)), 8);
    FAILS(cudaGraphKernelNodeGetAttribute(set, cudaLaunchAttributeCooperative, &value), cudaErrorInvalidValue);
}

static void stream_attributes() {
    cudaStream_t other;
    cudaLaunchAttributeValue value = {}, read;
    OK(cudaStreamCreate(&other));
    value.syncPolicy = cudaSyncPolicyYield;
    OK(cudaStreamSetAttribute(stream, cudaLaunchAttributeSynchronizationPolicy, &value));
    OK(cudaStreamCopyAttributes(other, stream));
    OK(cudaStreamGetAttribute(other, cudaLaunchAttributeSynchronizationPolicy, &read));
    EXPECT(read.syncPolicy, cudaSyncPolicyYield);
    value.accessPolicyWindow = {cells, 0, 0.5f, cudaAccessPropertyNormal, cudaAccessPropertyStreaming};
    OK(cudaStreamSetAttribute(stream, cudaLaunchAttributeAccessPolicyWindow, &value));
    OK(cudaCtxResetPersistingL2Cache());
    FAILS(cudaStreamSetAttribute(stream, cudaLaunchAttributeCooperative, &value), cudaErrorInvalidValue);
}

// The object lasts until its graph, the executable and the launch have all gone.
static void user_objects() {
    static int destroyed;
    cudaUserObject_t object;
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t node;
    cudaMemsetParams ones = {cells, 0, 1, 4, 1, 1};
    auto destroy = [](void *flag) { __atomic_add_fetch((int *)flag, 1, __ATOMIC_RELAXED); };
    OK(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &ones));
    OK(cudaUserObjectCreate(&object, &destroyed, +destroy, 1, cudaUserObjectNoDestructorSync));
    OK(cudaUserObjectRetain(object));
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    OK(cudaGraphRetainUserObject(graph, object, 2));
    OK(cudaGraphReleaseUserObject(graph, object));
    OK(cudaUserObjectRelease(object));
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    run(executable);
    Gate gate(stream);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    usleep(20000);
    EXPECT(__atomic_load_n(&destroyed, __ATOMIC_RELAXED), 0);
    gate.open();
    OK(cudaStreamSynchronize(stream));
    while (!__atomic_load_n(&destroyed, __ATOMIC_RELAXED))
        usleep(200);
}

int main() {
    OK(cudaMalloc(&cells, 8));
    OK(cudaStreamCreate(&stream));
    memory_nodes();
    memory_has_one_owner();
    captured_temporaries();
    any_kind_of_node();
    stream_attributes();
    user_objects();
    return finish();
}
