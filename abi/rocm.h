// Finds ROCm's HSA runtime, for the stub and for ptx2gcn-info alike.
#pragma once

#define ROCR_LIBRARY "libhsa-runtime64.so.1"

// A handle from dlopen(), or NULL with dlerror() set.
void *open_rocm_runtime(void);
