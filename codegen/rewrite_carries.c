// Guards against a fault in LLVM 22, which merges (x + y) + 0 + carry into x + y + carry even when the carry
// out is used, and likewise for subtraction. An operand that it cannot see into stops that.
#include "codegen/bridge.h"
#include "codegen/floats.h"
#include "codegen/rewrite.h"

// Whether the last step of the operation would add only the carry.
static bool leaves_top_word(Value operand) {
    uint64_t most;
    if (!is_constant(operand, &most))
        most = bridge_upper_bound(operand);
    return most <= (bits_of(operand) > 32 ? UINT32_MAX : 1);
}

// Instruction selection sees one block at a time.
static bool is_seen_into(Value value, Value user) {
    LLVMOpcode opcode = opcode_of(value);
    return opcode && opcode != LLVMLoad && opcode != LLVMPHI && opcode != LLVMExtractValue &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(user);
}

static void guard(Rewriter *rewriter, Value operation) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(operation, 0));
    for (unsigned side = 0; side < 2 && (type == rewriter->e->i32 || type == rewriter->e->i64); side++) {
        Value operand = LLVMGetOperand(operation, side);
        if (is_seen_into(operand, operation) && leaves_top_word(LLVMGetOperand(operation, !side))) {
            build_before(rewriter, operation);
            LLVMSetOperand(operation, side, hide_value(rewriter->e, operand));
        }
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

void guard_carries(Rewriter *rewriter) {
    static const char add[] = "llvm.uadd.with.overflow", subtract[] = "llvm.usub.with.overflow";
    unsigned add_id = LLVMLookupIntrinsicID(add, sizeof add - 1);
    unsigned subtract_id = LLVMLookupIntrinsicID(subtract, sizeof subtract - 1);
    FOR_EACH_INSTRUCTION (instruction, rewriter->function) {
        if (LLVMIsAIntrinsicInst(instruction)) {
            unsigned id = LLVMGetIntrinsicID(LLVMGetCalledValue(instruction));
            if (id == add_id || id == subtract_id)
                guard(rewriter, instruction);
        }
        for (unsigned side = 0; opcode_of(instruction) == LLVMICmp && side < 2; side++) {
            Value result = LLVMGetOperand(instruction, side);
            if (may_test_carry(instruction, result, LLVMGetOperand(instruction, !side)))
                guard(rewriter, result);
        }
    }
}
