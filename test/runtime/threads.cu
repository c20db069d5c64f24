// Eight host threads at once, on more streams than there are queues. `./dev test --sanitize=thread` looks for races.
// RUN: %check-program %t %nvcc %s
// RUN: %check-program %t.clang %clang-cuda %s
// RUN: PTX2GCN_DEVICE=sim:gfx1100,sim:gfx942 timeout 120 ptx2gcn-run %t
#include "Inputs/expect.h"

#include <initializer_list>
#include <pthread.h>

enum { THREADS = 8, STREAMS = 3, ROUNDS = 25, COUNT = 64 };

__device__ int launches;
static pthread_barrier_t start;

__global__ void add(int *values, int amount) {
    values[threadIdx.x] += amount;
    if (threadIdx.x == 0)
        atomicAdd(&launches, 1);
}

static cudaGraphExec_t capture_add(cudaStream_t stream, int *values) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    add<<<1, COUNT, 0, stream>>>(values, 100);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphDestroy(graph));
    return executable;
}

// The values pass through each stream in turn, with only events between them.
static void run_round(int number) {
    cudaStream_t streams[STREAMS];
    cudaEvent_t event;
    int *values, *pinned, *unused, pageable[COUNT];
    for (cudaStream_t &stream : streams)
        OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaEventCreate(&event));
    OK(cudaMallocHost(&pinned, sizeof pageable));
    OK(cudaMalloc(&unused, 1000));
    for (int &value : pageable)
        value = number;
    OK(cudaMallocAsync(&values, sizeof pageable, streams[0]));
    OK(cudaMemcpyAsync(values, pageable, sizeof pageable, cudaMemcpyHostToDevice, streams[0]));
    OK(cudaEventRecord(event, streams[0]));
    cudaGraphExec_t executable = capture_add(streams[1], values);
    for (cudaStream_t stream : {streams[1], cudaStreamPerThread, streams[2], cudaStreamLegacy, streams[0]}) {
        OK(cudaStreamWaitEvent(stream, event));
        add<<<1, COUNT, 0, stream>>>(values, 1);
        OK(cudaGraphLaunch(executable, stream));
        OK(cudaEventRecord(event, stream));
    }
    OK(cudaGraphExecDestroy(executable));
    OK(cudaMemcpyAsync(pinned, values, sizeof pageable, cudaMemcpyDeviceToHost, streams[0]));
    OK(cudaLaunchHostFunc(streams[0], [](void *values) { ((int *)values)[0]++; }, pinned));
    OK(cudaMemcpyAsync(pageable, values, sizeof pageable, cudaMemcpyDeviceToHost, streams[0]));
    OK(cudaFreeAsync(values, streams[0]));
    OK(cudaStreamSynchronize(streams[0]));
    EXPECT(pinned[0], number + 506);
    EXPECT(pageable[COUNT - 1], number + 505);

    OK(cudaFree(unused));
    OK(cudaFreeHost(pinned));
    OK(cudaEventDestroy(event));
    for (cudaStream_t stream : streams)
        OK(cudaStreamDestroy(stream));
}

// The threads also race to start the runtime and to load the module.
static void *work(void *argument) {
    int index = (int)(size_t)argument, count;
    pthread_barrier_wait(&start);
    OK(cudaGetDeviceCount(&count));
    OK(cudaSetDevice(index % count));
    for (int round = 0; round < ROUNDS; round++) {
        if (index % 2)
            EXPECT(cudaSetDevice(-1), cudaErrorInvalidDevice);
        run_round(1000 * index + round);
        EXPECT(cudaGetLastError(), index % 2 ? cudaErrorInvalidDevice : cudaSuccess);
    }
    return nullptr;
}

int main() {
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, nullptr, THREADS);
    for (size_t index = 0; index < THREADS; index++)
        pthread_create(&threads[index], nullptr, work, (void *)index);
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
    int total = 0, on_one, devices;
    OK(cudaGetDeviceCount(&devices));
    for (int device = 0; device < devices; device++) {
        OK(cudaSetDevice(device));
        OK(cudaMemcpyFromSymbol(&on_one, launches, sizeof on_one));
        total += on_one;
    }
    EXPECT(total, THREADS * ROUNDS * 10);
    return finish();
}
