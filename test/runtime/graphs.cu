// Graphs, captured across streams or built node by node, and the rules of a capture.
// RUN: %check-program %t %nvcc %s
// RUN: %check-program %t.clang %clang-cuda %s
#include "Inputs/expect.h"

static int *cells;
static cudaStream_t origin, side;
static cudaEvent_t forked, joined;

__global__ void scale_add(int *to, const int *from, int factor) {
    *to += *from * factor;
}

static size_t node_count(cudaGraph_t graph) {
    size_t count = 0;
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    return count;
}

// cell 0 = input; cells 1 and 2 = 2 and `factor` times that, on two streams; cell 3 += both; then to the host.
static cudaGraph_t capture_diamond(int *pinned, int factor) {
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    OK(cudaMemcpyAsync(cells, pinned, 4, cudaMemcpyHostToDevice, origin));
    OK(cudaMemsetAsync(cells + 1, 0, 8, origin));
    OK(cudaEventRecord(forked, origin));
    OK(cudaStreamWaitEvent(side, forked));
    scale_add<<<1, 1, 0, origin>>>(cells + 1, cells, 2);
    scale_add<<<1, 1, 0, side>>>(cells + 2, cells, factor);
    OK(cudaEventRecord(joined, side));
    OK(cudaStreamWaitEvent(origin, joined));
    scale_add<<<1, 1, 0, origin>>>(cells + 3, cells + 1, 1);
    scale_add<<<1, 1, 0, origin>>>(cells + 3, cells + 2, 1);
    OK(cudaMemcpyAsync(pinned + 1, cells + 3, 4, cudaMemcpyDeviceToHost, origin));
    OK(cudaLaunchHostFunc(origin, [](void *input) { ++*(int *)input; }, pinned));
    cudaStreamCaptureStatus status;
    OK(cudaStreamIsCapturing(side, &status));
    EXPECT(status, cudaStreamCaptureStatusActive);
    OK(cudaStreamEndCapture(origin, &graph));
    OK(cudaStreamIsCapturing(side, &status));
    EXPECT(status, cudaStreamCaptureStatusNone);
    return graph;
}

static void capture_and_update() {
    int *pinned;
    cudaGraphExec_t executable;
    OK(cudaMallocHost(&pinned, 8));
    OK(cudaMemset(cells, 0, 16));
    cudaGraph_t graph = capture_diamond(pinned, 3);
    EXPECT(node_count(graph), 8);
    EXPECT(read_back(cells + 3), 0);
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphDestroy(graph));
    pinned[0] = 1;
    for (int launch = 0; launch < 100; launch++)
        OK(cudaGraphLaunch(executable, launch % 2 ? origin : side));
    OK(cudaDeviceSynchronize());
    EXPECT(pinned[1], 5 * 5050);

    cudaGraphExecUpdateResultInfo result;
    OK(cudaGraphExecUpdate(executable, capture_diamond(pinned, 8), &result));
    OK(cudaGraphLaunch(executable, origin));
    OK(cudaStreamSynchronize(origin));
    EXPECT(pinned[1], 5 * 5050 + 1010);
    OK(cudaGraphCreate(&graph, 0));
    FAILS(cudaGraphExecUpdate(executable, graph, &result), cudaErrorGraphExecUpdateFailure);
    EXPECT(result.result, cudaGraphExecUpdateErrorTopologyChanged);
    OK(cudaGraphExecDestroy(executable));
}

static void explicit_nodes() {
    cudaGraph_t graph, outer;
    cudaGraphNode_t kernel, set, copy, child, root;
    cudaGraphExec_t executable;
    int *to = cells + 1, factor = 3, result = 0;
    void *arguments[] = {&to, &cells, &factor};
    cudaKernelNodeParams launch = {(void *)scale_add, 1, 1, 0, arguments}, read;
    cudaMemsetParams sevens = {cells, 0, 7, 4, 2, 1};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
    OK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, &result, to, 4, cudaMemcpyDeviceToHost));
    OK(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &sevens));
    OK(cudaGraphAddDependencies(graph, &set, &kernel, nullptr, 1));
    FAILS(cudaGraphAddDependencies(graph, &set, &kernel, nullptr, 1), cudaErrorInvalidValue);
    factor = 10;
    size_t count = 1;
    OK(cudaGraphGetRootNodes(graph, &root, &count));
    EXPECT(root, set);
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
    EXPECT(count, 2);
    OK(cudaGraphKernelNodeGetParams(kernel, &read));
    EXPECT(read.func, scale_add);
    EXPECT(*(int *)read.kernelParams[2], 3);

    auto run = [&] {
        OK(cudaGraphLaunch(executable, origin));
        OK(cudaStreamSynchronize(origin));
        return result;
    };
    OK(cudaGraphInstantiate(&executable, graph));
    EXPECT(run(), 28);
    OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
    EXPECT(run(), 77);
    OK(cudaGraphNodeSetEnabled(executable, kernel, 0));
    EXPECT(run(), 7);

    OK(cudaGraphCreate(&outer, 0));
    OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
    OK(cudaGraphInstantiate(&executable, outer));
    EXPECT(run(), 28);
    OK(cudaGraphAddDependencies(graph, &copy, &set, nullptr, 1));
    FAILS(cudaGraphInstantiate(&executable, graph), cudaErrorInvalidValue);
}

