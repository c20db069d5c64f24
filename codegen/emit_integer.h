// Integer building blocks that several emitters use.
#pragma once

#include "codegen/emitter.h"

// Operand 1 times operand 2: the part that .lo, .hi or .wide names.
Value integer_product(Emitter *e);
// `length` bits, at least one, from `position` on, extended to the value's width.
Value bit_field(Emitter *e, Value value, unsigned position, unsigned length, bool is_signed);
// Adds the products of the four bytes of two words to `sum`.
Value dot_bytes(Emitter *e, Value a, bool a_signed, Value b, bool b_signed, Value sum);

// Clamps a signed integer to the range of an integer of `bits`, which is narrower.
Value clamp_to_bits(Emitter *e, Value value, unsigned bits, bool is_signed);

// The instruction's .eq, .lo or the like, for integers (emit_compare.c).
LLVMIntPredicate integer_relation(const Operation *operation, bool is_signed);
