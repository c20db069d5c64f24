// A function's .local variables, wherever FunctionFacts.frame_home puts them.
#pragma once

#include "codegen/emitter.h"

// A stack slot, padded to whole words.
Value byte_slot(Emitter *e, uint64_t size, unsigned alignment);
Value frame_pointer(Emitter *e);

// Whether an operand in brackets is known to be in the frame. The rest take only such operands.
bool is_in_frame(const Emitter *e, const Operand *address, Space space);
// Unless the frame is in registers.
Value frame_address(Emitter *e, const Operand *address);
// If the frame is in registers.
Value read_frame_words(Emitter *e, const Operand *address, unsigned count);
void write_frame_words(Emitter *e, const Operand *address, Value value);
