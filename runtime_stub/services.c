// Fills the LaunchBlock.
#include "runtime_stub/services.h"

#include "runtime_stub/memory.h"
#include "runtime_stub/support.h"
#include "runtime_stub/transfer.h"

#include <stdlib.h>

enum {
    GRID_SYNC_BYTES = 64,
    MAX_STACK_LIMIT = 512 << 10, // CUDA's limit on a thread's local memory
};

struct Services {
    uint64_t launches;
    Allocation *grid_sync; // cooperative groups leave its counter ready for the next grid
};

static Status prepare_grid_sync(Context *context, Queue *queue, LaunchBlock *block) {
    Services *services = context->services;
    if (!services->grid_sync) {
        TRY(memory_allocate(context, MEMORY_DEVICE, GRID_SYNC_BYTES, &services->grid_sync));
        Fill zeros = {.to.pointer = services->grid_sync->base, .extent = {GRID_SYNC_BYTES, 1, 1}};
        TRY(fill_run(context, queue, &zeros));
    }
    block->grid_sync = (uintptr_t)services->grid_sync->base;
    return SUCCESS;
}

Status services_prepare(Context *context, Queue *queue, uint32_t services, bool is_cooperative,
                        LaunchBlock *block) {
    const Device *device = context->device;
    if (!context->services)
        context->services = zeroed(sizeof *context->services);
    *block = (LaunchBlock){.version = ABI_VERSION};
    if (services & ~(uint32_t)(SERVICE_MACHINE_INFO | SERVICE_GRID_SYNC))
        return complain(ERROR_NOT_SUPPORTED, "the kernel uses a device service that this runtime lacks");
    if (services & SERVICE_MACHINE_INFO) {
        block->multiprocessors = device->multiprocessors;
        block->grid_id = ++context->services->launches;
        if (device->timer_hertz)
            block->timer_nanoseconds_per_tick = (UINT64_C(1000000000) << 32) / device->timer_hertz;
    }
    if (services & SERVICE_GRID_SYNC && is_cooperative)
        TRY(prepare_grid_sync(context, queue, block));
    return SUCCESS;
}

Status services_synchronized(Device *device, Status status) {
    return status ? status : device_status(device);
}

Status device_status(Device *device) {
    return device->fault;
}

Status services_set_limit(Context *context, Limit limit, size_t value) {
    REQUIRE(limit != LIMIT_STACK || value <= MAX_STACK_LIMIT, ERROR_INVALID_VALUE);
    context->limits[limit] = limit == LIMIT_STACK ? roundup(value, 16) : value;
    return SUCCESS;
}

void services_release(Context *context) {
    free(context->services);
}
