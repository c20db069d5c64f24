// Copies a function, with the callees that wait or poll inlined.
#pragma once

#include "passes/waits/sync.h"

enum { NO_REGISTER = UINT32_MAX };

// The body has no ret or exit: it runs off its end, so that all threads leave in one place. Indirect calls
// that remain never reach a function that waits; direct ones do only if it is recursive, or too much to copy.
typedef struct Flattened {
    Function function;
    uint32_t exiting; // a predicate that holds at the end if a device function's thread exits, or NO_REGISTER
} Flattened;

Flattened flatten_function(Arena *arena, const Module *module, const uint8_t *summaries, uint32_t index);

// Puts back the ret and exit.
Function finish_flattened(Arena *arena, Flattened flattened);
