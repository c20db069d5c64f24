// Guards against faults in LLVM 22's passes on IR.
#include "codegen/faults/ir_passes.h"

#include "codegen/bridge.h"
#include "codegen/faults/features.h"
#include "codegen/faults/selection.h"
#include "codegen/floats/floats.h"
#include "codegen/pipeline/rewrite.h"

// ---- The conversion moves out of x < 0 ? 0 : convert(x), which then chooses the other zero for -0.

static Value before_bitcasts(Value value) {
    while (opcode_of(value) == LLVMBitCast)
        value = LLVMGetOperand(value, 0);
    return value;
}

static void hide_zero_beside_conversion(Emitter *e, Value choice, unsigned side) {
    Value zero = LLVMGetOperand(choice, side), other = before_bitcasts(LLVMGetOperand(choice, 3 - side));
    if (!LLVMIsConstant(zero) || (opcode_of(other) != LLVMFPExt && opcode_of(other) != LLVMFPTrunc))
        return;
    LLVMPositionBuilderBefore(e->builder, choice);
    if (is_zero(build_bitcast(e, zero, LLVMTypeOf(other))))
        LLVMSetOperand(choice, side, hide_constant(e, zero));
}

// ---- An integer with few significant bits counts as exact in f16, even if it overflows.

static void hide_integer_for_half(Emitter *e, Value narrowing) {
    Value wide = LLVMGetOperand(narrowing, 0), source = before_bitcasts(wide);
    if (element_type(narrowing) != e->f16 ||
        (opcode_of(source) != LLVMSIToFP && opcode_of(source) != LLVMUIToFP) ||
        bits_of(LLVMGetOperand(source, 0)) <= 16)
        return;
    LLVMPositionBuilderBefore(e->builder, narrowing);
    LLVMSetOperand(narrowing, 0, hide_value(e, wide));
}

void guard_conversions(Emitter *e) {
    for (Value function = LLVMGetFirstFunction(e->llvm); function; function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function))
            continue;
        FOR_EACH_INSTRUCTION (instruction, function) {
            for (unsigned side = 1; opcode_of(instruction) == LLVMSelect && side <= 2; side++)
                hide_zero_beside_conversion(e, instruction, side);
            if (opcode_of(instruction) == LLVMFPTrunc)
                hide_integer_for_half(e, instruction);
        }
    }
}

// ---- A wave's floating-point atomic additions become one, which rounds as no order of them would. So for
// the length of that pass they go by the name of an operation that we never emit.

static void rename_atomics(Value function, LLVMAtomicRMWBinOp from, LLVMAtomicRMWBinOp to) {
    FOR_EACH_INSTRUCTION (instruction, function)
        if (opcode_of(instruction) == LLVMAtomicRMW && LLVMGetAtomicRMWBinOp(instruction) == from)
            LLVMSetAtomicRMWBinOp(instruction, to);
}

static void disguise_additions(void *context, Value function) {
    (void)context;
    rename_atomics(function, LLVMAtomicRMWBinOpFAdd, LLVMAtomicRMWBinOpFMaximum);
}

static void restore_additions(void *context, Value function) {
    (void)context;
    rename_atomics(function, LLVMAtomicRMWBinOpFMaximum, LLVMAtomicRMWBinOpFAdd);
}

// ---- %tid.x & mask counts as uniform if the mask clears the lane's bits, even if it differs between lanes.

static void guard_masked_ids(void *context, Value function) {
    Emitter *e = context;
    FOR_EACH_INSTRUCTION (instruction, function)
        for (unsigned side = 0; opcode_of(instruction) == LLVMAnd && side < 2; side++) {
            Value id = LLVMGetOperand(instruction, side);
            if (calls_intrinsic(id, "llvm.amdgcn.workitem.id.x") &&
                !LLVMIsConstant(LLVMGetOperand(instruction, !side))) {
                LLVMPositionBuilderBefore(e->builder, instruction);
                LLVMSetOperand(instruction, side, hide_value(e, id));
            }
        }
}

// ---- Integers of up to 24 bits are divided as f32, which can be one too great from 23 bits on.

enum { EXACT_BITS = 22, NARROW_BITS = 24 };

static void guard_division(Rewriter *rewriter, Value division) {
    uint64_t most =
        bridge_upper_bound(LLVMGetOperand(division, 0)) | bridge_upper_bound(LLVMGetOperand(division, 1));
    if (most >> EXACT_BITS && !(most >> NARROW_BITS))
        hide_divisor_width(rewriter, division);
}

// ---- A function has only one kind of v_dot4 (features.h).

// With their top bits flipped, signed bytes are unsigned and 128 too great.
static void make_unsigned(Emitter *e, Value dot) {
    LLVMPositionBuilderBefore(e->builder, dot);
    Value bias = constant_i32(e, 0x80808080), wrap = LLVMGetOperand(dot, 3);
    Value a = build_xor(e, LLVMGetOperand(dot, 0), bias), b = build_xor(e, LLVMGetOperand(dot, 1), bias);
    Value excess = call_like(e, "amdgcn.udot4", VALUES(a, bias, constant_i32(e, -4 * 128 * 128), wrap));
    excess = call_like(e, "amdgcn.udot4", VALUES(b, bias, excess, wrap));
    Value sum = call_like(e, "amdgcn.udot4", VALUES(a, b, LLVMGetOperand(dot, 2), wrap));
    LLVMReplaceAllUsesWith(dot, build_sub(e, sum, excess));
}

static void use_unsigned_dots(Emitter *e, Value function) {
    add_attribute(e, function, "target-features", features_of(e->target, true).text);
    FOR_EACH_INSTRUCTION (instruction, function)
        if (calls_intrinsic(instruction, "llvm.amdgcn.sdot4"))
            make_unsigned(e, instruction);
    bridge_delete_dead_code(function);
}

static void guard_arithmetic(void *context, Value function) {
    Rewriter rewriter = {.e = context, .function = function};
    bool has_unsigned_dot = false;
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (opcode_of(instruction) == LLVMUDiv || opcode_of(instruction) == LLVMURem)
            guard_division(&rewriter, instruction);
        has_unsigned_dot |= calls_intrinsic(instruction, "llvm.amdgcn.udot4");
    }
    if (has_unsigned_dot)
        use_unsigned_dots(context, function);
}

const Hook ir_pass_guards[] = {
    {"amdgpu-atomic-optimizer", guard_masked_ids},
    {"amdgpu-atomic-optimizer", disguise_additions},
    {"atomic-expand", restore_additions},
    {"amdgpu-codegenprepare", guard_arithmetic},
    {"amdgpu-late-codegenprepare", guard_selection},
    {0},
};
