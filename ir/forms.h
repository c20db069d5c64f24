// The table of instruction forms, and matching an instruction's dotted words against it.
//
// The table is ir/forms/*.def, a file for each topic. They hold these rows:
//
//   MNEMONIC(name, effects)                     once for each mnemonic of the manual
//   FORM(name, "words", "operands", emitter)    a syntax line, lowered by codegen's emit_<emitter>
//   UNSUPPORTED(name, "words", "reason")        a syntax line that is an error when a kernel uses it
//
// Words. Groups are separated by spaces. A group lists alternatives with |, and is optional if it ends in ?:
//
//   FORM(add, "rn|rz|rm|rp? ftz? sat? f32", "=T T T", float_add)
//
// An instruction may give its words in any order; each goes to the first free group that lists it, so two
// groups with the same alternatives (cvt's types, mma's layouts) fill in order. Types keep their
// order. A word that no group takes fails the form. In an UNSUPPORTED row, a last group * takes any further
// words, and any operands go. The first form whose words match and whose operands have the right number and
// shape is taken.
//
// Operands are separated by spaces. Each is   [=] [#] [!] [-] TYPE [+] [*COUNT] [:] [|TYPE] [?]
//
//   =        written; may be the sink _. Without it, the operand is read: a register, a constant, or
//            (for integer types) a special register or a symbol's address
//   #        must be a constant
//   !  -     may be negated in this way
//   TYPE     a type's name; T, U, V, W for the instruction's first to fourth type; 2T for twice T's width;
//            addr for a 32- or 64-bit integer, whichever the operand is
//   +        the register may be wider than the type (ld, st, cvt)
//   *4 *v *  a vector of that many: as the .vN word says (a scalar without one), or any number.
//            */ is a vector of 2 or 4 whose elements share TYPE's width (mov's packing)
//   :        may have a video selector or mask (.b0, .h10, .b3210)
//   |TYPE    may be followed by | and a second result
//   ?        may be left out
//
// and these stand alone, with ? if optional:
//
//   []       an address: [register+offset], [symbol+offset] or [constant]
//   [TYPE]   a texture or surface address: [handle, {coordinates of TYPE}] or [handle, sampler, {...}]
//   label    a label, or the name of a .branchtargets list
//   call     all the operands of call
#pragma once

#include "ir/arena.h"
#include "ir/types.h"

enum {
    PURE = 0,
    READS = 1 << 0,      // reads memory, a clock, or other state that may change
    WRITES = 1 << 1,     // has an effect beyond its result registers
    BRANCHES = 1 << 2,   // ends a basic block
    CONVERGENT = 1 << 3, // involves other threads
    INTERNAL = 1 << 4,   // made only by passes, and not part of PTX
};

typedef enum __attribute__((packed)) Opcode {
#define MNEMONIC(name, effects) OP_##name,
#include "ir/forms.def"
    OPCODE_COUNT
} Opcode;

typedef struct Form {
    Opcode opcode;
    const char *words;
    const char *operands;    // NULL if unsupported
    const char *unsupported; // the reason, or NULL
} Form;

// FORM and UNSUPPORTED rows, in the order of ir/forms.def.
extern const Form forms[];
extern const unsigned form_count;

// The words that lowerings test often, as bits. Any other word is tested with has_word().
// clang-format off
#define FLAG_WORDS(X) \
    X(ftz) X(sat) X(satfinite) X(relu) X(NaN) X(xorsign) X(abs) X(approx) X(full) X(oob) X(lo) X(hi) \
    X(wide) X(cc) X(uni) X(nc) X(to) X(volatile) X(mmio) X(weak) X(relaxed) X(acquire) X(release) \
    X(acq_rel) X(sc) X(cta) X(cluster) X(gpu) X(sys) X(sync) X(aligned) X(clamp) X(wrap) X(rn) X(rz) X(rm) \
    X(rp) X(rna) X(rs) X(rni) X(rzi) X(rmi) X(rpi) X(and) X(or) X(xor) X(add) X(min) X(max) X(trans)
// clang-format on

typedef enum Flag {
#define FLAG(word) FLAG_##word,
    FLAG_WORDS(FLAG)
#undef FLAG
} Flag;

enum { MAX_WORDS = 16, MAX_TYPES = 6 };

// A mnemonic with its words, matched to a form. Immutable, and shared by the instructions that spell it.
typedef struct Operation {
    const Form *form;
    Opcode opcode;
    uint8_t effects;
    Space space;           // the first state space among the words (shared::cta is shared), or SPACE_GENERIC
    uint8_t vector;        // N of .vN, or 1
    Type types[MAX_TYPES]; // the words that are types, in the form's order
    uint64_t flags;
    // words[i] is the word that group i took, without its dot, or NULL.
    const char *words[MAX_WORDS];
    const char *text; // canonical: "ld.global.v2.f32"
} Operation;

#define HAS(operation, word) ((bool)(((operation)->flags >> FLAG_##word) & 1))

bool has_word(const Operation *operation, const char *word);

// The index in `choices` of the first that the operation has; `count` if none. `stride` is the distance in
// bytes between the choices, so that they can be the first column of a table: see FIND_ROW.
size_t find_word(const Operation *operation, const char *const *choices, size_t count, size_t stride);

// The row of a table, whose first member is `const char *word`, that the operation names; or NULL.
#define FIND_ROW(operation, table)                                                                           \
    __extension__({                                                                                          \
        size_t row_ = find_word(operation, &(table)[0].word, COUNT_OF(table), sizeof(table)[0]);             \
        row_ < COUNT_OF(table) ? &(table)[row_] : NULL;                                                      \
    })

// For passes, which make instructions: the first form's operation for text such as "add.u32".
const Operation *operation_named(Arena *arena, const char *text);
