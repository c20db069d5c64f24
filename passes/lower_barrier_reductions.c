// Gives bar.red the word of LDS in which waves add up their votes.
#include "passes/passes.h"
#include "passes/rewrite.h"

static bool is_reduction(const Instruction *instruction) {
    return (is_opcode(instruction, OP_bar) || is_opcode(instruction, OP_barrier)) &&
           has_word(instruction->operation, "red");
}

static void add_reduction(Rewriter *r, Instruction barrier, Operand total) {
    const Operation *operation = barrier.operation;
    Operand result = barrier.operands[0], vote = barrier.operands[3];
    Operand votes = new_register(r, "%votes", TYPE_u32);
    vote.negated ^= HAS(operation, and);
    uint32_t after = branch_around(r, &barrier);
    ADD(r, "wave.count", as_result(votes), total, vote);
    if (has_word(operation, "popc"))
        add_move(r, result, votes);
    else
        ADD(r, HAS(operation, and) ? "setp.eq.u32" : "setp.ne.u32", result, votes,
            constant_operand(TYPE_u32, 0));
    end_branch_around(r, after);
}

static bool holds_reduction(const Function *function) {
    FOR_EACH (instruction, function->body)
        if (is_reduction(instruction))
            return true;
    return false;
}

void lower_barrier_reductions(UnitFacts *unit) {
    Operand total = {0};
    FOR_EACH (function, unit->module->functions) {
        if (!holds_reduction(function))
            continue;
        if (total.kind == OPERAND_ABSENT)
            total = add_shared_variable(unit->module, "$barrier_votes", sizeof(uint32_t));
        Rewriter r = begin_rewrite(unit->arena, function);
        for (uint32_t i = 0; i < r.old_count; i++)
            if (is_reduction(&r.old[i]))
                add_reduction(&r, r.old[i], total);
            else
                keep_instruction(&r, &r.old[i]);
    }
}
