// Finds how each value and branch may differ between lanes, and which depend on a poll.
//
// The IR is not in SSA form, so a place has one variation throughout. It takes on that of its writes'
// operands, and that of the branches and loop exits that decide which write a lane saw last.
#include "passes/waits/waits.h"

#include <string.h>

enum { LANE_BITS = 5, WARP_MASK = WARP_SIZE - 1, ANY_VARIATION = (1 << VARIATION_BITS) - 1 };

typedef struct Extent {
    uint32_t home;                  // the nearest block that dominates every access
    uint32_t first_read, last_read; // positions
} Extent;

// For each bit, the latest position, plus one, of a branch that has the bit and decides whether a block runs.
typedef struct Control {
    uint32_t latest[VARIATION_BITS];
} Control;

typedef struct Analysis {
    Waits *w;
    Extent *extents;
    // Beside the blocks.
    Control *control;
    Variation *possible; // all, unless only one warp or thread can be in the block
    bool *matters;       // a site or a poll may follow
    Variation *leaving;  // beside the loops: as Waits.exits, for the exits that matter
    // What has been stored to the lane's own stack, and the polled values among the block's shared memory.
    Variation stack, shared;
    bool has_stack, changed;
} Analysis;

static void widen(Analysis *a, Variation *variation, Variation more) {
    a->changed |= more & ~*variation;
    *variation |= more;
}

static Variation scrambled(Variation variation) {
    return variation & BY_INDEX ? (variation & ~BY_INDEX) | BY_LANE : variation;
}

static Variation special_variation(const Operand *operand) {
    switch ((Special)operand->index) {
    case SPECIAL_tid:
        return BY_WARP | (operand->value ? BY_ROW : BY_INDEX);
    case SPECIAL_laneid:
        return BY_WARP | BY_INDEX;
    case SPECIAL_warpid:
        return BY_WARP;
    case SPECIAL_lanemask_eq:
    case SPECIAL_lanemask_le:
    case SPECIAL_lanemask_lt:
    case SPECIAL_lanemask_ge:
    case SPECIAL_lanemask_gt:
        return BY_WARP | BY_LANE;
    default:
        return 0;
    }
}

static Variation operand_variation(const Waits *w, const Operand *operand) {
    if (operand->kind == OPERAND_SPECIAL)
        return special_variation(operand);
    return operand->kind == OPERAND_REGISTER ? w->places[operand->index] : 0;
}

static Variation read_variation(const Waits *w, const Instruction *instruction) {
    Variation variation = 0;
    Accesses accesses = accesses_of(&w->values, instruction);
    FOR_EACH (access, accesses)
        variation |= access->writes ? 0 : w->places[access->place];
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const Operand *operand = &instruction->operands[i];
        variation |= operand->is_result ? 0 : operand_variation(w, operand);
        for (uint32_t j = 0; operand->kind == OPERAND_VECTOR && j < operand->count; j++)
            variation |= operand->is_result ? 0 : operand_variation(w, &operand->items[j]);
    }
    return variation;
}

// How many of the lowest bits of its first operand have no effect on the result.
static unsigned ignored_bits(const Waits *w, const Instruction *instruction) {
    const Operation *operation = instruction->operation;
    uint32_t constant;
    if (instruction->operand_count < 3 || !constant_in(&w->values, instruction->operands[2], &constant))
        return 0;
    switch (operation->opcode) {
    case OP_shr:
    case OP_bfe:
        return constant;
    case OP_setp:
        if (has_word(operation, "le") || has_word(operation, "gt"))
            constant++;
        else if (!has_word(operation, "lt") && !has_word(operation, "ge"))
            return 0;
        break;
    case OP_and:
    case OP_div:
        break;
    default:
        return 0;
    }
    return constant ? (unsigned)__builtin_ctz(constant) : 32;
}

// An unknown offset, such as the block's first index, is taken to be a multiple of 32.
static bool keeps_lane_number(const Waits *w, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    uint32_t constant;
    switch (instruction->operation->opcode) {
    case OP_mov:
    case OP_cvt:
        return true;
    case OP_ld:
    case OP_st:
        return instruction->operation->space == SPACE_PARAM;
    case OP_and:
        return constant_in(&w->values, operands[2], &constant) && (constant & WARP_MASK) == WARP_MASK;
    case OP_add:
    case OP_or:
        if (constant_in(&w->values, operands[2], &constant))
            return !(constant & WARP_MASK);
        return !(operand_variation(w, &operands[1]) & operand_variation(w, &operands[2]) & BY_INDEX);
    case OP_mad:
        return !((operand_variation(w, &operands[1]) | operand_variation(w, &operands[2])) & BY_INDEX);
    default:
        return false;
    }
}

