// Which instructions make threads wait for each other, or may be how they talk through memory.
#pragma once

#include "passes/passes.h"
#include "passes/rewrite.h"

// Waits for every thread of the block. Counted barriers are such only if they stay unlowered.
bool is_block_barrier(const Instruction *instruction);
// Waits for lanes of its warp.
bool is_warp_sync(const Instruction *instruction);
// NULL if it always waits for the whole warp.
const Operand *member_mask_of(const Instruction *instruction);
// Whether two of them can be the same rendezvous, reached from two places.
bool same_rendezvous(const Instruction *a, const Instruction *b);

// The memory that other threads see.
enum { IN_GLOBAL = 1, IN_SHARED = 2 };
unsigned shared_spaces_of(const Instruction *instruction);

// Gives a value that another thread may change, if it is repeated.
bool is_strong_read(const Instruction *instruction);
bool is_fence(const Instruction *instruction);
// The spaces in which another thread may see its effect.
unsigned signalled_spaces(const Module *module, const Instruction *instruction);

// What a function holds, itself or in its callees.
enum { HOLDS_BARRIER = 1, HOLDS_WARP_SYNC = 2, HOLDS_STRONG_READ = 4 };
// Beside Module.functions.
uint8_t *summarise_functions(Arena *arena, const Module *module);
// Of the function that the instruction calls by name; else 0.
unsigned callee_summary(const uint8_t *summaries, const Instruction *instruction);
