// Chooses the memory for allocation nodes, using again what the graph has freed on the way to them.
#include "runtime_stub/graphs/graph_memory.h"

#include "runtime_stub/support.h"

#include <stdlib.h>

MemoryPool *graph_pool(Device *device) {
    if (!device->graph_pool)
        device->graph_pool = pool_new(device)->object.handle;
    return object_find(device->graph_pool, &pool_kind);
}

static Allocation *memory_of(const Node *node, CommandKind kind) {
    return node->command.kind == kind ? object_find(node->command.subject, &allocation_kind) : NULL;
}

// Searches back from `dependencies` for a free whose memory no later node has taken.
static Allocation *take_freed(const Graph *graph, Handles dependencies, const Device *device, size_t size) {
    bool *is_seen = zeroed(graph->nodes.count * sizeof *is_seen);
    Handles pending = {0};
    Allocation *found = NULL;
    handles_assign(&pending, dependencies.items, dependencies.count);
    while (pending.count && !found) {
        Node *node = object_find(pending.items[--pending.count], &node_kind);
        Allocation *freed = node->is_memory_taken ? NULL : memory_of(node, COMMAND_FREE);
        if (freed && freed->graph == graph->object.handle && freed->device == device && freed->size >= size) {
            node->is_memory_taken = true;
            found = freed;
        }
        for (size_t edge = 0; !is_seen[node->index] && edge < node->dependencies.count; edge++)
            handles_add(&pending, node->dependencies.items[edge]);
        is_seen[node->index] = true;
    }
    handles_clear(&pending);
    free(is_seen);
    return found;
}

Status graph_plan_allocation(Graph *graph, Handles dependencies, Device *device, size_t size,
                             Command *command, char **address) {
    Allocation *allocation = take_freed(graph, dependencies, device, size);
    if (!allocation) {
        // A graph may run on any queue, so its memory must be idle already.
        TRY(pool_allocate(graph_pool(device), NULL, size, &allocation));
        allocation->is_freeable = false; // until the graph runs
        allocation->graph = graph->object.handle;
    }
    *command = (Command){COMMAND_ALLOCATE, .subject = allocation->object.handle, .bytes = size};
    *address = allocation->base;
    return SUCCESS;
}

Status graph_plan_free(const Graph *graph, const char *address, Command *command) {
    const Allocation *allocation = memory_find(address);
    REQUIRE(allocation && allocation->base == address && allocation->graphs, ERROR_INVALID_VALUE);
    for (size_t index = graph->nodes.count; index-- > 0;) {
        if (memory_of(graph_node(graph, index), COMMAND_ALLOCATE) == allocation)
            break;
        REQUIRE(memory_of(graph_node(graph, index), COMMAND_FREE) != allocation, ERROR_INVALID_VALUE);
    }
    *command = (Command){COMMAND_FREE, .subject = allocation->object.handle};
    return SUCCESS;
}

bool graph_holds_memory(const Graph *graph) {
    for (size_t index = 0; graph->has_memory_nodes && index < graph->nodes.count; index++) {
        const Allocation *allocation = memory_of(graph_node(graph, index), COMMAND_ALLOCATE);
        if (allocation && allocation->is_freeable)
            return true;
    }
    return false;
}
