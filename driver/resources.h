// What each kernel of a code object uses, for -v and ptx2gcn-info.
#pragma once

#include "abi/code_object.h"
#include "driver/files.h"

// The waves that a SIMD holds, as far as registers limit them. Zero for a processor that we do not know.
unsigned kernel_occupancy(const CodeObject *object, const CodeKernel *kernel);

// A line for each kernel, which starts with `prefix`.
void print_resources(FILE *stream, const char *prefix, const CodeObject *object);
