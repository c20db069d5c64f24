// Reading the text that LLVM's disassembler prints.
#pragma once

#include "simulator/instruction.h"

enum { MAX_MNEMONIC = 80 };

// Fills `operands`, `modifiers` and `needs` from `text`.
void parse_operands(Instruction *instruction);

// Turns a constant into the bits that an operand of this type reads. Leaves other operands alone.
void operand_bind_constant(Operand *operand, Type type);

bool mnemonic_has(const Instruction *instruction, const char *part);
bool mnemonic_starts(const Instruction *instruction, const char *prefix);

// What follows "name:", or the empty tail of a bare "name". NULL when the modifier is absent.
const char *modifier_text(const Instruction *instruction, const char *name);
int64_t modifier_number(const Instruction *instruction, const char *name, int64_t absent);
// A list such as op_sel:[1,0,1], with its first element in bit 0.
unsigned modifier_bits(const Instruction *instruction, const char *name, unsigned absent);
// Returns the list's length, 0 when absent.
unsigned modifier_list(const Instruction *instruction, const char *name, uint8_t elements[8]);

// Rewrites a mnemonic to the one name under which the table holds it for all generations.
void canonical_name(char name[MAX_MNEMONIC]);
// Removes _e32, _e64, _dpp and _sdwa.
void strip_encoding(char name[MAX_MNEMONIC]);
