// A graph's shape, and instantiating, updating and launching it. The newer forms of some calls take data on
// each edge, which only lets a node start early: every edge here is a plain one.
#include "runtime_stub/api/api.h"
#include "runtime_stub/graphs/capture.h"
#include "runtime_stub/graphs/graph_memory.h"

#include <string.h>

enum { EDGE_DATA_BYTES = 8 };

Status cuGraphCreate(Handle *handle, unsigned flags) {
    REQUIRE(handle && !flags, ERROR_INVALID_VALUE);
    RETURN(handle, ((Graph *)object_new(&graph_kind, NULL))->object.handle);
}

Status cuGraphDestroy(Handle handle) {
    FIND(Graph, graph, handle, graph_kind, ERROR_INVALID_VALUE);
    REQUIRE(!graph->is_embedded, ERROR_INVALID_VALUE);
    REQUIRE(!graph->is_capturing, ERROR_ILLEGAL_STATE);
    object_delete(graph);
    return SUCCESS;
}

Status cuGraphClone(Handle *result, Handle handle) {
    FIND(Graph, graph, handle, graph_kind, ERROR_INVALID_VALUE);
    REQUIRE(result, ERROR_INVALID_VALUE);
    REQUIRE(!graph->has_memory_nodes, ERROR_NOT_SUPPORTED);
    Graph *clone = graph_clone(graph);
    clone->is_embedded = false;
    RETURN(result, clone->object.handle);
}

Status cuGraphNodeFindInClone(Handle *result, Handle original, Handle handle) {
    FIND(Graph, clone, handle, graph_kind, ERROR_INVALID_VALUE);
    const Node *node = graph_find_clone(clone, original);
    REQUIRE(node, ERROR_INVALID_VALUE);
    RETURN(result, node->object.handle);
}

Status cuGraphDestroyNode(Handle handle) {
    FIND(Node, node, handle, node_kind, ERROR_INVALID_VALUE);
    REQUIRE(!node->graph->is_capturing, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!node->graph->has_memory_nodes, ERROR_NOT_SUPPORTED);
    graph_remove(node);
    return SUCCESS;
}

Status cuGraphNodeGetType(Handle handle, int *type) {
    FIND(Node, node, handle, node_kind, ERROR_INVALID_VALUE);
    RETURN(type, (int)node->command.kind);
}

// Edges

static Status change_edges(Handle handle, const Handle *from, const Handle *to, size_t count, bool adds) {
    FIND(Graph, graph, handle, graph_kind, ERROR_INVALID_VALUE);
    REQUIRE(!count || (from && to), ERROR_INVALID_VALUE);
    REQUIRE(adds || !graph->has_memory_nodes, ERROR_NOT_SUPPORTED);
    for (size_t index = 0; index < count; index++) {
        REQUIRE(graph_has_nodes(graph, (Handle[]){from[index], to[index]}, 2), ERROR_INVALID_VALUE);
        Node *node = object_find(to[index], &node_kind);
        REQUIRE(handles_contain(node->dependencies, from[index]) != adds, ERROR_INVALID_VALUE);
        if (adds)
            handles_add(&node->dependencies, from[index]);
        else
            handles_remove(&node->dependencies, from[index]);
    }
    return SUCCESS;
}

Status cuGraphAddDependencies(Handle graph, const Handle *from, const Handle *to, size_t count) {
    return change_edges(graph, from, to, count, true);
}

Status cuGraphRemoveDependencies(Handle graph, const Handle *from, const Handle *to, size_t count) {
    return change_edges(graph, from, to, count, false);
}

Status cuGraphAddDependencies_v2(Handle graph, const Handle *from, const Handle *to, const void *data,
                                 size_t count) {
    (void)data;
    return change_edges(graph, from, to, count, true);
}

Status cuGraphRemoveDependencies_v2(Handle graph, const Handle *from, const Handle *to, const void *data,
                                    size_t count) {
    (void)data;
    return change_edges(graph, from, to, count, false);
}

// Listing. With no array a call gives the count; with one it fills what fits, and clears the rest.

static Status give_list(Handles list, Handle *items, void *edge_data, size_t *count) {
    REQUIRE(count, ERROR_INVALID_VALUE);
    for (size_t index = 0; items && index < *count; index++)
        items[index] = index < list.count ? list.items[index] : 0;
    if (edge_data)
        memset(edge_data, 0, *count * EDGE_DATA_BYTES);
    *count = items ? MIN(*count, list.count) : list.count;
    return SUCCESS;
}

