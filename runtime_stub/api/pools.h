// How both APIs describe a pool, and the nodes that allocate from a graph's.
#pragma once

#include "runtime_stub/api/api.h"

typedef struct PoolProperties {
    int allocation_type, handle_types;
    Location location;
    void *security_attributes;
    size_t max_bytes;
    char unused[56];
} PoolProperties;

typedef struct PoolAccess {
    Location location;
    int flags;
} PoolAccess;

typedef struct AllocationParameters {
    PoolProperties properties;
    const PoolAccess *grants;
    size_t grant_count, size;
    char *address; // the result
} AllocationParameters;

Status add_allocation_node(Handle *node, Handle handle, const Handle *dependencies, size_t count,
                           AllocationParameters *parameters);
Status add_free_node(Handle *node, Handle handle, const Handle *dependencies, size_t count,
                     const char *address);
