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

// Postdominance is taken within one iteration, because that is how a wave runs: lanes that go round early
// wait for the rest of the iteration. So back edges lead to a latch node for their loop, numbered after the
// blocks, which leads to the loop's exits.
static uint32_t node_after(const Structure *s, Edge edge) {
    bool goes_back = s->position[edge.to] <= s->position[edge.from];
    return goes_back ? s->end + 1 + s->loop_of[edge.to]->index : edge.to;
}

// To a node's number in the reversed graph, whose entry must be 0, and back.
static uint32_t mirrored(const Structure *s, uint32_t node) {
    return node <= s->end ? s->end - node : node;
}

static uint32_t *find_postdominators(Arena *arena, const Structure *s) {
    uint32_t count = s->cfg.blocks.count + s->loops.count;
    Cfg reversed = {.blocks = {NEW_ARRAY(arena, Block, count), count, count}};
    FOR_EACH (from, s->order)
        FOR_EACH (to, s->cfg.blocks.items[*from].successors)
            add_edge(arena, &reversed, mirrored(s, node_after(s, (Edge){*from, *to})), mirrored(s, *from));
    FOR_EACH (loop, s->loops) {
        uint32_t latch = s->end + 1 + (*loop)->index;
        FOR_EACH (edge, (*loop)->exits)
            add_edge(arena, &reversed, mirrored(s, node_after(s, *edge)), latch);
        if (!(*loop)->exits.count)
            add_edge(arena, &reversed, 0, latch);
    }
    order_cfg(arena, &reversed);
    uint32_t *postdominators = NEW_ARRAY(arena, uint32_t, count);
    for (uint32_t node = 0; node < count; node++) {
        uint32_t dominator = reversed.blocks.items[mirrored(s, node)].dominator;
        postdominators[node] = dominator == NO_BLOCK ? s->end : mirrored(s, dominator);
    }
    return postdominators;
}

static void find_controllers(Arena *arena, Structure *s) {
    const uint32_t *postdominators = find_postdominators(arena, s);
    FOR_EACH (from, s->order) {
        uint32_t join = postdominators[*from];
        const BlockList *successors = &s->cfg.blocks.items[*from].successors;
        for (uint32_t i = 0; successors->count > 1 && i < successors->count; i++) {
            Edge edge = {*from, successors->items[i]};
            for (uint32_t node = node_after(s, edge); node != join; node = postdominators[node]) {
                uint32_t block = node <= s->end ? node : s->loops.items[node - s->end - 1]->header;
                PUSH(arena, s->controllers[block], edge);
            }
        }
        while (join > s->end)
            join = postdominators[join];
        s->postdominator[*from] = join;
    }
    s->postdominator[s->end] = s->end;
}

static void lead_returns_to_end(Arena *arena, const Function *function, Structure *s) {
    bool returns = false;
    FOR_EACH (index, s->cfg.order) {
        const Block *block = &s->cfg.blocks.items[*index];
        const Operation *last =
            block->end > block->first ? function->body.items[block->end - 1].operation : NULL;
        if (last && (last->opcode == OP_ret || last->opcode == OP_exit)) {
            add_edge(arena, &s->cfg, *index, s->end);
            returns = true;
        }
    }
    if (returns)
        order_cfg(arena, &s->cfg);
}

Structure find_structure(Arena *arena, const Function *function) {
    Structure s = {.cfg = build_cfg(arena, function)};
    uint32_t count = s.cfg.blocks.count;
    s.end = count - 1;
    s.position = NEW_ARRAY(arena, uint32_t, count);
    s.loop_of = NEW_ARRAY(arena, Cycle *, count);
    s.postdominator = NEW_ARRAY(arena, uint32_t, count);
    s.controllers = NEW_ARRAY(arena, EdgeList, count);
    lead_returns_to_end(arena, function, &s);
    find_loops(arena, &s);
    order_by_loop(arena, &s);
    find_exits(arena, &s);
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
