// The memory of a graph's allocation nodes. It is set aside when the node is added, since the program gets
// its address then, and stays until no node names it and the program has freed it.
#pragma once

#include "runtime_stub/graphs/graph.h"
#include "runtime_stub/memory/memory_pool.h"

MemoryPool *graph_pool(Device *device);

// Gives the command of a node that will follow `dependencies`, and its address. The caller must add that
// node.
Status graph_plan_allocation(Graph *graph, Handles dependencies, Device *device, size_t size,
                             Command *command, char **address);
Status graph_plan_free(const Graph *graph, const char *address, Command *command);

// Whether an earlier launch allocated something that is still to be freed.
bool graph_holds_memory(const Graph *graph);
