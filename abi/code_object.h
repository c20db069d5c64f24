// Reads an AMDHSA code object, ours or clang's: its target, kernels and variables. The input is not trusted.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/launch.h"

typedef struct KernelParameter {
    uint32_t offset, size;
} KernelParameter;

typedef struct CodeKernel {
    char *name;
    char *descriptor;            // the symbol of its kernel descriptor
    KernelParameter *parameters; // without the hidden ones
    uint32_t parameter_count;
    uint32_t parameter_bytes; // where the last parameter ends
    uint32_t kernarg_bytes, kernarg_alignment;
    uint32_t lds_bytes, scratch_bytes;    // static: for a workgroup, for a thread
    uint32_t vgprs, sgprs, spilled_vgprs; // `vgprs` counts the accumulation registers too
    uint32_t max_threads, wave_size;
    uint32_t dynamic_stack, spans_workgroup_processor; // flags
    uint32_t required_block[3];                        // or zeros
    uint32_t services;
    uint32_t ptx_target;             // zero unless ptx2gcn built it
    const struct CodeKernel *narrow; // the twin for small blocks, or NULL
} CodeKernel;

typedef struct CodeVariable {
    const char *name;
    uint64_t size;
    uint32_t kind;      // VARIABLE_* of launch.h; zero for an ordinary variable
    uint32_t alignment; // known where `kind` is set
} CodeVariable;

// Each array is sorted by name. The names of variables and missing kernels point into the image.
typedef struct CodeObject {
    char target[64];  // "gfx90a:xnack-"
    unsigned version; // of the code object format: 4, 5 or 6
    CodeKernel *kernels;
    size_t kernel_count, twin_count; // the narrow twins follow the kernels
    CodeVariable *variables;
    size_t variable_count;
    MissingKernel *missing;
    size_t missing_count;
} CodeObject;

// Gives NULL, or what is wrong with the image. Either way, code_object_free() releases `object`.
const char *code_object_read(CodeObject *object, const void *image, size_t size);
void code_object_free(CodeObject *object);

// Each gives NULL if there is no such name.
const CodeKernel *code_object_kernel(const CodeObject *object, const char *name);
const CodeVariable *code_object_variable(const CodeObject *object, const char *name);
const MissingKernel *code_object_missing_kernel(const CodeObject *object, const char *name);
