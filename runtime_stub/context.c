// The life of a context.
#include "runtime_stub/context.h"

#include "runtime_stub/memory/memory_pool.h"
#include "runtime_stub/services/services.h"
#include "runtime_stub/thread.h"

#include <string.h>

static const size_t default_limits[LIMIT_COUNT] = {
    [LIMIT_STACK] = 1024,           [LIMIT_PRINTF_BUFFER] = 8650752, [LIMIT_HEAP] = 8 << 20,
    [LIMIT_NESTED_LAUNCHES] = 2048, [LIMIT_L2_FETCH] = 64,
};

const ObjectKind context_kind = {sizeof(Context), NULL};

Context *context_new(Device *device, unsigned flags) {
    Context *context = object_new(&context_kind, NULL);
    context->device = device;
    context->flags = flags;
    memcpy(context->limits, default_limits, sizeof default_limits);
    return context;
}

Context *context_primary(Device *device) {
    if (!device->primary)
        device->primary = context_new(device, 0);
    return device->primary;
}

void context_retain(Context *context) {
    context->references++;
    context->is_active = true;
}

void context_reset(Context *context) {
    (void)context_synchronize(context);
    services_release(context);
    size_t cursor = 0;
    for (Object *object; (object = object_next(NULL, &cursor));)
        if (object->owner == context)
            object_delete(object);
    *context =
        (Context){.object = context->object, .device = context->device, .references = context->references};
    memcpy(context->limits, default_limits, sizeof default_limits);
}

Context *context_for_runtime(Device *device) {
    Context *context = context_primary(device);
    if (!context->is_held_by_runtime)
        context_retain(context);
    context->is_held_by_runtime = true;
    return context;
}

Status context_current(Context **result) {
    Context *context = object_find(thread.context, &context_kind);
    if (thread.call->api != API_DRIVER &&
        (!thread.context || (context && context == context->device->primary))) {
        Device *device = context ? context->device : machine.visible[0];
        // A fault outlasts a reset, on NVIDIA too.
        REQUIRE(!device->fault || context_primary(device)->is_active, ERROR_DEVICE_UNAVAILABLE);
        context = context_for_runtime(device);
        thread.context = context->object.handle;
    }
    REQUIRE(thread.context, ERROR_INVALID_CONTEXT);
    REQUIRE(context && context->is_active, ERROR_CONTEXT_IS_DESTROYED);
    *result = context;
    return SUCCESS;
}

Context *context_of_call(void) {
    return object_find(thread.context, &context_kind);
}

bool progress_reached(const Progress *progress) {
    for (unsigned index = 0; index < QUEUES_PER_DEVICE; index++)
        if (!ticket_reached(progress->tails[index]))
            return false;
    return true;
}

Status progress_synchronize(Device *device, Progress progress) {
    Status status = SUCCESS;
    for (unsigned index = 0; !status && index < QUEUES_PER_DEVICE; index++)
        status = ticket_wait(progress.tails[index]);
    TRY(machine.state);
    pools_trim_to_threshold(device);
    return services_synchronized(device, status);
}

Status context_synchronize(Context *context) {
    return progress_synchronize(context->device, context->all_work);
}

Status device_synchronize(Device *device) {
    Progress progress = {0};
    for (unsigned index = 0; index < QUEUES_PER_DEVICE; index++)
        if (device->queues[index])
            progress.tails[index] = queue_tail(device->queues[index]);
    return progress_synchronize(device, progress);
}
