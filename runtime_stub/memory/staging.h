// Pinned buffers through which pageable memory travels. Pinning the program's own pages would cost more than
// copying small ranges, and fails on read-only data.
#pragma once

#include "runtime_stub/queue.h"

enum { MAX_STAGING_BYTES = 4 << 20 };

typedef struct Staging {
    char *memory;
    size_t capacity;
    Ticket last_use;
    struct Staging *next;
} Staging;

// Gives a buffer of `size` bytes or more that no device is using. It may wait for `queue`, but for no other.
Status staging_take(Queue *queue, size_t size, Staging **result);
void staging_give_back(Staging *staging, Ticket last_use);
