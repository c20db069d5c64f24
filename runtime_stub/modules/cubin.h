// Gets the PTX out of a cubin that was built with line information. Its machine code is never read.
#pragma once

#include "runtime_stub/modules/jit.h"

bool is_cubin(Image image);

// These fail if the cubin has no PTX, and say how to build one that has. The caller frees the result.

// The text of a cubin of one module, for a linker.
Status cubin_ptx(Image cubin, JitOptions options, Image *text);
// Compiles all its modules into a code object.
Status cubin_compile(Image cubin, const Device *device, JitOptions options, Image *code);
