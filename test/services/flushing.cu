// When a kernel's output appears among the host's.
// RUN: %S/Inputs/check.sh %s %t %nvcc
#include <cstdio>
#include <unistd.h>

__global__ void say(int number) {
    printf("device %d\n", number);
}

// Prints, and then runs until the host lets it go.
__global__ void linger(volatile int *flags) {
    printf("device lingers\n");
    __threadfence_system();
    flags[0] = 1;
    while (!flags[1]) {
    }
}

__global__ void count_up(int lines) {
    for (int line = 0; line < lines; line++)
        printf("%d and enough text to fill the buffer soon: %*s\n", line, 40, "............................");
}

__global__ void crowd() {
    printf("%d\n", blockIdx.x * blockDim.x + threadIdx.x);
}

template <class Work> static FILE *output_of(Work work) {
    FILE *file = tmpfile();
    fflush(stdout);
    int saved = dup(STDOUT_FILENO);
    dup2(fileno(file), STDOUT_FILENO);
    work();
    cudaDeviceSynchronize();
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    rewind(file);
    return file;
}

static void waits(cudaStream_t stream) {
    int number = 0, host, *device;
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaMalloc(&device, sizeof host);
#define AROUND(...)                                                                                          \
    say<<<1, 1, 0, stream>>>(number++);                                                                      \
    puts("before");                                                                                          \
    __VA_ARGS__;                                                                                             \
    puts("after " #__VA_ARGS__)
    AROUND(cudaDeviceSynchronize());
    AROUND(cudaStreamSynchronize(stream));
    AROUND(cudaEventRecord(event, stream), cudaEventSynchronize(event));
    AROUND(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost));
    say<<<1, 1, 0, stream>>>(number);
    cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void *) { puts("callback"); }, nullptr, 0);
    cudaStreamSynchronize(stream);
    cudaFree(device);
}

static void graph(cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    say<<<1, 1, 0, stream>>>(10);
    say<<<1, 1, 0, stream>>>(11);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&runnable, graph);
    for (int round = 0; round < 2; round++) {
        cudaGraphLaunch(runnable, stream);
        cudaStreamSynchronize(stream);
        puts("after the graph");
    }
}

static void beside_a_running_kernel(cudaStream_t stream) {
    volatile int *flags;
    cudaStream_t other;
    cudaMallocHost(&flags, 2 * sizeof *flags);
    cudaStreamCreate(&other);
    flags[0] = flags[1] = 0;
    linger<<<1, 1, 0, other>>>(flags);
    while (!flags[0])
        usleep(100);
    say<<<1, 1, 0, stream>>>(20);
    cudaStreamSynchronize(stream);
    puts("one kernel is still running");
    flags[1] = 1;
    cudaStreamSynchronize(other);
}

static void overflow() {
    const int lines = 20000;
    printf("a small buffer: %d\n", cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 19));
    FILE *file = output_of([] { count_up<<<1, 1>>>(lines); });
    int count = 0, last = -1;
    while (fscanf(file, "%d%*[^\n]", &last) == 1)
        count++;
    printf("many kept %d, last %d\n", count > 1000, last);
    printf("too late for another size: %d\n", cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 22));
}

static void many_threads() {
    FILE *file = output_of([] { crowd<<<7, 200>>>(); });
    int seen[1400] = {}, once = 0;
    for (unsigned thread; fscanf(file, "%u", &thread) == 1 && thread < 1400;)
        seen[thread]++;
    for (int times : seen)
        once += times == 1;
    printf("%d threads printed once\n", once);
}

int main() {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    waits(stream);
    graph(stream);
    beside_a_running_kernel(stream);
    say<<<1, 1>>>(30);
    cudaDeviceReset();
    puts("after the reset");
    overflow();
    many_threads();
    return cudaDeviceSynchronize();
}
