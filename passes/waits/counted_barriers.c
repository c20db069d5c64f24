// Turns barriers that count their threads into counters in LDS, which warps add to and then poll.
//
// The hardware has one barrier, for all of a block's waves. It still serves each id that never has a count.
#include "passes/waits/waits.h"

enum { BARRIER_IDS = 16, ALL_IDS = (1 << BARRIER_IDS) - 1 };

typedef struct Barrier {
    Operand result, id, count, vote; // absent where the form has none
} Barrier;

static Barrier parts_of(const Instruction *barrier) {
    const Operand *operands = barrier->operands;
    if (has_word(barrier->operation, "red"))
        return (Barrier){operands[0], operands[1], operands[2], operands[3]};
    return (Barrier){.id = operands[0], .count = operands[1]};
}

static bool has_id(const Instruction *instruction) {
    return is_block_barrier(instruction) && !HAS(instruction->operation, cluster);
}

static uint32_t possible_ids(const Values *values, const Instruction *barrier) {
    uint32_t id;
    return constant_in(values, parts_of(barrier).id, &id) ? 1U << id % BARRIER_IDS : ALL_IDS;
}

static bool needs_counter(const Values *values, const Instruction *barrier) {
    Operand count = parts_of(barrier).count;
    uint32_t threads;
    if (has_word(barrier->operation, "arrive") || count.kind == OPERAND_ABSENT)
        return count.kind != OPERAND_ABSENT;
    return !values->function->is_kernel || !constant_in(values, count, &threads) ||
           threads < max_threads(values->function);
}

// Any two barriers that may share an id must be done in the same way.
static uint32_t find_counted_ids(UnitFacts *unit, const Values *values) {
    const Function *function = values->function;
    uint32_t ids = 0;
    bool any_id = false;
    FOR_EACH (instruction, function->body) {
        if (!has_id(instruction))
            continue;
        any_id |= possible_ids(values, instruction) == ALL_IDS;
        if (!needs_counter(values, instruction))
            continue;
        ids |= possible_ids(values, instruction);
        if (!function->is_kernel) {
            diag_error(unit->diagnostics, instruction->location,
                       "a barrier with a thread count must be inlined into its kernel, but '%s' %s",
                       function->name, NOT_INLINED);
            return 0;
        }
    }
    return ids && any_id ? ALL_IDS : ids;
}

static void add_counted_barrier(Rewriter *r, const Instruction *instruction, Operand counters) {
    const Operation *operation = instruction->operation;
    Barrier barrier = parts_of(instruction);
    Operand count = barrier.count.kind == OPERAND_ABSENT ? constant_operand(TYPE_u32, 0) : barrier.count;
    Operand vote = barrier.vote.kind == OPERAND_ABSENT ? constant_operand(TYPE_pred, 0) : barrier.vote;
    vote.negated ^= HAS(operation, and);
    Operand ticket = new_register(r, "%ticket", TYPE_u32);
    ADD(r, "wave.arrive.sync", as_result(ticket), counters, barrier.id, count, vote,
        constant_operand(TYPE_b32, UINT32_MAX));
    if (has_word(operation, "arrive"))
        return;
    uint32_t poll = add_label(r->arena, r->function, "$poll");
    Operand passed = new_register(r, "%passed", TYPE_pred), votes = new_register(r, "%votes", TYPE_u32);
    place_label(r, poll);
    ADD(r, "wave.passed", as_result(passed), as_result(votes), counters, barrier.id, ticket);
    guard_with(add_branch(r, poll), passed.index, false);
    if (has_word(operation, "popc"))
        add_move(r, barrier.result, votes);
    else if (barrier.result.kind != OPERAND_ABSENT)
        ADD(r, HAS(operation, and) ? "setp.eq.u32" : "setp.ne.u32", barrier.result, votes,
            constant_operand(TYPE_u32, 0));
}

// The id and the count no longer matter, and leaving them out makes all sites of a kind alike.
static void add_plain_barrier(Rewriter *r, const Instruction *instruction) {
    Operand id = constant_operand(TYPE_u32, 0), no_count = {.kind = OPERAND_ABSENT};
    if (!has_word(instruction->operation, "red")) {
        ADD(r, "bar.sync", id, no_count);
        return;
    }
    Operand *operands = keep_instruction(r, instruction)->operands;
    operands[1] = id;
    operands[2] = no_count;
}

bool lower_counted_barriers(UnitFacts *unit, Function *function) {
    Function original = *function;
    Values values = find_values(unit->arena, &original);
    uint32_t ids = find_counted_ids(unit, &values);
    Rewriter r = begin_rewrite(unit->arena, function);
    Operand counters = {0};
    if (ids) {
        counters = add_shared_variable(unit->module, "$barrier_counters", COUNTED_BARRIER_BYTES);
        ADD(&r, "wave.reset", counters);
    }
    FOR_EACH (instruction, original.body) {
        if (!is_block_barrier(instruction)) {
            keep_instruction(&r, instruction);
            continue;
        }
        Instruction barrier = *instruction;
        uint32_t after = branch_around(&r, &barrier);
        if (has_id(&barrier) && possible_ids(&values, &barrier) & ids)
            add_counted_barrier(&r, &barrier, counters);
        else
            add_plain_barrier(&r, &barrier);
        end_branch_around(&r, after);
    }
    if (ids)
        ADD(&r, "wave.retire", counters);
    return ids;
}
