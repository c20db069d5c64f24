// Splits a global address into a scalar base, a 32-bit offset for each lane and a constant, as AMD's loads
// and stores take it. NVIDIA's compiler leaves one 64-bit sum, whose every step would cost two vector
// instructions.
#include "codegen/bridge.h"
#include "codegen/pipeline/rewrite.h"

enum { MAX_DEPTH = 12 };

typedef enum Shape { SHAPE_NONE, SHAPE_UNIFORM, SHAPE_SMALL, SHAPE_SUM, SHAPE_SCALED, SHAPE_INDUCTION } Shape;

// An i64 as base + offset + constant.
typedef struct Split {
    Value value;
    Shape shape;
    struct Split *parts[2];
    uint64_t scale, most, constant; // `most` bounds the offset
    Value source;                   // SHAPE_SMALL: the offset, in any width
    bool is_built;
    Value base, offset; // NULL for zero
} Split;

typedef struct Splitter {
    Rewriter *rewriter;
    Map splits;
} Splitter;

static bool is_sum(Value value) {
    return opcode_of(value) == LLVMAdd || (opcode_of(value) == LLVMOr && LLVMGetIsDisjoint(value));
}

static Split *analyse(Splitter *splitter, Value value, unsigned depth);

// Neighbouring accesses then share one offset.
static void take_small(Split *split, Value value) {
    if (opcode_of(value) == LLVMZExt ||
        (opcode_of(value) == LLVMSExt && bridge_upper_bound(value) <= UINT32_MAX))
        value = LLVMGetOperand(value, 0);
    uint64_t constant;
    while (is_sum(value) && (opcode_of(value) == LLVMOr || LLVMGetNUW(value)) &&
           is_constant(LLVMGetOperand(value, 1), &constant)) {
        split->constant += constant;
        value = LLVMGetOperand(value, 0);
    }
    split->most = bridge_upper_bound(value);
    split->source = value;
    split->shape = SHAPE_SMALL;
}

// Whether nothing but accesses would still need the value once they stop using it.
static bool only_addresses(Value value, Value except, unsigned depth) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        Value user = LLVMGetUser(use);
        if (user != except && opcode_of(user) != LLVMIntToPtr &&
            !(depth && is_sum(user) && only_addresses(user, except, depth - 1)))
            return false;
    }
    return true;
}

// Which incoming value of a phi is the phi plus a uniform step; -1 if none.
static int stepping_edge(const Splitter *splitter, Value phi) {
    for (int i = 0; i < 2 && LLVMCountIncoming(phi) == 2; i++) {
        Value next = LLVMGetIncomingValue(phi, i);
        if (opcode_of(next) != LLVMAdd)
            continue;
        for (unsigned side = 0; side < 2; side++)
            if (LLVMGetOperand(next, side) == phi &&
                is_uniform(splitter->rewriter->analyses, LLVMGetOperand(next, !side)))
                return i;
    }
    return -1;
}

static void analyse_parts(Splitter *splitter, Split *split, unsigned depth) {
    Value value = split->value, factor;
    if (is_sum(value)) {
        Split *a = split->parts[0] = analyse(splitter, LLVMGetOperand(value, 0), depth);
        Split *b = split->parts[1] = analyse(splitter, LLVMGetOperand(value, 1), depth);
        split->most = a->most + b->most;
        split->constant = a->constant + b->constant;
        split->shape = a->shape && b->shape ? SHAPE_SUM : SHAPE_NONE;
    } else if (match_scaled(value, &factor, &split->scale) && split->scale <= UINT32_MAX) {
        Split *a = split->parts[0] = analyse(splitter, factor, depth);
        split->most = a->most * split->scale;
        split->constant = a->constant * split->scale;
        split->shape = a->shape ? SHAPE_SCALED : SHAPE_NONE;
    } else if (opcode_of(value) == LLVMPHI && stepping_edge(splitter, value) >= 0 &&
               only_addresses(value, value, 3)) {
        Split *first = analyse(splitter, LLVMGetIncomingValue(value, !stepping_edge(splitter, value)), depth);
        split->parts[0] = first;
        split->most = first->most;
        split->constant = first->constant;
        split->shape = first->shape ? SHAPE_INDUCTION : SHAPE_NONE;
    }
}

static Split *analyse(Splitter *splitter, Value value, unsigned depth) {
    Arena *arena = splitter->rewriter->e->arena;
    void **slot = map_slot(arena, &splitter->splits, (const void *)&value, sizeof(Value));
    if (*slot)
        return *slot;
    Split *split = *slot = NEW(arena, Split);
    split->value = value;
    if (is_constant(value, &split->constant) || is_uniform(splitter->rewriter->analyses, value)) {
        split->shape = SHAPE_UNIFORM;
        return split;
    }
    if (depth < MAX_DEPTH)
        analyse_parts(splitter, split, depth + 1);
    if (!split->shape || split->most > UINT32_MAX) {
        *split = (Split){.value = value};
        take_small(split, value);
    }
    if (split->most > UINT32_MAX)
        *split = (Split){.value = value};
    return split;
}

