// Barriers that count their threads, as counters in LDS. As on NVIDIA's GPUs, whole warps arrive and leave.
#include "codegen/threads/lanes.h"

// A barrier is a 64-bit word. Its low half has a bit for each warp that has arrived.
enum { VOTES_SHIFT = 32, RESULT_SHIFT = 43, GENERATION_SHIFT = 54, VOTES_MASK = (1 << 11) - 1 };

// The counters' layout: the barriers, a bit for each warp that has exited, and each warp's remaining lanes.
enum { BARRIER_IDS = 16, EXITED_WARPS = BARRIER_IDS * 8, REMAINING_LANES = EXITED_WARPS + 4 };
_Static_assert(REMAINING_LANES + 32 * 4 <= COUNTED_BARRIER_BYTES, "the counters must fit their variable");

static Value counter(Emitter *e, Value counters, unsigned offset, Value index, unsigned size_log2) {
    Value address = build_add_by(e, counters, offset);
    return build_pointer(e, index ? build_add(e, address, build_shl_by(e, index, size_log2)) : address,
                         AS_LDS);
}

static Value read_barrier_pointer(Emitter *e, unsigned first_operand) {
    Value id = build_and_by(e, read_operand(e, first_operand + 1), BARRIER_IDS - 1);
    return counter(e, read_operand(e, first_operand), 0, id, 3);
}

static Value warp_bit(Emitter *e) {
    return build_shl(e, constant_i32(e, 1), warp_number(e));
}

static Value active_lanes(Emitter *e) {
    return warp_ballot(e, constant_bool(e, true));
}

static Value generation_of(Emitter *e, Value word) {
    return build_resize(e, build_lshr_by(e, word, GENERATION_SHIFT), 32, false);
}

static Value next_generation(Emitter *e, Value word) {
    Value votes = build_and_by(e, word, (uint64_t)VOTES_MASK << VOTES_SHIFT);
    Value generation =
        build_add_by(e, build_and_by(e, word, ~0ULL << GENERATION_SHIFT), 1ULL << GENERATION_SHIFT);
    return build_or(e, generation, build_shl_by(e, votes, RESULT_SHIFT - VOTES_SHIFT));
}

// Gives the word that was there.
static Value compare_and_swap(Emitter *e, Value pointer, Value expected, Value word) {
    Value pair =
        LLVMBuildAtomicCmpXchgSyncScope(e->builder, pointer, expected, word, LLVMAtomicOrderingMonotonic,
                                        LLVMAtomicOrderingMonotonic, sync_scope(e, "workgroup"));
    return LLVMBuildExtractValue(e->builder, pair, 0, "");
}

// Each block has a lane 0, and each warp counts its own lanes.
void emit_reset_counters(Emitter *e) {
    Value counters = read_operand(e, 0);
    build_store(e, active_lanes(e), counter(e, counters, REMAINING_LANES, warp_number(e), 2), 4);
    Conditional first =
        begin_if(e, build_icmp_with(e, LLVMIntEQ, build_or(e, warp_number(e), warp_lane(e)), 0));
    build_store(e, LLVMConstNull(LLVMVectorType(e->i64, BARRIER_IDS)), counter(e, counters, 0, NULL, 0), 16);
    build_store(e, constant_i32(e, 0), counter(e, counters, EXITED_WARPS, NULL, 0), 4);
    end_if(e, &first, NULL, NULL);
    build_block_barrier(e);
}

// Gives the generation that the warp joined. A count of zero means the whole block.
void emit_arrive(Emitter *e) {
    Value barrier = read_barrier_pointer(e, 1);
    Value others = build_lshr_by(e, build_add_by(e, read_operand(e, 3), UINT32_MAX), 5);
    Value votes = call_like(e, "ctpop", VALUES(warp_ballot(e, read_operand(e, 4))));
    votes = build_shl_by(e, build_resize(e, votes, 64, false), VOTES_SHIFT);
    Value leader = first_lane(e, active_lanes(e)), bit = build_resize(e, warp_bit(e), 64, false);
    build_fence(e, LLVMAtomicOrderingRelease, "workgroup");

    Conditional leads = begin_if(e, build_icmp(e, LLVMIntEQ, warp_lane(e), leader));
    Loop loop = begin_loop(e, VALUES(load_in_block(e, e->i64, barrier)));
    Value seen = loop.values[0], joined = build_add(e, build_or(e, seen, bit), votes);
    Value arrived = call_like(e, "ctpop", VALUES(build_resize(e, joined, 32, false)));
    Value word =
        build_select(e, build_icmp(e, LLVMIntUGT, arrived, others), next_generation(e, joined), joined);
    Value found = compare_and_swap(e, barrier, seen, word);
    end_loop(e, &loop, build_icmp(e, LLVMIntNE, found, seen), VALUES(found));
    Value generation = end_if(e, &leads, generation_of(e, found), constant_i32(e, 0));
    write_operand(e, 0, shuffle(e, generation, leader));
}

// A warp that waits also completes a barrier that lacks only exited warps.
void emit_passed(Emitter *e) {
    Value barrier = read_barrier_pointer(e, 2), word = load_in_block(e, e->i64, barrier);
    Value exited = load_in_block(e, e->i32, counter(e, read_operand(e, 2), EXITED_WARPS, NULL, 0));
    Value passed = build_icmp(e, LLVMIntNE, generation_of(e, word), read_operand(e, 4));
    Value accounted = call_like(e, "ctpop", VALUES(build_or(e, build_resize(e, word, 32, false), exited)));
    Value nobody_missing = build_icmp(e, LLVMIntEQ, accounted, warp_count(e));
    Conditional completes = begin_if(e, build_and(e, nobody_missing, build_not(e, passed)));
    compare_and_swap(e, barrier, word, next_generation(e, word));
    end_if(e, &completes, NULL, NULL);
    build_fence(e, LLVMAtomicOrderingAcquire, "workgroup");
    write_operand(e, 0, passed);
    write_operand(
        e, 1, build_and_by(e, build_resize(e, build_lshr_by(e, word, RESULT_SHIFT), 32, false), VOTES_MASK));
}

// Lanes exit when they like, and the last of a warp takes the warp out.
void emit_retire(Emitter *e) {
    Value counters = read_operand(e, 0), lanes = active_lanes(e);
    build_fence(e, LLVMAtomicOrderingRelease, "workgroup");
    Conditional leads = begin_if(e, build_icmp(e, LLVMIntEQ, warp_lane(e), first_lane(e, lanes)));
    Value remaining = counter(e, counters, REMAINING_LANES, warp_number(e), 2);
    Value before = add_in_block(e, remaining, build_sub(e, constant_i32(e, 0), lanes));
    Value bit = build_select(e, build_icmp(e, LLVMIntEQ, before, lanes), warp_bit(e), constant_i32(e, 0));
    add_in_block(e, counter(e, counters, EXITED_WARPS, NULL, 0), bit);
    end_if(e, &leads, NULL, NULL);
}
