// Writes AQL packets, and tracks which are done.
#include "runtime_stub/queue.h"

#include "runtime_stub/memory/memory.h"
#include "runtime_stub/services/services.h"
#include "runtime_stub/support.h"
#include "runtime_stub/thread.h"

#include <stdlib.h>
#include <string.h>

enum {
    // A step is at most two packets, so a slot is reused only after thousands of later packets have finished.
    RING_PACKETS = 4 * QUEUE_STEPS,
    PACKET_BYTES = 64,
    ARGUMENT_RING_BYTES = 1 << 20,
    FAULT_CHECKS_PER_SECOND = 100,
};

#define TIMELINE_START ((hsa_signal_value_t)1 << 62)

static Marker *free_markers;

Status marker_new(Marker **result) {
    Marker *marker = free_markers;
    if (marker) {
        free_markers = marker->next_free;
        hsa.signal_store_screlease(marker->signal, 1);
    } else {
        // Only devices wait for it. Saying so spares it one of the kernel driver's 4096 events, and each
        // store a system call.
        hsa_agent_t waiters[MAX_DEVICES];
        for (int index = 0; index < machine.total; index++)
            waiters[index] = machine.all[index]->agent;
        hsa_signal_t signal;
        TRY(from_hsa(hsa.signal_create(1, (uint32_t)machine.total, waiters, &signal)));
        marker = zeroed(sizeof *marker);
        marker->signal = signal;
    }
    marker->references = 1;
    *result = marker;
    return SUCCESS;
}

void marker_release(Marker *marker) {
    if (marker && --marker->references == 0) {
        marker->next_free = free_markers;
        free_markers = marker;
    }
}

static Marker *marker_retain(Marker *marker) {
    if (marker)
        marker->references++;
    return marker;
}

static void on_queue_error(hsa_status_t error, hsa_queue_t *ring, void *device) {
    static const struct {
        int error;
        Status fault;
        const char *description;
    } faults[] = {
        {HSA_STATUS_ERROR_MEMORY_FAULT, ERROR_ILLEGAL_ADDRESS, "illegal memory access"},
        {HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION, ERROR_ILLEGAL_ADDRESS, "illegal memory access"},
        {HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION, ERROR_ILLEGAL_INSTRUCTION, "illegal instruction"},
        {HSA_STATUS_ERROR_OUT_OF_RESOURCES, ERROR_LAUNCH_OUT_OF_RESOURCES, "no memory for its stack"},
        {HSA_STATUS_ERROR_EXCEPTION, ERROR_LAUNCH_FAILED, NULL}, // a trap: the program asked for it
    };
    (void)ring;
    for (size_t index = 0; index < COUNT_OF(faults); index++)
        if (faults[index].error == (int)error) {
            device_set_fault(device, faults[index].fault, faults[index].description);
            return;
        }
    device_set_fault(device, ERROR_LAUNCH_FAILED, hsa_message(error));
}

static Status open_queue(Queue *queue) {
    TRY(host_memory_allocate(machine.argument_pool, ARGUMENT_RING_BYTES, &queue->arguments));
    TRY(from_hsa(hsa.signal_create(TIMELINE_START, 0, NULL, &queue->timeline)));
    TRY(from_hsa(hsa.queue_create(queue->device->agent, RING_PACKETS, HSA_QUEUE_TYPE_SINGLE, on_queue_error,
                                  queue->device, UINT32_MAX, UINT32_MAX, &queue->ring)));
    return from_hsa(hsa.amd_profiling_set_profiler_enabled(queue->ring, 1));
}

static void discard_queue(Queue *queue) {
    if (queue->ring)
        hsa.queue_destroy(queue->ring);
    if (queue->timeline.handle)
        hsa.signal_destroy(queue->timeline);
    if (queue->arguments)
        hsa.amd_memory_pool_free(queue->arguments);
    free(queue);
}

Status queue_get(Device *device, unsigned index, Queue **result) {
    if (!device->queues[index]) {
        Queue *queue = zeroed(sizeof *queue);
        queue->device = device;
        queue->index = index;
        Status status = open_queue(queue);
        if (status) {
            discard_queue(queue);
            return status;
        }
        device->queues[index] = queue;
    }
    *result = device->queues[index];
    return SUCCESS;
}

// A queue that still runs the work of a destroyed stream counts as half a user.
static unsigned load_of(Queue *queue) {
    return queue ? 2 * queue->users + !ticket_reached(queue_tail(queue)) : 0;
}

Status queue_least_used(Device *device, Queue **queue) {
    unsigned best = 1;
    for (unsigned index = 2; index < QUEUES_PER_DEVICE; index++)
        if (load_of(device->queues[index]) < load_of(device->queues[best]))
            best = index;
    return queue_get(device, best, queue);
}

static void retire_steps(Queue *queue) {
    uint64_t completed = (uint64_t)(TIMELINE_START - hsa.signal_load_scacquire(queue->timeline));
    for (; queue->completed < completed; queue->completed++) {
        Step *step = &queue->steps[queue->completed % QUEUE_STEPS];
        queue->arguments_done = step->arguments_end;
        marker_release(step->held[0]);
        marker_release(step->held[1]);
    }
}

