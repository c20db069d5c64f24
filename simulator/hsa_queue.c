// The HSA calls on queues, and the packet processor: a thread for each queue, which runs packets in order.
#include "simulator/address_space.h"
#include "simulator/clock.h"
#include "simulator/executables.h"
#include "simulator/signals.h"

#include <hsa/amd_hsa_queue.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RESERVED_HEADER_SHIFT = 13, MAX_PRIVATE_SEGMENT_SIZE = 262128 };

typedef union Packet {
    uint16_t header;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
} Packet;

// What kernels can read of a queue.
typedef struct Shared {
    amd_queue_t queue;
    Packet running; // a copy, since its slot is free once the read index has passed it
    Packet ring[];
} Shared;

typedef struct Queue {
    hsa_queue_t public; // first, since callers hold a pointer to it
    const Agent *agent;
    Shared *shared;
    _Atomic uint64_t read_index, write_index;
    atomic_bool profiling, cancelled;
    void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data);
    void *data;
    pthread_t thread;
} Queue;

// After an error the queue stops for good, and the packet never completes.
static bool fail(Queue *queue, hsa_status_t status) {
    if (!queue->callback)
        abort();
    queue->callback(status, &queue->public, queue->data);
    return false;
}

static bool raise_fault(Queue *queue, Fault fault) {
    static const int statuses[] = {
        [FAULT_RANGE] = HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION,
        [FAULT_INSTRUCTION] = HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION,
        [FAULT_DEADLOCK] = HSA_STATUS_ERROR_EXCEPTION,
        [FAULT_TRAP] = HSA_STATUS_ERROR_EXCEPTION,
        [FAULT_RESOURCES] = HSA_STATUS_ERROR_OUT_OF_RESOURCES,
    };
    if (fault.kind != FAULT_PAGE && fault.kind != FAULT_READ_ONLY)
        return fail(queue, (hsa_status_t)statuses[fault.kind]);
    raise_page_fault(queue->agent, fault);
    return false;
}

