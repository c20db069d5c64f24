// Shuffles, votes, matches and reductions across a warp.
//
// The lanes of a member mask that have not exited are all active here: passes/waits/lower_waits.c sees to
// that. Other lanes may be active too, with masks of their own.
#include "codegen/threads/lanes.h"

static Value member_mask(Emitter *e) {
    if (!HAS(e->op, sync))
        return constant_i32(e, UINT32_MAX);
    return read_operand(e, e->instruction->operand_count - 1);
}

// Those of the members in which the predicate holds.
static Value members_where(Emitter *e, Value predicate) {
    Value lanes = warp_ballot(e, predicate), mask = member_mask(e);
    uint64_t bits;
    return is_constant(mask, &bits) && bits == UINT32_MAX ? lanes : build_and(e, lanes, mask);
}

static Value no_member(Emitter *e, Value predicate) {
    return build_icmp_with(e, LLVMIntEQ, members_where(e, predicate), 0);
}

typedef enum ShuffleMode { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX } ShuffleMode;

typedef struct ShuffleSource {
    Value lane, in_range;
} ShuffleSource;

// The manual's formula. It folds to constants for a constant lane and operands.
static ShuffleSource find_source(Emitter *e, ShuffleMode mode, Value lane, Value b, Value c) {
    b = build_and_by(e, b, WARP_SIZE - 1);
    Value segment = build_and_by(e, build_lshr_by(e, c, 8), WARP_SIZE - 1);
    Value within = build_xor(e, segment, constant_i32(e, WARP_SIZE - 1));
    Value first = build_and(e, lane, segment);
    Value limit = build_or(e, first, build_and(e, c, within));
    Value source = mode == SHUFFLE_UP          ? build_sub(e, lane, b)
                   : mode == SHUFFLE_DOWN      ? build_add(e, lane, b)
                   : mode == SHUFFLE_BUTTERFLY ? build_xor(e, lane, b)
                                               : build_or(e, first, build_and(e, b, within));
    return (ShuffleSource){source,
                           build_icmp(e, mode == SHUFFLE_UP ? LLVMIntSGE : LLVMIntSLE, source, limit)};
}

// NULL if the pattern needs the general permute.
static Value constant_shuffle(Emitter *e, ShuffleMode mode, Value value, Value b, Value c, Value *in_range) {
    uint8_t exact[WARP_SIZE], loose[WARP_SIZE];
    uint64_t lanes_in_range = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        ShuffleSource source = find_source(e, mode, constant_i32(e, lane), b, c);
        uint64_t number, valid;
        is_constant(source.lane, &number);
        is_constant(source.in_range, &valid);
        exact[lane] = (uint8_t)(valid ? number : lane);
        loose[lane] = (uint8_t)(valid ? number : ANY_LANE);
        lanes_in_range |= valid << lane;
    }
    Value both_warps =
        constant_of(integer_type(e, wave_size(e)), lanes_in_range << WARP_SIZE | lanes_in_range);
    *in_range = lanes_in_range == UINT32_MAX ? constant_bool(e, true) : in_wave_mask(e, both_warps);
    Value result = shuffle_by_pattern(e, value, exact);
    if (result)
        return result;
    result = shuffle_by_pattern(e, value, loose);
    return result ? build_select(e, *in_range, result, value) : NULL;
}

void emit_shuffle(Emitter *e) {
    static const char *const modes[] = {"up", "down", "bfly", "idx"};
    ShuffleMode mode = (ShuffleMode)find_word(e->op, modes, COUNT_OF(modes), sizeof modes[0]);
    Value value = read_operand(e, 1), b = read_operand(e, 2), c = read_operand(e, 3);
    Value result = NULL, in_range = NULL;
    uint64_t offset, clamp;
    bool constant_clamp = is_constant(c, &clamp);
    if (constant_clamp && is_constant(b, &offset))
        result = constant_shuffle(e, mode, value, b, c, &in_range);
    if (!result) {
        Value lane = warp_lane(e);
        ShuffleSource source = find_source(e, mode, lane, b, c);
        // An index is within its segment, and any lane is within a whole warp.
        uint64_t reach = constant_clamp ? clamp | (mode == SHUFFLE_INDEX ? clamp >> 8 : 0) : 0;
        bool always = reach % WARP_SIZE == WARP_SIZE - 1 &&
                      (mode == SHUFFLE_INDEX || (mode == SHUFFLE_BUTTERFLY && clamp < WARP_SIZE));
        in_range = always ? constant_bool(e, true) : source.in_range;
        result = shuffle(e, value, always ? source.lane : build_select(e, in_range, source.lane, lane));
    }
    write_value(e, first_result(&e->operands[0]), result);
    write_value(e, second_result(&e->operands[0]), in_range);
}

void emit_ballot(Emitter *e) {
    write_operand(e, 0, members_where(e, read_operand(e, 1)));
}

void emit_vote(Emitter *e) {
    Value predicate = read_operand(e, 1);
    if (has_word(e->op, "any")) {
        write_operand(e, 0, build_icmp_with(e, LLVMIntNE, members_where(e, predicate), 0));
        return;
    }
    Value all = no_member(e, build_not(e, predicate));
    write_operand(e, 0, HAS(e->op, uni) ? build_or(e, all, no_member(e, predicate)) : all);
}

