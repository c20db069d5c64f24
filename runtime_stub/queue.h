// An HSA queue as a sequence of steps that finish in order.
//
// Every step decrements the queue's one timeline signal, so the host knows how far the queue has come without
// a signal for each launch. Only a device that must wait for a step needs a signal that reaches zero: a
// marker.
#pragma once

#include "runtime_stub/device.h"

typedef struct Marker {
    hsa_signal_t signal; // 1, then 0; the host may set it, but not wait for it
    unsigned references;
    struct Marker *next_free;
} Marker;

// A function to call on one of the stub's threads.
typedef struct HostCall {
    void (*function)(void *data);
    void (*callback)(Handle stream, Status status, void *data); // the older form, called even after a fault
    Handle stream;
    void *data;
} HostCall;

enum { QUEUE_STEPS = 1024 }; // in flight at most

typedef struct Step {
    uint64_t arguments_end;
    char *device_memory_only; // a launch's hidden argument, if it is set
    Marker *held[2];          // until the step is done
} Step;

struct Queue {
    Device *device;
    unsigned index; // in device->queues
    unsigned users; // streams
    hsa_queue_t *ring;
    hsa_signal_t timeline;
    uint64_t packets, submitted, completed;
    uint64_t last_await; // the step that last waited for something outside the queue
    char *arguments;     // a ring, counted in bytes since the start
    uint64_t arguments_end, arguments_done;
    uint64_t
        awaited[QUEUES_PER_DEVICE]; // the steps of the device's other queues that this one already follows
    struct HostWorker *worker;
    Step steps[QUEUE_STEPS];
};

// Queue 0 serves the legacy default stream. Queues are made on first use and last as long as the process.
Status queue_get(Device *device, unsigned index, Queue **result);
// One of the others, with the fewest users.
Status queue_least_used(Device *device, Queue **queue);

static inline Ticket queue_tail(Queue *queue) {
    return (Ticket){queue, queue->submitted};
}

bool ticket_reached(Ticket ticket);
// Gives the device's fault, if it has one: a queue that has faulted never moves again.
Status ticket_wait(Ticket ticket);

// Waits for room for one step. Gives `size` bytes, which the device can read until that step is done; the
// caller must then submit the step without letting go of the lock.
Status queue_reserve(Queue *queue, size_t size, size_t alignment, char **space);
// Submits a reserved step. The packet's header and signal are filled in here.
void queue_dispatch(Queue *queue, hsa_kernel_dispatch_packet_t *packet);

// Gives a marker that records the time at which all earlier steps were done.
Status queue_mark(Queue *queue, Marker **marker);
// Holds later steps back until `marker` is zero, and keeps `also_held`, which may be NULL, alive until then.
Status queue_await(Queue *queue, Marker *marker, Marker *also_held);
// Holds later steps back until `ticket` is reached.
Status queue_follow(Queue *queue, Ticket ticket);
// Makes the call when earlier steps are done, and holds later steps back until it returns.
Status queue_call_host(Queue *queue, HostCall call);

Status marker_new(Marker **result);
void marker_release(Marker *marker);
