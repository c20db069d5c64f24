/* Loads a fat binary of kernels/ through the CUDA driver API, and checks each kernel against the CPU. */
#include <cuda.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

static void check(CUresult status, const char *call) {
    if (status == CUDA_SUCCESS)
        return;
    const char *name;
    cuGetErrorName(status, &name);
    fprintf(stderr, "%s: %s\n", call, name);
    exit(1);
}

static CUdeviceptr upload(const void *data, size_t size) {
    CUdeviceptr copy;
    CHECK(cuMemAlloc(&copy, size));
    CHECK(cuMemcpyHtoD(copy, data, size));
    return copy;
}

static void fill(float *values, int count) {
    for (int i = 0; i < count; i++)
        values[i] = 8 * drand48() - 4;
}

/* Keeps a NaN, which fmax would drop. */
static double worse(double error, double got, double want) {
    return isnan(error) || error > fabs(got - want) ? error : fabs(got - want);
}

static double run_matmul(CUfunction kernel) {
    enum { SIZE = 128, TILE = 16 };
    static float a[SIZE * SIZE], b[SIZE * SIZE], c[SIZE * SIZE];
    fill(a, SIZE * SIZE);
    fill(b, SIZE * SIZE);
    CUdeviceptr buffers[] = {upload(a, sizeof a), upload(b, sizeof b), upload(c, sizeof c)};
    void *arguments[] = {&buffers[0], &buffers[1], &buffers[2], &(int){SIZE}};
    CHECK(cuLaunchKernel(kernel, SIZE / TILE, SIZE / TILE, 1, TILE, TILE, 1, 0, NULL, arguments, NULL));
    CHECK(cuMemcpyDtoH(c, buffers[2], sizeof c));

    double error = 0;
    for (int i = 0; i < SIZE * SIZE; i++) {
        double sum = 0;
        for (int k = 0; k < SIZE; k++)
            sum += (double)a[i / SIZE * SIZE + k] * b[k * SIZE + i % SIZE];
        error = worse(error, c[i], sum);
    }
    return error;
}

static int ascending(const void *left, const void *right) {
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

static double run_bitonic_sort(CUfunction kernel) {
    enum { BLOCKS = 16, KEYS = 1024 };
    static unsigned keys[BLOCKS * KEYS], sorted[BLOCKS * KEYS];
    for (int i = 0; i < BLOCKS * KEYS; i++)
        keys[i] = mrand48();
    CUdeviceptr buffer = upload(keys, sizeof keys);
    CHECK(cuLaunchKernel(kernel, BLOCKS, 1, 1, KEYS, 1, 1, KEYS * sizeof *keys, NULL, (void *[]){&buffer},
                         NULL));
    CHECK(cuMemcpyDtoH(sorted, buffer, sizeof sorted));

    for (int block = 0; block < BLOCKS; block++)
        qsort(keys + block * KEYS, KEYS, sizeof *keys, ascending);
    double error = 0;
    for (int i = 0; i < BLOCKS * KEYS; i++)
        error = worse(error, sorted[i], keys[i]);
    return error;
}

static double run_vector_chain(CUfunction kernel) {
    enum { COUNT = 100000, THREADS = 256 };
    static float a[COUNT], b[COUNT], result[COUNT];
    fill(a, COUNT);
    fill(b, COUNT);
    CUdeviceptr buffers[] = {upload(a, sizeof a), upload(b, sizeof b), upload(result, sizeof result)};
    void *arguments[] = {&buffers[0], &buffers[1], &buffers[2], &(int){COUNT}};
    CHECK(cuLaunchKernel(kernel, (COUNT + THREADS - 1) / THREADS, 1, 1, THREADS, 1, 1, 0, NULL, arguments,
                         NULL));
    CHECK(cuMemcpyDtoH(result, buffers[2], sizeof result));

    double error = 0;
    for (int i = 0; i < COUNT; i++) {
        double x = cos(sin(a[i]) * sin(b[i]));
        error = worse(error, result[i], pow(x, x));
    }
    return error;
}

static const struct {
    const char *kernel, *problem;
    double (*run)(CUfunction); /* gives the largest difference from the CPU */
    double tolerance;
} examples[] = {
    {"matmul", "128 x 128 x 128", run_matmul, 1e-3},
    {"bitonic_sort", "16 x 1024 keys", run_bitonic_sort, 0},
    {"vector_chain", "100000 elements", run_vector_chain, 1e-6},
};

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s FAT_BINARY\n", argv[0]);
        return 2;
    }
    CUdevice device;
    CUcontext context;
    CUmodule module;
    char name[256];
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetName(name, sizeof name, device));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoad(&module, argv[1]));

    printf("device: %s\n%-14s %-17s %-14s %s\n", name, "kernel", "problem", "largest error",
           "against the CPU");
    bool all_right = true;
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        CUfunction kernel;
        CHECK(cuModuleGetFunction(&kernel, module, examples[i].kernel));
        double error = examples[i].run(kernel);
        bool right = error <= examples[i].tolerance;
        printf("%-14s %-17s %-14.2g %s\n", examples[i].kernel, examples[i].problem, error,
               right ? "ok" : "WRONG");
        all_right &= right;
    }
    CHECK(cuDevicePrimaryCtxRelease(device));
    return !all_right;
}
