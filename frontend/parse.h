// PTX text to a module.
#pragma once

#include "ir/ir.h"

// Input beyond these limits is an error. docs/limits.md lists them for users.
enum {
    MAX_PTX_SIZE = 256 << 20, // of one module, after decompression
    MAX_BLOCK_DEPTH = 256,
    MAX_TERMS = 1 << 16,     // names and numbers in one instruction or expression
    MAX_REGISTERS = 1 << 19, // that one function uses
    MAX_DIMENSIONS = 16,     // of an array
    MAX_STEM_LENGTH = 1024,  // of name<n>, for variables and labels
    MAX_ALIGNMENT = 1 << 23,
    MAX_VARIABLE_GIB = 4, // but for a .global variable
    MAX_GLOBAL_GIB = 64,
    MAX_INITIALISED_MIB = 100, // in one module
};

// NULL after errors. A form that is valid PTX but unsupported is no error here: see check_supported().
// The source must outlive the module.
Module *parse_ptx(Arena *arena, const Source *source, Diagnostics *diagnostics);