static void captured_allocation() {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    int *scratch;
    OK(cudaMemset(cells, 0, 4));
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, 4, origin));
    OK(cudaMemsetAsync(scratch, 1, 4, origin));
    scale_add<<<1, 1, 0, origin>>>(cells, scratch, 1);
    OK(cudaFreeAsync(scratch, origin));
    OK(cudaStreamEndCapture(origin, &graph));
    EXPECT(node_count(graph), 4);
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(executable, origin));
    OK(cudaGraphLaunch(executable, origin));
    OK(cudaGraphExecDestroy(executable));
    EXPECT(read_back(cells), 0x02020202);
}

// The launch returns at once, and each node uses the program's memory when its turn comes.
static void pageable_copies() {
    static int values[3];
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    OK(cudaMemcpyAsync(cells, values, 4, cudaMemcpyHostToDevice, origin));
    scale_add<<<1, 1, 0, origin>>>(cells, cells, 2);
    OK(cudaMemcpyAsync(values + 1, cells, 4, cudaMemcpyDeviceToHost, origin));
    OK(cudaMemcpyAsync(values + 2, values + 1, 4, cudaMemcpyHostToHost, origin));
    OK(cudaStreamEndCapture(origin, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    Gate gate(origin);
    OK(cudaGraphLaunch(executable, origin));
    values[0] = 5;
    gate.open();
    OK(cudaStreamSynchronize(origin));
    EXPECT(values[2], 15);
}

// A wait adds to what the next node depends on, even where one of those follows another.
static void edges_of_a_join() {
    cudaGraph_t graph;
    size_t edges;
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    OK(cudaMemsetAsync(cells, 0, 4, origin));
    OK(cudaEventRecord(forked, origin));
    OK(cudaStreamWaitEvent(side, forked));
    OK(cudaMemsetAsync(cells, 1, 4, side));
    OK(cudaEventRecord(joined, side));
    OK(cudaStreamWaitEvent(origin, joined));
    OK(cudaMemsetAsync(cells, 2, 4, origin));
    OK(cudaStreamEndCapture(origin, &graph));
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
    EXPECT(edges, 3);
}

#define BREAKS_CAPTURE(call, error)                                                                          \
    do {                                                                                                     \
        OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));                                     \
        FAILS(call, error);                                                                                  \
        FAILS(cudaMemsetAsync(cells, 0, 4, origin), cudaErrorStreamCaptureInvalidated);                      \
        FAILS(cudaStreamEndCapture(origin, &graph), cudaErrorStreamCaptureInvalidated);                      \
        EXPECT(graph, 0);                                                                                    \
    } while (0)

static void capture_rules() {
    cudaGraph_t graph;
    int *memory;
    FAILS(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);
    FAILS(cudaStreamEndCapture(origin, &graph), cudaErrorIllegalState);
    BREAKS_CAPTURE(cudaStreamSynchronize(origin), cudaErrorStreamCaptureUnsupported);
    BREAKS_CAPTURE(cudaStreamQuery(origin), cudaErrorStreamCaptureUnsupported);
    BREAKS_CAPTURE(cudaDeviceSynchronize(), cudaErrorStreamCaptureUnsupported);
    BREAKS_CAPTURE(cudaMalloc(&memory, 4), cudaErrorStreamCaptureUnsupported);
    BREAKS_CAPTURE(cudaFree(nullptr), cudaErrorStreamCaptureUnsupported);
    cudaGraphExec_t empty;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphInstantiate(&empty, graph));
    BREAKS_CAPTURE(cudaGraphLaunch(empty, origin), cudaErrorStreamCaptureUnsupported);
    BREAKS_CAPTURE(cudaMemcpy(cells, &graph, 4, cudaMemcpyHostToDevice), cudaErrorStreamCaptureImplicit);
    BREAKS_CAPTURE((cudaEventRecord(forked, origin), cudaEventQuery(forked)), cudaErrorCapturedEvent);
    FAILS(cudaEventQuery(forked), cudaErrorInvalidValue);
    OK(cudaEventRecord(joined, side));
    BREAKS_CAPTURE(cudaStreamWaitEvent(origin, joined), cudaErrorStreamCaptureIsolation);

    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed));
    FAILS(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal), cudaErrorIllegalState);
    OK(cudaMalloc(&memory, 4));
    OK(cudaEventRecord(forked, origin));
    OK(cudaStreamWaitEvent(side, forked));
    OK(cudaMemsetAsync(cells, 0, 4, side));
    FAILS(cudaStreamEndCapture(origin, &graph), cudaErrorStreamCaptureUnjoined);
    OK(cudaStreamSynchronize(side));
}

int main() {
    OK(cudaMalloc(&cells, 16));
    OK(cudaStreamCreate(&origin));
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreate(&forked));
    OK(cudaEventCreate(&joined));
    capture_and_update();
    explicit_nodes();
    captured_allocation();
    edges_of_a_join();
    capture_rules();
    if (is_simulated()) // NVIDIA's driver would wait for the gate
        pageable_copies();
    return finish();
}
