// What the late rewrites share.
#include "codegen/pipeline/rewrite.h"

#include <string.h>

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

bool calls_intrinsic(Value value, const char *name) {
    return LLVMIsAIntrinsicInst(value) &&
           strncmp(LLVMGetValueName2(LLVMGetCalledValue(value), &(size_t){0}), name, strlen(name)) == 0;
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

// One zero for all, so that equal divisors stay equal, and invariant ones invariant.
void hide_divisor_width(Rewriter *rewriter, Value division) {
    Emitter *e = rewriter->e;
    Value divisor = LLVMGetOperand(division, 1);
    if (LLVMIsConstant(divisor))
        return;
    if (!rewriter->hidden_zero) {
        LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(rewriter->function);
        bool is_in_entry = LLVMGetInstructionParent(division) == entry;
        build_before(rewriter, is_in_entry ? division : LLVMGetBasicBlockTerminator(entry));
        rewriter->hidden_zero = hide_constant(e, constant_i32(e, 0));
    }
    build_before(rewriter, division);
    Value zero = build_resize(e, rewriter->hidden_zero, bits_of(divisor), false);
    LLVMSetOperand(division, 1, build_or(e, divisor, zero));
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
