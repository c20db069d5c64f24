// Source locations, and errors in the user's input, reported in clang's manner.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Source {
    const char *name;
    const char *text; // followed by a NUL
    size_t size;
} Source;

// Line and column are worked out only for a message. A NULL source means "no place".
typedef struct Location {
    const Source *source;
    uint32_t offset;
} Location;

// Whoever finds errors gives up after this many.
enum { MAX_ERRORS = 20 };

typedef struct Diagnostics {
    FILE *stream;
    bool colour;
    // If set, each message ends in " (in kernel 'NAME')". The driver gives the demangled name.
    const char *kernel;
    unsigned errors;
} Diagnostics;

// Prints "FILE:LINE:COL: error: MESSAGE", the line and a caret.
void diag_error(Diagnostics *diagnostics, Location location, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void diag_note(Diagnostics *diagnostics, Location location, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// A fault in the compiler itself, never in its input. Aborts.
_Noreturn void internal_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
