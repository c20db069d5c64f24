// A function's basic blocks, and which of them dominate which.
#pragma once

#include "ir/ir.h"

enum { NO_BLOCK = UINT32_MAX };

typedef ARRAY(uint32_t) BlockList;

typedef struct Block {
    uint32_t first, end; // instructions in Function.body; a label starts a block, and a branch ends one
    BlockList successors, predecessors;
    uint32_t order;       // position in Cfg.order, or NO_BLOCK if unreachable
    uint32_t dominator;   // the immediate one; the entry's is itself
    uint32_t enter, size; // the block's subtree in a preorder walk of the dominator tree
} Block;

typedef struct Cfg {
    // In the order of the text, so a block falls through to the next. The first is the entry, which nothing
    // branches to. The last is empty, and stands for the end of the body.
    ARRAY(Block) blocks;
    BlockList order; // the reachable blocks, in reverse postorder
    uint32_t *block_of_label;
} Cfg;

// Stale once the body changes.
Cfg build_cfg(Arena *arena, const Function *function);

// For a graph made by hand: add its edges, then work out the order and the dominators.
void add_edge(Arena *arena, Cfg *cfg, uint32_t from, uint32_t to);
void order_cfg(Arena *arena, Cfg *cfg);

// Both must be reachable.
uint32_t common_dominator(const Cfg *cfg, uint32_t a, uint32_t b);

// Both must be reachable. A block dominates itself.
static inline bool dominates(const Cfg *cfg, uint32_t a, uint32_t b) {
    const Block *blocks = cfg->blocks.items;
    return blocks[b].enter - blocks[a].enter < blocks[a].size;
}
