// The video instructions: integer arithmetic on selected bytes and half-words, one at a time or in parallel.
#include "codegen/emit_integer.h"
#include "codegen/floats/floats.h"

typedef enum Primary {
    ADD,
    SUBTRACT,
    AVERAGE,
    DIFFERENCE,
    MINIMUM,
    MAXIMUM,
    COMPARE,
    SHIFT_LEFT,
    SHIFT_RIGHT
} Primary;

#define ALL_WIDTHS(name, primary) [OP_##name] = primary, [OP_##name##2] = primary, [OP_##name##4] = primary
static const uint8_t primaries[OPCODE_COUNT] = {
    ALL_WIDTHS(vadd, ADD),     ALL_WIDTHS(vsub, SUBTRACT), ALL_WIDTHS(vabsdiff, DIFFERENCE),
    ALL_WIDTHS(vmin, MINIMUM), ALL_WIDTHS(vmax, MAXIMUM),  ALL_WIDTHS(vset, COMPARE),
    [OP_vavrg2] = AVERAGE,     [OP_vavrg4] = AVERAGE,      [OP_vshl] = SHIFT_LEFT,
    [OP_vshr] = SHIFT_RIGHT,
};
#undef ALL_WIDTHS

static Value shift_amount(Emitter *e, Value b) {
    return HAS(e->op, wrap) ? build_and_by(e, b, 31) : build_min(e, b, constant_like(b, 32), false);
}

static Value keep_signed_bits(Emitter *e, Value value, unsigned bits) {
    unsigned dropped = bits_of(value) - bits;
    return build_ashr_by(e, build_shl_by(e, value, dropped), dropped);
}

// On signed integers, or vectors of them, that are wide enough for the exact result.
static Value operate(Emitter *e, Value a, Value b) {
    switch ((Primary)primaries[e->op->opcode]) {
    case ADD:
        return build_add(e, a, b);
    case SUBTRACT:
        return build_sub(e, a, b);
    case AVERAGE: { // halves round away from zero
        Value sum = build_add(e, a, b), is_positive = build_icmp_with(e, LLVMIntSGE, sum, 0);
        return build_ashr_by(e, build_add(e, sum, LLVMBuildZExt(e->builder, is_positive, LLVMTypeOf(a), "")),
                             1);
    }
    case DIFFERENCE: {
        Value difference = build_sub(e, a, b), least_is_poison = constant_bool(e, false);
        return call_like(e, "abs", VALUES(difference, least_is_poison));
    }
    case MINIMUM:
        return build_min(e, a, b, true);
    case MAXIMUM:
        return build_max(e, a, b, true);
    case COMPARE:
        return LLVMBuildZExt(e->builder, build_icmp(e, integer_relation(e->op, true), a, b), LLVMTypeOf(a),
                             "");
    case SHIFT_LEFT: { // saturation sees only 34 bits
        Value shifted = build_shl(e, a, shift_amount(e, b));
        return HAS(e->op, sat) ? keep_signed_bits(e, shifted, 34) : shifted;
    }
    case SHIFT_RIGHT:
        return build_ashr(e, a, shift_amount(e, b));
    }
    __builtin_unreachable();
}

static unsigned selector_digit(const Operand *operand, unsigned position) {
    return (operand->value >> (4 * position)) & 15;
}

// ---- Scalar

static bool has_scalar_selectors(Emitter *e) {
    for (unsigned i = 0; i < 3; i++) {
        const Operand *operand = &e->operands[i];
        if (operand->selector_length > 1 ||
            (operand->selector_length && selector_digit(operand, 0) * operand->selector_bits >= 32)) {
            instruction_error(e, "expected one of .b0, .b1, .b2, .b3, .h0 and .h1 on operand %u", i + 1);
            return false;
        }
    }
    return true;
}

// The selected part of an operand, extended to 64 bits.
static Value read_part(Emitter *e, unsigned index) {
    const Operand *operand = &e->operands[index];
    Value value = read_operand(e, index);
    if (operand->selector_length) {
        unsigned bits = operand->selector_bits;
        value = build_resize(e, build_lshr_by(e, value, selector_digit(operand, 0) * bits), bits, false);
    }
    return build_resize(e, value, 64, type_is_signed(operand->type));
}

// The GPU is simpler than the manual. A shift saturates to a word, whatever the result's selector. Otherwise
// a selected part has only an upper limit, which negative values reach too, and an unsigned word only a
// lower.
static Value saturate_part(Emitter *e, Value value) {
    const Operand *result = &e->operands[0];
    bool is_signed = type_is_signed(result->type);
    bool is_shift = e->op->opcode == OP_vshl || e->op->opcode == OP_vshr;
    if (!is_shift && result->selector_length)
        return build_min(e, value, constant_like(value, (1u << (result->selector_bits - is_signed)) - 1),
                         false);
    if (!is_shift && !is_signed)
        return build_max(e, value, constant_like(value, 0), true);
    return keep_signed_bits(e, clamp_to_bits(e, value, 32, is_signed), 32);
}

