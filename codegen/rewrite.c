// What the late rewrites share.
#include "codegen/rewrite.h"

#include "codegen/bridge.h"

Value first_instruction(Value function) {
    return LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(function));
}

Value next_instruction(Value instruction) {
    Value next = LLVMGetNextInstruction(instruction);
    if (next)
        return next;
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMOpcode opcode_of(Value value) {
    return LLVMGetInstructionOpcode(value);
}

unsigned use_count(Value value, unsigned limit) {
    unsigned count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && count < limit; use = LLVMGetNextUse(use))
        count++;
    return count;
}

void build_before(Rewriter *rewriter, Value instruction) {
    LLVMPositionBuilderBefore(rewriter->e->builder, instruction);
    rewriter->changed = true;
}

void build_after(Rewriter *rewriter, Value instruction) {
    do
        instruction = LLVMGetNextInstruction(instruction);
    while (LLVMIsAPHINode(instruction));
    build_before(rewriter, instruction);
}

void finish_rewrite(Rewriter *rewriter) {
    if (rewriter->changed)
        bridge_delete_dead_code(rewriter->function);
    rewriter->changed = false;
}

bool match_scaled(Value value, Value *factor, uint64_t *scale) {
    LLVMOpcode opcode = opcode_of(value);
    if ((opcode != LLVMShl && opcode != LLVMMul) || !is_constant(LLVMGetOperand(value, 1), scale))
        return false;
    *factor = LLVMGetOperand(value, 0);
    if (opcode == LLVMShl)
        *scale = UINT64_C(1) << *scale % 64;
    return true;
}
