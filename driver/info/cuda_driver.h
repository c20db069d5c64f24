// The part of the CUDA driver API that ptx2gcn-info calls, in our own libcuda.so.1. Zero is success.
#pragma once

#include "ir/arena.h"

#define CUDA_DRIVER_CALLS(CALL)                                                                              \
    CALL(cuInit, unsigned flags)                                                                             \
    CALL(cuGetErrorName, int status, const char **name)                                                      \
    CALL(cuDeviceGetCount, int *count)                                                                       \
    CALL(cuDeviceGetName, char *name, int size, int device)                                                  \
    CALL(cuDeviceGetAttribute, int *value, int attribute, int device)                                        \
    CALL(cuDeviceTotalMem_v2, size_t *bytes, int device)                                                     \
    CALL(cuDevicePrimaryCtxRetain, void **context, int device)                                               \
    CALL(cuCtxSetCurrent, void *context)                                                                     \
    CALL(cuCtxSynchronize, void)                                                                             \
    CALL(cuModuleLoadData, void **module, const void *image)                                                 \
    CALL(cuModuleGetFunction, void **function, void *module, const char *name)                               \
    CALL(cuMemAlloc_v2, uint64_t *address, size_t size)                                                      \
    CALL(cuMemFree_v2, uint64_t address)                                                                     \
    CALL(cuMemcpyHtoD_v2, uint64_t to, const void *from, size_t size)                                        \
    CALL(cuMemcpyDtoH_v2, void *to, uint64_t from, size_t size)                                              \
    CALL(cuLaunchKernel, void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,                  \
         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,          \
         void **arguments, void **extra)

typedef struct CudaDriver {
#define CALL(name, ...) int (*name)(__VA_ARGS__);
    CUDA_DRIVER_CALLS(CALL)
#undef CALL
} CudaDriver;

// Gives NULL, or why the library cannot be loaded.
const char *load_cuda_driver(Arena *arena, CudaDriver *driver);

const char *cuda_error_name(const CudaDriver *driver, int status);
