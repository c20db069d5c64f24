// Lane numbers, ballots, reductions and barriers, on waves of 32 and 64 lanes.
#include "codegen/threads/lanes.h"

// What NVIDIA's GPUs report, and above any warp's number.
enum { WARP_SLOTS = 64 };

unsigned wave_size(const Emitter *e) {
    return e->target->processor->wave_size;
}

static bool block_fits(const Emitter *e, unsigned threads) {
    const Function *function = e->function.source;
    return function->is_kernel && max_threads(function) <= threads;
}

static bool wave_holds_two_warps(const Emitter *e) {
    return wave_size(e) > WARP_SIZE && (!block_fits(e, WARP_SIZE) || e->function.is_original);
}

static Value compute_wave_lane(Emitter *e, uint64_t unused) {
    (void)unused;
    Value all = constant_i32(e, UINT32_MAX);
    // LLVM would read the lane's number from its thread index, which a mirror lacks.
    if (e->function.is_original)
        all = call_assembly(e, "", "=s,0", false, e->i32, VALUES(all));
    Value lane = call_intrinsic(e, "amdgcn.mbcnt.lo", e->i32, VALUES(all, constant_i32(e, 0)));
    if (wave_size(e) > WARP_SIZE)
        lane = call_intrinsic(e, "amdgcn.mbcnt.hi", e->i32, VALUES(all, lane));
    return with_range(e, lane, 0, wave_size(e));
}

Value wave_lane(Emitter *e) {
    return computed_once(e, compute_wave_lane, 0);
}

static Value compute_lane_bits(Emitter *e, uint64_t bits) {
    return build_and_by(e, wave_lane(e), bits);
}

Value warp_lane(Emitter *e) {
    return wave_holds_two_warps(e) ? computed_once(e, compute_lane_bits, WARP_SIZE - 1) : wave_lane(e);
}

// The wave's lane at which this lane's warp starts.
static Value warp_start(Emitter *e) {
    return computed_once(e, compute_lane_bits, WARP_SIZE);
}

// Both vendors fill waves in the order x, y, z.
static Value compute_warp_number(Emitter *e, uint64_t unused) {
    (void)unused;
    Value thread = read_special(e, SPECIAL_tid, 2);
    for (unsigned axis = 2; axis--;)
        thread = build_add(e, build_mul(e, thread, read_special(e, SPECIAL_ntid, axis)),
                           read_special(e, SPECIAL_tid, axis));
    return build_lshr_by(e, thread, 5);
}

Value warp_number(Emitter *e) {
    return computed_once(e, compute_warp_number, 0);
}

static Value compute_warp_count(Emitter *e, uint64_t unused) {
    (void)unused;
    Value threads = read_special(e, SPECIAL_ntid, 0);
    for (unsigned axis = 1; axis < 3; axis++)
        threads = build_mul(e, threads, read_special(e, SPECIAL_ntid, axis));
    return build_lshr_by(e, build_add_by(e, threads, WARP_SIZE - 1), 5);
}

Value warp_count(Emitter *e) {
    return computed_once(e, compute_warp_count, 0);
}

static Value shifted_by_lane(Emitter *e, uint32_t bits) {
    return build_shl(e, constant_i32(e, bits), warp_lane(e));
}

Value read_lane_special(Emitter *e, Special special) {
    switch (special) {
    case SPECIAL_laneid:
        return warp_lane(e);
    case SPECIAL_warpid:
        return warp_number(e);
    case SPECIAL_nwarpid:
        return constant_i32(e, WARP_SLOTS);
    case SPECIAL_lanemask_eq:
        return shifted_by_lane(e, 1);
    case SPECIAL_lanemask_ge:
        return shifted_by_lane(e, ~0U);
    case SPECIAL_lanemask_gt:
        return shifted_by_lane(e, ~1U);
    case SPECIAL_lanemask_lt:
        return build_not(e, shifted_by_lane(e, ~0U));
    case SPECIAL_lanemask_le:
        return build_not(e, shifted_by_lane(e, ~1U));
    default:
        internal_error("special register %d is not a lane's", special);
    }
}

Value wave_ballot(Emitter *e, Value predicate) {
    return call_intrinsic(e, "amdgcn.ballot", integer_type(e, wave_size(e)), VALUES(predicate));
}

Value warp_ballot(Emitter *e, Value predicate) {
    Value lanes = wave_ballot(e, predicate);
    if (wave_holds_two_warps(e))
        lanes = build_lshr(e, lanes, build_resize(e, warp_start(e), wave_size(e), false));
    return build_resize(e, lanes, WARP_SIZE, false);
}

