// A function's loops, postdominators and control dependences.
#include "passes/waits/structure.h"

static Cycle *outermost(Cycle *loop) {
    while (loop && loop->parent)
        loop = loop->parent;
    return loop;
}

// Pushes the predecessors that come no earlier than the header.
static void push_later_predecessors(Arena *arena, const Cfg *cfg, BlockList *stack, uint32_t block,
                                    uint32_t header) {
    const Block *blocks = cfg->blocks.items;
    FOR_EACH (from, blocks[block].predecessors)
        if (blocks[*from].order != NO_BLOCK && blocks[*from].order >= blocks[header].order)
            PUSH(arena, *stack, *from);
}

// A loop is what reaches a back edge without coming before its header.
static void find_loops(Arena *arena, Structure *s) {
    uint32_t *last_loop = NEW_ARRAY(arena, uint32_t, s->cfg.blocks.count); // as its index plus one
    BlockList stack = {0};
    for (uint32_t i = s->cfg.order.count; i--;) {
        uint32_t header = s->cfg.order.items[i];
        push_later_predecessors(arena, &s->cfg, &stack, header, header);
        if (!stack.count)
            continue;
        Cycle *loop = NEW(arena, Cycle);
        *loop = (Cycle){.index = s->loops.count, .header = header};
        PUSH(arena, s->loops, loop);
        PUSH(arena, stack, header);
        while (stack.count) {
            uint32_t block = stack.items[--stack.count];
            if (last_loop[block] == s->loops.count)
                continue;
            last_loop[block] = s->loops.count;
            loop->size++;
            push_later_predecessors(arena, &s->cfg, &stack, block, header);
            Cycle *inner = outermost(s->loop_of[block]);
            if (!inner) {
                s->loop_of[block] = loop;
            } else if (inner != loop) {
                inner->parent = loop;
                PUSH(arena, stack, inner->header);
            }
        }
    }
}

static void order_by_loop(Arena *arena, Structure *s) {
    uint32_t count = s->cfg.order.count, outside = 0;
    uint32_t *next = NEW_ARRAY(arena, uint32_t, s->loops.count);
    s->order = (BlockList){NEW_ARRAY(arena, uint32_t, count), count, count};
    for (uint32_t i = 0; i < s->cfg.blocks.count; i++)
        s->position[i] = NO_BLOCK;
    FOR_EACH (block, s->cfg.order) {
        Cycle *loop = s->loop_of[*block];
        if (loop_headed_by(s, *block)) {
            uint32_t *around = loop->parent ? &next[loop->parent->index] : &outside;
            next[loop->index] = loop->first = *around;
            *around += loop->size;
        }
        s->position[*block] = loop ? next[loop->index]++ : outside++;
        s->order.items[s->position[*block]] = *block;
    }
}

static void find_exits(Arena *arena, Structure *s) {
    FOR_EACH (from, s->order)
        FOR_EACH (to, s->cfg.blocks.items[*from].successors)
            for (Cycle *loop = s->loop_of[*from]; loop && !loop_holds(loop, s->position[*to]);
                 loop = loop->parent)
                PUSH(arena, loop->exits, (Edge){*from, *to});
}

// The dominators of the reversed graph, in which block i is numbered end - i.
static void find_postdominators(Arena *arena, Structure *s) {
    uint32_t count = s->cfg.blocks.count;
    Cfg reversed = {.blocks = {NEW_ARRAY(arena, Block, count), count, count}};
    FOR_EACH (from, s->order)
        FOR_EACH (to, s->cfg.blocks.items[*from].successors)
            add_edge(arena, &reversed, s->end - *to, s->end - *from);
    FOR_EACH (loop, s->loops)
        if (!(*loop)->exits.count)
            add_edge(arena, &reversed, 0, s->end - s->order.items[(*loop)->first + (*loop)->size - 1]);
    order_cfg(arena, &reversed);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t dominator = reversed.blocks.items[s->end - i].dominator;
        s->postdominator[i] = dominator == NO_BLOCK ? s->end : s->end - dominator;
    }
}

static void find_controllers(Arena *arena, Structure *s) {
    FOR_EACH (from, s->order) {
        const BlockList *successors = &s->cfg.blocks.items[*from].successors;
        for (uint32_t i = 0; successors->count > 1 && i < successors->count; i++)
            for (uint32_t block = successors->items[i]; block != s->postdominator[*from] && block != s->end;
                 block = s->postdominator[block])
                PUSH(arena, s->controllers[block], (Edge){*from, successors->items[i]});
    }
}

Structure find_structure(Arena *arena, const Function *function) {
    Structure s = {.cfg = build_cfg(arena, function)};
    uint32_t count = s.cfg.blocks.count;
    s.end = count - 1;
    s.position = NEW_ARRAY(arena, uint32_t, count);
    s.loop_of = NEW_ARRAY(arena, Cycle *, count);
    s.postdominator = NEW_ARRAY(arena, uint32_t, count);
    s.controllers = NEW_ARRAY(arena, EdgeList, count);
    find_loops(arena, &s);
    order_by_loop(arena, &s);
    find_exits(arena, &s);
    find_postdominators(arena, &s);
    find_controllers(arena, &s);
    return s;
}

void mark_predecessors(Arena *arena, const Structure *structure, bool *marked, const bool *walls) {
    BlockList stack = {0};
    FOR_EACH (block, structure->order)
        if (marked[*block])
            PUSH(arena, stack, *block);
    while (stack.count) {
        const Block *block = &structure->cfg.blocks.items[stack.items[--stack.count]];
        FOR_EACH (from, block->predecessors)
            if (!marked[*from] && !(walls && walls[*from])) {
                marked[*from] = true;
                PUSH(arena, stack, *from);
            }
    }
}
