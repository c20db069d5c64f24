// Chooses whether the unit's waves flush f32 subnormals. An instruction that wants the other mode costs a few
// machine instructions more, so the majority decides; but some are written only for a wave that keeps them.
#include "passes/built_ins.h"
#include "passes/passes.h"

#include <string.h>

typedef enum Wish { EITHER, PREFERS_FLUSH, PREFERS_KEEP, NEEDS_KEEP, WISH_COUNT } Wish;

// bf16 is computed as f32.
static bool uses_f32(Type type) {
    Type element = type_info[type].element;
    return element == TYPE_f32 || element == TYPE_bf16;
}

static Wish conversion_wish(const Operation *op) {
    Type to = op->types[0], from = op->types[1];
    Wish by_ftz = HAS(op, ftz) ? PREFERS_FLUSH : NEEDS_KEEP;
    if (to == TYPE_s2f6x2 || from == TYPE_s2f6x2)
        return NEEDS_KEEP;
    if (from == TYPE_f64 && to == TYPE_f32)
        return HAS(op, rn) ? by_ftz : NEEDS_KEEP;
    if (from == TYPE_f64 && to == TYPE_bf16)
        return NEEDS_KEEP;
    if (to == TYPE_f16 && (HAS(op, rm) || HAS(op, rp)))
        return NEEDS_KEEP;
    if (!uses_f32(from))
        return EITHER;
    if (to == TYPE_f64 || HAS(op, rmi) || HAS(op, rpi) || (HAS(op, sat) && uses_f32(to)))
        return from == TYPE_f32 ? by_ftz : NEEDS_KEEP;
    return HAS(op, ftz) ? PREFERS_FLUSH : EITHER;
}

static Wish wish_of(const Operation *op) {
    bool flushes = HAS(op, ftz);
    Wish preference = flushes ? PREFERS_FLUSH : PREFERS_KEEP;
    if (op->opcode == OP_cvt)
        return conversion_wish(op);
    if (!uses_f32(op->types[op->opcode == OP_set || op->opcode == OP_slct]))
        return EITHER;
    switch (op->opcode) {
    case OP_add:
    case OP_sub:
    case OP_mul:
    case OP_mad:
    case OP_fma:
        return HAS(op, sat) && !flushes ? NEEDS_KEEP : preference;
    case OP_min:
    case OP_max:
    case OP_set:
    case OP_setp:
    case OP_slct:
        return preference;
    case OP_abs:
    case OP_neg:
    case OP_sin:
        return flushes ? PREFERS_FLUSH : EITHER;
    case OP_div:
    case OP_rcp:
    case OP_sqrt:
    case OP_rsqrt:
    case OP_lg2:
    case OP_ex2:
        if (!HAS(op, approx) && !HAS(op, full))
            return flushes && HAS(op, rn) ? PREFERS_FLUSH : NEEDS_KEEP;
        return flushes && op->opcode != OP_div ? EITHER : preference;
    default:
        return EITHER;
    }
}

void analyse_float_mode(UnitFacts *unit) {
    uint64_t wishes[WISH_COUNT] = {0};
    FOR_EACH (function, unit->module->functions) {
        // libdevice keeps subnormals unless it is told otherwise.
        const BuiltIn *built_in = find_built_in(function);
        wishes[NEEDS_KEEP] += built_in && strchr(built_in->signature, 'f');
        FOR_EACH (instruction, function->body) {
            const Operation *op = instruction->operation;
            if (!op)
                continue;
            wishes[wish_of(op)]++;
            unit->multiplies_matrices |= op->opcode == OP_mma || op->opcode == OP_wmma;
            unit->fuses_halves |=
                op->opcode == OP_mul && type_info[op->types[0]].element == TYPE_f16 && !HAS(op, rn);
        }
    }
    unit->flush_f32 = !wishes[NEEDS_KEEP] && wishes[PREFERS_FLUSH] > wishes[PREFERS_KEEP];
}
