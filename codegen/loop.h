// A do-while loop inside one instruction.
#pragma once

#include "codegen/emitter.h"

enum { MAX_LOOP_VALUES = 2 };

typedef struct Loop {
    LLVMBasicBlockRef header;
    Value values[MAX_LOOP_VALUES]; // what the current iteration starts with
} Loop;

Loop begin_loop(Emitter *e, const Value *initial, size_t count);
// Repeats with the `next` values while `again` holds. Values built in the loop stay usable after it.
void end_loop(Emitter *e, Loop *loop, Value again, const Value *next, size_t count);
