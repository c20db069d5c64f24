// The generation-neutral record of a decoded instruction, and the table row that gives it behaviour.
#pragma once

#include "simulator/processors.h"

typedef struct Instruction Instruction;
typedef struct LaneContext LaneContext;
typedef struct Wave Wave;

// Slots of the scalar file. Ordinary SGPRs are their own number.
enum {
    SGPR_LIMIT = 106,
    SLOT_VCC = 106,
    SLOT_TTMP = 108,
    SLOT_M0 = 124,
    SLOT_EXEC = 126,
    SLOT_FLAT_SCRATCH = 128,
    SLOT_XNACK_MASK = 130,
    SLOT_DISCARD = 132, // what is written to `null`
    SLOT_ZERO = 134,    // what is read from it
    SLOT_SCC = 136,
    SCALAR_SLOTS = 138,
};
// An AGPR is the vector register with this added to its number.
enum { FIRST_AGPR = 256 };

typedef enum { OPERAND_OFF, OPERAND_CONSTANT, OPERAND_SGPR, OPERAND_VGPR, OPERAND_OTHER } OperandKind;
typedef enum { CONSTANT_INTEGER, CONSTANT_REAL, CONSTANT_LITERAL, CONSTANT_BITS } ConstantKind;

// PACKED is two halves that an operation takes whole. MASK is a bit a lane.
typedef enum {
    TYPE_NONE,
    TYPE_MASK,
    TYPE_U8,
    TYPE_U16,
    TYPE_I16,
    TYPE_F16,
    TYPE_BF16,
    TYPE_U32,
    TYPE_I32,
    TYPE_F32,
    TYPE_PACKED_I16,
    TYPE_PACKED_F16,
    TYPE_PACKED_BF16,
    TYPE_U64,
    TYPE_I64,
    TYPE_F64,
} Type;

typedef struct Operand {
    uint8_t kind;  // OperandKind
    uint8_t count; // of registers
    uint16_t index;
    bool adjusted;       // a source whose register cannot be used as it stands
    uint8_t shift, bits; // the field of the register that is meant; 0 bits for all of it
    bool sign_extend;
    uint64_t value;       // of a constant: its bits once operand_bind_constant has run
    uint32_t clear, flip; // abs and neg, as masks on the top word
    uint8_t constant;     // ConstantKind
    bool negate, absolute;
    bool widen_half;   // a half that the operation takes as a float
    uint8_t rearrange; // packed halves: bit 0 takes the low one from the top, bit 1 the high one from below
} Operand;

typedef enum {
    CATEGORY_SCALAR,
    CATEGORY_SCALAR_MEMORY,
    CATEGORY_VECTOR,
    CATEGORY_LDS,
    CATEGORY_MEMORY,
    CATEGORY_HINT, // waits, nops and scheduling hints
    CATEGORY_COUNT,
} Category;

typedef enum { SPACE_GLOBAL, SPACE_FLAT, SPACE_SCRATCH, SPACE_BUFFER, SPACE_LDS } Space;
typedef enum { UNUSED_ZERO, UNUSED_SIGN, UNUSED_PRESERVE } UnusedBits;

typedef void Executor(Wave *wave, const Instruction *instruction);
typedef void LaneFunction(uint32_t *restrict result, const uint32_t *a, const uint32_t *b, const uint32_t *c,
                          const LaneContext *context);

typedef struct Operation {
    const char *name; // as spelled by canonical_name
    // Runs once, at decoding. Returns NULL, or why the instruction cannot be simulated. May be NULL itself.
    const char *(*prepare)(Instruction *instruction);
    Executor *execute;
    LaneFunction *lanes, *saturating_lanes;
    uint8_t result, sources[3]; // Type
    uint16_t flags;             // the meaning of these two belongs to `prepare`
    uint16_t parameter;
} Operation;

// Adds a row to the table of operations, from any file: OPERATION(s_nop, .execute = do_nothing).
// The linker gathers the rows.
#define OPERATION(mnemonic, ...)                                                                             \
    __attribute__((used, retain, section("operation_rows"),                                                  \
                   aligned(8))) static const Operation operation_##mnemonic = {.name = #mnemonic,            \
                                                                               __VA_ARGS__}

typedef struct Dpp {
    int8_t source[64]; // the lane that each lane reads, or -1
    uint64_t lanes;    // those that the row and bank masks leave
    bool zero_invalid, fetch_inactive;
} Dpp;

typedef struct VectorFields {
    LaneFunction *lanes;
    uint32_t mode_bits; // those of MODE that bear on it
    bool unusual;       // needs the general path in any mode
    bool clamp, writes_exec, has_dpp;
    int8_t output_scale; // omod, as a power of two
    uint8_t unused_bits; // UnusedBits: what becomes of the rest of the destination
    uint32_t parameter;  // for the operation: a relation, a truth table, signedness
    Operand mask_in, mask_out;
    Dpp dpp;
} VectorFields;

typedef struct MemoryFields {
    uint8_t space;                         // Space
    uint8_t parts;                         // 2 for the forms with two addresses
    bool has_index, has_offset, adds_lane; // idxen, offen, addtid
    bool half, high;                       // d16, d16_hi
    int32_t offsets[2];
    Operand base, scalar_offset;
} MemoryFields;

// How many registers of each file are needed, or granted.
typedef struct RegisterCounts {
    uint16_t sgprs, vgprs, agprs;
} RegisterCounts;

enum { MAX_OPERANDS = 8 };

struct Instruction {
    Executor *execute;
    const Instruction *next; // NULL where it must be found by the program counter
    const Operation *operation;
    RegisterCounts needs;
    uint8_t size;     // bytes
    uint8_t category; // Category
    uint32_t word;    // the first of the encoding, whose low half is the immediate of SOPP and SOPK
    uint8_t source_count;
    Operand destination, sources[3];
    union { // belongs to the operation's `prepare`
        VectorFields vector;
        MemoryFields memory;
        uint64_t prepared[12];
    };
    Instruction *halves; // the two instructions that a dual or packed one is made of

    const Processor *processor;
    uint8_t lanes;
    uint8_t operand_count;
    Operand operands[MAX_OPERANDS]; // as written
    uint64_t address;               // as llvm-objdump shows it
    const char *text;               // the disassembly
    const char *modifiers;          // its tail
    const char *refusal;            // why it cannot be simulated
};

static inline unsigned type_bits(Type type) {
    return type >= TYPE_U64 ? 64 : type >= TYPE_U32 ? 32 : type >= TYPE_U16 ? 16 : type == TYPE_U8 ? 8 : 0;
}
