// The driver API: contexts, PTX compiled at run time, linking, libraries and entry points.
// RUN: %cc %s %link-cuda -o %t && %on-both %t
// ON-NVIDIA:
#include "Inputs/expect.h"

#include <cuda.h>
#include <stdint.h>
#include <string.h>

#define HEADER ".version 8.0\n.target sm_80\n.address_size 64\n"
#define KERNEL(body)                                                                                         \
    ".visible .entry put(.param .u8 small, .param .u64 to) {\n.reg .b32 %v, %w;\n.reg .b64 %p;\n"            \
    "ld.param.u8 %v, [small];\nld.param.u64 %p, [to];\n" body "st.u32 [%p], %v;\nret;\n}\n"

static const char adds_base[] =
    HEADER ".visible .global .u32 base = 100;\n" KERNEL("ld.global.u32 %w, [base];\n"
                                                        "add.u32 %v, %v, %w;\n");
static const char calls_twice[] = HEADER ".extern .func (.param .b32 r) twice(.param .b32 x);\n" KERNEL(
    "{ .param .b32 x; .param .b32 r; st.param.b32 [x], %v; call (r), twice, (x); ld.param.b32 %v, [r]; }\n");
static const char defines_twice[] =
    HEADER ".visible .func (.param .b32 r) twice(.param .b32 x) {\n.reg .b32 %v;\n"
           "ld.param.b32 %v, [x];\nadd.u32 %v, %v, %v;\nst.param.b32 [r], %v;\nret;\n}\n";

static int result_of(CUfunction function, unsigned char small) {
    CUdeviceptr cell;
    int result = -1;
    void *parameters[] = {&small, &cell};
    OK(cuMemAlloc(&cell, 4));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, NULL));
    OK(cuMemcpyDtoH(&result, cell, 4));
    OK(cuMemFree(cell));
    return result;
}