static bool run_kernel(Queue *queue, const hsa_kernel_dispatch_packet_t *packet, uint64_t id) {
    Executable *executable;
    const Kernel *kernel = kernel_acquire(queue->agent, packet->kernel_object, &executable);
    if (!kernel) {
        report("a dispatch names 0x%" PRIx64 ", which is not a kernel on this device", packet->kernel_object);
        return fail(queue, HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
    }
    Dispatch dispatch = {.kernel = kernel,
                         .options = simulator_options(),
                         .packet = *packet,
                         .packet_address = (uintptr_t)packet,
                         .queue_address = (uintptr_t)&queue->shared->queue,
                         .id = id,
                         .device = queue->agent->bit,
                         .cancelled = &queue->cancelled};
    hsa_status_t status = dispatch_run(&dispatch);
    if (executable_release(executable) && !dispatch.faulted && !queue->cancelled) {
        report("an executable was destroyed while one of its kernels ran");
        return raise_fault(queue, (Fault){FAULT_PAGE, packet->kernel_object});
    }
    if (status != HSA_STATUS_SUCCESS)
        return fail(queue, status);
    return dispatch.faulted ? raise_fault(queue, dispatch.fault) : !queue->cancelled;
}

static bool run_barrier(Queue *queue, const hsa_barrier_and_packet_t *packet) {
    for (size_t i = 0; i < sizeof packet->dep_signal / sizeof *packet->dep_signal; i++) {
        if (!packet->dep_signal[i].handle)
            continue;
        pthread_mutex_lock(&signal_lock);
        while (signal_of(packet->dep_signal[i])->value != 0 && !queue->cancelled)
            pthread_cond_wait(&signal_reached_zero, &signal_lock);
        pthread_mutex_unlock(&signal_lock);
    }
    return !queue->cancelled;
}

static hsa_packet_type_t type_in(const Packet *slot) {
    return __atomic_load_n(&slot->header, __ATOMIC_ACQUIRE) & 0xff;
}

// A packet runs once the doorbell has rung for it and its header is valid.
static bool await_packet(Queue *queue, uint64_t index, const Packet *slot) {
    Signal *doorbell = signal_of(queue->public.doorbell_signal);
    pthread_mutex_lock(&signal_lock);
    while (!queue->cancelled &&
           (doorbell->value < (int64_t)index || type_in(slot) == HSA_PACKET_TYPE_INVALID))
        pthread_cond_wait(&doorbell->changed, &signal_lock);
    pthread_mutex_unlock(&signal_lock);
    return !queue->cancelled;
}

static bool is_scope(const Packet *packet, unsigned shift) {
    return (packet->header >> shift & 3) <= HSA_FENCE_SCOPE_SYSTEM;
}

// Gives NULL, or what is wrong with the packet or with the way that it was submitted.
static const char *flaw_of(const Queue *queue, uint64_t index, const Packet *packet, uint64_t doorbell) {
    const hsa_kernel_dispatch_packet_t *dispatch = &packet->dispatch;
    bool is_kernel = type_in(packet) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
    if (doorbell >= queue->write_index)
        return "was announced beyond the write index";
    if (doorbell - index >= queue->public.size)
        return "was overwritten before it ran";
    if (!is_kernel && type_in(packet) != HSA_PACKET_TYPE_BARRIER_AND)
        return "is neither a dispatch nor a barrier-AND";
    if (!is_scope(packet, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE) ||
        !is_scope(packet, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE))
        return "has a fence of no known scope";
    bool sets_reserved =
        is_kernel ? dispatch->setup > 3 || dispatch->reserved0 || dispatch->reserved2
                  : packet->barrier.reserved0 || packet->barrier.reserved1 || packet->barrier.reserved2;
    return sets_reserved || packet->header >> RESERVED_HEADER_SHIFT ? "sets reserved bits" : NULL;
}

static bool run_packet(Queue *queue, uint64_t index) {
    Packet *slot = &queue->shared->ring[index % queue->public.size], *packet = &queue->shared->running;
    if (!await_packet(queue, index, slot))
        return false;
    *packet = *slot;
    const char *flaw = flaw_of(queue, index, packet, signal_of(queue->public.doorbell_signal)->value);
    if (flaw) {
        report("packet %" PRIu64 " %s", index, flaw);
        return fail(queue, HSA_STATUS_ERROR_INVALID_PACKET_FORMAT);
    }
    __atomic_store_n(&slot->header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
    queue->read_index = index + 1;

    bool is_kernel = type_in(packet) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
    uint64_t start = clock_ticks();
    if (!(is_kernel ? run_kernel(queue, &packet->dispatch, index) : run_barrier(queue, &packet->barrier)))
        return false;
    signal_complete(is_kernel ? packet->dispatch.completion_signal : packet->barrier.completion_signal,
                    queue->profiling ? start : 0, queue->profiling ? clock_ticks() : 0);
    return true;
}

static void *process_packets(void *queue) {
    for (uint64_t index = 0; run_packet(queue, index); index++) {
    }
    return NULL;
}

static void release(Queue *queue) {
    hsa_signal_destroy(queue->public.doorbell_signal);
    region_remove((uintptr_t)queue->shared, 1 << REGION_QUEUE);
    free(queue);
}

static bool start_queue(Queue *queue) {
    Region region = {.size = sizeof(Shared) + queue->public.size * sizeof(Packet),
                     .read_only_size = UINT64_MAX,
                     .devices = queue->agent->bit,
                     .kind = REGION_QUEUE};
    if (hsa_signal_create(-1, 0, NULL, &queue->public.doorbell_signal) != HSA_STATUS_SUCCESS ||
        !region_create(&region))
        return false;
    Shared *shared = queue->shared = memset(region.bytes, 0, region.size);
    for (uint32_t i = 0; i < queue->public.size; i++)
        shared->ring[i].header = HSA_PACKET_TYPE_INVALID;
    queue->public.base_address = shared->ring;
    shared->queue.hsa_queue = queue->public;
    shared->queue.group_segment_aperture_base_hi = SHARED_APERTURE >> 32;
    shared->queue.private_segment_aperture_base_hi = PRIVATE_APERTURE >> 32;
    return start_thread(&queue->thread, process_packets, queue);
}

hsa_status_t hsa_queue_create(hsa_agent_t handle, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data),
                              void *data, uint32_t private_segment_size, uint32_t group_segment_size,
                              hsa_queue_t **created) {
    (void)group_segment_size;
    static _Atomic uint64_t next_id;
    const Agent *agent = agent_of(handle);
    if (!agent || !agent->processor)
        return HSA_STATUS_ERROR_INVALID_AGENT;
    if (!created || size < MIN_QUEUE_SIZE || (size & (size - 1)) || type > HSA_QUEUE_TYPE_COOPERATIVE)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (size > MAX_QUEUE_SIZE ||
        (private_segment_size != UINT32_MAX && private_segment_size > MAX_PRIVATE_SEGMENT_SIZE))
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    Queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    queue->public = (hsa_queue_t){
        .type = type, .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH, .size = size, .id = next_id++};
    queue->agent = agent;
    queue->callback = callback;
    queue->data = data;
    if (!start_queue(queue)) {
        release(queue);
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    *created = &queue->public;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *handle) {
    Queue *queue = (Queue *)handle;
    if (!queue)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    pthread_mutex_lock(&signal_lock);
    queue->cancelled = true;
    pthread_cond_broadcast(&signal_of(handle->doorbell_signal)->changed);
    pthread_cond_broadcast(&signal_reached_zero);
    pthread_mutex_unlock(&signal_lock);
    pthread_join(queue->thread, NULL);
    release(queue);
    return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue) {
    return ((const Queue *)queue)->read_index;
}

void hsa_queue_store_write_index_screlease(const hsa_queue_t *queue, uint64_t value) {
    ((Queue *)queue)->write_index = value;
}

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *queue, int enable) {
    if (!queue)
        return HSA_STATUS_ERROR_INVALID_QUEUE;
    ((Queue *)queue)->profiling = enable;
    return HSA_STATUS_SUCCESS;
}
