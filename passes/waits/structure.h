// A function's loops, postdominators and control dependences.
#pragma once

#include "passes/cfg.h"

typedef struct Edge {
    uint32_t from, to;
} Edge;

typedef ARRAY(Edge) EdgeList;

// In an irreducible loop, the header is just the first block.
typedef struct Cycle {
    struct Cycle *parent;
    uint32_t index, header;
    uint32_t first, size; // its blocks in Structure.order
    EdgeList exits;
} Cycle;

typedef struct Structure {
    Cfg cfg;
    uint32_t end; // the block that stands for the end of the body
    // The reachable blocks. Only a loop's back edges go backwards, and each loop's blocks are together.
    BlockList order;
    ARRAY(Cycle *) loops; // inner ones first
    // Beside Cfg.blocks.
    uint32_t *position; // in `order`, or NO_BLOCK
    Cycle **loop_of;    // the innermost, or NULL
    uint32_t *postdominator;
    EdgeList *controllers; // the edges that decide whether it runs in an iteration; a header's, whether again
} Structure;

// In its Cfg, ret and exit lead to the end.
Structure find_structure(Arena *arena, const Function *function);

static inline bool loop_holds(const Cycle *loop, uint32_t position) {
    return position - loop->first < loop->size;
}

static inline bool is_reachable(const Structure *structure, uint32_t block) {
    return structure->position[block] != NO_BLOCK;
}

// The loop of which the block is the header, or NULL.
static inline Cycle *loop_headed_by(const Structure *structure, uint32_t block) {
    Cycle *loop = structure->loop_of[block];
    return loop && loop->header == block ? loop : NULL;
}

// Also marks each block that reaches a marked one. Blocks in `walls`, which may be NULL, stay as they are.
void mark_predecessors(Arena *arena, const Structure *structure, bool *marked, const bool *walls);
