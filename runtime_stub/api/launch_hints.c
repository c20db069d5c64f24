// The attributes of streams and kernel nodes. All but one concern caches and scheduling, and are only kept.
#include "runtime_stub/api/api.h"
#include "runtime_stub/graphs/graph.h"

#include <string.h>

enum { COOPERATIVE = 2, PRIORITY = 8 };
enum { OF_STREAM = 1, OF_NODE = 2 };

#define HINT(number, member, owners)                                                                         \
    [number] = {offsetof(LaunchHints, member), sizeof((LaunchHints){0}.member), owners}
static const struct {
    size_t offset, size;
    int owners;
} hints[] = {
    HINT(1, cache_window, OF_STREAM | OF_NODE),    HINT(3, wait_policy, OF_STREAM),
    HINT(PRIORITY, priority, OF_STREAM | OF_NODE), HINT(9, domain_map, OF_STREAM | OF_NODE),
    HINT(10, domain, OF_STREAM | OF_NODE),         HINT(14, carveout, OF_NODE),
};

static Status access_hint(LaunchHints *kept, int owner, unsigned name, void *value, bool sets) {
    REQUIRE(value && name < COUNT_OF(hints) && hints[name].owners & owner, ERROR_INVALID_VALUE);
    char *member = (char *)kept + hints[name].offset;
    memcpy(sets ? member : value, sets ? value : member, hints[name].size);
    kept->priority = 0; // clamped to the device's range
    return SUCCESS;
}

Status cuStreamGetAttribute(Handle handle, unsigned name, void *value) {
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    return access_hint(&stream->hints, OF_STREAM, name, value, false);
}

Status hint_stream_attribute(Handle handle, unsigned name, void *value) {
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    return access_hint(&stream->hints, OF_STREAM, name, value, true);
}

Status hint_stream_attributes_from(Handle to_handle, Handle from_handle) {
    Stream *to = NULL, *from = NULL;
    TRY(stream_get(to_handle, &to));
    TRY(stream_get(from_handle, &from));
    to->hints = from->hints;
    return SUCCESS;
}

Status cuGraphKernelNodeGetAttribute(Handle handle, unsigned name, void *value) {
    Node *node = NULL;
    TRY(node_of_kind(handle, COMMAND_LAUNCH, &node));
    if (name == COOPERATIVE)
        RETURN((int *)value, node->command.launch.is_cooperative);
    return access_hint(&node->hints, OF_NODE, name, value, false);
}

Status cuGraphKernelNodeSetAttribute(Handle handle, unsigned name, void *value) {
    Node *node = NULL;
    TRY(node_of_kind(handle, COMMAND_LAUNCH, &node));
    if (name != COOPERATIVE || !value)
        return access_hint(&node->hints, OF_NODE, name, value, true);
    Launch launch = node->command.launch;
    launch.is_cooperative = *(int *)value;
    TRY(launch_complete(&launch, NULL, NULL));
    node->command.launch = launch;
    return SUCCESS;
}

Status cuGraphKernelNodeCopyAttributes(Handle to_handle, Handle from_handle) {
    Node *to = NULL, *from = NULL;
    TRY(node_of_kind(to_handle, COMMAND_LAUNCH, &to));
    TRY(node_of_kind(from_handle, COMMAND_LAUNCH, &from));
    TRY(cuGraphKernelNodeSetAttribute(to_handle, COOPERATIVE, &(int){from->command.launch.is_cooperative}));
    to->hints = from->hints;
    return SUCCESS;
}

// No cache line here is persisting.
Status hint_reset_persisting_cache(void) {
    return SUCCESS;
}
