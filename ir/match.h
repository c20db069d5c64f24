// Matches a spelled operation against the table of forms, and reads the forms' operand patterns.
#pragma once

#include "ir/forms.h"

typedef enum __attribute__((packed)) Shape {
    SHAPE_SCALAR,
    SHAPE_VECTOR, // of `count` items, or of any number if that is 0
    SHAPE_PACKED, // a vector of 2 or 4 items that share the type's width
    SHAPE_ADDRESS,
    SHAPE_TEXTURE,
    SHAPE_LABEL,
    SHAPE_CALL,
} Shape;

// One operand of a form, with the operation's types and vector size filled in.
typedef struct Pattern {
    Shape shape;
    Type type;   // TYPE_none for addr
    Type second; // of the result that may follow |, or TYPE_none
    uint8_t count;
    bool is_result, is_constant, is_optional;
    bool may_invert, may_negate, may_be_wider, may_select;
} Pattern;

// A form whose words match. Which one an instruction takes depends on its operands.
typedef struct Candidate {
    Operation operation;
    const Pattern *patterns;
    uint8_t pattern_count, required_count;
    const struct Candidate *next;
} Candidate;

// The forms that text such as "add.rn.f32" matches, in the table's order. If there are none, sets `problem`
// to a message and `problem_offset` to the place in the text that it is about.
const Candidate *match_operation(Arena *arena, const char *text, const char **problem,
                                 size_t *problem_offset);

// How many operands an instruction of a supported form has in the IR.
unsigned form_operand_count(const Form *form);

typedef struct Mnemonic {
    const char *name;
    uint8_t effects;
} Mnemonic;

extern const Mnemonic mnemonics[OPCODE_COUNT];
