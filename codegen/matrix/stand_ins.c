// Gives the rest of the kernel the sums that it reads, in NVIDIA's layout, converted as late as can be.
#include "codegen/matrix/pending.h"

// The blocks that an instruction's lowering makes belong to the block of the Cfg that they are reached from.
void map_blocks(Emitter *e) {
    MatrixState *state = e->function.matrices;
    ARRAY(LLVMBasicBlockRef) stack = {0};
    FOR_EACH (index, e->function.facts->cfg.order) {
        remember(e->arena, &state->block_of, e->function.blocks[*index], index);
        PUSH(e->arena, stack, e->function.blocks[*index]);
    }
    while (stack.count) {
        LLVMBasicBlockRef block = stack.items[--stack.count];
        Value last = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = LLVMGetNumSuccessors(last); i--;) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(last, i);
            if (lookup(&state->block_of, next))
                continue;
            remember(e->arena, &state->block_of, next, lookup(&state->block_of, block));
            PUSH(e->arena, stack, next);
        }
    }
}

uint32_t block_of(const Emitter *e, LLVMBasicBlockRef block) {
    const uint32_t *index = lookup(&e->function.matrices->block_of, block);
    return index ? *index : NO_BLOCK;
}

Value first_after_phis(LLVMBasicBlockRef block) {
    Value instruction = LLVMGetFirstInstruction(block);
    while (instruction && LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

// Widens `*common` to a block that dominates this one too. Unreachable code has no block.
static void include_block(const Emitter *e, LLVMBasicBlockRef block, uint32_t *common) {
    const Cfg *cfg = &e->function.facts->cfg;
    uint32_t index = block_of(e, block);
    if (*common == NO_BLOCK)
        *common = index;
    while (index != NO_BLOCK && !dominates(cfg, *common, index))
        *common = cfg->blocks.items[*common].dominator;
}

static void include_uses(const Emitter *e, Value value, uint32_t *common) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        Value user = LLVMGetUser(use);
        if (LLVMIsABitCastInst(user))
            include_uses(e, user, common);
        else if (!LLVMIsAPHINode(user))
            include_block(e, LLVMGetInstructionParent(user), common);
        else
            for (unsigned i = 0; i < LLVMCountIncoming(user); i++)
                if (LLVMGetIncomingValue(user, i) == value)
                    include_block(e, LLVMGetIncomingBlock(user, i), common);
    }
}

// The casts of `old` may come before `value`, so they are made again. A NULL value is for one that is unused.
static void replace(Emitter *e, Value old, Value value) {
    for (LLVMUseRef use = LLVMGetFirstUse(old), next; use; use = next) {
        next = LLVMGetNextUse(use);
        if (LLVMIsABitCastInst(LLVMGetUser(use)))
            replace(e, LLVMGetUser(use), value);
    }
    LLVMTypeRef type = LLVMTypeOf(old);
    if (LLVMGetFirstUse(old))
        LLVMReplaceAllUsesWith(old, value ? build_bitcast(e, value, type) : LLVMGetPoison(type));
    PUSH(e->arena, e->function.matrices->replaced, old);
}

static void replace_column(Emitter *e, const NativeSum *sum, unsigned column_tile) {
    const Value *stand_ins = &sum->stand_ins.slots[column_tile * 4];
    uint32_t block = NO_BLOCK;
    for (unsigned i = 0; i < 4; i++)
        if (stand_ins[i])
            include_uses(e, stand_ins[i], &block);
    Sum values = {0};
    if (block != NO_BLOCK) {
        while (block != sum->block && !is_whole(e, block))
            block = e->function.facts->cfg.blocks.items[block].dominator;
        bool stays = block == sum->block && sum->place;
        LLVMPositionBuilderBefore(e->builder,
                                  stays ? sum->place : first_after_phis(e->function.blocks[block]));
        values = column_from_native(e, sum->native, sum->type, column_tile, stand_ins[2]);
    }
    for (unsigned i = 0; i < 4; i++)
        if (stand_ins[i])
            replace(e, stand_ins[i], values.slots[column_tile * 4 + i]);
}

void replace_stand_ins(Emitter *e) {
    MatrixState *state = e->function.matrices;
    // A phi that has a native twin no longer uses its operands.
    FOR_EACH (sum, state->sums)
        for (unsigned i = 0; !(*sum)->place && i < SUM_SLOTS; i++) {
            Value phi = (*sum)->stand_ins.slots[i];
            for (int edge = phi ? LLVMGetNumOperands(phi) : 0; edge--;)
                LLVMSetOperand(phi, edge, LLVMGetPoison(LLVMTypeOf(phi)));
        }
    FOR_EACH (sum, state->sums)
        for (unsigned j = 0; j < 2 && (*sum)->stand_ins.slots[j * 4]; j++)
            replace_column(e, *sum, j);
    FOR_EACH (old, state->replaced)
        LLVMInstructionEraseFromParent(*old);
}
