// Integer building blocks that several emitters use.
#pragma once

#include "codegen/emitter.h"

// Operand 1 times operand 2: the part that .lo, .hi or .wide names.
Value integer_product(Emitter *e);
// `length` bits, at least one, from `position` on, extended to the value's width.
Value bit_field(Emitter *e, Value value, unsigned position, unsigned length, bool is_signed);
// Adds the products of the four bytes of two words to `sum`.
Value dot_bytes(Emitter *e, Value a, bool a_signed, Value b, bool b_signed, Value sum);
