// The PTX IR: a module of variables and functions, with names resolved and scopes flattened.
//
// Instructions refer to registers and labels by their index in the function, and to variables and functions
// by their index in the module, so a function's body is shared between modules until a pass copies it.
#pragma once

#include "ir/arena.h"
#include "ir/diagnostics.h"
#include "ir/forms.h"
#include "ir/types.h"

typedef enum __attribute__((packed)) Special {
#define SPECIAL(name, type, count) SPECIAL_##name,
#include "ir/specials.def"
#undef SPECIAL
    SPECIAL_COUNT
} Special;

typedef enum __attribute__((packed)) OperandKind {
    OPERAND_ABSENT,   // an optional operand that was left out; operands keep the form's positions
    OPERAND_SINK,     // _
    OPERAND_REGISTER, // index in Function.registers
    OPERAND_CONSTANT, // value: the bits in the operand's type, sign-extended if signed and else zero-extended
    OPERAND_SPECIAL,  // index is a Special; value is its component or number
    OPERAND_VARIABLE, // the address of Module.variables[index], plus value
    OPERAND_LOCAL,    // the address of Function.variables[index], plus value
    OPERAND_FUNCTION, // index in Module.functions
    OPERAND_LABEL,    // index in Function.labels
    OPERAND_VECTOR,   // {items}; a vector register is split into scalar registers and arrives like this
    OPERAND_PAIR,     // items[0]|items[1]
    OPERAND_LIST,     // (items), for call; the labels of brx.idx; [items] of a texture access
} OperandKind;

typedef struct Operand {
    OperandKind kind;
    Type type; // what the instruction reads or writes it as; of each item for a vector; of an address's base
    // In brackets: the address is the operand plus `value`, or `value` alone for a constant.
    bool is_address : 1;
    bool is_result : 1; // set on a vector's or pair's items too
    bool negated : 1;   // !p or -a
    // A video selector: `selector_length` digits after .b (selector_bits 8) or .h (16), the last digit in the
    // lowest four bits of `value`.
    uint8_t selector_bits : 5, selector_length : 3;
    union {
        uint32_t index;
        uint32_t count; // of items
    };
    union {
        int64_t value;
        struct Operand *items;
    };
} Operand;

// The operands of call, always all three.
enum {
    CALL_RESULTS,   // a list of registers and .param variables
    CALL_TARGET,    // a function, or a register that holds its address
    CALL_ARGUMENTS, // a list of registers, constants and .param variables
};

// From .loc. Line 0 means none.
typedef struct SourceLine {
    uint32_t file, line, column;
} SourceLine;

typedef struct Instruction {
    const Operation *operation; // NULL for a label, whose only operand is the label
    Operand *operands;
    uint8_t operand_count;
    bool guarded, guard_negated;
    uint32_t guard; // a predicate register
    Location location;
    SourceLine line;
} Instruction;

// Registers are made when they are first used, so a declaration of billions costs nothing.
typedef struct Register {
    const char *name; // as declared; the printer tells apart those that share one
    Type type;
} Register;

typedef enum Linkage {
    LINKAGE_INTERNAL,
    LINKAGE_VISIBLE,
    LINKAGE_WEAK,
    LINKAGE_COMMON,
    LINKAGE_EXTERN
} Linkage;

// An address in an initialiser.
typedef struct Relocation {
    uint64_t offset; // in the variable
    uint8_t size;    // 4 or 8; 1 for mask(), which takes byte `byte` of the address
    uint8_t byte;
    bool is_generic; // generic(target)
    Operand target;  // a variable plus an offset, or a function
} Relocation;

typedef struct Variable {
    const char *name; // unique in the module, for a variable of the module
    Location location;
    Space space;
    Linkage linkage;
    Type type;          // of an element, vectors and arrays flattened
    bool is_array;      // or a vector
    bool is_managed;    // .attribute(.managed)
    bool is_imported;   // in a unit: extern, and defined by the data unit
    bool is_pointer;    // a kernel parameter with .ptr
    Space points_to;    // .ptr's space
    uint32_t alignment; // always set
    uint64_t size;      // in bytes; 0 for an array of unknown size
    uint32_t reg;       // for SPACE_REG, the register
    // The first `initial_size` bytes; the rest are zero.
    const uint8_t *initial;
    uint64_t initial_size;
    ARRAY(Relocation) relocations;
} Variable;

