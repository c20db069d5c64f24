// malloc, free and new, from many divergent threads and across launches.
// RUN: %S/Inputs/check.sh %s %t %nvcc
// RUN: PTX2GCN_SIM_SEED=1 FLAGS=-O0 %S/Inputs/check.sh %s %t %nvcc -G
#include <cstdint>
#include <cstdio>

enum { THREADS = 384, SLOTS = 3, HEAP = 8 << 20 };

struct Block {
    unsigned *words, count;
};

__device__ Block blocks[THREADS][SLOTS];
__device__ unsigned failures, misaligned, damaged;

// A word in every 32 bytes, and the last, say whose the block is.
__device__ void mark(Block block, unsigned owner) {
    for (int i = block.count - 1; i >= 0; i -= 8)
        block.words[i] = owner;
}

__device__ void check_and_free(Block &block, unsigned owner) {
    for (int i = block.count - 1; i >= 0; i -= 8)
        if (block.words[i] != owner)
            atomicAdd(&damaged, 1);
    free(block.words);
    block = {};
}

// Each launch gives a thread the blocks that another made.
__global__ void churn(unsigned shift, int rounds) {
    unsigned owner = (blockIdx.x * blockDim.x + threadIdx.x + shift) % THREADS, random = owner * 977 + shift;
    for (int round = 0; round < rounds; round++) {
        random = random * 1664525 + 1013904223;
        unsigned slot = (random >> 8) % SLOTS;
        Block &block = blocks[owner][slot];
        if (block.words)
            check_and_free(block, owner * SLOTS + slot);
        if (random >> 30 == 0)
            continue;
        unsigned count = 1 + (random >> 12) % (random >> 27 == 31 ? 1500 : 40);
        unsigned *words = (unsigned *)malloc(count * sizeof *words);
        atomicAdd(&failures, !words);
        atomicAdd(&misaligned, (uintptr_t)words % 16 != 0);
        block = {words, words ? count : 0};
        mark(block, owner * SLOTS + slot);
    }
}

__global__ void free_all() {
    for (unsigned slot = 0; slot < SLOTS; slot++)
        check_and_free(blocks[threadIdx.x][slot], threadIdx.x * SLOTS + slot);
    __syncthreads();
    if (!threadIdx.x)
        printf("failures %u, misaligned %u, damaged %u\n", failures, misaligned, damaged);
}

// Threads take blocks until there are no more.
__global__ void exhaust(size_t size) {
    __shared__ unsigned taken;
    taken = 0;
    __syncthreads();
    void *list = nullptr;
    for (void **block; (block = (void **)malloc(size)); list = block) {
        *block = list;
        atomicAdd(&taken, 1);
    }
    __syncthreads();
    if (!threadIdx.x)
        printf("blocks of %u fill over half of the heap: %d\n", (unsigned)size,
               taken * size > HEAP / 2 && taken * size <= HEAP);
    for (void *next; list; list = next) {
        next = *(void **)list;
        free(list);
    }
}

__global__ void take(size_t size) {
    void *block = malloc(size);
    printf("%llu bytes: %s\n", (unsigned long long)size, block ? "given" : "refused");
    free(block);
}

__global__ void aligned() {
    size_t alignment = 16 << threadIdx.x;
    char *block = (char *)__nv_aligned_device_malloc(100, alignment);
    block[0] = block[99] = 1;
    int count = __syncthreads_count((uintptr_t)block % alignment == 0);
    free(block);
    if (!threadIdx.x)
        printf("%d aligned blocks\n", count);
}

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {
    }
};

struct Square : Shape {
    int *side;
    __device__ explicit Square(int length) : side(new int[2]{length, length}) {
    }
    __device__ int area() const override {
        return side[0] * side[1];
    }
    __device__ ~Square() override {
        delete[] side;
    }
};

struct Dot : Shape {
    __device__ int area() const override {
        return 1;
    }
};

__device__ Shape *shapes[64];

__global__ void make_shapes() {
    shapes[threadIdx.x] = threadIdx.x % 3 ? (Shape *)new Square(threadIdx.x) : new Dot;
}

__global__ void use_shapes() {
    int count =
        __syncthreads_count(shapes[threadIdx.x]->area() == (threadIdx.x % 3 ? threadIdx.x * threadIdx.x : 1));
    delete shapes[threadIdx.x];
    if (!threadIdx.x)
        printf("%d shapes\n", count);
}

int main() {
    size_t limit;
    cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize);
    printf("the heap has %zu bytes\n", limit);
    for (unsigned launch = 0; launch < 3; launch++)
        churn<<<THREADS / 96, 96>>>(launch * 50, 6);
    free_all<<<1, THREADS>>>();
    exhaust<<<1, 64>>>(20000);
    exhaust<<<1, 64>>>(300000);
    aligned<<<1, 10>>>();
    make_shapes<<<1, 64>>>();
    use_shapes<<<1, 64>>>();
    for (size_t size : {size_t(0), size_t(6 << 20), size_t(6 << 20), size_t(20 << 20)})
        take<<<1, 1>>>(size);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    printf("too late for another size: %d\n", cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));

    cudaDeviceReset();
    printf("a larger heap: %d\n", cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
    take<<<1, 1>>>(20 << 20);
    return cudaDeviceSynchronize();
}
