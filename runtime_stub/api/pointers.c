// What is known about an address, and the hints on managed memory.
#include "runtime_stub/api/api.h"

#include <string.h>

enum { TYPE_UNREGISTERED, TYPE_HOST, TYPE_DEVICE, TYPE_MANAGED };

static bool is_pinned(const Allocation *allocation) {
    return allocation && (allocation->kind == MEMORY_PINNED || allocation->kind == MEMORY_REGISTERED);
}

// A pool's idle memory is still in the tree.
static Allocation *find_live(const void *pointer) {
    Allocation *allocation = memory_find(pointer);
    return allocation && memory_bytes_from(allocation, pointer) ? allocation : NULL;
}

Status cuMemHostGetDevicePointer(char **result, const char *pointer, unsigned flags) {
    const Allocation *allocation = find_live(pointer);
    REQUIRE(!flags && allocation && is_on_host(allocation), ERROR_INVALID_VALUE);
    RETURN(result, memory_device_address(allocation, pointer));
}

Status cuMemHostGetFlags(unsigned *flags, const char *pointer) {
    const Allocation *allocation = find_live(pointer);
    REQUIRE(is_pinned(allocation), ERROR_INVALID_VALUE);
    RETURN(flags, allocation->flags);
}

Status cuMemGetAddressRange(char **base, size_t *size, const char *pointer) {
    const Allocation *allocation = find_live(pointer);
    REQUIRE(allocation, ERROR_NOT_FOUND);
    GIVE(base, allocation->device_base);
    GIVE(size, allocation->size);
    return SUCCESS;
}

// CUDA 13 adds reserved words, which are left as they are.
typedef struct PointerAttributes {
    int type, device;
    const char *on_device, *on_host;
} PointerAttributes;

Status cudaPointerGetAttributes(PointerAttributes *attributes, const char *pointer) {
    const Allocation *allocation = find_live(pointer);
    if (!allocation)
        RETURN(attributes, ((PointerAttributes){TYPE_UNREGISTERED, LOCATION_NONE, NULL, pointer}));
    int type = allocation->kind == MEMORY_MANAGED ? TYPE_MANAGED
               : is_pinned(allocation)            ? TYPE_HOST
                                                  : TYPE_DEVICE;
    RETURN(attributes,
           ((PointerAttributes){type, allocation->device->ordinal, memory_device_address(allocation, pointer),
                                memory_host_address(allocation, pointer)}));
}

enum {
    POINTER_CONTEXT = 1,
    POINTER_MEMORY_TYPE,
    POINTER_ON_DEVICE,
    POINTER_ON_HOST,
    POINTER_SYNC_MEMOPS = 6,
    POINTER_BUFFER_ID,
    POINTER_IS_MANAGED,
    POINTER_DEVICE,
    POINTER_HAS_IPC,
    POINTER_RANGE_START,
    POINTER_RANGE_SIZE,
    POINTER_IS_MAPPED,
    POINTER_HANDLE_TYPES,
    POINTER_HAS_RDMA,
    POINTER_ACCESS,
    POINTER_POOL,
    POINTER_ATTRIBUTE_COUNT,
    ACCESS_READ_WRITE = 3,
};

// Writes zero for an unknown pointer.
static Status read_pointer_attribute(void *result, unsigned attribute, const char *pointer) {
    const Allocation *found = find_live(pointer);
    const Allocation *allocation = found ? found : &(Allocation){0};
    const struct {
        size_t size;
        uint64_t value;
    } attributes[POINTER_ATTRIBUTE_COUNT] = {
        [POINTER_CONTEXT] = {8, allocation->context},
        [POINTER_MEMORY_TYPE] = {4, is_pinned(allocation) ? TYPE_HOST : TYPE_DEVICE},
        [POINTER_ON_DEVICE] = {8, found ? (uintptr_t)memory_device_address(found, pointer) : 0},
        [POINTER_ON_HOST] = {8, found ? (uintptr_t)memory_host_address(found, pointer) : 0},
        [POINTER_SYNC_MEMOPS] = {4, 0},
        [POINTER_BUFFER_ID] = {8, allocation->object.handle},
        [POINTER_IS_MANAGED] = {4, allocation->kind == MEMORY_MANAGED},
        [POINTER_DEVICE] = {4, found ? (uint64_t)found->device->ordinal : 0},
        [POINTER_HAS_IPC] = {4, 0},
        [POINTER_RANGE_START] = {8, (uintptr_t)allocation->base},
        [POINTER_RANGE_SIZE] = {8, allocation->size},
        [POINTER_IS_MAPPED] = {4, 1},
        [POINTER_HANDLE_TYPES] = {8, 0},
        [POINTER_HAS_RDMA] = {4, 0},
        [POINTER_ACCESS] = {4, ACCESS_READ_WRITE},
        [POINTER_POOL] = {8, allocation->pool},
    };
    REQUIRE(result && attribute < POINTER_ATTRIBUTE_COUNT && attributes[attribute].size, ERROR_INVALID_VALUE);
    uint64_t value = found                         ? attributes[attribute].value
                     : attribute == POINTER_DEVICE ? (uint64_t)LOCATION_NONE
                                                   : 0;
    memcpy(result, &value, attributes[attribute].size);
    return SUCCESS;
}

