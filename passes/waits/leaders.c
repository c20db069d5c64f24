// Finds the code that only one thread or one warp of a block runs, such as `if (threadIdx.x == 0)`.
//
// That needs a one-dimensional block, which a kernel that never reads %tid.y or %tid.z is taken to have.
#include "passes/waits/waits.h"

enum {
    IN_ONE_THREAD = BY_POLL | BY_VOTE,
    IN_ONE_WARP = IN_ONE_THREAD | WITHIN_WARP,
    IN_ANY_THREADS = IN_ONE_WARP | BY_WARP,
};

static void note_row_index(Operand *operand, void *context) {
    *(bool *)context |= operand->kind == OPERAND_SPECIAL && operand->index == SPECIAL_tid && operand->value;
}

static bool is_one_dimensional(const Waits *w) {
    bool reads_rows = false;
    FOR_EACH (function, w->unit->module->functions)
        FOR_EACH (instruction, function->body)
            visit_operands(instruction, note_row_index, &reads_rows);
    return !reads_rows;
}

static bool is_thread_index(const Waits *w, Operand operand) {
    operand = original_of(&w->values, operand);
    return operand.kind == OPERAND_SPECIAL && operand.index == SPECIAL_tid;
}

static bool is_warp_index(const Waits *w, Operand operand) {
    const Instruction *producer = producer_of(&w->values, operand);
    uint32_t constant;
    if ((!is_opcode(producer, OP_shr) && !is_opcode(producer, OP_and)) ||
        !is_thread_index(w, producer->operands[1]) ||
        !constant_in(&w->values, producer->operands[2], &constant))
        return false;
    return is_opcode(producer, OP_shr) ? constant == 5 : (constant & 0x3e0) == 0x3e0;
}

// Among the threads for which the comparison gives `outcome`.
static Variation possible_after(const Waits *w, const Instruction *test, bool outcome) {
    uint32_t constant;
    if (!is_opcode(test, OP_setp) || test->operands[0].kind != OPERAND_REGISTER ||
        (test->operand_count > 3 && test->operands[3].kind != OPERAND_ABSENT) ||
        !constant_in(&w->values, test->operands[2], &constant))
        return IN_ANY_THREADS;
    bool of_thread = is_thread_index(w, test->operands[1]);
    if (has_word(test->operation, outcome ? "eq" : "ne"))
        return of_thread ? IN_ONE_THREAD : is_warp_index(w, test->operands[1]) ? IN_ONE_WARP : IN_ANY_THREADS;
    bool in_first_warp = (has_word(test->operation, outcome ? "lt" : "ge") && constant <= WARP_SIZE) ||
                         (has_word(test->operation, outcome ? "le" : "gt") && constant < WARP_SIZE);
    return of_thread && in_first_warp ? IN_ONE_WARP : IN_ANY_THREADS;
}

static Variation possible_on_entry(const Waits *w, uint32_t block) {
    const Block *blocks = w->structure.cfg.blocks.items;
    uint32_t from = blocks[block].dominator;
    FOR_EACH (other, blocks[block].predecessors)
        if (*other != from && is_reachable(&w->structure, *other) &&
            !dominates(&w->structure.cfg, block, *other))
            return IN_ANY_THREADS;
    const Instruction *branch = &w->function->body.items[blocks[from].end - 1];
    if (blocks[from].successors.count != 2 || !is_opcode(branch, OP_bra))
        return IN_ANY_THREADS;
    bool taken = block != from + 1;
    return possible_after(w, producer_of(&w->values, register_operand(TYPE_pred, branch->guard)),
                          taken != branch->guard_negated);
}

Variation *find_possible_variations(const Waits *w) {
    const Structure *s = &w->structure;
    Variation *possible = NEW_ARRAY(w->arena, Variation, s->cfg.blocks.count);
    bool one_dimensional = is_one_dimensional(w);
    possible[0] =
        w->function->is_kernel && max_threads(w->function) <= WARP_SIZE ? IN_ONE_WARP : IN_ANY_THREADS;
    for (uint32_t i = 1; i < s->order.count; i++) {
        uint32_t block = s->order.items[i];
        possible[block] = possible[s->cfg.blocks.items[block].dominator];
        if (one_dimensional && s->cfg.blocks.items[s->cfg.blocks.items[block].dominator].end)
            possible[block] &= possible_on_entry(w, block);
    }
    return possible;
}
