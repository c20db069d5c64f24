// Barriers across a warp and a block, and the steps of the dispatch loop.
#include "codegen/threads/lanes.h"

void emit_warp_barrier(Emitter *e) {
    build_warp_barrier(e);
}

// Every thread takes part, so no two such barriers can be in use at once, and the id does not matter.
void emit_block_barrier(Emitter *e) {
    build_block_barrier(e);
}

// The total is never cleared: votes are added only between the two barriers, and counted as its difference.
void emit_count_votes(Emitter *e) {
    Value total = build_pointer(e, read_operand(e, 1), AS_LDS), vote = read_operand(e, 2);
    if (e->function.is_original)
        vote = build_and(e, vote, e->function.is_original);
    Value votes = build_resize(e, call_like(e, "ctpop", VALUES(wave_ballot(e, vote))), 32, false);
    Value leader = first_lane(e, wave_ballot(e, constant_bool(e, true)));
    Value before = load_in_block(e, e->i32, total);
    build_block_barrier(e);
    Conditional leads = begin_if(e, build_icmp(e, LLVMIntEQ, wave_lane(e), leader));
    add_in_block(e, total, votes);
    end_if(e, &leads, NULL, NULL);
    build_block_barrier(e);
    write_operand(e, 0, build_sub(e, load_in_block(e, e->i32, total), before));
}

void emit_wave_ballot(Emitter *e) {
    write_operand(e, 0, build_resize(e, wave_ballot(e, read_operand(e, 1)), 64, false));
}

// The ballot costs nothing, and keeps LLVM from threading one segment's end straight into another segment.
void emit_resumes(Emitter *e) {
    Value is_here = build_icmp(e, LLVMIntEQ, read_operand(e, 1), read_operand(e, 2));
    write_operand(e, 0, in_wave_mask(e, wave_ballot(e, is_here)));
}

void emit_gathered(Emitter *e) {
    Value mask = read_operand(e, 1), awaited = build_and(e, mask, read_operand(e, 2));
    Value missing = build_and(e, awaited, build_not(e, matching_lanes(e, mask)));
    write_operand(e, 0, build_icmp_with(e, LLVMIntEQ, missing, 0));
}
