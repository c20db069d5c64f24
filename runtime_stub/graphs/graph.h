// A graph of commands. A launch submits them to one queue, in an order that respects every dependency.
#pragma once

#include "runtime_stub/command.h"
#include "runtime_stub/graphs/user_object.h"

typedef struct Graph {
    Object object;
    Handles nodes; // as they were added
    Handles order; // as they run; set by graph_sort()
    Ticket last_launch;
    Shares shares;
    Handle executable; // the last that was made from it
    bool is_capturing, has_memory_nodes;
    bool is_embedded; // in another graph or an executable, which will destroy it
} Graph;

typedef struct Node {
    Object object;
    Graph *graph;
    size_t index; // in graph->nodes
    Command command;
    Handles dependencies;
    Handle original; // that it was cloned from
    LaunchHints hints;
    bool is_disabled;
    bool is_memory_taken; // what it frees, by a later node
} Node;

// An instantiated graph.
typedef struct Executable {
    Object object;
    Graph *graph;
    uint64_t flags;
} Executable;

extern const ObjectKind graph_kind, node_kind, executable_kind;

static inline Node *graph_node(const Graph *graph, size_t index) {
    return object_find(graph->nodes.items[index], &node_kind);
}

static inline Node *node_dependency(const Node *node, size_t edge) {
    return object_find(node->dependencies.items[edge], &node_kind);
}

Status node_of_kind(Handle handle, CommandKind kind, Node **node);

// Whether each is a node of `graph`, named once.
bool graph_has_nodes(const Graph *graph, const Handle *nodes, size_t count);
Node *graph_add(Graph *graph, const Command *command, const Handle *dependencies, size_t count);
void graph_remove(Node *node);
void node_set_command(Node *node, const Command *command);

// The clone is marked as embedded.
Graph *graph_clone(const Graph *graph);
Node *graph_find_clone(const Graph *clone, Handle original);

// Sorts the graph and those inside it. Fails if there is a cycle.
Status graph_sort(Graph *graph);
Status graph_run(Context *context, Queue *queue, Graph *graph);
