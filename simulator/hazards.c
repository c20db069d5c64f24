// Checks the wait states that GFX9 leaves to software, from "Manually Inserted Wait States" in its manuals.
//
// LLVM pads its own code but cannot see into inline assembly, and here a missing pad changes no result.
#include "simulator/syntax.h"
#include "simulator/vector.h"
#include "simulator/worker.h"

typedef bool Conflict(const Instruction *first, const Instruction *second);

static bool overlap(const Operand *a, const Operand *b) {
    return a->kind == b->kind && (a->kind == OPERAND_SGPR || a->kind == OPERAND_VGPR) &&
           a->index < b->index + b->count && b->index < a->index + a->count;
}

static bool is_valu(const Instruction *instruction) {
    return instruction->category == CATEGORY_VECTOR && !mnemonic_has(instruction, "mfma");
}

static unsigned result_count(const Instruction *instruction) {
    return instruction->operation->lanes && (instruction->operation->flags & WRITES_MASK) ? 2 : 1;
}

static bool valu_writes(const Instruction *instruction, const Operand *operand) {
    for (unsigned i = 0; is_valu(instruction) && i < result_count(instruction); i++)
        if (overlap(&instruction->operands[i], operand))
            return true;
    return false;
}

// Whether the first writes one of the second's operands of this kind, from `start` on.
static bool feeds(const Instruction *first, const Instruction *second, OperandKind kind, unsigned start) {
    for (unsigned i = start; i < second->operand_count; i++)
        if (second->operands[i].kind == kind && valu_writes(first, &second->operands[i]))
            return true;
    return false;
}

static bool is_transcendental(const Instruction *instruction) {
    static const char *const names[] = {"v_exp_",  "v_log_", "v_rcp_", "v_rsq_",
                                        "v_sqrt_", "v_sin_", "v_cos_"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (mnemonic_starts(instruction, names[i]))
            return true;
    return false;
}

static bool hardware_register(const Instruction *first, const Instruction *second) {
    return mnemonic_starts(first, "s_setreg") && mnemonic_has(second, "etreg_") &&
           (first->word & 63) == (second->word & 63);
}

static bool dpp_source(const Instruction *first, const Instruction *second) {
    return mnemonic_has(second, "_dpp") && feeds(first, second, OPERAND_VGPR, result_count(second));
}

static bool dpp_exec(const Instruction *first, const Instruction *second) {
    const Operand exec = {OPERAND_SGPR, .count = 2, .index = SLOT_EXEC};
    return mnemonic_has(second, "_dpp") && (mnemonic_has(first, "cmpx") || valu_writes(first, &exec));
}

static bool division_flag(const Instruction *first, const Instruction *second) {
    return mnemonic_has(second, "div_fmas") && valu_writes(first, &second->vector.mask_in);
}

static bool lane_select(const Instruction *first, const Instruction *second) {
    return (mnemonic_has(second, "readlane") || mnemonic_has(second, "writelane")) &&
           valu_writes(first, &second->operands[2]);
}

static bool memory_base(const Instruction *first, const Instruction *second) {
    return second->category == CATEGORY_MEMORY && feeds(first, second, OPERAND_SGPR, 0);
}

static bool wide_store_data(const Instruction *first, const Instruction *second) {
    return first->category == CATEGORY_MEMORY && first->memory.space != SPACE_BUFFER &&
           first->sources[1].count > 2 && valu_writes(second, &first->sources[1]);
}

static bool scalar_result(const Instruction *first, const Instruction *second) {
    return is_valu(second) && !mnemonic_has(second, "_co_") &&
           feeds(first, second, OPERAND_SGPR, result_count(second));
}

static bool vector_result(const Instruction *first, const Instruction *second) {
    return is_valu(second) && feeds(first, second, OPERAND_VGPR, result_count(second));
}

static bool lane_source(const Instruction *first, const Instruction *second) {
    return mnemonic_starts(second, "v_read") && vector_result(first, second);
}

static bool shifted_result(const Instruction *first, const Instruction *second) {
    return first->destination.shift && vector_result(first, second);
}

static bool transcendental_result(const Instruction *first, const Instruction *second) {
    return is_transcendental(first) && !is_transcendental(second) && vector_result(first, second);
}

static bool dot_result(const Instruction *first, const Instruction *second) {
    return mnemonic_starts(first, "v_dot") && first->operation != second->operation &&
           vector_result(first, second);
}

static bool matrix_source(const Instruction *first, const Instruction *second) {
    return mnemonic_has(second, "mfma") && feeds(first, second, OPERAND_VGPR, 1);
}

enum { ANY = 0, CDNA2 = HAS_UNIFIED_AGPRS, CDNA3 = HAS_ARCHITECTED_SCRATCH };

static const struct {
    Conflict *applies;
    unsigned features, wait_states;
} hazards[] = {
    {hardware_register, ANY, 2}, {dpp_source, ANY, 2},
    {dpp_exec, ANY, 5},          {division_flag, ANY, 4},
    {lane_select, ANY, 4},       {memory_base, ANY, 5},
    {wide_store_data, ANY, 1},   {dot_result, CDNA2, 3},
    {matrix_source, CDNA2, 2},   {wide_store_data, CDNA3, 2},
    {scalar_result, CDNA3, 2},   {lane_source, CDNA3, 1},
    {shifted_result, CDNA3, 1},  {transcendental_result, CDNA3, 1},
};

void check_hazards(Wave *wave, const Instruction *second) {
    unsigned waited = 0, features = wave->processor->features;
    for (unsigned age = 0; age < HISTORY_LENGTH && wave->history[age] && !second->refusal; age++) {
        const Instruction *first = wave->history[age];
        for (size_t i = 0; i < sizeof hazards / sizeof *hazards; i++)
            if (waited < hazards[i].wait_states && (features & hazards[i].features) == hazards[i].features &&
                hazards[i].applies(first, second))
                wave_fault(wave, FAULT_INSTRUCTION, NO_LANE,
                           "%u wait states must follow '%s', but there are %u", hazards[i].wait_states,
                           first->text, waited);
        waited += mnemonic_starts(first, "s_nop") ? (first->word & 15) + 1 : 1;
    }
    memmove(wave->history + 1, wave->history, sizeof wave->history - sizeof *wave->history);
    wave->history[0] = second;
}
