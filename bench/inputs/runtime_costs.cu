// Times the runtime through the CUDA API. Each line on standard error is "what|value|unit".
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <vector>

__global__ void nothing(int *, int) {
}

__global__ void print_lines(int lines) {
    for (int line = threadIdx.x; line < lines; line += blockDim.x)
        printf("line %d of %s\n", line, "many");
}

static double now(clockid_t clock) {
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Seconds for one call, at best. The calling thread's CPU clock leaves the simulated device out.
template <class Work> static double seconds(clockid_t clock, int calls, Work work) {
    double best = 1e9;
    for (int round = 0; round < 5; round++) {
        double start = now(clock);
        for (int call = 0; call < calls; call++)
            work();
        best = fmin(best, (now(clock) - start) / calls);
        cudaDeviceSynchronize();
    }
    return best;
}

static void result(const char *what, double value, const char *unit) {
    cudaError_t error = cudaGetLastError();
    fprintf(stderr, "%s|%g|%s\n", what, error ? NAN : value, error ? cudaGetErrorName(error) : unit);
}

static volatile sig_atomic_t steps;

// Counts this thread's instructions with the processor's trap flag, which needs no performance counter.
template <class Work> static int instructions(Work work) {
    signal(SIGTRAP, [](int) { steps = steps + 1; });
    steps = 0;
    asm volatile("pushfq; orq $0x100, (%%rsp); popfq" ::: "memory", "cc");
    work();
    asm volatile("pushfq; andq $~0x100, (%%rsp); popfq" ::: "memory", "cc");
    return steps;
}

static void launches(cudaStream_t stream) {
    auto launch = [=] { nothing<<<1, 32, 0, stream>>>(nullptr, 0); };
    result("launch: host CPU time", 1e6 * seconds(CLOCK_THREAD_CPUTIME_ID, 500, launch), "us");
    result("launch: host instructions, from <<<>>> to the doorbell", instructions(launch), "");

    for (int nodes : {1, 100}) {
        cudaGraph_t graph;
        cudaGraphExec_t runnable = nullptr;
        if (cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess) {
            for (int node = 0; node < nodes; node++)
                launch();
            cudaStreamEndCapture(stream, &graph);
            cudaGraphInstantiate(&runnable, graph);
        }
        double time =
            seconds(CLOCK_THREAD_CPUTIME_ID, 500 / nodes, [=] { cudaGraphLaunch(runnable, stream); });
        result(nodes == 1 ? "graph of 1 kernel: host CPU time"
                          : "graph of 100 kernels: host CPU time for each",
               1e6 * time / nodes, "us");
    }
}

static void copies() {
    const size_t size = 64 << 20;
    std::vector<char> host(size, 1), other(size, 1);
    void *device;
    cudaMalloc(&device, size);
    auto upload = [&](size_t bytes) { cudaMemcpy(device, host.data(), bytes, cudaMemcpyHostToDevice); };
    auto download = [&] { cudaMemcpy(host.data(), device, size, cudaMemcpyDeviceToHost); };
    double plain = seconds(CLOCK_MONOTONIC, 1, [&] { memcpy(other.data(), host.data(), size); });
    result("copy of 4 bytes to the device", 1e6 * seconds(CLOCK_MONOTONIC, 200, [&] { upload(4); }), "us");
    result("copy of 64 MiB to the device / memcpy",
           seconds(CLOCK_MONOTONIC, 1, [&] { upload(size); }) / plain, "x");
    result("copy of 64 MiB from the device / memcpy", seconds(CLOCK_MONOTONIC, 1, download) / plain, "x");
    cudaFree(device);
}

static void printing() {
    for (int lines : {1, 10000}) {
        double time = seconds(CLOCK_MONOTONIC, 1, [=] {
            print_lines<<<1, 128>>>(lines);
            cudaDeviceSynchronize();
        });
        result(lines == 1 ? "printf of 1 line, simulated kernel included" : "printf of 10,000 lines: each",
               1e6 * time / lines, "us");
    }
}

int main() {
    cudaStream_t stream;
    if (cudaStreamCreate(&stream) != cudaSuccess)
        return 1;
    launches(stream);
    copies();
    printing();
}