Status cuPointerGetAttribute(void *result, unsigned attribute, const char *pointer) {
    const Allocation *allocation = find_live(pointer);
    REQUIRE(allocation && (attribute != POINTER_ON_HOST || is_on_host(allocation)), ERROR_INVALID_VALUE);
    return read_pointer_attribute(result, attribute, pointer);
}

Status cuPointerGetAttributes(unsigned count, const unsigned *attributes, void **results,
                              const char *pointer) {
    REQUIRE(count && attributes && results, ERROR_INVALID_VALUE);
    for (unsigned index = 0; index < count; index++)
        TRY(read_pointer_attribute(results[index], attributes[index], pointer));
    return SUCCESS;
}

// Managed memory stays on the host, so a hint moves nothing. It is kept for the whole allocation, to be read
// back.

static Status find_managed(const char *pointer, size_t size, Allocation **allocation) {
    *allocation = find_live(pointer);
    REQUIRE(*allocation && (*allocation)->kind == MEMORY_MANAGED && size &&
                size <= memory_bytes_from(*allocation, pointer),
            ERROR_INVALID_VALUE);
    return SUCCESS;
}

static Status check_location(int location) {
    return location >= LOCATION_HOST && location < machine.count ? SUCCESS : ERROR_INVALID_DEVICE;
}

static int location_number(Location location) {
    return location.type == LOCATION_TYPE_DEVICE ? (location.id < 0 ? LOCATION_NONE : location.id)
           : location.type >= LOCATION_TYPE_HOST ? LOCATION_HOST
                                                 : LOCATION_NONE;
}

Status hint_prefetch(const char *pointer, size_t size, int location, Handle handle) {
    Stream *stream = NULL;
    Allocation *allocation = NULL;
    TRY(stream_get(handle, &stream));
    TRY(check_location(location));
    TRY(find_managed(pointer, size, &allocation));
    allocation->prefetch_location = location;
    return SUCCESS;
}

Status hint_prefetch_to(const char *pointer, size_t size, Location location, unsigned flags, Handle stream) {
    REQUIRE(!flags && location.type, ERROR_INVALID_VALUE);
    return hint_prefetch(pointer, size, location_number(location), stream);
}

Status hint_advise(const char *pointer, size_t size, int advice, int location) {
    enum {
        SET_READ_MOSTLY = 1,
        UNSET_READ_MOSTLY,
        SET_PREFERRED,
        UNSET_PREFERRED,
        SET_ACCESSED_BY,
        UNSET_ACCESSED_BY
    };
    Allocation *allocation = NULL;
    TRY(find_managed(pointer, size, &allocation));
    REQUIRE(advice >= SET_READ_MOSTLY && advice <= UNSET_ACCESSED_BY, ERROR_INVALID_VALUE);
    if (advice == SET_PREFERRED || advice >= SET_ACCESSED_BY)
        TRY(check_location(location));
    if (advice <= UNSET_READ_MOSTLY)
        allocation->is_read_mostly = advice == SET_READ_MOSTLY;
    else if (advice <= UNSET_PREFERRED)
        allocation->preferred_location = advice == SET_PREFERRED ? location : LOCATION_NONE;
    return SUCCESS;
}

Status hint_advise_for(const char *pointer, size_t size, int advice, Location location) {
    return hint_advise(pointer, size, advice, location_number(location));
}

Status hint_attach(Handle handle, const char *pointer, size_t size, unsigned flags) {
    Stream *stream = NULL;
    Allocation *allocation = NULL;
    TRY(stream_get(handle, &stream));
    REQUIRE(flags == 1 || flags == 2 || flags == 4, ERROR_INVALID_VALUE);
    return find_managed(pointer, MAX(size, 1), &allocation);
}

Status cuMemRangeGetAttribute(int *result, size_t result_size, int attribute, const char *pointer,
                              size_t size) {
    enum { READ_MOSTLY = 1, PREFERRED_LOCATION, ACCESSED_BY, LAST_PREFETCH_LOCATION };
    Allocation *allocation = NULL;
    TRY(find_managed(pointer, size, &allocation));
    if (attribute == ACCESSED_BY || attribute > LAST_PREFETCH_LOCATION)
        return unsupported_form("this attribute of a range");
    REQUIRE(attribute >= READ_MOSTLY && result_size == sizeof *result, ERROR_INVALID_VALUE);
    RETURN(result, attribute == READ_MOSTLY          ? allocation->is_read_mostly
                   : attribute == PREFERRED_LOCATION ? allocation->preferred_location
                                                     : allocation->prefetch_location);
}

Status cuMemRangeGetAttributes(int **results, const size_t *result_sizes, const int *attributes, size_t count,
                               const char *pointer, size_t size) {
    REQUIRE(results && result_sizes && attributes, ERROR_INVALID_VALUE);
    for (size_t index = 0; index < count; index++)
        TRY(cuMemRangeGetAttribute(results[index], result_sizes[index], attributes[index], pointer, size));
    return SUCCESS;
}
