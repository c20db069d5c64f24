// PTX from NVRTC, loaded in each way that CUDA has, and mixed with the program's own kernels.
// RUN: %check-program %t %nvcc %s -lnvrtc -lcuda

// A program that skipped the post-step is compiled at first use, through the cache.
// RUN: %nvcc %s -lnvrtc -lcuda -o %t.plain && rm -rf %t.cache && %on-both %t.plain
// RUN: find %t.cache -type f | sort > %t.entries && test -s %t.entries
// RUN: %on-both %t.plain && find %t.cache -type f | sort | cmp - %t.entries

// A machine that has the runtime alone.
// RUN: . %S/../poststep/Inputs/prelude.sh %t.folder
// RUN: run %t.plain no-compiler 2>&1 | FileCheck %s
// CHECK: ptx2gcn: __cudaLaunchKernel: this module holds only PTX, and the ptx2gcn command is not installed
// CHECK-NEXT: passed
#include "Inputs/expect.h"

#include <cuda.h>
#include <nvrtc.h>
#include <string.h>
#include <string>

static int *cell;

__global__ void own(int *to) {
    *to = 5;
}

static std::string compile(const char *source, const char *option = "-std=c++17") {
    nvrtcProgram program;
    const char *options[] = {"-arch=compute_80", option};
    size_t size;
    OK(nvrtcCreateProgram(&program, source, "source.cu", 0, nullptr, nullptr));
    OK(nvrtcCompileProgram(program, 2, options));
    OK(nvrtcGetPTXSize(program, &size));
    std::string ptx(size - 1, 0);
    OK(nvrtcGetPTX(program, ptx.data()));
    OK(nvrtcDestroyProgram(&program));
    return ptx;
}

// Gives what `function` makes of 5.
static int result_of(CUfunction function) {
    void *parameters[] = {&cell};
    own<<<1, 1>>>(cell);
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, nullptr));
    return read_back(cell);
}

struct Logs {
    char info[4096] = "", errors[4096] = "";
    CUjit_option options[6] = {CU_JIT_INFO_LOG_BUFFER,  CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                               CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                               CU_JIT_MAX_REGISTERS,    CU_JIT_LOG_VERBOSE};
    void *values[6] = {info, (void *)sizeof info, errors, (void *)sizeof errors, (void *)32, (void *)1};
};

static const char scale[] = R"(
    __constant__ int factor = 3;
    __managed__ int launches = 10;
    extern "C" __global__ void scale(int *value) { *value *= factor; launches++; })";

static void as_module() {
    Logs logs;
    CUmodule module;
    CUfunction function;
    CUdeviceptr launches;
    OK(cuModuleLoadDataEx(&module, compile(scale).c_str(), 6, logs.options, logs.values));
    EXPECT(logs.errors[0], 0);
    OK(cuModuleGetFunction(&function, module, "scale"));
    EXPECT(result_of(function), 15);
    OK(cuModuleGetGlobal(&launches, nullptr, module, "launches"));
    EXPECT(*(int *)launches, 11);
    OK(cuModuleUnload(module));
}

