// The result of every operation: an error code that means the same in CUDA's driver and runtime APIs.
#pragma once

typedef enum Status {
    SUCCESS = 0,
#define STATUS(number, name, apis, runtime_name, text) ERROR_##name = (number),
#include "runtime_stub/status.def"
#undef STATUS
} Status;

// Returns from the calling function if `call` fails.
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        Status tried = (call);                                                                               \
        if (tried)                                                                                           \
            return tried;                                                                                    \
    } while (0)

// Returns `error` from the calling function unless `condition` holds.
#define REQUIRE(condition, error)                                                                            \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return (error);                                                                                  \
    } while (0)

// Prints a line on standard error, for a failure whose code alone would not say what to do. Gives `status`.
Status complain(Status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
