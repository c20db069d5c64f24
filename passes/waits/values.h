// What each instruction reads and writes, and where a value was copied from.
//
// A place is a register, or after those, one of the function's variables: inlined calls pass values in these.
#pragma once

#include "passes/rewrite.h"

typedef struct Access {
    uint32_t place;
    bool writes;
} Access;

typedef struct Accesses {
    const Access *items;
    uint32_t count;
} Accesses;

typedef struct Values {
    const Function *function;
    uint32_t place_count;
    const Access *accesses;
    uint32_t *first_access;          // of each instruction, and of the end
    const Instruction **only_writer; // of each place that has just one, unguarded
} Values;

// Stale once the body changes.
Values find_values(Arena *arena, const Function *function);

// Reads come first, and include the guard.
Accesses accesses_of(const Values *values, const Instruction *instruction);

// Follows moves and parameter passing back as far as they go.
Operand original_of(const Values *values, Operand operand);
// The instruction that computes the original, if there is only one.
const Instruction *producer_of(const Values *values, Operand operand);
// The low 32 bits, if the original is a constant.
bool constant_in(const Values *values, Operand operand, uint32_t *bits);
bool same_original(const Values *values, Operand a, Operand b);
