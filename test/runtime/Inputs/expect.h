// Checks for programs that must pass both here and on an NVIDIA GPU, which is where the expected values come from.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int failures;

static inline void expect_equal(long long got, long long wanted, const char *text, int line) {
    if (got != wanted) {
        printf("line %d: %s is %lld, expected %lld\n", line, text, got, wanted);
        fflush(stdout);
        __atomic_add_fetch(&failures, 1, __ATOMIC_RELAXED);
    }
}

#define EXPECT(value, wanted) expect_equal((long long)(value), (long long)(wanted), #value, __LINE__)
#define OK(...) expect_equal((long long)(__VA_ARGS__), 0, #__VA_ARGS__, __LINE__)
#define TRUE(...) expect_equal(!!(__VA_ARGS__), 1, #__VA_ARGS__, __LINE__)

// False on an NVIDIA GPU: for what would crash there, or is particular to this runtime.
static inline int is_simulated(void) {
    return getenv("PTX2GCN_DEVICE") != NULL;
}

static inline int finish(void) {
    puts(failures ? "FAILED" : "passed");
    return failures != 0;
}

#ifdef __CUDACC__
#if CUDART_VERSION < 13000
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#define cudaGraphAddNode cudaGraphAddNode_v2
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#define cudaGraphRemoveDependencies cudaGraphRemoveDependencies_v2
#endif

// The call fails with `error`, which becomes the last error.
#define FAILS(call, error) (EXPECT(call, error), EXPECT(cudaGetLastError(), error))

template <class T> T read_back(const T *pointer) {
    T value = T();
    OK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

// Holds a stream back until it is opened, so that a test of ordering does not depend on timing.
struct Gate {
    int is_open = 0;
    explicit Gate(cudaStream_t stream) {
        OK(cudaLaunchHostFunc(stream, wait, this));
    }
    void open() {
        __atomic_store_n(&is_open, 1, __ATOMIC_RELEASE);
    }
    static void wait(void *gate) {
        while (!__atomic_load_n(&static_cast<Gate *>(gate)->is_open, __ATOMIC_ACQUIRE))
            usleep(200);
    }
};
#endif
