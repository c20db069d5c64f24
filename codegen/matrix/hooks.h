// Where the matrix lowering takes part in building a function.
#pragma once

#include "codegen/emitter.h"

// In the prologue, before anything reads a thread's index.
void begin_matrices(Emitter *e);
// Once the function is complete: builds the products that were left until its values are known.
void finish_matrices(Emitter *e);

// MFMA spreads a matrix over all 64 lanes. If a block has an odd number of warps, a kernel that keeps
// matrices so wakes the unused half of its last wave, which mirrors the other: it has the same thread
// indices, and so loads, computes and stores the same values at the same time. FunctionState.is_original
// tells the halves apart.

// Whether the lane is a thread or a mirror. The others must end at once.
Value lane_is_wanted(Emitter *e);
// The integer in the lane that this one mirrors, or its own.
Value from_original_lane(Emitter *e, Value value);
// Whether running it twice at once could differ from running it once.
bool is_unrepeatable(const Instruction *instruction);
// Runs the current instruction in the original lanes, and gives their mirrors the results.
void emit_in_original_lanes(Emitter *e, void (*emit)(Emitter *e));