static void contexts(void) {
    CUcontext primary, own, current;
    CUdeviceptr memory;
    CUdevice device;
    unsigned flags;
    int count, is_active;
    EXPECT(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
    EXPECT(cuInit(1), CUDA_ERROR_INVALID_VALUE);
    OK(cuInit(0));
    EXPECT(cuDeviceGet(&device, 99), CUDA_ERROR_INVALID_DEVICE);
    EXPECT(cuMemAlloc(&memory, 4), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT(cuCtxPopCurrent(&current), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
    OK(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
    EXPECT(is_active, 0);
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuCtxGetCurrent(&current));
    EXPECT(current, 0);
    OK(cuCtxSetCurrent(primary));
    EXPECT(cuMemAlloc(&memory, 0), CUDA_ERROR_INVALID_VALUE);

    OK(cuCtxCreate(&own, NULL, 0, 0));
    OK(cuMemAlloc(&memory, 100));
    OK(cuPointerGetAttribute(&current, CU_POINTER_ATTRIBUTE_CONTEXT, memory + 9));
    EXPECT(current, own);
    CUdeviceptr base;
    size_t size;
    OK(cuMemGetAddressRange(&base, &size, memory + 9));
    TRUE(base == memory && size == 100);
    OK(cuCtxDestroy(own));
    OK(cuCtxGetCurrent(&current));
    EXPECT(current, primary);
    EXPECT(cuPointerGetAttribute(&current, CU_POINTER_ATTRIBUTE_CONTEXT, memory), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemGetAddressRange(&base, &size, memory), CUDA_ERROR_NOT_FOUND);
    EXPECT(cuCtxDestroy(primary), CUDA_ERROR_INVALID_CONTEXT);

    OK(cuDevicePrimaryCtxRelease(0));
    EXPECT(cuMemAlloc(&memory, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    OK(cuDevicePrimaryCtxRetain(&current, 0));
    EXPECT(current, primary);
}

static void wide_sets(void) {
    CUdeviceptr memory;
    uint32_t words[16];
    OK(cuMemAlloc(&memory, sizeof words));
    OK(cuMemsetD32(memory, 0x01020304, 16));
    OK(cuMemsetD16(memory + 6, 0xaabb, 17));
    EXPECT(cuMemsetD32(memory + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = memory,
                          .srcPitch = 16,
                          .srcXInBytes = 4,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = words,
                          .dstPitch = 8,
                          .WidthInBytes = 8,
                          .Height = 4};
    OK(cuMemcpy2D(&rows));
    TRUE(words[0] == 0xaabb0304 && words[1] == 0xaabbaabb && words[4] == 0xaabbaabb &&
         words[5] == 0x01020304);
}

static void modules(void) {
    CUmodule module;
    CUfunction function;
    CUdeviceptr base;
    size_t size, offset;
    int value = 200;
    OK(cuModuleLoadData(&module, adds_base));
    EXPECT(cuModuleGetFunction(&function, module, "base"), CUDA_ERROR_NOT_FOUND);
    EXPECT(cuModuleGetGlobal(&base, &size, module, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(cuModuleGetFunction(&function, module, "put"));
    EXPECT(result_of(function, 7), 107);
    OK(cuModuleGetGlobal(&base, &size, module, "base"));
    EXPECT(size, 4);
    OK(cuMemcpyHtoD(base, &value, 4));
    OK(cuFuncGetParamInfo(function, 1, &offset, &size));
    TRUE(offset == 8 && size == 8);

    struct {
        unsigned char small;
        CUdeviceptr to;
    } packed = {9, base};
    size = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, NULL, extra));
    EXPECT(result_of(function, 1), 210);
    EXPECT(cuLaunchKernel(function, 1, 1, 1, 2048, 1, 1, 0, 0, NULL, extra), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, 0, NULL, extra), CUDA_ERROR_INVALID_HANDLE);
    OK(cuModuleUnload(module));
    if (is_simulated()) {
        EXPECT(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, NULL, extra), CUDA_ERROR_INVALID_HANDLE);
        EXPECT(cuModuleUnload(module), CUDA_ERROR_INVALID_HANDLE);
    }
}

// NVIDIA's driver takes a buffer that stops short of the last parameters.
static void short_parameters(void) {
    CUmodule module;
    CUfunction function;
    char buffer[8] = "";
    size_t size = sizeof buffer;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    OK(cuModuleLoadData(&module, HEADER ".visible .entry f(.param .u64 a, .param .u32 b) { ret; }"));
    OK(cuModuleGetFunction(&function, module, "f"));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, NULL, extra));
    size = 0;
    EXPECT(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, NULL, extra), CUDA_ERROR_INVALID_VALUE);
}

static void bad_modules(void) {
    CUmodule module;
    char log[1000] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    EXPECT(cuModuleLoadDataEx(&module, HEADER KERNEL("frobnicate.u32 %v;\n"), 2, options, values),
           CUDA_ERROR_INVALID_PTX);
    TRUE(strstr(log, "frobnicate") && strstr(log, "error"));
    EXPECT((uintptr_t)values[1], strlen(log));
    EXPECT(cuModuleLoadData(&module, calls_twice), CUDA_ERROR_INVALID_PTX);
    EXPECT(cuModuleLoadData(&module, "this is not a module of any kind"), CUDA_ERROR_INVALID_IMAGE);
    EXPECT(cuModuleLoadData(&module, NULL), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuModuleLoad(&module, "no such file"), CUDA_ERROR_FILE_NOT_FOUND);
}

static void linking(void) {
    CUlinkState state;
    CUmodule module;
    CUfunction function;
    void *code;
    size_t size;
    OK(cuLinkCreate(0, NULL, NULL, &state));
    OK(cuLinkAddData(state, CU_JIT_INPUT_PTX, (void *)calls_twice, sizeof calls_twice, "a.ptx", 0, NULL,
                     NULL));
    OK(cuLinkAddData(state, CU_JIT_INPUT_PTX, (void *)defines_twice, sizeof defines_twice, "b.ptx", 0, NULL,
                     NULL));
    OK(cuLinkComplete(state, &code, &size));
    OK(cuModuleLoadData(&module, code));
    OK(cuLinkDestroy(state));
    OK(cuModuleGetFunction(&function, module, "put"));
    EXPECT(result_of(function, 21), 42);
}

// Each context has its own copy of a library's variables.
static void libraries(void) {
    CUlibrary library;
    CUkernel kernel;
    CUcontext other;
    CUdeviceptr base;
    const char *name;
    OK(cuLibraryLoadData(&library, adds_base, NULL, NULL, 0, NULL, NULL, 0));
    EXPECT(cuLibraryGetKernel(&kernel, library, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(cuLibraryGetKernel(&kernel, library, "put"));
    OK(cuKernelGetName(&name, kernel));
    TRUE(!strcmp(name, "put"));
    OK(cuLibraryGetGlobal(&base, NULL, library, "base"));
    OK(cuMemsetD32(base, 300, 1));
    EXPECT(result_of((CUfunction)kernel, 1), 301);
    OK(cuCtxCreate(&other, NULL, 0, 0));
    EXPECT(result_of((CUfunction)kernel, 1), 101);
    OK(cuCtxDestroy(other));
    EXPECT(result_of((CUfunction)kernel, 2), 302);
    OK(cuLibraryUnload(library));
}

static void entry_points(void) {
    void *address, *per_thread;
    CUdriverProcAddressQueryResult outcome;
    CUdeviceptr memory;
    OK(cuGetProcAddress("cuMemAlloc", &address, 13000, 0, &outcome));
    OK(((__typeof__(cuMemAlloc) *)address)(&memory, 4));
    OK(cuGetProcAddress("cuCtxCreate", &address, 12000, 0, &outcome));
    OK(cuGetProcAddress("cuCtxCreate", &per_thread, 13000, 0, &outcome));
    TRUE(address != per_thread);
    OK(cuGetProcAddress("cuStreamQuery", &address, 13000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &outcome));
    OK(cuGetProcAddress("cuStreamQuery", &per_thread, 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                        &outcome));
    TRUE(address != per_thread);
    OK(cuGetProcAddress("cuNoSuchThing", &address, 13000, 0, &outcome));
    TRUE(!address && outcome == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    const char *name;
    OK(cuGetErrorName(CUDA_ERROR_LAUNCH_FAILED, &name));
    TRUE(!strcmp(name, "CUDA_ERROR_LAUNCH_FAILED"));
    EXPECT(cuGetErrorName((CUresult)12345, &name), CUDA_ERROR_INVALID_VALUE);
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

// The driver API has structures of its own for copies and kernel nodes.
static void graphs(void) {
    CUcontext context;
    CUmodule module;
    CUdeviceptr cell;
    CUgraph graph;
    CUgraphNode kernel, copy, host;
    CUgraphExec executable;
    CUDA_MEMCPY3D read;
    unsigned char small = 5;
    int result = 0, calls = 0;
    void *parameters[] = {&small, &cell};
    CUgraphNodeParams launch = {.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = {NULL, 1, 1, 1, 1, 1, 1, 0, parameters}};
    OK(cuCtxGetCurrent(&context));
    OK(cuModuleLoadData(&module, adds_base));
    OK(cuModuleGetFunction(&launch.kernel.func, module, "put"));
    OK(cuMemAlloc(&cell, 4));
    CUDA_MEMCPY3D download = {.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = cell,
                              .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = &result,
                              .WidthInBytes = 4, .Height = 1, .Depth = 1};
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddNode(&kernel, graph, NULL, NULL, 0, &launch));
    OK(cuGraphAddMemcpyNode(&copy, graph, &kernel, 1, &download, context));
    OK(cuGraphAddHostNode(&host, graph, &copy, 1, &(CUDA_HOST_NODE_PARAMS){count_call, &calls}));
    OK(cuGraphMemcpyNodeGetParams(copy, &read));
    TRUE(read.srcDevice == cell && read.dstHost == &result && read.dstMemoryType == CU_MEMORYTYPE_HOST);
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuGraphLaunch(executable, 0));
    OK(cuCtxSynchronize());
    TRUE(result == 105 && calls == 1);
}

int main(void) {
    contexts();
    wide_sets();
    modules();
    short_parameters();
    bad_modules();
    linking();
    libraries();
    graphs();
    entry_points();
    return finish();
}