static void as_library() {
    cudaLibrary_t library;
    cudaKernel_t kernel;
    int *factor, *launches, four = 4;
    unsigned count;
    size_t size;
    void *parameters[] = {&cell};
    OK(cudaLibraryLoadData(&library, compile(scale, "-lineinfo").c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cudaLibraryGetKernelCount(&count, library));
    EXPECT(count, 1);
    OK(cudaLibraryGetKernel(&kernel, library, "scale"));
    FAILS(cudaLibraryGetKernel(&kernel, library, "absent"), cudaErrorSymbolNotFound);
    OK(cudaLibraryEnumerateKernels(&kernel, 1, library));
    OK(cudaLibraryGetGlobal((void **)&factor, &size, library, "factor"));
    OK(cudaMemcpy(factor, &four, size, cudaMemcpyHostToDevice));
    own<<<1, 1>>>(cell);
    OK(cudaLaunchKernel((void *)kernel, 1, 1, parameters));
    EXPECT(read_back(cell), 20);
    OK(cudaLibraryGetManaged((void **)&launches, &size, library, "launches"));
    EXPECT(*launches, 11);
    OK(cudaLibraryUnload(library));
}

static CUresult add(CUlinkState state, std::string ptx, const char *name) {
    return cuLinkAddData(state, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1, name, 0, nullptr, nullptr);
}

static void linked() {
    std::string caller = compile(R"(
        extern __device__ int offset;
        __device__ int square(int);
        extern "C" __global__ void apply(int *value) { *value = square(*value) + offset; })",
                                 "-rdc=true");
    std::string callee = compile("__device__ int offset = 2; __device__ int square(int x) { return x * x; }", "-rdc=true");
    Logs logs;
    CUlinkState state;
    CUmodule module;
    CUfunction function;
    void *code;
    size_t size;
    OK(cuLinkCreate(6, logs.options, logs.values, &state));
    OK(add(state, caller, "caller.ptx"));
    OK(add(state, callee, "callee.ptx"));
    OK(cuLinkComplete(state, &code, &size));
    OK(cuModuleLoadData(&module, code));
    OK(cuLinkDestroy(state));
    OK(cuModuleGetFunction(&function, module, "apply"));
    EXPECT(result_of(function), 27);

    Logs undefined;
    OK(cuLinkCreate(6, undefined.options, undefined.values, &state));
    OK(add(state, caller, "caller.ptx"));
    EXPECT(cuLinkComplete(state, &code, &size), CUDA_ERROR_INVALID_SOURCE);
    TRUE(strstr(undefined.errors, "square") && strstr(undefined.errors, "caller.ptx"));
    OK(cuLinkDestroy(state));
}

static void diagnostics() {
    Logs logs;
    CUmodule module;
    std::string ptx = compile(scale);
    ptx.replace(ptx.find("mul.lo"), 3, "mull");
    EXPECT(cuModuleLoadDataEx(&module, ptx.c_str(), 6, logs.options, logs.values), CUDA_ERROR_INVALID_PTX);
    TRUE(strstr(logs.errors, "error") && strstr(logs.errors, "mull"));

    Logs of_link;
    CUlinkState state;
    OK(cuLinkCreate(6, of_link.options, of_link.values, &state));
    EXPECT(add(state, ptx, "../a folder/-it's.ptx"), CUDA_ERROR_INVALID_PTX);
    TRUE(strstr(of_link.errors, "mull"));
    OK(cuLinkDestroy(state));

    Logs tiny;
    tiny.values[3] = (void *)8;
    EXPECT(cuModuleLoadDataEx(&module, ptx.c_str(), 6, tiny.options, tiny.values), CUDA_ERROR_INVALID_PTX);
    EXPECT(strlen(tiny.errors), 7);
}

static void across_the_two_apis() {
    cudaFunction_t function;
    cudaDriverEntryPointQueryResult outcome;
    void *address;
    CUcontext current, primary;
    OK(cudaGetFuncBySymbol(&function, (void *)own));
    EXPECT(result_of(function), 5);
    OK(cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &address, 12000, cudaEnableDefault, &outcome));
    OK(((decltype(cuCtxGetCurrent) *)address)(&current));
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    EXPECT(current, primary);
    OK(cudaGetDriverEntryPointByVersion("cuNoSuchThing", &address, 12000, cudaEnableDefault, &outcome));
    EXPECT(outcome, cudaDriverEntryPointSymbolNotFound);
}

static void without_compiler() {
    Logs logs;
    CUmodule module;
    own<<<1, 1>>>(cell);
    EXPECT(cudaGetLastError(), cudaErrorJitCompilerNotFound);
    EXPECT(cuModuleLoadDataEx(&module, compile(scale).c_str(), 6, logs.options, logs.values),
           CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
    TRUE(strstr(logs.errors, "the ptx2gcn command is not installed"));
}

int main(int argc, char **) {
    OK(cudaMalloc(&cell, sizeof *cell));
    if (argc > 1) {
        without_compiler();
        return finish();
    }
    as_module();
    as_library();
    linked();
    diagnostics();
    across_the_two_apis();
    return finish();
}
