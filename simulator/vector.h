// Vector ALU operations: an operation is an expression over one lane, and the executor does the rest.
#pragma once

#include "simulator/floats.h"
#include "simulator/wave.h"

enum {
    PLAIN = 0,
    READS_MASK = 1 << 0,     // `flag` starts as the lane's bit of the last operand, or of VCC
    WRITES_MASK = 1 << 1,    // `flag` ends as the lane's bit of the second operand
    FLUSHES = 1 << 2,        // denormals, whatever MODE says
    KEEPS_INPUTS = 1 << 3,   // denormal or not, whatever MODE says
    ROUNDS_NEAREST = 1 << 4, // whatever MODE says
    IGNORES_CLAMP = 1 << 5,
    SIGNED_BY_NEG = 1 << 6, // neg_lo says which sources are signed, and becomes `parameter`
};

struct LaneContext {
    unsigned lanes;
    uint32_t mode;
    uint32_t parameter;
    const uint32_t *flags;
    const Processor *processor;
};

// A lane function's result has these rows of MAX_LANES words.
enum { RESULT_LOW = 0, RESULT_HIGH = MAX_LANES, RESULT_FLAGS = 2 * MAX_LANES, RESULT_WORDS = 3 * MAX_LANES };

// For `prepare`: an ordinary instruction; one that runs its operation on each half of packed operands;
// one whose sources are each a float or a half.
const char *prepare_vector(Instruction *instruction);
const char *prepare_packed(Instruction *instruction);
const char *prepare_mixed(Instruction *instruction);
// Returns false for a control that it does not know.
bool prepare_dpp(Instruction *instruction);
// Makes `halves` two copies of the instruction, which run as one. Returns false when out of memory.
bool instruction_split(Instruction *instruction);

Executor execute_halves, execute_scalar_float;
// The fastest one that serves a prepared instruction.
Executor *vector_executor(const Instruction *instruction);
// Runs a vector instruction with these added to the numbers of its VGPR sources and destination.
void execute_indexed(Wave *wave, const Instruction *instruction, const uint32_t offsets[4]);

