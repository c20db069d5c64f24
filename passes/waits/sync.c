// Which instructions make threads wait for each other, or may be how they talk through memory.
#include "passes/waits/sync.h"

#include <string.h>

bool is_block_barrier(const Instruction *instruction) {
    if (is_opcode(instruction, OP_bar))
        return !has_word(instruction->operation, "warp");
    return is_opcode(instruction, OP_barrier) &&
           (!HAS(instruction->operation, cluster) || has_word(instruction->operation, "wait"));
}

bool is_warp_sync(const Instruction *instruction) {
    const Operation *operation = instruction ? instruction->operation : NULL;
    if (!operation || !(operation->effects & CONVERGENT) || is_block_barrier(instruction) ||
        operation->opcode == OP_barrier)
        return false;
    return HAS(operation, sync) || HAS(operation, aligned);
}

const Operand *member_mask_of(const Instruction *instruction) {
    switch (instruction->operation->opcode) {
    case OP_shfl:
    case OP_vote:
    case OP_match:
    case OP_redux:
    case OP_elect:
    case OP_bar:
    case OP_wave:
        return is_warp_sync(instruction) ? &instruction->operands[instruction->operand_count - 1] : NULL;
    default:
        return NULL;
    }
}

static size_t barrier_reduction(const Instruction *barrier) {
    static const char *const words[] = {"popc", "and", "or"};
    return find_word(barrier->operation, words, COUNT_OF(words), sizeof words[0]);
}

bool same_rendezvous(const Instruction *a, const Instruction *b) {
    if (is_block_barrier(a) && is_block_barrier(b))
        return barrier_reduction(a) == barrier_reduction(b);
    return member_mask_of(a) && !strcmp(a->operation->text, b->operation->text);
}

unsigned shared_spaces_of(const Instruction *instruction) {
    switch (instruction->operation->opcode) {
    case OP_mbarrier:
    case OP_wave:
        return IN_SHARED;
    case OP_cp:
        return IN_GLOBAL | IN_SHARED;
    default: {
        Space space = instruction->operation->space;
        return (space == SPACE_GENERIC || space == SPACE_GLOBAL ? IN_GLOBAL : 0) |
               (space == SPACE_GENERIC || space == SPACE_SHARED ? IN_SHARED : 0);
    }
    }
}

bool is_strong_read(const Instruction *instruction) {
    const Operation *operation = instruction->operation;
    if (is_opcode(instruction, OP_mbarrier))
        return has_word(operation, "test_wait") || has_word(operation, "try_wait");
    if (is_opcode(instruction, OP_wave))
        return has_word(operation, "passed");
    if (!is_opcode(instruction, OP_ld) || !shared_spaces_of(instruction) || HAS(operation, nc))
        return is_opcode(instruction, OP_atom);
    // Older code polls with loads that skip the first cache.
    return HAS(operation, volatile) || HAS(operation, relaxed) || HAS(operation, acquire) ||
           has_word(operation, "cv") || has_word(operation, "cg");
}

bool is_fence(const Instruction *instruction) {
    return is_opcode(instruction, OP_fence) || is_opcode(instruction, OP_membar) ||
           is_opcode(instruction, OP_nanosleep);
}

unsigned signalled_spaces(const Module *module, const Instruction *instruction) {
    if (is_opcode(instruction, OP_call)) {
        const Operand *target = &instruction->operands[CALL_TARGET];
        bool built_in =
            target->kind == OPERAND_FUNCTION && !module->functions.items[target->index].is_defined;
        return built_in ? 0 : IN_GLOBAL | IN_SHARED;
    }
    if (!instruction->operation || !(instruction->operation->effects & WRITES))
        return 0;
    if (is_opcode(instruction, OP_wave) || is_opcode(instruction, OP_mbarrier))
        return is_strong_read(instruction) ? 0 : IN_SHARED;
    for (unsigned i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].is_address)
            return shared_spaces_of(instruction);
    return 0;
}

unsigned callee_summary(const uint8_t *summaries, const Instruction *instruction) {
    if (!is_opcode(instruction, OP_call) || instruction->operands[CALL_TARGET].kind != OPERAND_FUNCTION)
        return 0;
    return summaries[instruction->operands[CALL_TARGET].index];
}

static unsigned instruction_summary(const Instruction *instruction) {
    return (is_block_barrier(instruction) ? HOLDS_BARRIER : 0) |
           (is_warp_sync(instruction) ? HOLDS_WARP_SYNC : 0) |
           (is_strong_read(instruction) || is_fence(instruction) ? HOLDS_STRONG_READ : 0);
}

// One more node, after the functions, stands for any address-taken function.
uint8_t *summarise_functions(Arena *arena, const Module *module) {
    uint32_t count = module->functions.count;
    uint8_t *summaries = NEW_ARRAY(arena, uint8_t, count + 1);
    BlockList *callers = NEW_ARRAY(arena, BlockList, count + 1), pending = {0};
    for (uint32_t i = 0; i < count; i++) {
        const Function *function = &module->functions.items[i];
        if (function->is_address_taken && !function->is_kernel)
            PUSH(arena, callers[i], count);
        FOR_EACH (instruction, function->body) {
            summaries[i] |= instruction_summary(instruction);
            if (!is_opcode(instruction, OP_call))
                continue;
            const Operand *target = &instruction->operands[CALL_TARGET];
            PUSH(arena, callers[target->kind == OPERAND_FUNCTION ? target->index : count], i);
        }
        PUSH(arena, pending, i);
    }
    while (pending.count) {
        uint32_t callee = pending.items[--pending.count];
        FOR_EACH (caller, callers[callee])
            if (summaries[callee] & ~summaries[*caller]) {
                summaries[*caller] |= summaries[callee];
                PUSH(arena, pending, *caller);
            }
    }
    return summaries;
}