bool ticket_reached(Ticket ticket) {
    if (!ticket.queue || ticket.step <= ticket.queue->completed)
        return true;
    retire_steps(ticket.queue);
    return ticket.step <= ticket.queue->completed;
}

Status ticket_wait(Ticket ticket) {
    if (!ticket.queue)
        return SUCCESS;
    Device *device = ticket.queue->device;
    while (!device->fault && !ticket_reached(ticket)) {
        stub_unlock();
        hsa.signal_wait_scacquire(ticket.queue->timeline, HSA_SIGNAL_CONDITION_LT,
                                  TIMELINE_START - (hsa_signal_value_t)ticket.step + 1,
                                  machine.ticks_per_second / FAULT_CHECKS_PER_SECOND, HSA_WAIT_STATE_BLOCKED);
        stub_lock();
        TRY(machine.state);
    }
    return device_status(device);
}

Status queue_reserve(Queue *queue, size_t size, size_t alignment, char **space) {
    for (;;) {
        // The ring starts on a page, but an alignment may be larger than that.
        uint64_t start = queue->arguments_end;
        if (start % ARGUMENT_RING_BYTES + alignment + size > ARGUMENT_RING_BYTES)
            start = roundup(start, ARGUMENT_RING_BYTES);
        start += -(uintptr_t)(queue->arguments + start % ARGUMENT_RING_BYTES) & (alignment - 1);
        if (queue->submitted - queue->completed < QUEUE_STEPS &&
            start + size - queue->arguments_done <= ARGUMENT_RING_BYTES) {
            queue->arguments_end = start + size;
            GIVE(space, queue->arguments + start % ARGUMENT_RING_BYTES);
            return SUCCESS;
        }
        TRY(ticket_wait((Ticket){queue, queue->completed + 1}));
    }
}

// The packet processor may read a slot at any time, so the header, which makes it valid, is written last.
static void write_packet(Queue *queue, hsa_packet_type_t type, uint16_t setup, const void *packet) {
    uint32_t header = (uint32_t)type << HSA_PACKET_HEADER_TYPE | 1U << HSA_PACKET_HEADER_BARRIER |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE |
                      (uint32_t)setup << 16;
    uint64_t index = queue->packets++;
    char *slot = (char *)queue->ring->base_address + index % RING_PACKETS * PACKET_BYTES;
    hsa.queue_store_write_index_screlease(queue->ring, index + 1);
    memcpy(slot + sizeof header, (const char *)packet + sizeof header, PACKET_BYTES - sizeof header);
    __atomic_store_n((uint32_t *)slot, header, __ATOMIC_RELEASE);
}

static void submit_step(Queue *queue, Marker *first, Marker *second) {
    queue->steps[queue->submitted++ % QUEUE_STEPS] =
        (Step){queue->arguments_end, .held = {marker_retain(first), marker_retain(second)}};
    hsa.signal_store_screlease(queue->ring->doorbell_signal, (hsa_signal_value_t)queue->packets - 1);
}

static void write_barrier(Queue *queue, hsa_signal_t awaited, hsa_signal_t completion) {
    hsa_barrier_and_packet_t packet = {.dep_signal = {awaited}, .completion_signal = completion};
    write_packet(queue, HSA_PACKET_TYPE_BARRIER_AND, 0, &packet);
}

void queue_dispatch(Queue *queue, hsa_kernel_dispatch_packet_t *packet) {
    packet->completion_signal = queue->timeline;
    write_packet(queue, HSA_PACKET_TYPE_KERNEL_DISPATCH, 3 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS,
                 packet);
    submit_step(queue, NULL, NULL);
}

Status queue_mark(Queue *queue, Marker **marker) {
    TRY(queue_reserve(queue, 0, 1, NULL));
    if (!free_markers)
        retire_steps(queue);
    TRY(marker_new(marker));
    write_barrier(queue, (hsa_signal_t){0}, (*marker)->signal);
    write_barrier(queue, (hsa_signal_t){0}, queue->timeline);
    submit_step(queue, *marker, NULL);
    return SUCCESS;
}

Status queue_await(Queue *queue, Marker *marker, Marker *also_held) {
    marker_retain(marker); // an event's marker may be replaced while this waits for room
    Status status = queue_reserve(queue, 0, 1, NULL);
    if (!status) {
        write_barrier(queue, marker->signal, queue->timeline);
        submit_step(queue, marker, also_held);
        queue->last_await = queue->submitted;
    }
    marker_release(marker);
    return status;
}

Status queue_follow(Queue *queue, Ticket ticket) {
    if (ticket.queue == queue || !ticket.queue)
        return SUCCESS;
    uint64_t *awaited = ticket.queue->device == queue->device ? &queue->awaited[ticket.queue->index] : NULL;
    if ((awaited && *awaited >= ticket.step) || ticket_reached(ticket))
        return SUCCESS;
    Marker *marker = NULL;
    TRY(queue_mark(ticket.queue, &marker));
    Status status = queue_await(queue, marker, NULL);
    marker_release(marker);
    if (awaited && !status)
        *awaited = MAX(*awaited, ticket.step);
    return status;
}