Value in_wave_mask(Emitter *e, Value lanes) {
    return call_intrinsic(e, "amdgcn.inverse.ballot", e->i1, VALUES(lanes));
}

Value first_lane(Emitter *e, Value lanes) {
    return build_resize(e, call_like(e, "cttz", VALUES(lanes, constant_bool(e, true))), 32, false);
}

Value read_wave_lane(Emitter *e, Value value, Value lane) {
    return call_like(e, "amdgcn.readlane", VALUES(value, lane));
}

Value shuffle(Emitter *e, Value value, Value source) {
    if (wave_holds_two_warps(e))
        source = build_or(e, source, warp_start(e));
    return shuffle_in_wave(e, value, build_shl_by(e, source, 2));
}

Value shuffle_in_wave(Emitter *e, Value value, Value address) {
    Value bits = call_intrinsic(e, "amdgcn.ds.bpermute", e->i32, VALUES(address, as_integer(e, value)));
    return build_bitcast(e, bits, LLVMTypeOf(value));
}

// A butterfly passes partial results through every lane, so the inactive ones are woken with the identity.
Value reduce_warp(Emitter *e, Value value, Combine *combine, uint32_t identity) {
    value = call_like(e, "amdgcn.set.inactive", VALUES(value, constant_i32(e, identity)));
    // 7 and 15 serve as well as 4 and 8 once the lower bits are combined, and every target has them as DPP.
    static const uint8_t steps[] = {1, 2, 7, 15, 16};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        value = combine(e, shuffle_xor(e, value, steps[i]), value);
    if (!wave_holds_two_warps(e))
        value = read_wave_lane(e, value, constant_i32(e, 0));
    return call_like(e, "amdgcn.strict.wwm", VALUES(value));
}

// The loop's exit is the same for all lanes. Were each to leave with its group, LLVM would move `compute`
// after the loop, where the groups are mixed again.
Value for_each_group(Emitter *e, Value key, Value (*compute)(Emitter *e, Value in_group, void *context),
                     void *context) {
    Loop loop = begin_loop(e, VALUES(wave_ballot(e, constant_bool(e, true)), constant_i32(e, 0)));
    Value pending = loop.values[0];
    Value in_group = build_icmp(e, LLVMIntEQ, key, read_wave_lane(e, key, first_lane(e, pending)));
    Value result = build_select(e, in_group, compute(e, in_group, context), loop.values[1]);
    pending = build_xor(e, pending, wave_ballot(e, in_group));
    end_loop(e, &loop, build_icmp_with(e, LLVMIntNE, pending, 0), VALUES(pending, result));
    return result;
}

static Value group_lanes(Emitter *e, Value in_group, void *context) {
    (void)context;
    return warp_ballot(e, in_group);
}

Value matching_lanes(Emitter *e, Value key) {
    uint64_t bits;
    if (is_constant(key, &bits))
        return warp_ballot(e, constant_bool(e, true));
    return for_each_group(e, key, group_lanes, NULL);
}

static void build_barrier(Emitter *e, const char *intrinsic, const char *scope) {
    build_fence(e, LLVMAtomicOrderingRelease, scope);
    call_intrinsic(e, intrinsic, e->void_type, NULL, 0);
    build_fence(e, LLVMAtomicOrderingAcquire, scope);
}

void build_warp_barrier(Emitter *e) {
    build_barrier(e, "amdgcn.wave.barrier", "wavefront");
}

void build_block_barrier(Emitter *e) {
    if (block_fits(e, wave_size(e)))
        build_warp_barrier(e);
    else
        build_barrier(e, "amdgcn.s.barrier", "workgroup");
}

Value load_in_block(Emitter *e, LLVMTypeRef type, Value pointer) {
    Value load = build_load(e, type, pointer, bits_of_type(type) / 8);
    LLVMSetOrdering(load, LLVMAtomicOrderingMonotonic);
    LLVMSetAtomicSyncScopeID(load, sync_scope(e, "workgroup"));
    return load;
}

Value add_in_block(Emitter *e, Value pointer, Value value) {
    return LLVMBuildAtomicRMWSyncScope(e->builder, LLVMAtomicRMWBinOpAdd, pointer, value,
                                       LLVMAtomicOrderingMonotonic, sync_scope(e, "workgroup"));
}
