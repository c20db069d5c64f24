// AMD's packages install under /opt/rocm, which is not always on the loader's path.
#include "abi/rocm.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

void *open_rocm_runtime(void) {
    const char *root = getenv("ROCM_PATH");
    char path[PATH_MAX];
    void *library = NULL;
    if (root && *root && snprintf(path, sizeof path, "%s/lib/" ROCR_LIBRARY, root) < PATH_MAX)
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        library = dlopen(ROCR_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    return library ? library : dlopen("/opt/rocm/lib/" ROCR_LIBRARY, RTLD_NOW | RTLD_LOCAL);
}