static Variation warp_variation(const Waits *w, const Instruction *instruction, Variation read) {
    const Operand *mask = member_mask_of(instruction), *operands = instruction->operands;
    Variation agreed = BY_WARP | (read & BY_POLL);
    if (mask && operand_variation(w, mask) & WITHIN_WARP)
        agreed |= BY_TILE;
    uint32_t clamp;
    switch (instruction->operation->opcode) {
    case OP_shfl:
        if (!has_word(instruction->operation, "idx"))
            return agreed | BY_LANE;
        if (!constant_in(&w->values, operands[3], &clamp) || clamp != WARP_MASK)
            agreed |= BY_TILE;
        else if (!operand_variation(w, &operands[1])) // as CUTLASS does with the block's own values
            return read & BY_POLL;
        return agreed | scrambled(operand_variation(w, &operands[2]));
    case OP_match:
        return agreed | BY_VOTE | (has_word(instruction->operation, "any") ? BY_LANE : 0);
    case OP_vote:
    case OP_activemask:
        return agreed | BY_VOTE;
    case OP_redux:
    case OP_wave:
        return agreed;
    default:
        return agreed | BY_LANE;
    }
}

static bool may_use_stack(const Analysis *a, const Instruction *instruction) {
    Space space = instruction->operation->space;
    return a->has_stack && (space == SPACE_LOCAL || space == SPACE_GENERIC);
}

static Variation result_variation(const Analysis *a, const Instruction *instruction) {
    const Waits *w = a->w;
    Variation read = read_variation(w, instruction);
    if (w->is_poll[number_of(w, instruction)])
        read |= BY_POLL;
    if (w->is_retry_test[number_of(w, instruction)])
        read &= ~BY_POLL;
    if (is_block_barrier(instruction))
        return read & BY_POLL;
    if (is_opcode(instruction, OP_wave) && !is_warp_sync(instruction))
        return scrambled(read);
    if (instruction->operation->effects & CONVERGENT)
        return warp_variation(w, instruction, read);
    unsigned ignored = read & BY_INDEX ? ignored_bits(w, instruction) : 0;
    if (ignored)
        return (read & ~(BY_INDEX | BY_ROW)) | (ignored < LANE_BITS ? BY_TILE : 0);
    if (read & BY_INDEX && !keeps_lane_number(w, instruction))
        read = scrambled(read);
    switch (instruction->operation->opcode) {
    case OP_ld:
        return read | (may_use_stack(a, instruction) ? a->stack : 0) |
               (shared_spaces_of(instruction) & IN_SHARED ? a->shared : 0);
    case OP_call:
        return read | a->stack | BY_WARP | BY_LANE;
    case OP_atom:
    case OP_addc: // the carry flag is not followed
    case OP_subc:
    case OP_madc:
        return read | BY_WARP | BY_LANE;
    case OP_mbarrier:
        return is_strong_read(instruction) ? read : read | BY_WARP | BY_LANE;
    default:
        return read;
    }
}

// Of the branches from a position on.
static Variation control_since(const Analysis *a, uint32_t block, uint32_t position) {
    Variation variation = 0;
    for (unsigned bit = 0; bit < VARIATION_BITS; bit++)
        variation |= (a->control[block].latest[bit] > position) << bit;
    return variation;
}

// Lanes that go where nothing matters are never seen again, so the rest have not parted.
static bool splits_what_matters(const Analysis *a, uint32_t block) {
    unsigned sides = 0;
    FOR_EACH (to, a->w->structure.cfg.blocks.items[block].successors)
        sides += a->matters[*to];
    return sides > 1;
}

static void update_control(Analysis *a, uint32_t block) {
    const Structure *s = &a->w->structure;
    uint32_t *latest = a->control[block].latest;
    FOR_EACH (edge, s->controllers[block]) {
        uint32_t position = s->position[edge->from];
        if (position >= s->position[block])
            continue;
        Variation own =
            a->w->branches[edge->from] & (splits_what_matters(a, edge->from) ? ANY_VARIATION : BY_POLL);
        for (unsigned bit = 0; bit < VARIATION_BITS; bit++) {
            uint32_t other = own >> bit & 1 ? position + 1 : a->control[edge->from].latest[bit];
            latest[bit] = other > latest[bit] ? other : latest[bit];
        }
    }
}

static Variation write_variation(const Analysis *a, uint32_t block, uint32_t place) {
    const Structure *s = &a->w->structure;
    const Extent *extent = &a->extents[place];
    Variation variation =
        a->w->values.only_writer[place] ? 0 : control_since(a, block, s->position[extent->home]);
    for (const Cycle *loop = s->loop_of[block]; loop; loop = loop->parent)
        if (!loop_holds(loop, extent->first_read) || !loop_holds(loop, extent->last_read))
            variation |= a->leaving[loop->index];
    return variation;
}

