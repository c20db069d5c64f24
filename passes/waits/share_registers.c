// Merges the registers that carry values between the segments of a dispatch loop.
//
// LLVM cannot tell which segment follows which, so it keeps every such register alive throughout the loop.
// But a thread still runs in the original order, so registers whose lives never overlap there can be the same
// one.
#include "passes/waits/waits.h"

typedef struct Life {
    BlockList needed_by, killed_in; // blocks that read it before writing it, and that overwrite it
    uint32_t first, last;           // positions
    bool is_used, is_fixed, crosses;
    uint32_t renamed;
} Life;

typedef struct Sharing {
    Waits *w;
    const uint32_t *segment_of;
    Life *lives;
    uint32_t *killed, *reached; // beside the blocks: the register's number plus one
} Sharing;

static void extend(Life *life, uint32_t position) {
    life->first = life->is_used && life->first < position ? life->first : position;
    life->last = life->is_used && life->last > position ? life->last : position;
    life->is_used = true;
}

static bool ends_with(const BlockList *list, uint32_t block) {
    return list->count && list->items[list->count - 1] == block;
}

static void note_accesses(Sharing *sharing, uint32_t block, const Instruction *instruction) {
    Waits *w = sharing->w;
    Accesses accesses = accesses_of(&w->values, instruction);
    FOR_EACH (access, accesses) {
        if (access->place >= w->function->registers.count)
            continue;
        Life *life = &sharing->lives[access->place];
        life->is_fixed |= sharing->segment_of[block] == NO_BLOCK;
        extend(life, w->structure.position[block]);
        if (life->is_fixed || ends_with(&life->killed_in, block))
            continue;
        if (access->writes && !instruction->guarded)
            PUSH(w->arena, life->killed_in, block);
        else if (!ends_with(&life->needed_by, block))
            PUSH(w->arena, life->needed_by, block);
    }
}

static void trace_life(Sharing *sharing, uint32_t index) {
    const Structure *s = &sharing->w->structure;
    Life *life = &sharing->lives[index];
    FOR_EACH (block, life->killed_in)
        sharing->killed[*block] = index + 1;
    while (life->needed_by.count) {
        uint32_t block = life->needed_by.items[--life->needed_by.count];
        life->crosses |= sharing->segment_of[block] == block;
        FOR_EACH (from, s->cfg.blocks.items[block].predecessors) {
            if (sharing->segment_of[*from] == NO_BLOCK || sharing->reached[*from] == index + 1)
                continue;
            sharing->reached[*from] = index + 1;
            extend(life, s->position[*from]);
            if (sharing->killed[*from] != index + 1)
                PUSH(sharing->w->arena, life->needed_by, *from);
        }
    }
}

// A linear scan, with a pool of free registers for each type.
static void assign_registers(Sharing *sharing) {
    Waits *w = sharing->w;
    uint32_t positions = w->structure.order.count;
    BlockList *born = NEW_ARRAY(w->arena, BlockList, positions),
              *dead = NEW_ARRAY(w->arena, BlockList, positions);
    for (uint32_t i = 0; i < w->function->registers.count; i++)
        if (sharing->lives[i].crosses) {
            PUSH(w->arena, born[sharing->lives[i].first], i);
            PUSH(w->arena, dead[sharing->lives[i].last], i);
        }
    BlockList pools[TYPE_COUNT] = {0};
    for (uint32_t position = 0; position < positions; position++) {
        FOR_EACH (index, born[position]) {
            BlockList *pool = &pools[w->function->registers.items[*index].type];
            if (pool->count)
                sharing->lives[*index].renamed = pool->items[--pool->count];
        }
        FOR_EACH (index, dead[position])
            PUSH(w->arena, pools[w->function->registers.items[*index].type], sharing->lives[*index].renamed);
    }
}

static void rename_operand(Operand *operand, void *context) {
    if (operand->kind == OPERAND_REGISTER)
        operand->index = ((const Life *)context)[operand->index].renamed;
}

void share_registers(Waits *w, const uint32_t *segment_of, const bool *fixed) {
    uint32_t count = w->function->registers.count, blocks = w->structure.cfg.blocks.count;
    Sharing sharing = {w, segment_of, NEW_ARRAY(w->arena, Life, count), NEW_ARRAY(w->arena, uint32_t, blocks),
                       NEW_ARRAY(w->arena, uint32_t, blocks)};
    for (uint32_t i = 0; i < count; i++)
        sharing.lives[i] = (Life){.is_fixed = fixed[i], .renamed = i};
    FOR_EACH (block, w->structure.order) {
        Instructions instructions = instructions_of(w, *block);
        FOR_EACH (instruction, instructions)
            note_accesses(&sharing, *block, instruction);
    }
    for (uint32_t i = 0; i < count; i++)
        if (!sharing.lives[i].is_fixed)
            trace_life(&sharing, i);
    assign_registers(&sharing);
    FOR_EACH (instruction, w->function->body) {
        visit_operands(instruction, rename_operand, sharing.lives);
        if (instruction->guarded)
            instruction->guard = sharing.lives[instruction->guard].renamed;
    }
}
