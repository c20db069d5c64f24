// Lanes, ballots, shuffles and the hardware barrier: all that depends on how warps sit in waves.
//
// A warp is 32 lanes. A 64-lane wave holds two, and every function here that speaks of a warp treats them
// apart. Only active lanes take part. Reading an inactive lane gives an unspecified value, never poison.
#pragma once

#include "abi/launch.h"
#include "codegen/emitter.h"

unsigned wave_size(const Emitter *e);
// The lane's number in its wave, and in its warp.
Value wave_lane(Emitter *e);
Value warp_lane(Emitter *e);
// The warp's number in its block, and how many the block has.
Value warp_number(Emitter *e);
Value warp_count(Emitter *e);

// A bit for each lane in which the i1 holds: an integer as wide as the wave, or an i32 for the lane's warp.
Value wave_ballot(Emitter *e, Value predicate);
Value warp_ballot(Emitter *e, Value predicate);
// The inverse of wave_ballot(). `lanes` must be the same in all lanes.
Value in_wave_mask(Emitter *e, Value lanes);
// The number of the lowest bit, which must exist, as an i32.
Value first_lane(Emitter *e, Value lanes);
// The value in one lane of the wave. `lane` must be the same in all lanes.
Value read_wave_lane(Emitter *e, Value value, Value lane);

// The shuffles take and give any 32-bit type.
// The value in lane `source` of the lane's warp, by the general permute. `source` must be below 32.
Value shuffle(Emitter *e, Value value, Value source);
// The same, if lane i reads lane sources[i], by one instruction that needs no address; NULL if there is none.
// A lane whose source is ANY_LANE gets an unspecified value.
enum { ANY_LANE = 0xff };
Value shuffle_by_pattern(Emitter *e, Value value, const uint8_t sources[WARP_SIZE]);
Value shuffle_xor(Emitter *e, Value value, unsigned mask);
// The value in lane `address / 4` of the wave.
Value shuffle_in_wave(Emitter *e, Value value, Value address);

typedef Value Combine(Emitter *e, Value a, Value b);
// Combines an i32 over the active lanes of each warp.
Value reduce_warp(Emitter *e, Value value, Combine *combine, uint32_t identity);

// Gives each lane the i32 `compute(e, in_group, context)`, where `in_group` holds in the lanes of the wave
// that have the same `key` as it. It is a loop over the distinct keys, with all lanes active throughout.
Value for_each_group(Emitter *e, Value key, Value (*compute)(Emitter *e, Value in_group, void *context),
                     void *context);
// The active lanes of the warp that have the same integer.
Value matching_lanes(Emitter *e, Value key);

// Orders memory accesses among the active lanes.
void build_warp_barrier(Emitter *e);
// Waits for the block's other waves, and orders memory accesses among them.
void build_block_barrier(Emitter *e);

// Relaxed atomic accesses to an integer that only the block's threads use. The addition gives the old value.
Value load_in_block(Emitter *e, LLVMTypeRef type, Value pointer);
Value add_in_block(Emitter *e, Value pointer, Value value);
