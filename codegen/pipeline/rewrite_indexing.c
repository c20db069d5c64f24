// Makes base + index * size, for a 32-bit index, one 64-bit multiply-add. LLVM would extend, shift and add:
// four instructions, which take as long.
#include "codegen/bridge.h"
#include "codegen/pipeline/rewrite.h"

// With more, sharing the shift is quicker than a multiplication for each.
enum { MAX_SHARERS = 2 };

// The extension of a 32-bit index that `term` is a multiple of, or NULL.
static Value extended_index(const Rewriter *rewriter, Value term, uint64_t *scale) {
    Value index;
    if (!match_scaled(term, &index, scale) || *scale > INT32_MAX || is_uniform(rewriter->analyses, term))
        return NULL;
    bool is_extension = opcode_of(index) == LLVMSExt || opcode_of(index) == LLVMZExt;
    return is_extension && LLVMTypeOf(LLVMGetOperand(index, 0)) == rewriter->e->i32 ? index : NULL;
}

// A sum in a deeper loop than the term would pay for the multiplication each time round.
static bool only_added(const Rewriter *rewriter, Value term) {
    unsigned sharers = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(term); use; use = LLVMGetNextUse(use)) {
        Value user = LLVMGetUser(use);
        if (opcode_of(user) != LLVMAdd || ++sharers > MAX_SHARERS ||
            loop_depth(rewriter->analyses, user) > loop_depth(rewriter->analyses, term))
            return false;
    }
    return true;
}

void fuse_indexing(Rewriter *rewriter) {
    Emitter *e = rewriter->e;
    if (target_can(e->target, CAN_SHIFT_ADD_64))
        return;
    FOR_EACH_INSTRUCTION (term, rewriter->function) {
        uint64_t scale;
        Value index = LLVMTypeOf(term) == e->i64 ? extended_index(rewriter, term, &scale) : NULL;
        if (!index || !only_added(rewriter, term))
            continue;
        while (LLVMGetFirstUse(term)) {
            Value sum = LLVMGetUser(LLVMGetFirstUse(term));
            build_before(rewriter, sum);
            Value wide = build_resize(e, LLVMGetOperand(index, 0), 64, opcode_of(index) == LLVMSExt);
            Value product = build_mul(e, wide, bridge_opaque_constant(e->builder, constant_i64(e, scale)));
            LLVMSetOperand(sum, LLVMGetOperand(sum, 0) != term, product);
        }
    }
}
