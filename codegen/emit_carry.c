// Extended-precision arithmetic. The carry flag is one more register, with a stack slot that LLVM promotes.
#include "codegen/emit_integer.h"

static Value carry_slot(Emitter *e) {
    if (!e->function.carry) {
        e->function.carry = build_slot(e, e->i1);
        LLVMBuildStore(e->prologue_builder, constant_bool(e, false), e->function.carry);
    }
    return e->function.carry;
}

static Value read_carry(Emitter *e) {
    return build_load(e, e->i1, carry_slot(e), 1);
}

// Replaces *a by the result, and gives the carry or borrow out.
static Value step(Emitter *e, bool subtract, Value *a, Value b) {
    LLVMTypeRef pair = LLVMStructTypeInContext(e->context, (LLVMTypeRef[]){LLVMTypeOf(b), e->i1}, 2, false);
    Value both =
        call_intrinsic(e, subtract ? "usub.with.overflow" : "uadd.with.overflow", pair, VALUES(*a, b));
    *a = LLVMBuildExtractValue(e->builder, both, 0, "");
    return LLVMBuildExtractValue(e->builder, both, 1, "");
}

// On NVIDIA GPUs the flag after a subtraction means "no borrow", which shows when additions and subtractions
// share a chain. The two steps and the `or` are the shape that LLVM selects as one add with carry.
static void chain(Emitter *e, bool subtract, Value a, Value b) {
    Opcode opcode = e->op->opcode;
    Value out = step(e, subtract, &a, b);
    if (opcode == OP_addc || opcode == OP_subc || opcode == OP_madc) {
        Value in = subtract ? build_not(e, read_carry(e)) : read_carry(e);
        out = build_or(e, out, step(e, subtract, &a, build_resize(e, in, bits_of(a), false)));
    }
    if (HAS(e->op, cc)) {
        out = subtract ? build_not(e, out) : out;
        build_store(e, e->guard ? build_select(e, e->guard, out, read_carry(e)) : out, carry_slot(e), 1);
    }
    write_operand(e, 0, a);
}

void emit_carry_add(Emitter *e) {
    Value a = read_operand(e, 1);
    chain(e, false, a, read_operand(e, 2));
}

void emit_carry_sub(Emitter *e) {
    Value a = read_operand(e, 1);
    chain(e, true, a, read_operand(e, 2));
}

void emit_carry_multiply_add(Emitter *e) {
    Value product = integer_product(e);
    chain(e, false, product, read_operand(e, 3));
}
