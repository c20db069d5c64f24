// Finds polls, the reads in loops that may be waiting for another thread, and the loops that spin on them.
//
// Most atomics in loops wait for nobody. The three common kinds are recognised, and all else is a poll.
#include "passes/waits/waits.h"

enum { MAX_ADDRESS_STEPS = 64 };

// What a loop holds outside its inner loops.
typedef struct LoopFacts {
    bool has_fence, has_plain_access;
    ARRAY(const Instruction *) writes; // to memory
    Map last_writes;                   // from places to instructions
} LoopFacts;

typedef struct Scan {
    Waits *w;
    LoopFacts *loops;
} Scan;

static const Operand *address_of(const Instruction *instruction) {
    for (unsigned i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].is_address)
            return &instruction->operands[i];
    return NULL;
}

static void scan_instruction(Scan *scan, const Cycle *loop, const Instruction *instruction) {
    Waits *w = scan->w;
    LoopFacts *facts = &scan->loops[loop->index];
    facts->has_fence |= is_fence(instruction);
    if (address_of(instruction) && signalled_spaces(w->unit->module, instruction))
        PUSH(w->arena, facts->writes, instruction);
    bool is_plain = (is_opcode(instruction, OP_ld) || is_opcode(instruction, OP_st)) &&
                    shared_spaces_of(instruction) && !is_strong_read(instruction);
    for (const Cycle *around = loop; is_plain && around; around = around->parent)
        scan->loops[around->index].has_plain_access = true;
    Accesses accesses = accesses_of(&w->values, instruction);
    FOR_EACH (access, accesses)
        if (access->writes)
            *map_slot(w->arena, &facts->last_writes, &access->place, sizeof access->place) =
                (void *)instruction;
}

// As a lock's release or a semaphore's undoing would.
static bool loop_writes_same_address(const Scan *scan, const Cycle *loop, const Instruction *atomic) {
    FOR_EACH (write, scan->loops[loop->index].writes)
        if (*write != atomic && address_of(*write)->value == atomic->operands[1].value &&
            same_original(&scan->w->values, *address_of(*write), atomic->operands[1]))
            return true;
    return false;
}

static const Instruction *write_in_loop(const Scan *scan, const Cycle *loop, uint32_t place) {
    return map_get(&scan->loops[loop->index].last_writes, &place, sizeof place);
}

// Whether the value comes from one that the loop carries round. Gives up, with false, after `steps` places.
static bool changes_in_loop(const Scan *scan, const Cycle *loop, uint32_t place, unsigned *steps) {
    if (!*steps || !write_in_loop(scan, loop, place))
        return false;
    --*steps;
    const Instruction *writer = scan->w->values.only_writer[place];
    if (!writer)
        return true;
    Accesses accesses = accesses_of(&scan->w->values, writer);
    FOR_EACH (access, accesses)
        if (!access->writes && changes_in_loop(scan, loop, access->place, steps))
            return true;
    return false;
}

static bool address_moves(const Scan *scan, const Cycle *loop, const Instruction *access) {
    const Operand *address = address_of(access);
    unsigned steps = MAX_ADDRESS_STEPS;
    return address->kind == OPERAND_REGISTER && changes_in_loop(scan, loop, address->index, &steps);
}

// Puts a value in the first free slot, as a hash table does.
static bool is_probe(const Scan *scan, const Cycle *loop, const Instruction *swap) {
    uint32_t bits;
    return !constant_in(&scan->w->values, swap->operands[3], &bits) && address_moves(scan, loop, swap) &&
           !loop_writes_same_address(scan, loop, swap);
}

// Draws the next piece of work from a counter.
static bool is_ticket(const Scan *scan, const Cycle *loop, const Instruction *atomic) {
    uint32_t step;
    return HAS(atomic->operation, add) && constant_in(&scan->w->values, atomic->operands[2], &step) && step &&
           scan->loops[loop->index].has_plain_access && !loop_writes_same_address(scan, loop, atomic);
}

// Whether the swap expects what the loop last saw at its address.
static bool expects_last_seen(const Scan *scan, const Cycle *loop, const Instruction *swap) {
    const Values *values = &scan->w->values;
    Operand expected = original_of(values, swap->operands[2]);
    const Instruction *write =
        expected.kind == OPERAND_REGISTER ? write_in_loop(scan, loop, expected.index) : NULL;
    if (is_opcode(write, OP_ld))
        return same_original(values, write->operands[1], swap->operands[1]);
    return write == swap ||
           (is_opcode(write, OP_mov) && same_original(values, write->operands[1], swap->operands[0]));
}

static bool tests_swap(const Values *values, const Instruction *test, const Instruction *swap) {
    if (!is_opcode(test, OP_setp))
        return false;
    for (unsigned i = 0; i < 2; i++)
        if (same_original(values, test->operands[1 + i], swap->operands[0]) &&
            (same_original(values, test->operands[2 - i], swap->operands[2]) ||
             // The old result is kept in a copy, so both have one original.
             same_original(values, test->operands[2 - i], swap->operands[0])))
            return true;
    return false;
}