static Status give_and_clear(Handles list, Handle *items, void *edge_data, size_t *count) {
    Status status = give_list(list, items, edge_data, count);
    handles_clear(&list);
    return status;
}

Status cuGraphGetNodes(Handle handle, Handle *nodes, size_t *count) {
    FIND(Graph, graph, handle, graph_kind, ERROR_INVALID_VALUE);
    return give_list(graph->nodes, nodes, NULL, count);
}

// Those that depend on `node`, or on nothing if that is 0.
static Handles dependents(const Graph *graph, Handle node) {
    Handles found = {0};
    for (size_t index = 0; index < graph->nodes.count; index++) {
        Handles dependencies = graph_node(graph, index)->dependencies;
        if (node ? handles_contain(dependencies, node) : !dependencies.count)
            handles_add(&found, graph->nodes.items[index]);
    }
    return found;
}

Status cuGraphGetRootNodes(Handle handle, Handle *nodes, size_t *count) {
    FIND(Graph, graph, handle, graph_kind, ERROR_INVALID_VALUE);
    return give_and_clear(dependents(graph, 0), nodes, NULL, count);
}

Status cuGraphNodeGetDependencies_v2(Handle handle, Handle *nodes, void *edge_data, size_t *count) {
    FIND(Node, node, handle, node_kind, ERROR_INVALID_VALUE);
    return give_list(node->dependencies, nodes, edge_data, count);
}

Status cuGraphNodeGetDependentNodes_v2(Handle handle, Handle *nodes, void *edge_data, size_t *count) {
    FIND(Node, node, handle, node_kind, ERROR_INVALID_VALUE);
    return give_and_clear(dependents(node->graph, handle), nodes, edge_data, count);
}

Status cuGraphGetEdges_v2(Handle handle, Handle *from, Handle *to, void *edge_data, size_t *count) {
    FIND(Graph, graph, handle, graph_kind, ERROR_INVALID_VALUE);
    REQUIRE(count && !from == !to, ERROR_INVALID_VALUE);
    Handles sources = {0}, targets = {0};
    for (size_t index = 0; index < graph->nodes.count; index++) {
        const Node *node = graph_node(graph, index);
        for (size_t edge = 0; edge < node->dependencies.count; edge++) {
            handles_add(&sources, node->dependencies.items[edge]);
            handles_add(&targets, node->object.handle);
        }
    }
    size_t capacity = *count;
    give_and_clear(sources, from, NULL, &capacity);
    return give_and_clear(targets, to, edge_data, count);
}

Status cuGraphNodeGetDependencies(Handle node, Handle *nodes, size_t *count) {
    return cuGraphNodeGetDependencies_v2(node, nodes, NULL, count);
}

Status cuGraphNodeGetDependentNodes(Handle node, Handle *nodes, size_t *count) {
    return cuGraphNodeGetDependentNodes_v2(node, nodes, NULL, count);
}

Status cuGraphGetEdges(Handle graph, Handle *from, Handle *to, size_t *count) {
    return cuGraphGetEdges_v2(graph, from, to, NULL, count);
}

// Executables

enum { FREES_ON_LAUNCH = 1, DEVICE_LAUNCH = 4, ALL_FLAGS = 15 };

Status cuGraphInstantiateWithFlags(Handle *result, Handle handle, uint64_t flags) {
    FIND(Graph, graph, handle, graph_kind, ERROR_INVALID_VALUE);
    REQUIRE(result && flags <= ALL_FLAGS, ERROR_INVALID_VALUE);
    if (flags & DEVICE_LAUNCH)
        return unsupported_form("launching a graph from the device");
    // Two executables would have the same addresses.
    REQUIRE(!graph->has_memory_nodes || !object_find(graph->executable, &executable_kind),
            ERROR_NOT_SUPPORTED);
    Executable *executable = object_new(&executable_kind, NULL);
    executable->graph = graph_clone(graph);
    executable->flags = flags;
    Status status = graph_sort(executable->graph);
    if (status)
        object_delete(executable);
    else
        *result = graph->executable = executable->object.handle;
    return status;
}

// The oldest form has a log, which stays empty.
Status cuGraphInstantiate(Handle *result, Handle graph, Handle *error_node, char *log, size_t log_size) {
    GIVE(error_node, 0);
    if (log && log_size)
        log[0] = 0;
    return cuGraphInstantiateWithFlags(result, graph, 0);
}

