// Copies and sets of up to three dimensions, between any kinds of memory.
#pragma once

#include "runtime_stub/context.h"

typedef struct Extent {
    size_t width, height, depth; // bytes, rows, slices
} Extent;

typedef struct Pitched {
    char *pointer;
    size_t row_pitch, slice_pitch; // in bytes
} Pitched;

typedef struct Copy {
    Pitched to, from;
    Extent extent;
    bool is_synchronous; // the caller will wait, so the host may do the work
    bool is_deferred;    // pageable memory is used when the queue gets there, as a graph needs
} Copy;

typedef struct Fill {
    Pitched to;
    Extent extent;
    uint32_t pattern;      // for each aligned four bytes
    unsigned element_size; // kept to be read back
} Fill;

static inline bool extent_is_empty(Extent extent) {
    return !extent.width || !extent.height || !extent.depth;
}

// Refuses a region that leaves its allocation, or that is in none though it must be.
Status region_check(Pitched region, Extent extent, bool must_be_known);

// These submit to `queue`. Unless it is deferred, a copy to pageable memory has finished on return, and one
// from there has read its source.
Status copy_run(Context *context, Queue *queue, const Copy *copy);
Status fill_run(Context *context, Queue *queue, const Fill *fill);
// For the stub's own small copies, which follow no stream.
Status copy_and_wait(Context *context, void *to, const void *from, size_t size);
