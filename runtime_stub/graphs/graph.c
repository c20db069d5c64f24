// Builds, clones, sorts and runs graphs.
#include "runtime_stub/graphs/graph.h"

#include "runtime_stub/support.h"

#include <stdlib.h>

static void release_node(void *object) {
    Node *node = object;
    command_release(&node->command);
    handles_clear(&node->dependencies);
}

static void release_graph(void *object) {
    Graph *graph = object;
    for (size_t index = 0; index < graph->nodes.count; index++)
        object_delete(graph_node(graph, index));
    handles_clear(&graph->nodes);
    handles_clear(&graph->order);
    shares_release(graph->shares, graph->last_launch);
}

static void release_executable(void *executable) {
    object_delete(((Executable *)executable)->graph);
}

const ObjectKind node_kind = {sizeof(Node), release_node};
const ObjectKind graph_kind = {sizeof(Graph), release_graph};
const ObjectKind executable_kind = {sizeof(Executable), release_executable};

Status node_of_kind(Handle handle, CommandKind kind, Node **node) {
    *node = object_find(handle, &node_kind);
    return *node && (*node)->command.kind == kind ? SUCCESS : ERROR_INVALID_VALUE;
}

bool graph_has_nodes(const Graph *graph, const Handle *nodes, size_t count) {
    for (size_t index = 0; index < count; index++) {
        const Node *node = nodes ? object_find(nodes[index], &node_kind) : NULL;
        if (!node || node->graph != graph || handles_contain((Handles){(Handle *)nodes, index}, nodes[index]))
            return false;
    }
    return true;
}

Node *graph_add(Graph *graph, const Command *command, const Handle *dependencies, size_t count) {
    Node *node = object_new(&node_kind, NULL);
    node->graph = graph;
    node->index = graph->nodes.count;
    graph->has_memory_nodes |= command->kind == COMMAND_ALLOCATE || command->kind == COMMAND_FREE;
    command_keep(&node->command, command);
    handles_assign(&node->dependencies, dependencies, count);
    handles_add(&graph->nodes, node->object.handle);
    return node;
}

void graph_remove(Node *node) {
    Graph *graph = node->graph;
    handles_remove(&graph->nodes, node->object.handle);
    for (size_t index = 0; index < graph->nodes.count; index++) {
        Node *other = graph_node(graph, index);
        other->index = index;
        handles_remove(&other->dependencies, node->object.handle);
    }
    object_delete(node);
}

// The new command may point into the old one.
void node_set_command(Node *node, const Command *command) {
    Command old = node->command;
    command_keep(&node->command, command);
    command_release(&old);
}

Graph *graph_clone(const Graph *graph) {
    Graph *clone = object_new(&graph_kind, NULL);
    clone->is_embedded = true;
    clone->shares = shares_copy(graph->shares);
    for (size_t index = 0; index < graph->nodes.count; index++) {
        const Node *node = graph_node(graph, index);
        Node *copy = graph_add(clone, &node->command, NULL, 0);
        copy->original = node->object.handle;
        copy->hints = node->hints;
    }
    for (size_t index = 0; index < graph->nodes.count; index++) {
        const Node *node = graph_node(graph, index);
        for (size_t edge = 0; edge < node->dependencies.count; edge++)
            handles_add(&graph_node(clone, index)->dependencies,
                        clone->nodes.items[node_dependency(node, edge)->index]);
    }
    return clone;
}

Node *graph_find_clone(const Graph *clone, Handle original) {
    // Unless nodes have been removed since, the clone is at the original's index.
    const Node *hint = object_find(original, &node_kind);
    for (size_t step = 0; hint && step < clone->nodes.count; step++) {
        Node *node = graph_node(clone, (hint->index + step) % clone->nodes.count);
        if (node->original == original)
            return node;
    }
    return NULL;
}

typedef struct Visit {
    enum { UNSEEN, ON_PATH, PLACED } state;
    size_t next_edge;
    const Node *caller;
} Visit;

// Depth first, without recursion: a captured chain may be very long. Gives false for a cycle.
static bool place_after_dependencies(Graph *graph, const Node *node, Visit *visits) {
    while (node) {
        Visit *visit = &visits[node->index];
        visit->state = ON_PATH;
        if (visit->next_edge == node->dependencies.count) {
            visit->state = PLACED;
            handles_add(&graph->order, node->object.handle);
            node = visit->caller;
            continue;
        }
        const Node *next = node_dependency(node, visit->next_edge++);
        if (visits[next->index].state == ON_PATH)
            return false;
        if (visits[next->index].state == UNSEEN) {
            visits[next->index].caller = node;
            node = next;
        }
    }
    return true;
}

Status graph_sort(Graph *graph) {
    handles_clear(&graph->order);
    Visit *visits = zeroed(graph->nodes.count * sizeof *visits);
    Status status = SUCCESS;
    for (size_t index = 0; !status && index < graph->nodes.count; index++) {
        const Node *node = graph_node(graph, index);
        if (visits[index].state == UNSEEN && !place_after_dependencies(graph, node, visits))
            status = ERROR_INVALID_VALUE;
        else if (node->command.kind == COMMAND_GRAPH)
            status = graph_sort(object_find(node->command.subject, &graph_kind));
    }
    free(visits);
    return status;
}

Status graph_run(Context *context, Queue *queue, Graph *graph) {
    // Launches of one executable never overlap, whatever their streams.
    TRY(queue_follow(queue, graph->last_launch));
    Status status = SUCCESS;
    for (size_t index = 0; !status && index < graph->order.count; index++) {
        const Node *node = object_find(graph->order.items[index], &node_kind);
        if (!node->is_disabled)
            status = command_run(context, queue, &node->command);
    }
    graph->last_launch = queue_tail(queue);
    return status;
}
