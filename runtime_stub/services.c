// Fills the LaunchBlock, making each service's memory when a kernel first needs it.
#include "runtime_stub/services.h"

#include "abi/heap.h"
#include "runtime_stub/memory.h"
#include "runtime_stub/output.h"
#include "runtime_stub/support.h"
#include "runtime_stub/transfer.h"

#include <stdlib.h>
#include <sys/queue.h>

enum {
    GRID_SYNC_BYTES = 64,
    MAX_STACK_LIMIT = 512 << 10, // CUDA's limit on a thread's local memory
};

#define MAX_PRINTF_LIMIT ((size_t)1 << 32)

// Device memory that any queue may use once it has followed `ready`.
typedef struct Workspace {
    Allocation *allocation;
    Ticket ready;
} Workspace;

struct Services {
    LIST_ENTRY(Services) link;
    Device *device;
    uint64_t launches;
    Workspace grid_sync; // cooperative groups leave its counter ready for the next grid
    Workspace heap;
    Output output;
};

static LIST_HEAD(, Services) all_services;

// Its last `zeros` bytes start as zero.
static Status prepare_workspace(Context *context, Queue *queue, Workspace *workspace, size_t size,
                                size_t zeros) {
    if (!workspace->allocation) {
        Allocation *allocation = NULL;
        TRY(memory_allocate(context, MEMORY_DEVICE, size, &allocation));
        Fill fill = {.to.pointer = allocation->base + size - zeros, .extent = {zeros, 1, 1}};
        TRY(fill_run(context, queue, &fill));
        // Another thread may have made one while this waited.
        if (!workspace->allocation)
            *workspace = (Workspace){allocation, queue_tail(queue)};
    }
    return queue_follow(queue, workspace->ready);
}

static Status prepare_heap(Context *context, Queue *queue, LaunchBlock *block) {
    size_t words = howmany(context->limits[LIMIT_HEAP], (size_t)HEAP_UNIT * UNITS_PER_HEAP_WORD);
    size_t units = words * UNITS_PER_HEAP_WORD, bitmap = sizeof(Heap) + (words * sizeof(uint64_t));
    Workspace *heap = &context->services->heap;
    TRY(prepare_workspace(context, queue, heap, (units * HEAP_UNIT) + bitmap, bitmap));
    block->heap = (uintptr_t)heap->allocation->base + (units * HEAP_UNIT);
    block->heap_units = (uint32_t)units;
    return SUCCESS;
}

static Status prepare_printf(Context *context, LaunchBlock *block) {
    Output *output = &context->services->output;
    if (!output->ring)
        TRY(output_open_ring(output, context->limits[LIMIT_PRINTF_BUFFER]));
    if (output_is_filling(output))
        output_print(output, context->device);
    block->printf_buffer = (uintptr_t)output->ring;
    block->printf_mask = output->ring_words - 1;
    return SUCCESS;
}

Status services_prepare(Context *context, Queue *queue, uint32_t used, bool is_cooperative,
                        LaunchBlock *block) {
    Device *device = context->device;
    if (used & ~(uint32_t)ALL_SERVICES)
        return complain(ERROR_NOT_SUPPORTED, "the kernel uses a device service that this runtime lacks");
    if (!context->services) {
        context->services = zeroed(sizeof *context->services);
        context->services->device = device;
        LIST_INSERT_HEAD(&all_services, context->services, link);
    }
    Services *services = context->services;
    *block = (LaunchBlock){.version = ABI_VERSION};
    if (used & SERVICE_MACHINE_INFO) {
        block->multiprocessors = device->multiprocessors;
        block->grid_id = ++services->launches;
        if (device->timer_hertz)
            block->timer_nanoseconds_per_tick = (UINT64_C(1000000000) << 32) / device->timer_hertz;
    }
    if (used & SERVICE_GRID_SYNC && is_cooperative) {
        TRY(prepare_workspace(context, queue, &services->grid_sync, GRID_SYNC_BYTES, GRID_SYNC_BYTES));
        block->grid_sync = (uintptr_t)services->grid_sync.allocation->base;
    }
    if (used & SERVICE_HEAP)
        TRY(prepare_heap(context, queue, block));
    if (used & SERVICE_PRINTF)
        TRY(prepare_printf(context, block));
    if (used & SERVICE_ASSERT && !services->output.failures)
        TRY(output_open_failures(&services->output));
    block->assert_record = (uintptr_t)services->output.failures;
    return SUCCESS;
}

static void print_output(const Device *device) {
    for (Services *services = LIST_FIRST(&all_services); services; services = LIST_NEXT(services, link))
        if (services->device == device)
            output_print(&services->output, device);
}

Status services_synchronized(Device *device, Status status) {
    if (!machine.state)
        print_output(device);
    return status ? status : device_status(device);
}

// A failed assertion reaches the host as a trap.
Status device_status(Device *device) {
    if (!device->fault || machine.state)
        return device->fault;
    print_output(device);
    for (Services *services = LIST_FIRST(&all_services); services; services = LIST_NEXT(services, link))
        if (services->device == device && output_report_failures(&services->output))
            device->fault = ERROR_ASSERT;
    return device->fault;
}

Status services_set_limit(Context *context, Limit limit, size_t value) {
    const Services *services = context->services;
    if (limit == LIMIT_STACK) {
        REQUIRE(value <= MAX_STACK_LIMIT, ERROR_INVALID_VALUE);
        value = roundup(value, 16);
    } else if (limit == LIMIT_PRINTF_BUFFER) {
        REQUIRE(!services || !services->output.ring, ERROR_INVALID_VALUE);
        value = MIN(value, MAX_PRINTF_LIMIT);
    } else if (limit == LIMIT_HEAP) {
        REQUIRE(!services || !services->heap.allocation, ERROR_INVALID_VALUE);
        value = MIN(value, (size_t)MAX_HEAP_UNITS * HEAP_UNIT);
    }
    context->limits[limit] = value;
    return SUCCESS;
}

void services_release(Context *context) {
    Services *services = context->services;
    if (!services)
        return;
    LIST_REMOVE(services, link);
    output_close(&services->output);
    free(services);
}
