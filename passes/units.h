// Links modules, and splits a module into units that compile apart.
//
// A kernel compiled apart from its callee would declare too few registers and no LDS. So a unit is a kernel
// with private copies of its callees; address-taken functions and all kernels that call them, directly or
// not, form one unit; and variables are defined once, in a data unit.
#pragma once

#include "ir/ir.h"

// Resolves .extern, .weak and .common across the modules, and renames internal names that clash.
// NULL after errors.
Module *link_modules(Arena *arena, Module *const *modules, size_t count, Diagnostics *diagnostics);

typedef struct Unit {
    const char *name; // its first kernel's; NULL for the data unit
    // Indices in the whole module, in order: what the unit defines or refers to.
    Indices functions;
    Indices variables;
    Indices definitions; // those of the functions whose bodies it holds
} Unit;

typedef ARRAY(Unit) Units;

// The data unit comes last. It is left out if there are kernels but no .global or .const variables.
Units split_units(Arena *arena, const Module *module);

// A module that holds just the unit, and that passes may change freely. Its printed text determines the code.
//
// In a kernel's unit, .global and .const variables are LINKAGE_EXTERN, but .const and .global variables
// that the host cannot name (nvcc's $str and __const_$ tables) are private copies, LINKAGE_INTERNAL. In the
// data unit they are defined, and LINKAGE_VISIBLE. Address-taken functions are LINKAGE_VISIBLE in the unit
// that defines them and undefined elsewhere, as is a kernel whose address is taken; other functions are
// LINKAGE_INTERNAL.
Module *extract_unit(Arena *arena, const Module *module, const Unit *unit);

// Reports each use of an unsupported form, and each undefined symbol that is not a built-in function
// (vprintf, malloc...). False if there were any.
bool check_supported(const Module *unit, Diagnostics *diagnostics);
