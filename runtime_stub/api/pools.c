// Stream-ordered allocation, and its pools.
#include "runtime_stub/api/api.h"
#include "runtime_stub/memory_pool.h"

static Status pool_get(Handle handle, MemoryPool **pool) {
    *pool = object_find(handle, &pool_kind);
    return *pool && !(*pool)->is_destroyed ? SUCCESS : ERROR_INVALID_VALUE;
}

// A graph may run on any queue, so its memory must be idle already.
static Status allocate_from(MemoryPool *pool, Stream *stream, size_t size, char **pointer) {
    REQUIRE(pointer, ERROR_INVALID_VALUE);
    *pointer = NULL;
    if (!size)
        return SUCCESS;
    Allocation *allocation = NULL;
    TRY(pool_allocate(pool, stream->capture ? NULL : stream->queue, size, &allocation));
    Status status =
        stream->capture
            ? stream_submit(stream, &(Command){COMMAND_ALLOCATE, .subject = allocation->object.handle})
            : SUCCESS;
    if (status)
        pool_free(allocation, (Ticket){0});
    else if (stream->capture)
        allocation->is_freeable = false; // until the graph runs
    *pointer = status ? NULL : allocation->base;
    return status;
}

Status cuMemAllocAsync(char **pointer, size_t size, Handle handle) {
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    return allocate_from(pool_current(stream->queue->device), stream, size, pointer);
}

Status cuMemAllocFromPoolAsync(char **pointer, size_t size, Handle pool_handle, Handle handle) {
    Stream *stream = NULL;
    MemoryPool *pool = NULL;
    TRY(stream_get(handle, &stream));
    TRY(pool_get(pool_handle, &pool));
    return allocate_from(pool, stream, size, pointer);
}

Status cuMemFreeAsync(char *pointer, Handle handle) {
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    if (!pointer)
        return SUCCESS;
    const Allocation *allocation = memory_find(pointer);
    REQUIRE(allocation && allocation->base == pointer &&
                (allocation->kind == MEMORY_DEVICE || allocation->kind == MEMORY_MANAGED) &&
                (stream->capture ? allocation->graphs : allocation->is_freeable),
            ERROR_INVALID_VALUE);
    return stream_submit(stream, &(Command){COMMAND_FREE, .subject = allocation->object.handle});
}

Status cuDeviceGetDefaultMemPool(Handle *pool, int ordinal) {
    Device *device = NULL;
    TRY(device_get(ordinal, &device));
    RETURN(pool, pool_default(device)->object.handle);
}

Status cuDeviceGetMemPool(Handle *pool, int ordinal) {
    Device *device = NULL;
    TRY(device_get(ordinal, &device));
    RETURN(pool, pool_current(device)->object.handle);
}

Status cuDeviceSetMemPool(int ordinal, Handle handle) {
    Device *device = NULL;
    MemoryPool *pool = NULL;
    TRY(device_get(ordinal, &device));
    TRY(pool_get(handle, &pool));
    REQUIRE(pool->device == device, ERROR_INVALID_DEVICE);
    device->current_pool = handle;
    return SUCCESS;
}

typedef struct PoolProperties {
    int allocation_type, handle_types;
    Location location;
    void *security_attributes;
    size_t max_bytes;
} PoolProperties;

Status cuMemPoolCreate(Handle *handle, const PoolProperties *properties) {
    enum { PINNED = 1 };
    REQUIRE(handle && properties && properties->allocation_type, ERROR_INVALID_VALUE);
    if (properties->allocation_type != PINNED || properties->handle_types ||
        properties->location.type != LOCATION_TYPE_DEVICE)
        return unsupported_form("a pool of anything but one process's device memory");
    Device *device = NULL;
    TRY(device_get(properties->location.id, &device));
    MemoryPool *pool = pool_new(device);
    pool->max_bytes = properties->max_bytes;
    RETURN(handle, pool->object.handle);
}

Status cuMemPoolDestroy(Handle handle) {
    MemoryPool *pool = NULL;
    TRY(pool_get(handle, &pool));
    REQUIRE(handle != pool->device->default_pool, ERROR_INVALID_VALUE);
    pool_destroy(pool);
    return SUCCESS;
}

Status cuMemPoolTrimTo(Handle handle, size_t keep) {
    MemoryPool *pool = NULL;
    TRY(pool_get(handle, &pool));
    pool_trim(pool, keep);
    return SUCCESS;
}

// The first three are ints; the rest are 64 bits wide.
enum { FIRST_POLICY = 1, RELEASE_THRESHOLD = 4, RESERVED, RESERVED_HIGH, USED, USED_HIGH };

Status cuMemPoolGetAttribute(Handle handle, int attribute, void *value) {
    MemoryPool *pool = NULL;
    TRY(pool_get(handle, &pool));
    REQUIRE(attribute >= FIRST_POLICY && attribute <= USED_HIGH, ERROR_INVALID_VALUE);
    if (attribute < RELEASE_THRESHOLD)
        RETURN((int *)value, pool->reuse_policies[attribute - FIRST_POLICY]);
    uint64_t sizes[] = {pool->release_threshold, pool->reserved, pool->reserved_high, pool->used,
                        pool->used_high};
    RETURN((uint64_t *)value, sizes[attribute - RELEASE_THRESHOLD]);
}

Status cuMemPoolSetAttribute(Handle handle, int attribute, const void *value) {
    MemoryPool *pool = NULL;
    TRY(pool_get(handle, &pool));
    REQUIRE(value && attribute >= FIRST_POLICY, ERROR_INVALID_VALUE);
    if (attribute < RELEASE_THRESHOLD)
        pool->reuse_policies[attribute - FIRST_POLICY] = *(const int *)value;
    else if (attribute == RELEASE_THRESHOLD)
        pool->release_threshold = *(const uint64_t *)value;
    else if (attribute == RESERVED_HIGH && !*(const uint64_t *)value)
        pool->reserved_high = pool->reserved;
    else if (attribute == USED_HIGH && !*(const uint64_t *)value)
        pool->used_high = pool->used;
    else
        return ERROR_INVALID_VALUE;
    return SUCCESS;
}

typedef struct PoolAccess {
    Location location;
    int flags;
} PoolAccess;

// Access is granted to all of the pool's device, and is not taken back.
Status cuMemPoolSetAccess(Handle handle, const PoolAccess *grants, size_t count) {
    MemoryPool *pool = NULL;
    TRY(pool_get(handle, &pool));
    for (size_t index = 0; index < count; index++) {
        Device *peer = NULL;
        REQUIRE(grants && grants[index].location.type == LOCATION_TYPE_DEVICE, ERROR_INVALID_VALUE);
        TRY(device_get(grants[index].location.id, &peer));
        if (peer == pool->device || !grants[index].flags)
            continue;
        REQUIRE(device_can_reach(peer, pool->device), ERROR_INVALID_DEVICE);
        TRY(memory_share(pool->device, peer));
    }
    return SUCCESS;
}