typedef struct InstantiateParameters {
    uint64_t flags;
    Handle upload_stream, error_node;
    int has_failed;
} InstantiateParameters;

Status cuGraphInstantiateWithParams(Handle *result, Handle graph, InstantiateParameters *parameters) {
    REQUIRE(parameters, ERROR_INVALID_VALUE);
    Status status = cuGraphInstantiateWithFlags(result, graph, parameters->flags);
    parameters->error_node = 0;
    parameters->has_failed = status != SUCCESS;
    return status;
}

Status cuGraphExecGetFlags(Handle handle, uint64_t *flags) {
    FIND(Executable, executable, handle, executable_kind, ERROR_INVALID_VALUE);
    RETURN(flags, executable->flags);
}

// A launch copies all that it needs, so an executable may go while it runs.
Status cuGraphExecDestroy(Handle handle) {
    FIND(Executable, executable, handle, executable_kind, ERROR_INVALID_VALUE);
    object_delete(executable);
    return SUCCESS;
}

Status cuGraphLaunch(Handle handle, Handle stream_handle) {
    FIND(Executable, executable, handle, executable_kind, ERROR_INVALID_VALUE);
    Stream *stream = NULL;
    TRY(stream_get(stream_handle, &stream));
    if (stream->capture)
        return capture_fail(stream->capture, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(executable->flags & FREES_ON_LAUNCH || !graph_holds_memory(executable->graph),
            ERROR_INVALID_VALUE);
    return stream_submit(stream, &(Command){COMMAND_GRAPH, .subject = executable->graph->object.handle});
}

// An executable is ready as soon as it is made.
Status hint_graph_upload(Handle handle, Handle stream_handle) {
    Stream *stream = NULL;
    REQUIRE(object_find(handle, &executable_kind), ERROR_INVALID_VALUE);
    return stream_get(stream_handle, &stream);
}

typedef struct UpdateResult {
    enum { UPDATED, UPDATE_ERROR, TOPOLOGY_CHANGED, NODE_TYPE_CHANGED } outcome;
    Handle error_node, error_from_node;
} UpdateResult;

// Nodes are paired in the order in which they were added.
static UpdateResult compare_shapes(const Graph *current, const Graph *wanted) {
    if (current->nodes.count != wanted->nodes.count)
        return (UpdateResult){.outcome = TOPOLOGY_CHANGED};
    for (size_t index = 0; index < wanted->nodes.count; index++) {
        const Node *old = graph_node(current, index), *node = graph_node(wanted, index);
        bool has_same_edges = old->dependencies.count == node->dependencies.count;
        for (size_t edge = 0; has_same_edges && edge < node->dependencies.count; edge++)
            has_same_edges = node_dependency(old, edge)->index == node_dependency(node, edge)->index;
        if (!has_same_edges || old->command.kind != node->command.kind)
            return (UpdateResult){has_same_edges ? NODE_TYPE_CHANGED : TOPOLOGY_CHANGED, node->object.handle,
                                  0};
    }
    return (UpdateResult){.outcome = UPDATED};
}

Status cuGraphExecUpdate_v2(Handle handle, Handle graph_handle, UpdateResult *result) {
    FIND(Executable, executable, handle, executable_kind, ERROR_INVALID_VALUE);
    FIND(Graph, graph, graph_handle, graph_kind, ERROR_INVALID_VALUE);
    REQUIRE(result, ERROR_INVALID_VALUE);
    *result = compare_shapes(executable->graph, graph);
    REQUIRE(result->outcome == UPDATED, ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    for (size_t index = 0; index < graph->nodes.count; index++)
        node_set_command(graph_node(executable->graph, index), &graph_node(graph, index)->command);
    Shares old = executable->graph->shares;
    executable->graph->shares = shares_copy(graph->shares);
    shares_release(old, executable->graph->last_launch);
    return graph_sort(executable->graph);
}

Status cuGraphExecUpdate(Handle executable, Handle graph, Handle *error_node, int *outcome) {
    UpdateResult result = {.outcome = UPDATE_ERROR};
    Status status = cuGraphExecUpdate_v2(executable, graph, &result);
    GIVE(error_node, result.error_node);
    GIVE(outcome, (int)result.outcome);
    return status;
}
