// Moves a rendezvous from its sites to one shared instruction, through registers.
#include "passes/waits/meetings.h"

static bool has_results(const Instruction *site) {
    return site->operand_count && site->operands[0].is_result;
}

static const Operand *result_of(const Instruction *site, unsigned which) {
    const Operand *results = &site->operands[0];
    if (results->kind == OPERAND_PAIR)
        return &results->items[which];
    return which ? NULL : results;
}

static bool is_same_everywhere(const Waits *w, const Meeting *meeting, unsigned index) {
    const Operand *first = &meeting->first->operands[index];
    if (first->kind != OPERAND_ABSENT && first->kind != OPERAND_CONSTANT && first->kind != OPERAND_VARIABLE)
        return false;
    FOR_EACH (block, meeting->sites) {
        const Operand *other = &w->sites[*block]->operands[index];
        if (other->kind != first->kind || other->index != first->index || other->value != first->value ||
            other->negated != first->negated)
            return false;
    }
    return true;
}

static Operand new_results(Rewriter *r, const Waits *w, const Meeting *meeting) {
    Operand results[2] = {as_result(new_register(r, "%met", result_of(meeting->first, 0)->type))};
    FOR_EACH (block, meeting->sites)
        if (result_of(w->sites[*block], 1)) {
            Operand pair = w->sites[*block]->operands[0];
            results[1] = as_result(new_register(r, "%met", TYPE_pred));
            pair.items = arena_copy(r->arena, results, sizeof results);
            return pair;
        }
    return results[0];
}

void plan_meeting(Rewriter *r, const Waits *w, Meeting *meeting) {
    meeting->instruction = copy_instruction(r->arena, meeting->first);
    Operand *operands = meeting->instruction.operands;
    if (has_results(meeting->first))
        operands[0] = new_results(r, w, meeting);
    for (unsigned i = has_results(meeting->first); i < meeting->first->operand_count; i++)
        if (!is_same_everywhere(w, meeting, i))
            operands[i] = new_register(r, "%brought", operands[i].type);
}

Instruction meet_in_place(Rewriter *r, const Meeting *meeting, const Instruction *site) {
    Instruction copy = copy_instruction(r->arena, site);
    if (has_results(site))
        copy.operands[0] = *copy_operands(r->arena, meeting->instruction.operands, 1);
    return copy;
}

void pass_operands(Rewriter *r, const Meeting *meeting, const Instruction *site) {
    for (unsigned i = has_results(site); i < site->operand_count; i++)
        if (meeting->instruction.operands[i].kind == OPERAND_REGISTER)
            add_move(r, meeting->instruction.operands[i], site->operands[i]);
}

void take_results(Rewriter *r, const Meeting *meeting, const Instruction *site) {
    for (unsigned which = 0; which < 2 && has_results(site); which++) {
        const Operand *result = result_of(site, which);
        if (result && result->kind == OPERAND_REGISTER)
            add_move(r, *result, *result_of(&meeting->instruction, which));
    }
}
