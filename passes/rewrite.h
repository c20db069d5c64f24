// Builds a function's new body, for lowerings.
#pragma once

#include "ir/ir.h"

typedef struct Rewriter {
    Arena *arena;
    Function *function;
    Instruction *old; // the body as it was
    uint32_t old_count;
    // Of the last instruction that was kept; new ones share them.
    Location location;
    SourceLine line;
    Map operations;
} Rewriter;

// Empties the function's body.
Rewriter begin_rewrite(Arena *arena, Function *function);

// Each of these appends to the body. What they give is valid until the next.
Instruction *keep_instruction(Rewriter *r, const Instruction *instruction);
Instruction *append_instruction(Rewriter *r, const char *operation, const Operand *operands, size_t count);
Instruction *add_branch(Rewriter *r, uint32_t label);
Instruction *add_move(Rewriter *r, Operand to, Operand from);
void place_label(Rewriter *r, uint32_t label);
// Places the label, instead of a branch to it if that came last.
void fall_into(Rewriter *r, uint32_t label);

#define ADD(r, operation, ...)                                                                               \
    append_instruction(r, operation, (const Operand[]){__VA_ARGS__},                                         \
                       sizeof((const Operand[]){__VA_ARGS__}) / sizeof(Operand))

// Makes the instruction run only if the predicate register has that value.
void guard_with(Instruction *instruction, uint32_t predicate, bool value);

// Takes the guard off an instruction, and applies it to all that is added until end_branch_around().
uint32_t branch_around(Rewriter *r, Instruction *instruction);
void end_branch_around(Rewriter *r, uint32_t after);

// A copy whose operands may be changed.
Instruction copy_instruction(Arena *arena, const Instruction *instruction);

Operand new_register(Rewriter *r, const char *prefix, Type type);
// Gives its address in LDS. A size below 16 must be a power of two.
Operand add_shared_variable(Module *module, const char *name, uint32_t size);

// A type of the same width that mov takes.
static inline Type bits_type(Type type) {
    return type == TYPE_pred ? type : type_of(KIND_BITS, type_bits(type));
}

static inline Operand register_operand(Type type, uint32_t index) {
    return (Operand){.kind = OPERAND_REGISTER, .type = type, .index = index};
}

static inline Operand constant_operand(Type type, int64_t value) {
    return (Operand){.kind = OPERAND_CONSTANT, .type = type, .value = value};
}

static inline Operand as_result(Operand operand) {
    operand.is_result = true;
    return operand;
}

static inline Operand as_type(Operand operand, Type type) {
    operand.type = type;
    return operand;
}

static inline bool is_opcode(const Instruction *instruction, Opcode opcode) {
    return instruction && instruction->operation && instruction->operation->opcode == opcode;
}