// For .h1, the GPU takes the value's upper half where the manual says its lower.
static Value merge_part(Emitter *e, Value value, Value other) {
    const Operand *result = &e->operands[0];
    unsigned offset = selector_digit(result, 0) * result->selector_bits;
    uint64_t mask = ((1ull << result->selector_bits) - 1) << offset;
    value = build_and_by(e, build_shl_by(e, value, result->selector_bits == 16 ? 0 : offset), mask);
    return build_or(e, value, build_and_by(e, other, ~mask));
}

// As the GPU does it, which is not as the manual says: a sum wraps first, and the instruction's first type
// decides how both sides compare.
static Value second_extreme(Emitter *e, Value value) {
    bool is_signed = type_is_signed(e->op->types[0]);
    if (e->op->opcode == OP_vadd || e->op->opcode == OP_vsub)
        value = keep_signed_bits(e, value, 32);
    Value c = build_resize(e, read_operand(e, 3), 64, is_signed);
    return (HAS(e->op, min) ? build_min : build_max)(e, value, c, is_signed);
}

void emit_scalar_video(Emitter *e) {
    if (!has_scalar_selectors(e))
        return;
    const Operation *op = e->op;
    const Operand *result = &e->operands[0];
    bool has_second = HAS(op, add) || HAS(op, min) || HAS(op, max);
    if (has_operand(e, 3) && !has_second && !result->selector_length) {
        instruction_error(e, "a fourth operand needs .add, .min or .max, or a selector on the result");
        return;
    }
    Value a = read_part(e, 1), value = operate(e, a, read_part(e, 2));
    if (HAS(op, sat))
        value = saturate_part(e, value);
    if (HAS(op, add))
        value = build_add(e, value, read_part(e, 3));
    else if (has_second)
        value = second_extreme(e, value);
    else if (result->selector_length)
        value = merge_part(e, value, read_part(e, 3));
    write_operand(e, 0, build_resize(e, value, 32, false));
}

void emit_vmad(Emitter *e) {
    if (!has_scalar_selectors(e))
        return;
    const Operand *operands = e->operands;
    bool negates_product = operands[1].negated != operands[2].negated, negates_c = operands[3].negated;
    if (negates_product && negates_c) {
        instruction_error(e, "vmad may negate the product or the addend, but not both");
        return;
    }
    bool is_signed =
        type_is_signed(operands[1].type) || type_is_signed(operands[2].type) || negates_product || negates_c;
    // Unlike the manual, the GPU takes every whole word as signed.
    Value a = keep_signed_bits(e, read_part(e, 1), 32), b = keep_signed_bits(e, read_part(e, 2), 32);
    Value product = build_mul(e, a, b), c = build_resize(e, read_operand(e, 3), 64, true);
    Value sum =
        negates_product ? build_sub(e, c, product) : (negates_c ? build_sub : build_add)(e, product, c);
    if (has_word(e->op, "po"))
        sum = build_add_by(e, sum, 1);
    unsigned scale = has_word(e->op, "shr7") ? 7 : has_word(e->op, "shr15") ? 15 : 0;
    sum = (is_signed ? build_ashr_by : build_lshr_by)(e, sum, scale);
    if (HAS(e->op, sat))
        sum = clamp_to_bits(e, sum, 32, is_signed);
    write_operand(e, 0, build_resize(e, sum, 32, false));
}

// ---- SIMD

static bool has_simd_selectors(Emitter *e, unsigned bits) {
    unsigned count = 32 / bits;
    for (unsigned i = 0; i < 3; i++) {
        const Operand *operand = &e->operands[i];
        if (!operand->selector_length)
            continue;
        bool valid = operand->selector_bits == bits && (i == 0 || operand->selector_length == count);
        for (unsigned j = 0; j < operand->selector_length; j++)
            valid &= i ? selector_digit(operand, j) < 2 * count
                       : selector_digit(operand, j) < count &&
                             (j == 0 || selector_digit(operand, j) > selector_digit(operand, j - 1));
        if (!valid) {
            instruction_error(e, "expected a %s such as %s on operand %u", i ? "selector" : "mask",
                              bits == 8 ? ".b3210" : ".h10", i + 1);
            return false;
        }
    }
    return true;
}

static Value shuffle(Emitter *e, Value a, Value b, const unsigned *indices) {
    Value mask[4];
    unsigned count = element_count(a);
    for (unsigned i = 0; i < count; i++)
        mask[i] = constant_i32(e, indices[i]);
    return LLVMBuildShuffleVector(e->builder, a, b, LLVMConstVector(mask, count), "");
}

