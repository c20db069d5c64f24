// PTX text to a module.
#pragma once

#include "ir/ir.h"

// NULL after errors. A form that is valid PTX but unsupported is no error here: see check_supported().
// The source must outlive the module.
Module *parse_ptx(Arena *arena, const Source *source, Diagnostics *diagnostics);