void emit_activemask(Emitter *e) {
    write_operand(e, 0, warp_ballot(e, constant_bool(e, true)));
}

void emit_elect(Emitter *e) {
    Value leader = first_lane(e, members_where(e, constant_bool(e, true)));
    write_value(e, first_result(&e->operands[0]), leader);
    write_value(e, second_result(&e->operands[0]), build_icmp(e, LLVMIntEQ, leader, warp_lane(e)));
}

void emit_match_any(Emitter *e) {
    Value value = read_operand(e, 1), mask = member_mask(e);
    write_operand(e, 0, build_and(e, matching_lanes(e, value), mask));
}

void emit_match_all(Emitter *e) {
    Value value = read_operand(e, 1), members = members_where(e, constant_bool(e, true));
    Value leader = first_lane(e, members), differs = constant_bool(e, false);
    for (unsigned shift = 0; shift < bits_of(value); shift += 32) {
        Value word = build_resize(e, build_lshr_by(e, value, shift), 32, false);
        differs = build_or(e, differs, build_icmp(e, LLVMIntNE, word, shuffle(e, word, leader)));
    }
    Value same = no_member(e, differs);
    write_value(e, first_result(&e->operands[0]), build_select(e, same, members, constant_i32(e, 0)));
    write_value(e, second_result(&e->operands[0]), same);
}

static Value signed_min(Emitter *e, Value a, Value b) {
    return build_min(e, a, b, true);
}

static Value signed_max(Emitter *e, Value a, Value b) {
    return build_max(e, a, b, true);
}

static Value unsigned_min(Emitter *e, Value a, Value b) {
    return build_min(e, a, b, false);
}

static Value unsigned_max(Emitter *e, Value a, Value b) {
    return build_max(e, a, b, false);
}

typedef struct Reduction {
    const char *word;
    Combine *combine;
    uint32_t identity;
} Reduction;

static const Reduction unsigned_reductions[] = {
    {"add", build_add, 0},    {"min", unsigned_min, UINT32_MAX},
    {"max", unsigned_max, 0}, {"and", build_and, UINT32_MAX},
    {"or", build_or, 0},      {"xor", build_xor, 0},
};

static const Reduction signed_reductions[] = {
    {"add", build_add, 0},
    {"min", signed_min, INT32_MAX},
    {"max", signed_max, (uint32_t)INT32_MIN},
};

typedef struct GroupReduction {
    const Reduction *reduction;
    Value value;
} GroupReduction;

static Value reduce_group(Emitter *e, Value in_group, void *context) {
    const GroupReduction *group = context;
    const Reduction *reduction = group->reduction;
    Value value = build_select(e, in_group, group->value, constant_i32(e, reduction->identity));
    return reduce_warp(e, value, reduction->combine, reduction->identity);
}

static Value reduce_members(Emitter *e, const Reduction *reduction, Value value) {
    Value mask = member_mask(e);
    uint64_t bits;
    if (is_constant(mask, &bits) && bits == UINT32_MAX)
        return reduce_warp(e, value, reduction->combine, reduction->identity);
    GroupReduction group = {reduction, value};
    if (!is_constant(mask, &bits))
        return for_each_group(e, mask, reduce_group, &group);
    Value own_bit = build_and(e, mask, read_lane_special(e, SPECIAL_lanemask_eq));
    return reduce_group(e, build_icmp_with(e, LLVMIntNE, own_bit, 0), &group);
}

void emit_integer_redux(Emitter *e) {
    const Reduction *reduction = type_is_signed(e->op->types[0]) ? FIND_ROW(e->op, signed_reductions)
                                                                 : FIND_ROW(e->op, unsigned_reductions);
    write_operand(e, 0, reduce_members(e, reduction, read_operand(e, 1)));
}

// Maps the bits of floats to integers in the same order, and back.
static Value flip_negative(Emitter *e, Value bits) {
    return build_xor(e, bits, build_lshr_by(e, build_ashr_by(e, bits, 31), 1));
}

static Value bits_are_nan(Emitter *e, Value bits) {
    return build_icmp_with(e, LLVMIntUGT, build_and_by(e, bits, INT32_MAX), 0x7f800000);
}

// A NaN becomes the integer that always loses or, with .NaN, the one that always wins.
void emit_float_redux(Emitter *e) {
    const Reduction *reduction = FIND_ROW(e->op, signed_reductions);
    Value bits = read_bits(e, 1);
    if (HAS(e->op, abs))
        bits = build_and_by(e, bits, INT32_MAX);
    Value nan_key = constant_i32(e, HAS(e->op, NaN) ? ~reduction->identity : reduction->identity);
    Value key = build_select(e, bits_are_nan(e, bits), nan_key, flip_negative(e, bits));
    bits = flip_negative(e, reduce_members(e, reduction, key));
    write_operand(e, 0, build_select(e, bits_are_nan(e, bits), constant_i32(e, INT32_MAX), bits));
}