// Each type has a C type for expressions, and a way in and out of the registers. The _BITS types are floats
// to the executor and integers to the expression.
#define TYPE_F16_BITS TYPE_F16
#define TYPE_F32_BITS TYPE_F32
#define TYPE_F64_BITS TYPE_F64
#define LANE_TYPE(name, CType, from_bits, to_bits)                                                           \
    typedef CType Lane##name;                                                                                \
    static inline CType load_##name(const uint32_t *source, size_t lane, size_t lanes) {                     \
        uint64_t bits = TYPE_##name == TYPE_NONE ? 0 : source[lane];                                         \
        if (type_bits(TYPE_##name) == 64)                                                                    \
            bits |= (uint64_t)source[lanes + lane] << 32;                                                    \
        return from_bits;                                                                                    \
    }                                                                                                        \
    static inline void store_##name(uint32_t *result, size_t lane, CType value, uint32_t mode) {             \
        uint64_t bits = to_bits;                                                                             \
        (void)mode;                                                                                          \
        result[(TYPE_##name == TYPE_MASK ? RESULT_FLAGS : RESULT_LOW) + lane] = (uint32_t)bits;              \
        if (type_bits(TYPE_##name) == 64)                                                                    \
            result[RESULT_HIGH + lane] = (uint32_t)(bits >> 32);                                             \
    }

static inline uint32_t half_result(float value, uint32_t mode) {
    float limit = mode & MODE_FP16_OVERFLOW ? 65504 : INFINITY, size = fabsf(value);
    return half_of_float(size > limit && size < INFINITY ? copysignf(limit, value) : value);
}

LANE_TYPE(NONE, uint32_t, (uint32_t)bits, value)
LANE_TYPE(MASK, uint32_t, (uint32_t)bits, value)
LANE_TYPE(U8, uint32_t, (uint8_t)bits, (uint8_t)value)
LANE_TYPE(U16, uint32_t, (uint16_t)bits, (uint16_t)value)
LANE_TYPE(I16, int32_t, (int16_t)bits, (uint16_t)value)
LANE_TYPE(F16, float, float_of_half((uint32_t)bits), half_result(value, mode))
LANE_TYPE(F16_BITS, uint32_t, (uint16_t)bits, (uint16_t)value)
LANE_TYPE(BF16, float, float_of_bfloat((uint32_t)bits), bfloat_of_float(value))
LANE_TYPE(U32, uint32_t, (uint32_t)bits, value)
LANE_TYPE(I32, int32_t, (int32_t)bits, (uint32_t)value)
LANE_TYPE(F32, float, float_of_bits((uint32_t)bits), bits_of_float(value))
LANE_TYPE(F32_BITS, uint32_t, (uint32_t)bits, value)
LANE_TYPE(PACKED_I16, uint32_t, (uint32_t)bits, value)
LANE_TYPE(PACKED_F16, uint32_t, (uint32_t)bits, value)
LANE_TYPE(PACKED_BF16, uint32_t, (uint32_t)bits, value)
LANE_TYPE(U64, uint64_t, bits, value)
LANE_TYPE(I64, int64_t, (int64_t)bits, (uint64_t)value)
LANE_TYPE(F64, double, double_of_bits(bits), bits_of_double(value))
LANE_TYPE(F64_BITS, uint64_t, bits, value)

// Defines a LaneFunction. The expression sees a, b, c, flag, lane, mode, parameter and context.
#define LANE_FUNCTION(function, D, A, B, C, traits, ...)                                                     \
    static void function(uint32_t *restrict result, const uint32_t *first, const uint32_t *second,           \
                         const uint32_t *third, const LaneContext *context) {                                \
        const uint32_t mode = context->mode, parameter = context->parameter, *flags = context->flags;        \
        const size_t lanes = context->lanes & (32 | 64); /* spares the loop a remainder */                   \
        for (size_t lane = 0; lane < lanes; lane++) {                                                        \
            Lane##A a = load_##A(first, lane, lanes);                                                        \
            Lane##B b = load_##B(second, lane, lanes);                                                       \
            Lane##C c = load_##C(third, lane, lanes);                                                        \
            uint32_t flag = (traits) & READS_MASK ? flags[lane] : 0;                                         \
            (void)a, (void)b, (void)c, (void)parameter;                                                      \
            store_##D(result, lane, (__VA_ARGS__), mode);                                                    \
            if ((traits) & WRITES_MASK)                                                                      \
                result[RESULT_FLAGS + lane] = flag;                                                          \
        }                                                                                                    \
    }

#define VECTOR_ROW(mnemonic, D, A, B, C, traits, ...)                                                        \
    OPERATION(mnemonic, .result = TYPE_##D, .sources = {TYPE_##A, TYPE_##B, TYPE_##C}, .flags = (traits),    \
              __VA_ARGS__)

// A row: the types of the result and the sources, traits, and the result in one lane. When an instruction
// names fewer sources than its row, the last one is its destination.
#define VECTOR3(mnemonic, D, A, B, C, traits, ...)                                                           \
    LANE_FUNCTION(mnemonic, D, A, B, C, traits, __VA_ARGS__)                                                 \
    VECTOR_ROW(mnemonic, D, A, B, C, traits, .prepare = prepare_vector, .lanes = mnemonic)
#define VECTOR2(mnemonic, D, A, B, traits, ...) VECTOR3(mnemonic, D, A, B, NONE, traits, __VA_ARGS__)
#define VECTOR1(mnemonic, D, A, traits, ...) VECTOR3(mnemonic, D, A, NONE, NONE, traits, __VA_ARGS__)

static inline int64_t saturate(int64_t value, Type type) {
    bool is_signed = type == TYPE_I16 || type == TYPE_I32;
    int64_t high = (1ll << (type_bits(type) - is_signed)) - 1, low = is_signed ? -high - 1 : 0;
    return value < low ? low : value > high ? high : value;
}

// An integer row whose exact result is an int64_t: it wraps, or saturates under the clamp modifier.
#define SATURATING(mnemonic, D, A, B, C, traits, ...)                                                        \
    LANE_FUNCTION(mnemonic, D, A, B, C, traits, (Lane##D)(__VA_ARGS__))                                      \
    LANE_FUNCTION(mnemonic##_clamp, D, A, B, C, traits, (Lane##D)saturate((__VA_ARGS__), TYPE_##D))          \
    VECTOR_ROW(mnemonic, D, A, B, C, traits, .prepare = prepare_vector, .lanes = mnemonic,                   \
               .saturating_lanes = mnemonic##_clamp)