static Value add_parts(Emitter *e, Value a, Value b) {
    return a && b ? build_add(e, a, b) : a ? a : b;
}

static Value scale_part(Emitter *e, Value part, uint64_t scale) {
    return part ? build_mul(e, part, constant_like(part, scale)) : NULL;
}

static void build_induction(Splitter *splitter, Split *split) {
    Emitter *e = splitter->rewriter->e;
    Value phi = split->value;
    int edge = stepping_edge(splitter, phi);
    Value next = LLVMGetIncomingValue(phi, edge), first = split->parts[0]->base;
    build_before(splitter->rewriter, phi);
    split->base = LLVMBuildPhi(e->builder, e->i64, "");
    split->offset = split->parts[0]->offset;
    build_after(splitter->rewriter, next);
    Value stepped = build_add(e, split->base, LLVMGetOperand(next, LLVMGetOperand(next, 0) == phi));
    LLVMAddIncoming(split->base, (Value[]){first ? first : constant_i64(e, 0), stepped},
                    (LLVMBasicBlockRef[]){LLVMGetIncomingBlock(phi, !edge), LLVMGetIncomingBlock(phi, edge)},
                    2);
}

// Each step is built beside the one that it replaces, so what was outside a loop stays there.
static void build_split(Splitter *splitter, Split *split) {
    Emitter *e = splitter->rewriter->e;
    if (split->is_built)
        return;
    split->is_built = true;
    const Split *a = split->parts[0], *b = split->parts[1];
    for (unsigned i = 0; i < 2 && split->parts[i]; i++)
        build_split(splitter, split->parts[i]);
    if (split->shape == SHAPE_UNIFORM) {
        split->base = LLVMIsAConstantInt(split->value) ? NULL : split->value;
    } else if (split->shape == SHAPE_INDUCTION) {
        build_induction(splitter, split);
    } else if (split->shape == SHAPE_SMALL) {
        build_after(splitter->rewriter, split->source);
        split->offset = build_resize(e, split->source, 32, false);
    } else {
        build_after(splitter->rewriter, split->value);
        split->base = b ? add_parts(e, a->base, b->base) : scale_part(e, a->base, split->scale);
        split->offset = b ? add_parts(e, a->offset, b->offset) : scale_part(e, a->offset, split->scale);
    }
}

static int pointer_operand(Value instruction) {
    LLVMOpcode opcode = opcode_of(instruction);
    if (opcode == LLVMLoad || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg)
        return 0;
    return opcode == LLVMStore ? 1 : -1;
}

// The integer that the pointer was made from, and the bytes added since; NULL if it is not that simple.
static Value address_of(Emitter *e, Value pointer, uint64_t *bytes) {
    uint64_t step;
    while (opcode_of(pointer) == LLVMGetElementPtr && LLVMGetNumOperands(pointer) == 2 &&
           LLVMGetGEPSourceElementType(pointer) == e->i8 && is_constant(LLVMGetOperand(pointer, 1), &step)) {
        *bytes += (uint64_t)LLVMConstIntGetSExtValue(LLVMGetOperand(pointer, 1));
        pointer = LLVMGetOperand(pointer, 0);
    }
    Value address = opcode_of(pointer) == LLVMIntToPtr ? LLVMGetOperand(pointer, 0) : NULL;
    return address && LLVMTypeOf(address) == e->i64 ? address : NULL;
}

void split_addresses(Rewriter *rewriter) {
    Emitter *e = rewriter->e;
    Splitter splitter = {.rewriter = rewriter};
    FOR_EACH_INSTRUCTION (access, rewriter->function) {
        int position = pointer_operand(access);
        Value pointer = position < 0 ? NULL : LLVMGetOperand(access, position);
        if (!pointer || (address_space_of(pointer) != AS_GLOBAL && address_space_of(pointer) != AS_CONSTANT))
            continue;
        uint64_t bytes = 0;
        Value address = address_of(e, pointer, &bytes);
        Split *split = address ? analyse(&splitter, address, 0) : NULL;
        if (!split || split->shape <= SHAPE_SMALL)
            continue;
        build_split(&splitter, split);
        if (!split->base || !split->offset)
            continue;
        // Instruction selection sees one block at a time, so the last steps go beside the access.
        build_before(rewriter, access);
        Value base = build_pointer(e, split->base, address_space_of(pointer));
        Value lane = build_offset(e, base, build_resize(e, split->offset, 64, false));
        LLVMSetOperand(access, position, build_offset(e, lane, constant_i64(e, bytes + split->constant)));
    }
}
