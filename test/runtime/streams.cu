// Streams run apart from the host and each other, except as events and the two default-stream rules say.
// RUN: %check-program %t %nvcc %s
// RUN: %check-program %t.clang %clang-cuda %s
// RUN: CUDA_LAUNCH_BLOCKING=1 ptx2gcn-run %t blocking
// RUN: %check-program %t.per-thread %nvcc --default-stream per-thread %s
#include "Inputs/expect.h"

#include <pthread.h>

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
static const bool is_per_thread = true;
#else
static const bool is_per_thread = false;
#endif

static int *digits;
static cudaStream_t blocking, other, non_blocking;

// The digits that are appended show the order in which kernels ran.
__global__ void append(int *number, int digit) {
    *number = *number * 10 + digit;
}

__global__ void wait_for_flag(volatile int *flag) {
    while (!flag[0]) {
    }
    flag[1] = 1;
}

static int take_digits() {
    OK(cudaDeviceSynchronize());
    int number = *digits;
    *digits = 0;
    return number;
}

static void streams_are_independent() {
    Gate gate(blocking);
    append<<<1, 1, 0, blocking>>>(digits, 2);
    append<<<1, 1, 0, other>>>(digits, 1);
    OK(cudaStreamSynchronize(other));
    EXPECT(cudaStreamQuery(blocking), cudaErrorNotReady);
    OK(cudaGetLastError());
    gate.open();
    EXPECT(take_digits(), 12);
    OK(cudaStreamQuery(blocking));
}

// There are more streams than queues. On NVIDIA, too, some would share with the one that is held back.
static void many_streams_pass_a_blocked_one() {
    cudaStream_t streams[30];
    int *numbers;
    OK(cudaMallocHost(&numbers, sizeof(int[30])));
    for (cudaStream_t &stream : streams)
        OK(cudaStreamCreate(&stream));
    Gate gate(streams[0]);
    for (int index = 0; index < 30; index++) {
        numbers[index] = 0;
        append<<<1, 1, 0, streams[index]>>>(numbers + index, 1);
        append<<<1, 1, 0, streams[index]>>>(numbers + index, 2);
    }
    for (int index = 1; index < 30; index++) {
        OK(cudaStreamSynchronize(streams[index]));
        EXPECT(numbers[index], 12);
    }
    EXPECT(numbers[0], 0);
    gate.open();
    OK(cudaFreeHost(numbers));
    for (cudaStream_t stream : streams)
        OK(cudaStreamDestroy(stream));
}

static void kernels_and_copies_are_asynchronous() {
    int *flag, *device, pageable = 5;
    OK(cudaMallocHost(&flag, 12));
    OK(cudaMalloc(&device, 4));
    flag[0] = flag[1] = flag[2] = 0;
    wait_for_flag<<<1, 1, 0, blocking>>>(flag);
    OK(cudaMemcpyAsync(device, &pageable, 4, cudaMemcpyHostToDevice, blocking));
    pageable = 6;
    OK(cudaMemcpyAsync(flag + 2, device, 4, cudaMemcpyDeviceToHost, blocking));
    EXPECT(cudaStreamQuery(blocking), cudaErrorNotReady);
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    OK(cudaStreamSynchronize(blocking));
    EXPECT(flag[1], 1);
    EXPECT(flag[2], 5);
}

static void legacy_stream_orders_blocking_streams() {
    Gate gate(blocking);
    append<<<1, 1, 0, blocking>>>(digits, 2);
    EXPECT(cudaStreamQuery(cudaStreamLegacy), cudaErrorNotReady);
    append<<<1, 1, 0, cudaStreamLegacy>>>(digits, 3);
    append<<<1, 1, 0, other>>>(digits, 4);
    append<<<1, 1, 0, non_blocking>>>(digits, 1);
    OK(cudaStreamSynchronize(non_blocking));
    gate.open();
    EXPECT(take_digits(), 1234);
}

static void stream_zero() {
    Gate gate(blocking);
    append<<<1, 1, 0, blocking>>>(digits, 1);
    append<<<1, 1>>>(digits, 2);
    if (is_per_thread)
        OK(cudaStreamSynchronize(0));
    gate.open();
    EXPECT(take_digits(), is_per_thread ? 21 : 12);
}

static void *append_on_own_stream(void *) {
    append<<<1, 1, 0, cudaStreamPerThread>>>(digits, 1);
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    return nullptr;
}