// The lanes that operand 1 or 2 selects from the two of them.
static Value read_lanes(Emitter *e, unsigned index, LLVMTypeRef type) {
    const Operand *operand = &e->operands[index];
    if (!operand->selector_length)
        return build_bitcast(e, read_operand(e, index), type);
    unsigned indices[4] = {0};
    for (unsigned i = 0; i < operand->selector_length; i++)
        indices[i] = selector_digit(operand, i);
    Value a = build_bitcast(e, read_operand(e, 1), type), b = build_bitcast(e, read_operand(e, 2), type);
    return shuffle(e, a, b, indices);
}

static unsigned lane_mask(const Operand *result, unsigned count) {
    unsigned mask = result->selector_length ? 0 : (1u << count) - 1;
    for (unsigned i = 0; i < result->selector_length; i++)
        mask |= 1u << selector_digit(result, i);
    return mask;
}

// Where the lanes need no widening, which keeps half-words in packed instructions. Otherwise NULL.
static Value operate_in_place(Emitter *e, Value a, Value b) {
    const Operand *operands = e->operands;
    Primary primary = primaries[e->op->opcode];
    bool is_signed = type_is_signed(operands[1].type), saturates = HAS(e->op, sat);
    if (!saturates && (primary == ADD || primary == SUBTRACT))
        return operate(e, a, b);
    if (operands[1].type != operands[2].type || (saturates && operands[0].type != operands[1].type))
        return NULL;
    static const char *const saturating[2][2] = {{"uadd.sat", "sadd.sat"}, {"usub.sat", "ssub.sat"}};
    if (primary == ADD || primary == SUBTRACT)
        return call_like(e, saturating[primary == SUBTRACT][is_signed], VALUES(a, b));
    if (primary == MINIMUM || primary == MAXIMUM)
        return (primary == MINIMUM ? build_min : build_max)(e, a, b, is_signed);
    return NULL;
}

static Value operate_widened(Emitter *e, Value a, Value b, LLVMTypeRef lane) {
    LLVMTypeRef type = shaped_like(a, lane);
    a = LLVMBuildIntCast2(e->builder, a, type, type_is_signed(e->operands[1].type), "");
    b = LLVMBuildIntCast2(e->builder, b, type, type_is_signed(e->operands[2].type), "");
    return operate(e, a, b);
}

static Value accumulate_lanes(Emitter *e, Value a, Value b, unsigned mask) {
    unsigned count = element_count(a);
    Value sum = read_operand(e, 3);
    if (primaries[e->op->opcode] == DIFFERENCE && mask == (1u << count) - 1 &&
        e->operands[1].type == TYPE_u32 && e->operands[2].type == TYPE_u32) {
        a = build_bitcast(e, a, e->i32);
        b = build_bitcast(e, b, e->i32);
        return call_like(e, count == 4 ? "amdgcn.sad.u8" : "amdgcn.sad.u16", VALUES(a, b, sum));
    }
    Value lanes = operate_widened(e, a, b, e->i32);
    for (unsigned i = 0; i < count; i++)
        if (mask >> i & 1)
            sum = build_add(e, sum, build_extract(e, lanes, i));
    return sum;
}

static Value merge_lanes(Emitter *e, Value a, Value b, unsigned mask) {
    unsigned count = element_count(a), bits = 32 / count;
    Value lanes = operate_in_place(e, a, b);
    if (!lanes) {
        lanes = operate_widened(e, a, b, integer_type(e, 2 * bits));
        if (HAS(e->op, sat))
            lanes = clamp_to_bits(e, lanes, bits, type_is_signed(e->operands[0].type));
        lanes = LLVMBuildTrunc(e->builder, lanes, LLVMTypeOf(a), "");
    }
    if (mask == (1u << count) - 1)
        return lanes;
    unsigned indices[4] = {0};
    for (unsigned i = 0; i < count; i++)
        indices[i] = mask >> i & 1 ? i : count + i;
    return shuffle(e, lanes, build_bitcast(e, read_operand(e, 3), LLVMTypeOf(a)), indices);
}

static void emit_simd(Emitter *e, unsigned bits) {
    if (!has_simd_selectors(e, bits))
        return;
    LLVMTypeRef type = LLVMVectorType(integer_type(e, bits), 32 / bits);
    Value a = read_lanes(e, 1, type), b = read_lanes(e, 2, type);
    unsigned mask = lane_mask(&e->operands[0], 32 / bits);
    write_operand(e, 0, (HAS(e->op, add) ? accumulate_lanes : merge_lanes)(e, a, b, mask));
}

void emit_video_halves(Emitter *e) {
    emit_simd(e, 16);
}

void emit_video_bytes(Emitter *e) {
    emit_simd(e, 8);
}
