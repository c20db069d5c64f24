// Splits a function into basic blocks, orders them, and finds their dominators.
#include "passes/cfg.h"

static void split_blocks(Arena *arena, const Function *function, Cfg *cfg) {
    PUSH(arena, cfg->blocks, (Block){0});
    bool open = true, has_code = true; // the entry takes no label
    for (uint32_t i = 0; i < function->body.count; i++) {
        const Instruction *instruction = &function->body.items[i];
        const Operation *operation = instruction->operation;
        if (!open || (!operation && has_code))
            PUSH(arena, cfg->blocks, (Block){.first = i});
        cfg->blocks.items[cfg->blocks.count - 1].end = i + 1;
        if (!operation)
            cfg->block_of_label[instruction->operands[0].index] = cfg->blocks.count - 1;
        has_code = operation;
        open = !operation || !(operation->effects & BRANCHES);
    }
    PUSH(arena, cfg->blocks, (Block){.first = function->body.count, .end = function->body.count});
}

void add_edge(Arena *arena, Cfg *cfg, uint32_t from, uint32_t to) {
    BlockList *predecessors = &cfg->blocks.items[to].predecessors;
    if (predecessors->count && predecessors->items[predecessors->count - 1] == from)
        return;
    PUSH(arena, *predecessors, from);
    PUSH(arena, cfg->blocks.items[from].successors, to);
}

static void connect_block(Arena *arena, const Function *function, Cfg *cfg, uint32_t index) {
    const Block *block = &cfg->blocks.items[index];
    const Instruction *last = block->end > block->first ? &function->body.items[block->end - 1] : NULL;
    bool branches = last && last->operation && (last->operation->effects & BRANCHES);
    if (branches && last->operation->opcode == OP_bra)
        add_edge(arena, cfg, index, cfg->block_of_label[last->operands[0].index]);
    if (branches && last->operation->opcode == OP_brx)
        for (uint32_t i = 0; i < last->operands[1].count; i++)
            add_edge(arena, cfg, index, cfg->block_of_label[last->operands[1].items[i].index]);
    // Last, so that reverse postorder keeps to the order of the text where it can.
    if (!branches || last->guarded)
        add_edge(arena, cfg, index, index + 1);
}

static void order_blocks(Arena *arena, Cfg *cfg) {
    Block *blocks = cfg->blocks.items;
    uint32_t count = cfg->blocks.count, unplaced = count, depth = 0;
    uint32_t *stack = NEW_ARRAY(arena, uint32_t, count), *order = NEW_ARRAY(arena, uint32_t, count);
    uint32_t *followed = NEW_ARRAY(arena, uint32_t, count);
    FOR_EACH (block, cfg->blocks) {
        block->order = block->dominator = NO_BLOCK;
        block->size = 0;
    }
    blocks[0].order = 0;
    stack[depth++] = 0;
    while (depth) {
        uint32_t top = stack[depth - 1];
        if (followed[top] == blocks[top].successors.count) {
            order[--unplaced] = stack[--depth];
            continue;
        }
        uint32_t next = blocks[top].successors.items[followed[top]++];
        if (blocks[next].order == NO_BLOCK) {
            blocks[next].order = 0;
            stack[depth++] = next;
        }
    }
    cfg->order = (BlockList){order + unplaced, count - unplaced, count - unplaced};
    for (uint32_t i = 0; i < cfg->order.count; i++)
        blocks[cfg->order.items[i]].order = i;
}

uint32_t common_dominator(const Cfg *cfg, uint32_t a, uint32_t b) {
    const Block *blocks = cfg->blocks.items;
    while (a != b) {
        if (blocks[a].order > blocks[b].order)
            a = blocks[a].dominator;
        else
            b = blocks[b].dominator;
    }
    return a;
}

// Cooper, Harvey and Kennedy's iteration.
static void find_dominators(Cfg *cfg) {
    Block *blocks = cfg->blocks.items;
    blocks[0].dominator = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < cfg->order.count; i++) {
            Block *block = &blocks[cfg->order.items[i]];
            uint32_t dominator = NO_BLOCK;
            // Latest first, so that a block with many predecessors walks up the tree once.
            for (uint32_t j = block->predecessors.count; j--;) {
                uint32_t from = block->predecessors.items[j];
                if (blocks[from].dominator != NO_BLOCK)
                    dominator = dominator == NO_BLOCK ? from : common_dominator(cfg, dominator, from);
            }
            changed |= dominator != block->dominator;
            block->dominator = dominator;
        }
    }
}

static void number_dominator_tree(Arena *arena, Cfg *cfg) {
    Block *blocks = cfg->blocks.items;
    for (uint32_t i = cfg->order.count; i--;) {
        Block *block = &blocks[cfg->order.items[i]];
        block->size++;
        if (i)
            blocks[block->dominator].size += block->size;
    }
    uint32_t *taken = NEW_ARRAY(arena, uint32_t, cfg->blocks.count);
    for (uint32_t i = 1; i < cfg->order.count; i++) {
        Block *block = &blocks[cfg->order.items[i]];
        block->enter = blocks[block->dominator].enter + 1 + taken[block->dominator];
        taken[block->dominator] += block->size;
    }
}

void order_cfg(Arena *arena, Cfg *cfg) {
    order_blocks(arena, cfg);
    find_dominators(cfg);
    number_dominator_tree(arena, cfg);
}

Cfg build_cfg(Arena *arena, const Function *function) {
    Cfg cfg = {.block_of_label = NEW_ARRAY(arena, uint32_t, function->labels.count)};
    split_blocks(arena, function, &cfg);
    for (uint32_t i = 0; i + 1 < cfg.blocks.count; i++)
        connect_block(arena, function, &cfg, i);
    order_cfg(arena, &cfg);
    return cfg;
}