// In bytes, for a parameter in a register too.
static inline uint64_t variable_size(const Variable *variable) {
    return variable->space == SPACE_REG ? (type_bits(variable->type) + 7) / 8 : variable->size;
}

typedef ARRAY(uint32_t) Indices;

typedef struct Function {
    const char *name;
    Location location;
    Linkage linkage;
    bool is_kernel, is_defined, no_return;
    bool is_address_taken; // anywhere in the module but as a call's target
    bool is_imported;      // in a unit: undefined, and defined by another unit
    bool is_alias;         // an undefined name for the function `aliased`; nothing refers to it
    uint32_t aliased;
    // First the results, then the parameters, then the .local and .param variables of the body. Variables
    // of other spaces that the body declares move to the module, under unique names.
    ARRAY(Variable) variables;
    uint32_t result_count, parameter_count;
    ARRAY(Register) registers;
    ARRAY(const char *) labels;
    ARRAY(Instruction) body;
    // Tuning directives; zero when absent. Dimensions that a directive leaves out are 1.
    uint32_t maxntid[3], reqntid[3], cluster[3], minnctapersm, maxnreg;
} Function;

typedef struct SourceFile {
    uint32_t number;
    const char *path;
} SourceFile;

typedef struct Module {
    Arena *arena;
    unsigned version;   // 88 for 8.8
    unsigned sm;        // 90 for sm_90a
    const char *target; // as written
    ARRAY(Variable) variables;
    ARRAY(Function) functions; // uses of an .alias refer to the function that it names
    ARRAY(SourceFile) files;
} Module;

// Calls `visit` on each operand that is not a vector, pair or list, and on each item of those that are.
void visit_operands(const Instruction *instruction, void (*visit)(Operand *operand, void *context),
                    void *context);

// The same for each instruction of the function.
void visit_body(const Function *function, void (*visit)(Operand *operand, void *context), void *context);

// Whether the operand is a vector, pair or list.
static inline bool has_items(const Operand *operand) {
    return operand->kind >= OPERAND_VECTOR;
}

// Copies the operands and their items.
Operand *copy_operands(Arena *arena, const Operand *operands, size_t count);
// A copy that shares nothing that a pass may change.
Function copy_function(Arena *arena, const Function *function);

// Whether two functions take and give values of the same sizes.
bool same_signature(const Function *a, const Function *b);

// Sets each function's is_address_taken.
void mark_address_taken(Module *module);

// `name`, with a suffix if it is a key of `taken`. Adds the result to `taken`, whose values are its own.
const char *claim_name(Arena *arena, Map *taken, const char *name);
// The same, but never a name that PTX predefines.
const char *claim_unreserved_name(Arena *arena, Map *taken, const char *name);

typedef struct SpecialInfo {
    const char *name; // without the % and any number
    Type type;
    uint8_t count; // of numbered registers; 1 for a single register; SPECIAL_XYZ for a vector
} SpecialInfo;

enum { SPECIAL_XYZ = 0 };

extern const SpecialInfo special_info[SPECIAL_COUNT];

// Sets the operand to the special register of that name, such as %tid or %envreg3, if there is one.
bool special_named(const char *name, size_t length, Operand *operand);

// Adds a register or label to the function, with a name that starts with `prefix`, and gives its index.
uint32_t add_register(Arena *arena, Function *function, const char *prefix, Type type);
uint32_t add_label(Arena *arena, Function *function, const char *prefix);

// Prints text that parses to the same module.
void print_module(FILE *stream, const Module *module);

// Checks what passes must keep true. A failure is an internal error that names `after`.
void verify_module(const Module *module, const char *after);
