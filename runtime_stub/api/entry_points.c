// Finds a driver function by its base name and the CUDA version that the caller was written for.
#include "runtime_stub/api/api.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2 };
enum { FOUND, NOT_FOUND };
enum { NEWEST_REVISION = 4 };

// When a revision of a function replaced the one before. Those not listed are older than any caller of this.
static const struct {
    const char *name;
    int since;
} revisions[] = {
    {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuGetProcAddress_v2", 12000},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphAddKernelNode_v2", 12000},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphExecKernelNodeSetParams_v2", 12000},
    {"cuGraphExecUpdate_v2", 12000},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphKernelNodeGetParams_v2", 12000},
    {"cuGraphKernelNodeSetParams_v2", 12000},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuMemAdvise_v2", 12020},
    {"cuMemPrefetchAsync_v2", 12020},
    {"cuMemcpy3DBatchAsync_v2", 13000},
    {"cuMemcpyBatchAsync_v2", 13000},
    {"cuStreamGetCaptureInfo_v2", 11030},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
    {"cuStreamUpdateCaptureDependencies_v2", 12030},
};

static bool is_too_new(const char *name, int version) {
    for (size_t index = 0; index < COUNT_OF(revisions); index++)
        if (!strcmp(revisions[index].name, name))
            return revisions[index].since > version;
    return false;
}

static void *driver_function(const char *name, const char *suffix) {
    static void *_Atomic facade;
    if (!facade) {
        char *path = beside_stub("libcuda.so.1");
        facade = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        free(path);
    }
    char *symbol = formatted("%s%s", name, suffix);
    void *address = facade ? dlsym(facade, symbol) : NULL;
    free(symbol);
    return address;
}

static void *find_revision(const char *base, int version, bool is_per_thread) {
    void *address = NULL;
    for (int revision = NEWEST_REVISION; !address && revision > 0; revision--) {
        char *name = revision > 1 ? formatted("%s_v%d", base, revision) : formatted("%s", base);
        const char *suffixes[] = {"_ptsz", "_ptds", ""};
        for (size_t index = is_per_thread ? 0 : 2; !address && index < COUNT_OF(suffixes); index++)
            address = is_too_new(name, version) ? NULL : driver_function(name, suffixes[index]);
        free(name);
    }
    return address;
}

Status cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags, int *outcome) {
    REQUIRE(name && address && flags <= PER_THREAD_STREAM && version <= DRIVER_VERSION, ERROR_INVALID_VALUE);
    bool is_per_thread = flags ? flags == PER_THREAD_STREAM : thread.call->is_per_thread;
    // The loader's lock is held while constructors register their kernels, so it must not be taken under
    // ours.
    stub_unlock();
    *address =
        !strncmp(name, "cu", 2) && !strchr(name, '_') ? find_revision(name, version, is_per_thread) : NULL;
    stub_lock();
    GIVE(outcome, *address ? FOUND : NOT_FOUND);
    return SUCCESS;
}

Status cuGetProcAddress(const char *name, void **address, int version, uint64_t flags) {
    TRY(cuGetProcAddress_v2(name, address, version, flags, NULL));
    return *address ? SUCCESS : ERROR_NOT_FOUND;
}

Status cudaGetDriverEntryPoint(const char *name, void **address, uint64_t flags, int *outcome) {
    return cuGetProcAddress_v2(name, address, runtime_version(), flags, outcome);
}
