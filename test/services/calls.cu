// Services reached through pointers, recursion and another file, and by threads that wait for each other.
// RUN: %S/Inputs/check.sh %s %t %nvcc -rdc=true %S/Inputs/logger.cu
// RUN: FLAGS=-O0 %S/Inputs/check.sh %s %t %nvcc -rdc=true -G %S/Inputs/logger.cu
// RUN: %S/Inputs/check.sh %s %t %clang-cuda -include %S/Inputs/logger.cu
#include <cassert>
#include <cstdio>

__device__ int log_copy(const char *text, int number);

__device__ void *take(size_t size) {
    return malloc(size);
}

__device__ void give_back(void *block) {
    free(block);
}

__device__ void *(*allocate)(size_t) = take;
__device__ void (*release)(void *) = give_back;

__device__ int log_plainly(const char *text, int number) {
    assert(text);
    return printf("%s %d\n", text, number);
}

__device__ int (*loggers[])(const char *, int) = {log_plainly, log_copy};

__global__ void through_pointers(int choice) {
    int *number = (int *)allocate(sizeof *number);
    *number = threadIdx.x;
    loggers[choice]("lane", *number);
    release(number);
}

__device__ __noinline__ int descend(int depth) {
    volatile int frame[16];
    frame[depth % 16] = depth;
    return (depth ? descend(depth - 1) : log_copy("bottom", depth)) + frame[depth % 16];
}

__global__ void recursive(int depth) {
    printf("sum %d\n", descend(depth));
}

struct Node {
    Node *next;
    int turn;
};

__device__ int lock;
__device__ Node *volatile list;

__global__ void under_lock() {
    while (atomicCAS(&lock, 0, 1)) {
    }
    __threadfence();
    Node *node = new Node{list, list ? list->turn + 1 : 0};
    assert(node->turn < blockDim.x);
    if (node->turn % 32 == 5)
        printf("turn %d\n", node->turn);
    list = node;
    __threadfence();
    atomicExch(&lock, 0);
}

int main() {
    through_pointers<<<1, 3>>>(0);
    through_pointers<<<1, 3>>>(1);
    under_lock<<<1, 70>>>();
    cudaDeviceSynchronize();
    size_t stack;
    printf("%d", cudaDeviceSetLimit(cudaLimitStackSize, 60001));
    cudaDeviceGetLimit(&stack, cudaLimitStackSize);
    printf(": the stack has %zu bytes\n", stack);
    recursive<<<1, 1>>>(300);
    return cudaDeviceSynchronize();
}
