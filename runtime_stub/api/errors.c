// Error names, the last error, and the functions that are not supported.
#include "runtime_stub/api/api.h"

#include <dlfcn.h>
#include <string.h>

enum { DRIVER = 1, RUNTIME = 2, BOTH = DRIVER | RUNTIME };

typedef struct Description {
    int status, apis;
    const char *driver_name, *runtime_name, *text;
} Description;

static const Description descriptions[] = {
    {SUCCESS, BOTH, "CUDA_SUCCESS", "cudaSuccess", "no error"},
#define STATUS(number, name, apis, runtime_name, text)                                                       \
    {number, apis, "CUDA_ERROR_" #name, "cudaError" #runtime_name, text},
#include "runtime_stub/status.def"
#undef STATUS
};

static const Description *describe(int status, int api) {
    for (size_t index = 0; index < COUNT_OF(descriptions); index++)
        if (descriptions[index].status == status && descriptions[index].apis & api)
            return &descriptions[index];
    return NULL;
}

Status cuGetErrorName(int status, const char **name) {
    const Description *found = describe(status, DRIVER);
    GIVE(name, found ? found->driver_name : NULL);
    return found && name ? SUCCESS : ERROR_INVALID_VALUE;
}

Status cuGetErrorString(int status, const char **text) {
    const Description *found = describe(status, DRIVER);
    GIVE(text, !found ? NULL : found->text ? found->text : found->driver_name);
    return found && text ? SUCCESS : ERROR_INVALID_VALUE;
}

const char *cudaGetErrorName(int status) {
    const Description *found = describe(status, RUNTIME);
    return found ? found->runtime_name : "unrecognized error code";
}

const char *cudaGetErrorString(int status) {
    const Description *found = describe(status, RUNTIME);
    return found && found->text ? found->text : cudaGetErrorName(status);
}

Status cudaPeekAtLastError(void) {
    return thread.last_error;
}

Status cudaGetLastError(void) {
    Status status = thread.last_error;
    thread.last_error = SUCCESS;
    return status;
}

// A program may try the same call in a loop.
static bool is_first_mention(const void *subject) {
    static Handles mentioned;
    bool is_first = !handles_contain(mentioned, (Handle)subject);
    if (is_first)
        handles_add(&mentioned, (Handle)subject);
    return is_first;
}

Status unsupported(void) {
    return is_first_mention(thread.call) ? complain(ERROR_NOT_SUPPORTED, "not supported")
                                         : ERROR_NOT_SUPPORTED;
}

Status unsupported_form(const char *what) {
    return is_first_mention(what) ? complain(ERROR_NOT_SUPPORTED, "%s: not supported", what)
                                  : ERROR_NOT_SUPPORTED;
}

// NVRTC and nvJitLink go on without what they asked for. The loader's lock must not be taken under ours.
static bool is_called_by_compiler(void) {
    Dl_info library;
    stub_unlock();
    bool is_found = dladdr(thread.caller, &library);
    stub_lock();
    return is_found && (strstr(library.dli_fname, "libnvrtc") || strstr(library.dli_fname, "libnvJitLink"));
}

// NVIDIA's own runtime and libraries call this first, for the driver's private interfaces.
Status unsupported_export_table(const void **table) {
    GIVE(table, NULL);
    if (!is_called_by_compiler() && is_first_mention(thread.call))
        complain(SUCCESS,
                 "not supported: this program holds NVIDIA's static cudart, or a closed library; relink it "
                 "with 'nvcc -cudart shared' (CMake: CMAKE_CUDA_RUNTIME_LIBRARY=Shared)");
    return ERROR_NOT_SUPPORTED;
}
