// Steers LLVM 22 away from combinations of instructions that it gets wrong.
#include <string.h>

#include "codegen/bridge.h"
#include "codegen/floats.h"
#include "codegen/rewrite.h"

// Instruction selection sees one block at a time.
static bool is_seen_into(Value value, Value user) {
    LLVMOpcode opcode = opcode_of(value);
    return opcode && opcode != LLVMLoad && opcode != LLVMPHI && opcode != LLVMExtractValue &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(user);
}

static void hide_operand(Rewriter *rewriter, Value user, unsigned index) {
    build_before(rewriter, user);
    LLVMSetOperand(user, index, hide_value(rewriter->e, LLVMGetOperand(user, index)));
}

// ---- (x + y) + 0 + carry becomes x + y + carry even when the carry out is used; likewise for subtraction.

// Whether the last step of the operation would add only the carry.
static bool leaves_top_word(Value operand) {
    uint64_t most;
    if (!is_constant(operand, &most))
        most = bridge_upper_bound(operand);
    return most <= (bits_of(operand) > 32 ? UINT32_MAX : 1);
}

static void guard_carry(Rewriter *rewriter, Value operation) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(operation, 0));
    for (unsigned side = 0; side < 2 && (type == rewriter->e->i32 || type == rewriter->e->i64); side++) {
        Value operand = LLVMGetOperand(operation, side);
        if (is_seen_into(operand, operation) && leaves_top_word(LLVMGetOperand(operation, !side)))
            hide_operand(rewriter, operation, side);
    }
}

// LLVM also takes the carry for a 64-bit result's comparison with what it finds to be one of the operands.
static bool may_test_carry(Value comparison, Value result, Value other) {
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    if ((opcode_of(result) != LLVMAdd && opcode_of(result) != LLVMSub) || bits_of(result) != 64 ||
        predicate < LLVMIntUGT || predicate > LLVMIntULE)
        return false;
    return other == LLVMGetOperand(result, 0) || other == LLVMGetOperand(result, 1) ||
           is_seen_into(other, comparison);
}

static void guard_comparison(Rewriter *rewriter, Value comparison) {
    for (unsigned side = 0; side < 2; side++)
        if (may_test_carry(comparison, LLVMGetOperand(comparison, side), LLVMGetOperand(comparison, !side)))
            guard_carry(rewriter, LLVMGetOperand(comparison, side));
}

// ---- A 24-bit product loses its factors' masks, and then joins a 64-bit sum as a 32-bit product.

static void widen_product(Rewriter *rewriter, Value call, bool is_signed) {
    Emitter *e = rewriter->e;
    build_before(rewriter, call);
    Value a = build_resize(e, LLVMGetOperand(call, 0), 64, is_signed);
    LLVMReplaceAllUsesWith(call, build_mul(e, a, build_resize(e, LLVMGetOperand(call, 1), 64, is_signed)));
}

static void widen_unsigned_product(Rewriter *rewriter, Value call) {
    widen_product(rewriter, call, false);
}

static void widen_signed_product(Rewriter *rewriter, Value call) {
    widen_product(rewriter, call, true);
}

// ---- A product that is narrowed to f16 becomes a * b + 0, which is never -0.

static void hide_products(Rewriter *rewriter, Value user, unsigned depth) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        Value operand = LLVMGetOperand(user, i);
        LLVMOpcode opcode = is_seen_into(operand, user) ? opcode_of(operand) : 0;
        bool passes_on = opcode == LLVMFNeg || opcode == LLVMSelect || opcode == LLVMInsertElement ||
                         opcode == LLVMShuffleVector || opcode == LLVMFreeze;
        if (opcode == LLVMFMul)
            hide_operand(rewriter, user, i);
        else if (passes_on && depth)
            hide_products(rewriter, operand, depth - 1);
    }
}

static const struct {
    const char *prefix;
    void (*guard)(Rewriter *rewriter, Value call);
} guarded_intrinsics[] = {
    {"llvm.uadd.with.overflow", guard_carry},
    {"llvm.usub.with.overflow", guard_carry},
    {"llvm.amdgcn.mul.u24.i64", widen_unsigned_product},
    {"llvm.amdgcn.mul.i24.i64", widen_signed_product},
};

static void guard_intrinsic(Rewriter *rewriter, Value call) {
    const char *name = LLVMGetValueName2(LLVMGetCalledValue(call), &(size_t){0});
    for (size_t i = 0; i < COUNT_OF(guarded_intrinsics); i++)
        if (strncmp(name, guarded_intrinsics[i].prefix, strlen(guarded_intrinsics[i].prefix)) == 0)
            guarded_intrinsics[i].guard(rewriter, call);
}

void guard_faults(Rewriter *rewriter) {
    FOR_EACH_INSTRUCTION (instruction, rewriter->function) {
        if (LLVMIsAIntrinsicInst(instruction))
            guard_intrinsic(rewriter, instruction);
        else if (opcode_of(instruction) == LLVMICmp)
            guard_comparison(rewriter, instruction);
        else if (opcode_of(instruction) == LLVMFPTrunc && element_type(instruction) == rewriter->e->f16)
            hide_products(rewriter, instruction, 3);
    }
}