static void each_thread_has_a_default_stream() {
    Gate gate(cudaStreamPerThread);
    append<<<1, 1, 0, cudaStreamPerThread>>>(digits, 2);
    pthread_t thread;
    pthread_create(&thread, nullptr, append_on_own_stream, nullptr);
    pthread_join(thread, nullptr);
    append<<<1, 1, 0, cudaStreamLegacy>>>(digits, 3);
    gate.open();
    EXPECT(take_digits(), 123);
}

static void events() {
    cudaEvent_t start, end, untimed;
    float milliseconds;
    OK(cudaEventCreate(&start));
    OK(cudaEventCreateWithFlags(&end, cudaEventBlockingSync));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    FAILS(cudaEventCreateWithFlags(&untimed, cudaEventInterprocess), cudaErrorInvalidValue);
    OK(cudaEventQuery(start));
    OK(cudaStreamWaitEvent(other, start));
    FAILS(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);

    OK(cudaEventRecord(start, non_blocking));
    OK(cudaEventSynchronize(start));
    Gate gate(non_blocking);
    append<<<1, 1, 0, non_blocking>>>(digits, 1);
    OK(cudaEventRecord(untimed, non_blocking));
    OK(cudaEventRecord(end, non_blocking));
    OK(cudaStreamWaitEvent(other, untimed));
    OK(cudaEventRecord(untimed, blocking)); // the wait keeps the earlier record
    append<<<1, 1, 0, other>>>(digits, 2);
    EXPECT(cudaEventQuery(end), cudaErrorNotReady);
    EXPECT(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
    usleep(20000);
    gate.open();
    EXPECT(take_digits(), 12);
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    TRUE(milliseconds >= 19 && milliseconds < 600000);
    FAILS(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
    OK(cudaEventDestroy(untimed));
}

static void host_functions() {
    static cudaError_t inner;
    append<<<1, 1, 0, blocking>>>(digits, 1);
    OK(cudaLaunchHostFunc(blocking, [](void *) { *digits = *digits * 10 + 2; }, nullptr));
    append<<<1, 1, 0, blocking>>>(digits, 3);
    auto callback = [](cudaStream_t stream, cudaError_t status, void *data) {
        *digits = *digits * 10 + 4 + status + (stream != *(cudaStream_t *)data);
        inner = cudaStreamSynchronize(stream);
    };
    OK(cudaStreamAddCallback(blocking, callback, &blocking, 0));
    EXPECT(take_digits(), 1234);
    EXPECT(inner, cudaErrorNotPermitted);
}

static void work_outlives_its_stream() {
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    Gate gate(stream);
    append<<<1, 1, 0, stream>>>(digits, 1);
    OK(cudaStreamDestroy(stream));
    append<<<1, 1, 0, cudaStreamLegacy>>>(digits, 2);
    gate.open();
    EXPECT(take_digits(), 12);
    if (is_simulated())
        FAILS(cudaStreamSynchronize(stream), cudaErrorInvalidResourceHandle);
}

static void properties() {
    unsigned flags;
    int least, greatest, priority;
    cudaStream_t stream;
    OK(cudaStreamGetFlags(non_blocking, &flags));
    EXPECT(flags, cudaStreamNonBlocking);
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    OK(cudaStreamCreateWithPriority(&stream, 0, -100));
    OK(cudaStreamGetPriority(stream, &priority));
    EXPECT(priority, greatest);
    FAILS(cudaStreamCreateWithFlags(&stream, 8), cudaErrorInvalidValue);
    FAILS(cudaStreamDestroy(cudaStreamLegacy), cudaErrorInvalidResourceHandle);
}

int main(int argc, char **) {
    OK(cudaMallocHost(&digits, sizeof *digits));
    OK(cudaStreamCreate(&blocking));
    OK(cudaStreamCreate(&other));
    OK(cudaStreamCreateWithFlags(&non_blocking, cudaStreamNonBlocking));
    *digits = 0;
    append<<<1, 1, 0, other>>>(digits, 7);
    if (argc > 1) {
        EXPECT(*digits, 7);
        return finish();
    }
    EXPECT(take_digits(), 7);
    streams_are_independent();
    if (is_simulated())
        many_streams_pass_a_blocked_one();
    kernels_and_copies_are_asynchronous();
    legacy_stream_orders_blocking_streams();
    stream_zero();
    each_thread_has_a_default_stream();
    events();
    host_functions();
    work_outlives_its_stream();
    properties();
    return finish();
}
