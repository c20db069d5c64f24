// The functions that PTX may call without defining them. On NVIDIA they come from the driver or libdevice.
#pragma once

#include "ir/ir.h"

// Ends a second name for a library function, by which a wrapper of the first name calls it.
#define DIRECT_SUFFIX "$direct"

typedef struct BuiltIn {
    const char *name;
    // A letter for the result and for each parameter: v for none, i and l for integers of 32 and 64 bits,
    // f and d for floats, p for a generic pointer.
    const char *signature;
    // One of these two is set.
    const char *library_function; // of codegen/services, codegen/devlib or ROCm's device libraries
    const char *instructions;     // PTX that computes `d` from the parameters `a`, `b` and `c`
    uint32_t service;             // the SERVICE_ bit that the library function needs
} BuiltIn;

// NULL if the function has a definition, or is not built in.
const BuiltIn *find_built_in(const Function *function);

static inline unsigned signature_bits(char letter) {
    return letter == 'v' ? 0 : letter == 'i' || letter == 'f' ? 32 : 64;
}

// Whether the declaration has the sizes of the built-in function's result and parameters.
bool fits_built_in(const Function *function, const BuiltIn *built_in);

// A module of weak definitions for the built-in functions that `module` needs as PTX: those made of
// instructions, and those whose address it takes. NULL if there are none.
const char *built_in_definitions(Arena *arena, const Module *module);
