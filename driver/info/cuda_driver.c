// Loads the library at run time, so that describing a file needs no runtime and no ROCm.
#include "driver/info/cuda_driver.h"

#include <dlfcn.h>

#include "driver/files.h"

const char *load_cuda_driver(Arena *arena, CudaDriver *driver) {
    void *library = dlopen(installed_library(arena, "libcuda.so.1"), RTLD_NOW);
    if (!library)
        return dlerror();
#define CALL(name, ...)                                                                                      \
    if (!(driver->name = (int (*)(__VA_ARGS__))dlsym(library, #name)))                                       \
        return dlerror();
    CUDA_DRIVER_CALLS(CALL)
#undef CALL
    return NULL;
}

const char *cuda_error_name(const CudaDriver *driver, int status) {
    const char *name = NULL;
    return driver->cuGetErrorName(status, &name) == 0 && name ? name : "an unknown error";
}
