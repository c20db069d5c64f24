// Keeps staging buffers in lists by size, oldest use first.
#include "runtime_stub/memory/staging.h"

#include "runtime_stub/memory/memory.h"
#include "runtime_stub/support.h"

typedef struct SizeClass {
    size_t capacity;
    unsigned limit; // of buffers in flight before a copy waits for one
    unsigned count;
    Staging *oldest, *newest;
} SizeClass;

// Small copies never wait before their queue is full, as on NVIDIA. Large ones overlap packing with sending.
static SizeClass classes[] = {
    {.capacity = 4 << 10, .limit = QUEUE_STEPS},
    {.capacity = 64 << 10, .limit = 256},
    {.capacity = MAX_STAGING_BYTES, .limit = 4},
};

static SizeClass *class_for(size_t size) {
    SizeClass *class = classes;
    while (class->capacity < size)
        class++;
    return class;
}

// Takes the oldest buffer that is idle, or that `awaited` was the last to use.
static Staging *take_listed(SizeClass *class, const Queue *awaited) {
    Staging *previous = NULL;
    for (Staging *staging = class->oldest; staging; previous = staging, staging = staging->next)
        if (staging->last_use.queue == awaited || ticket_reached(staging->last_use)) {
            *(previous ? &previous->next : &class->oldest) = staging->next;
            if (class->newest == staging)
                class->newest = previous;
            return staging;
        }
    return NULL;
}

Status staging_take(Queue *queue, size_t size, Staging **result) {
    SizeClass *class = class_for(size);
    Staging *staging = take_listed(class, class->count < class->limit ? NULL : queue);
    if (!staging) {
        Staging fresh = {.capacity = class->capacity};
        TRY(host_memory_allocate(machine.host_pool, fresh.capacity, &fresh.memory));
        staging = duplicate(&fresh, sizeof fresh);
        class->count++;
    }
    Status status = ticket_reached(staging->last_use) ? SUCCESS : ticket_wait(staging->last_use);
    if (status)
        staging_give_back(staging, staging->last_use);
    *result = staging;
    return status;
}

void staging_give_back(Staging *staging, Ticket last_use) {
    SizeClass *class = class_for(staging->capacity);
    staging->last_use = last_use;
    staging->next = NULL;
    *(class->newest ? &class->newest->next : &class->oldest) = staging;
    class->newest = staging;
}
