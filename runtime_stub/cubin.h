// Gets the PTX out of a cubin that was built with line information. Its machine code is never read.
#pragma once

#include "runtime_stub/jit.h"

bool is_cubin(Image image);

// Gives the text, which the caller frees, or says how to build a cubin that has it.
Status cubin_ptx(Image cubin, JitOptions options, Image *text);