// The comparison by which the swap's success always ends the loop, or NULL.
static const Instruction *find_retry_test(const Waits *w, const Cycle *loop, const Instruction *swap) {
    FOR_EACH (edge, loop->exits) {
        Instructions block = instructions_of(w, edge->from);
        const Instruction *branch = &block.items[block.count - 1];
        if (!branch->guarded)
            continue;
        const Instruction *test = producer_of(&w->values, register_operand(TYPE_pred, branch->guard));
        if (tests_swap(&w->values, test, swap))
            return test;
        for (unsigned i = 1; i <= 2 && (is_opcode(test, OP_and) || is_opcode(test, OP_or)); i++) {
            const Instruction *part = producer_of(&w->values, test->operands[i]);
            if (tests_swap(&w->values, part, swap) &&
                has_word(part->operation, "eq") == is_opcode(test, OP_or))
                return part;
        }
    }
    return NULL;
}

static bool may_wait(const Scan *scan, const Cycle *loop, const Instruction *instruction) {
    Waits *w = scan->w;
    if (is_opcode(instruction, OP_ld) && !is_strong_read(instruction))
        return scan->loops[loop->index].has_fence && shared_spaces_of(instruction) &&
               !HAS(instruction->operation, nc) && !address_moves(scan, loop, instruction);
    if (!is_opcode(instruction, OP_atom))
        return is_strong_read(instruction) || callee_summary(w->summaries, instruction) & HOLDS_STRONG_READ;
    if (!has_word(instruction->operation, "cas"))
        return !is_ticket(scan, loop, instruction);
    const Instruction *test =
        expects_last_seen(scan, loop, instruction) ? find_retry_test(w, loop, instruction) : NULL;
    if (test)
        w->is_retry_test[number_of(w, test)] = true;
    return !test && !is_probe(scan, loop, instruction);
}

void find_polls(Waits *w) {
    const Structure *s = &w->structure;
    Scan scan = {.w = w, .loops = NEW_ARRAY(w->arena, LoopFacts, s->loops.count)};
    w->is_poll = NEW_ARRAY(w->arena, bool, w->function->body.count);
    w->is_retry_test = NEW_ARRAY(w->arena, bool, w->function->body.count);
    if (!(w->summary & HOLDS_STRONG_READ))
        return;
    for (int judging = 0; judging < 2; judging++)
        FOR_EACH (block, s->order) {
            const Cycle *loop = s->loop_of[*block];
            Instructions instructions = instructions_of(w, *block);
            for (uint32_t i = 0; loop && i < instructions.count; i++) {
                const Instruction *instruction = &instructions.items[i];
                if (judging)
                    w->is_poll[number_of(w, instruction)] = may_wait(&scan, loop, instruction);
                else
                    scan_instruction(&scan, loop, instruction);
            }
        }
}

// Then the whole block takes each turn together, and nobody is left behind.
static bool always_meets_barrier(const Waits *w, const Cycle *loop) {
    const Cfg *cfg = &w->structure.cfg;
    uint32_t common = NO_BLOCK;
    FOR_EACH (from, cfg->blocks.items[loop->header].predecessors)
        if (loop_holds(loop, w->structure.position[*from]))
            common = common == NO_BLOCK ? *from : common_dominator(cfg, common, *from);
    for (; loop_holds(loop, w->structure.position[common]); common = cfg->blocks.items[common].dominator)
        if (is_block_barrier(w->sites[common]))
            return true;
    return false;
}

// A loop with no way out may still be serving others.
static bool ends_by_poll(const Waits *w, const Cycle *loop) {
    return !loop->exits.count || w->exits[loop->index] & BY_POLL;
}

bool polls_global_memory(const Waits *w) {
    FOR_EACH (block, w->structure.order) {
        const Cycle *loop = w->structure.loop_of[*block];
        Instructions instructions = instructions_of(w, *block);
        FOR_EACH (instruction, instructions) {
            if (!w->is_poll[number_of(w, instruction)] || !(shared_spaces_of(instruction) & IN_GLOBAL))
                continue;
            // One thread may read for its block, and hand the value on through shared memory.
            const Operation *op = instruction->operation;
            if (op->opcode == OP_ld && (HAS(op, volatile) || HAS(op, relaxed) || HAS(op, acquire)))
                return true;
            for (const Cycle *around = loop; around; around = around->parent)
                if (ends_by_poll(w, around))
                    return true;
        }
    }
    return false;
}

void find_spins(Waits *w) {
    w->spins = NEW_ARRAY(w->arena, bool, w->structure.loops.count);
    FOR_EACH (entry, w->structure.loops) {
        const Cycle *loop = *entry;
        if (!ends_by_poll(w, loop) || always_meets_barrier(w, loop))
            continue;
        BlockList blocks = blocks_of(w, loop);
        FOR_EACH (block, blocks) {
            Instructions instructions = instructions_of(w, *block);
            FOR_EACH (instruction, instructions)
                if (w->is_poll[number_of(w, instruction)]) {
                    w->spins[loop->index] = true;
                    w->polled_spaces |= shared_spaces_of(instruction);
                }
        }
    }
}
