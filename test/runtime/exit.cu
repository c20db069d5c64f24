// The ends of a process: exit with work in flight, calls from late destructors, and a forked child.
// RUN: %check-program %t %nvcc %s
// RUN: %check-program %t.clang %clang-cuda %s
// RUN: for attempt in 1 2 3 4 5; do %on-both %t busy || exit; done
// RUN: %on-both %t stuck && %on-both %t fork
// ON-NVIDIA: busy fork
#include "Inputs/expect.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

static int *memory;

__global__ void spin(volatile int *flag) {
    while (!*flag) {
    }
}

__global__ void count(int *to) {
    atomicAdd(to, 1);
}

// It was made before the runtime started, so it is destroyed after the runtime has stopped.
static struct Late {
    bool is_checked;
    ~Late() {
        if (!is_checked)
            return;
        EXPECT(cudaFree(memory), cudaErrorCudartUnloading);
        if (failures)
            _exit(1);
    }
} late;

static void *keep_launching(void *) {
    for (;;) {
        count<<<4, 64, 0, cudaStreamPerThread>>>(memory);
        cudaLaunchHostFunc(cudaStreamPerThread, [](void *) {}, nullptr);
        if (cudaStreamSynchronize(cudaStreamPerThread) != cudaSuccess)
            return nullptr;
    }
}

static void start_launching() {
    pthread_t thread;
    for (int index = 0; index < 3; index++)
        OK(pthread_create(&thread, nullptr, keep_launching, nullptr) || pthread_detach(thread));
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    OK(cudaMalloc(&memory, 4));
    OK(cudaMemset(memory, 0, 4));
    if (!strcmp(mode, "stuck")) {
        spin<<<1, 1>>>(memory);
        OK(cudaLaunchHostFunc(0, [](void *) { abort(); }, nullptr));
    } else if (!strcmp(mode, "busy")) {
        for (int launch = 0; launch < 200; launch++)
            count<<<64, 256>>>(memory);
        start_launching();
        usleep(5000);
    } else if (!strcmp(mode, "fork")) {
        count<<<1, 1>>>(memory);
        if (is_simulated())
            start_launching();
        for (int child = 0, status; child < 30; child++) {
            if (fork() == 0)
                _exit(cudaMalloc(&memory, 4));
            wait(&status);
            EXPECT(WEXITSTATUS(status), cudaErrorInitializationError);
        }
        OK(cudaDeviceSynchronize());
    } else {
        late.is_checked = true;
    }
    return finish();
}
