// What the driver needs of LLVM and lld that their C API lacks.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct Arena;

extern const char llvm_version[];

// Replaces each @FILE with the arguments in it, quoted as for GCC. Gives NULL, or what went wrong.
const char *expand_response_files(struct Arena *arena, int *argc, char ***argv);

// Runs ld.lld in this process, which can generate no code afterwards: lld resets LLVM's options.
bool run_lld(const char *const *arguments, size_t count, FILE *messages);

#ifdef __cplusplus
}
#endif