static void update_memory(Analysis *a, uint32_t block, const Instruction *instruction) {
    if (!is_opcode(instruction, OP_st) && !is_opcode(instruction, OP_call))
        return;
    Variation stored = scrambled(result_variation(a, instruction)) | control_since(a, block, 0);
    for (const Cycle *loop = a->w->structure.loop_of[block]; loop; loop = loop->parent)
        stored |= a->leaving[loop->index];
    if (may_use_stack(a, instruction))
        widen(a, &a->stack, stored);
    if (shared_spaces_of(instruction) & IN_SHARED)
        widen(a, &a->shared, stored & BY_POLL);
}

static void update_block(Analysis *a, uint32_t block) {
    Waits *w = a->w;
    update_control(a, block);
    Instructions instructions = instructions_of(w, block);
    FOR_EACH (instruction, instructions) {
        if (!instruction->operation)
            continue;
        Variation result = result_variation(a, instruction);
        if (instruction->guarded)
            result |= scrambled(w->places[instruction->guard]);
        if (instruction->operation->effects & BRANCHES)
            widen(a, &w->branches[block], scrambled(result) & a->possible[block]);
        Accesses accesses = accesses_of(&w->values, instruction);
        FOR_EACH (access, accesses)
            if (access->writes)
                widen(a, &w->places[access->place], result | write_variation(a, block, access->place));
        update_memory(a, block, instruction);
    }
}

static void update_exits(Analysis *a, const Cycle *loop) {
    FOR_EACH (edge, loop->exits) {
        Variation variation = a->w->branches[edge->from] | control_since(a, edge->from, loop->first);
        widen(a, &a->w->exits[loop->index], variation);
        if (a->matters[edge->to])
            widen(a, &a->leaving[loop->index], variation);
    }
}

static void find_extents(Analysis *a) {
    const Waits *w = a->w;
    a->extents = NEW_ARRAY(w->arena, Extent, w->values.place_count);
    memset(a->extents, 0xff, w->values.place_count * sizeof *a->extents);
    FOR_EACH (block, w->structure.order) {
        Instructions instructions = instructions_of(w, *block);
        FOR_EACH (instruction, instructions) {
            a->matters[*block] |= w->sites[*block] || w->is_poll[number_of(w, instruction)];
            Accesses accesses = accesses_of(&w->values, instruction);
            FOR_EACH (access, accesses) {
                Extent *extent = &a->extents[access->place];
                if (extent->home == NO_BLOCK)
                    extent->home = *block;
                while (!dominates(&w->structure.cfg, extent->home, *block))
                    extent->home = w->structure.cfg.blocks.items[extent->home].dominator;
                if (!access->writes)
                    extent->last_read = w->structure.position[*block];
                if (!access->writes && extent->first_read == NO_BLOCK)
                    extent->first_read = extent->last_read;
            }
        }
    }
    mark_predecessors(w->arena, &w->structure, a->matters, NULL);
}

static void seed_places(Analysis *a, const Variation *parameters) {
    const Function *function = a->w->function;
    a->has_stack = !function->is_kernel;
    a->stack = function->is_kernel ? 0 : BY_WARP | BY_LANE;
    FOR_EACH (variable, function->variables)
        a->has_stack |= variable->space == SPACE_LOCAL;
    FOR_EACH (instruction, function->body)
        a->has_stack |= is_opcode(instruction, OP_alloca);
    for (uint32_t i = function->result_count; i < function->result_count + function->parameter_count; i++) {
        const Variable *parameter = &function->variables.items[i];
        a->w->places[parameter->space == SPACE_REG ? parameter->reg : function->registers.count + i] =
            parameters[i];
    }
}

void find_divergence(Waits *w, const Variation *parameters) {
    const Structure *s = &w->structure;
    uint32_t blocks = s->cfg.blocks.count;
    bool shares_waves = w->unit->target->processor->wave_size > WARP_SIZE;
    w->in_wave = WITHIN_WARP | (shares_waves ? BY_WARP : 0);
    w->places = NEW_ARRAY(w->arena, Variation, w->values.place_count);
    w->branches = NEW_ARRAY(w->arena, Variation, blocks);
    w->exits = NEW_ARRAY(w->arena, Variation, s->loops.count);
    Analysis a = {.w = w,
                  .control = NEW_ARRAY(w->arena, Control, blocks),
                  .possible = find_possible_variations(w),
                  .matters = new_block_set(w),
                  .leaving = NEW_ARRAY(w->arena, Variation, s->loops.count)};
    find_extents(&a);
    seed_places(&a, parameters);
    do {
        a.changed = false;
        FOR_EACH (block, s->order)
            update_block(&a, *block);
        FOR_EACH (loop, s->loops)
            update_exits(&a, *loop);
    } while (a.changed);
}
