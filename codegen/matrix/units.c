// The matrix instructions of each target: WMMA on RDNA and MFMA on CDNA.
#include "codegen/floats/floats.h"
#include "codegen/matrix/unit.h"

enum { MAX_LANE_WORDS = 32, SIGN_BITS = 0x80808080 };

static const MatrixUnit units[] = {
    {CAN_WMMA, 1, 1, {1, 2, 0, 3}, {0}},
    {CAN_WMMA_HALVED, 2, 1, {0, 1, 3, 2}, {0}},
    {CAN_MFMA, 4, 2, {0, 2, 3, 1}, {2, 0, 1, 3}},
};

typedef struct UnitInstruction {
    uint32_t capability;
    Type a_type, b_type; // the signed type stands for both
    unsigned words;      // that a lane gives of each factor
    Type element;        // of the intrinsic's factors
    const char *intrinsic;
} UnitInstruction;

// The first that fits is taken.
static const UnitInstruction instructions[] = {
    {CAN_WMMA, TYPE_f16, TYPE_f16, 8, TYPE_f16, "amdgcn.wmma.f32.16x16x16.f16"},
    {CAN_WMMA, TYPE_bf16, TYPE_bf16, 8, TYPE_b16, "amdgcn.wmma.f32.16x16x16.bf16"},
    {CAN_WMMA, TYPE_s8, TYPE_s8, 4, TYPE_b32, "amdgcn.wmma.i32.16x16x16.iu8"},
    {CAN_WMMA, TYPE_s4, TYPE_s4, 2, TYPE_b32, "amdgcn.wmma.i32.16x16x16.iu4"},
    {CAN_WMMA_HALVED, TYPE_f16, TYPE_f16, 4, TYPE_f16, "amdgcn.wmma.f32.16x16x16.f16"},
    {CAN_WMMA_HALVED, TYPE_bf16, TYPE_bf16, 4, TYPE_b16, "amdgcn.wmma.f32.16x16x16.bf16"},
    {CAN_WMMA_HALVED, TYPE_s8, TYPE_s8, 2, TYPE_b32, "amdgcn.wmma.i32.16x16x16.iu8"},
    {CAN_WMMA_HALVED, TYPE_s4, TYPE_s4, 2, TYPE_b32, "amdgcn.wmma.i32.16x16x32.iu4"},
    // B comes first.
    {CAN_WMMA_HALVED, TYPE_e4m3, TYPE_e4m3, 2, TYPE_b32, "amdgcn.wmma.f32.16x16x16.fp8.fp8"},
    {CAN_WMMA_HALVED, TYPE_e4m3, TYPE_e5m2, 2, TYPE_b32, "amdgcn.wmma.f32.16x16x16.bf8.fp8"},
    {CAN_WMMA_HALVED, TYPE_e5m2, TYPE_e4m3, 2, TYPE_b32, "amdgcn.wmma.f32.16x16x16.fp8.bf8"},
    {CAN_WMMA_HALVED, TYPE_e5m2, TYPE_e5m2, 2, TYPE_b32, "amdgcn.wmma.f32.16x16x16.bf8.bf8"},
    {CAN_MFMA, TYPE_f16, TYPE_f16, 2, TYPE_f16, "amdgcn.mfma.f32.16x16x16f16"},
    {CAN_MFMA_F64, TYPE_bf16, TYPE_bf16, 2, TYPE_b16, "amdgcn.mfma.f32.16x16x16bf16.1k"},
    {CAN_MFMA, TYPE_bf16, TYPE_bf16, 1, TYPE_b16, "amdgcn.mfma.f32.16x16x8bf16"},
    {CAN_MFMA_WIDE, TYPE_s8, TYPE_s8, 2, TYPE_b64, "amdgcn.mfma.i32.16x16x32.i8"},
    {CAN_MFMA, TYPE_s8, TYPE_s8, 1, TYPE_b32, "amdgcn.mfma.i32.16x16x16i8"},
    {CAN_MFMA_XF32, TYPE_tf32, TYPE_tf32, 2, TYPE_f32, "amdgcn.mfma.f32.16x16x8.xf32"},
    {CAN_MFMA, TYPE_tf32, TYPE_tf32, 1, TYPE_f32, "amdgcn.mfma.f32.16x16x4f32"},
    {CAN_MFMA_F64, TYPE_f64, TYPE_f64, 1, TYPE_f64, "amdgcn.mfma.f64.16x16x4f64"},
};

const MatrixUnit *matrix_unit(const Emitter *e) {
    for (size_t i = 0; i < COUNT_OF(units) && !e->options->portable_matrix; i++)
        if (target_can(e->target, units[i].capability))
            return &units[i];
    return NULL;
}

static bool is_unsigned(Type type) {
    return type_info[type].kind == KIND_UNSIGNED;
}

static const UnitInstruction *find_instruction(const Emitter *e, Type a, Type b) {
    a = is_unsigned(a) ? type_of(KIND_SIGNED, type_bits(a)) : a;
    b = is_unsigned(b) ? type_of(KIND_SIGNED, type_bits(b)) : b;
    for (size_t i = 0; i < COUNT_OF(instructions); i++)
        if (target_can(e->target, instructions[i].capability) && instructions[i].a_type == a &&
            instructions[i].b_type == b)
            return &instructions[i];
    return NULL;
}

bool unit_can_multiply(const Emitter *e, const Product *product) {
    return matrix_unit(e) && !product->metadata && rounding_of(product->operation) == ROUND_NEAREST &&
           find_instruction(e, widened_type(product->a_type), widened_type(product->b_type));
}

// `count` words from `first` on, of two vectors that are as long as each other.
static Value take_words(Emitter *e, Value low, Value high, unsigned first, unsigned count) {
    unsigned length = element_count(low);
    if (!first && count == length)
        return low;
    Value indices[MAX_LANE_WORDS];
    for (unsigned i = 0; i < count; i++)
        indices[i] = constant_i32(e, first + i < 2 * length ? first + i : length);
    return LLVMBuildShuffleVector(e->builder, low, high, LLVMConstVector(indices, count), "");
}

// Zeros follow the last word.
static Value slice(Emitter *e, Value words, unsigned first, unsigned count) {
    return take_words(e, words, LLVMConstNull(LLVMTypeOf(words)), first, count);
}

static Value join_words(Emitter *e, Value first, Value second) {
    unsigned length = element_count(first);
    return take_words(e, first, slice(e, second, 0, length), 0, length + element_count(second));
}

Native join_factors(Emitter *e, Native first, Native second) {
    for (unsigned warp = 0; warp < 2 && first.parts[warp]; warp++)
        second.parts[warp] = join_words(e, first.parts[warp], second.parts[warp]);
    return second;
}

typedef struct Words {
    Value vector;
    bool is_unsigned;
} Words;

static Words prepare_words(Emitter *e, Value words, Type type, bool widens) {
    if (!widens)
        return (Words){words, is_unsigned(type)};
    Value parts[2];
    if (widen_words(e, type, words, parts) == 2)
        parts[0] = join_words(e, parts[0], parts[1]);
    return (Words){parts[0], is_unsigned(widened_type(type))};
}

static Value call_unit(Emitter *e, const UnitInstruction *instruction, Words a, Words b, Value sum) {
    unsigned elements =
        instruction->words * bits_of_type(element_type(a.vector)) / type_bits(instruction->element);
    LLVMTypeRef type = llvm_type(e, instruction->element);
    type = elements > 1 ? LLVMVectorType(type, elements) : type;
    for (unsigned first = 0; first < element_count(a.vector); first += instruction->words) {
        Value x = build_bitcast(e, slice(e, b.vector, first, instruction->words), type);
        Value y = build_bitcast(e, slice(e, a.vector, first, instruction->words), type);
        Value none = constant_i32(e, 0);
        if (target_can(e->target, CAN_MFMA))
            sum = call_intrinsic(e, instruction->intrinsic, LLVMTypeOf(sum),
                                 VALUES(x, y, sum, none, none, none));
        else if (type_is_signed(instruction->a_type))
            sum = call_intrinsic(e, instruction->intrinsic, LLVMTypeOf(sum),
                                 VALUES(constant_bool(e, !b.is_unsigned), x, constant_bool(e, !a.is_unsigned),
                                        y, sum, constant_bool(e, false)));
        else
            sum = call_intrinsic(e, instruction->intrinsic, LLVMTypeOf(sum), VALUES(x, y, sum));
    }
    return sum;
}

// MFMA's bytes are signed. An unsigned one is x' + 128, where x' has the top bit flipped; -128 is a byte.
static Value multiply_unsigned(Emitter *e, const UnitInstruction *instruction, Words a, Words b, Value sum) {
    Words least = {constant_like(a.vector, SIGN_BITS), false};
    a.vector = a.is_unsigned ? build_xor(e, a.vector, least.vector) : a.vector;
    b.vector = b.is_unsigned ? build_xor(e, b.vector, least.vector) : b.vector;
    int64_t depth = (int64_t)element_count(a.vector) * 4 * matrix_unit(e)->groups;
    Value excess = constant_like(sum, a.is_unsigned && b.is_unsigned ? -depth * 128 * 128 : 0);
    if (a.is_unsigned)
        excess = call_unit(e, instruction, least, b, excess);
    if (b.is_unsigned)
        excess = call_unit(e, instruction, a, least, excess);
    return build_sub(e, call_unit(e, instruction, a, b, sum), excess);
}

// LLVM would turn a multiplication by the constant into two instructions.
static Value compute_minus_twos(Emitter *e, uint64_t unused) {
    (void)unused;
    Value hidden = call_assembly(e, "", "=s,0", false, e->i32, VALUES(constant_i32(e, 0xfffefffe)));
    return build_bitcast(e, hidden, llvm_type(e, TYPE_u16x2));
}

// Multiplying an f16's bits by -2 drops the sign, and leaves zero least and subnormals greatest.
static Value lanes_with_subnormals(Emitter *e, const Words parts[2], unsigned first) {
    enum { LEAST_NORMAL_KEY = 0xf800 };
    Value minus_twos = computed_once(e, compute_minus_twos, 0), keys = NULL;
    for (unsigned i = 0; i < 4 && first + i / 2 < element_count(parts->vector); i++) {
        Value pair =
            build_bitcast(e, build_extract(e, parts[i % 2].vector, first + i / 2), LLVMTypeOf(minus_twos));
        Value key = build_mul(e, pair, minus_twos);
        keys = keys ? build_max(e, keys, key, false) : key;
    }
    Value key = build_max(e, build_extract(e, keys, 0), build_extract(e, keys, 1), false);
    return wave_ballot(e, build_icmp_with(e, LLVMIntUGT, key, LEAST_NORMAL_KEY));
}

// Both warps go through one branch, and LLVM merges the tests of products that share a factor.
static Native multiply_keeping_subnormals(Emitter *e, const Words a[2], const Words b[2], Native c) {
    LLVMTypeRef type = LLVMVectorType(e->f16, 4);
    for (unsigned first = 0; first < element_count(a->vector); first += 2) {
        Value x[2], y[2];
        for (unsigned warp = 0; warp < 2; warp++) {
            x[warp] = build_bitcast(e, slice(e, b[warp].vector, first, 2), type);
            y[warp] = build_bitcast(e, slice(e, a[warp].vector, first, 2), type);
        }
        Value lanes = build_or(e, lanes_with_subnormals(e, a, first), lanes_with_subnormals(e, b, first));
        Value sums = call_library(e, "multiply_keeping_subnormals", LLVMVectorType(e->f32, SUM_SLOTS),
                                  VALUES(lanes, x[0], y[0], c.parts[0], x[1], y[1], c.parts[1]));
        for (unsigned warp = 0; warp < 2; warp++)
            c.parts[warp] = slice(e, sums, warp * SUM_SLOTS / 2, SUM_SLOTS / 2);
    }
    return c;
}

Native multiply_natively(Emitter *e, const Product *product, Native a, Native b, Native c) {
    const UnitInstruction *instruction = find_instruction(e, product->a_type, product->b_type);
    // Of the instructions that take tf32, only xf32 drops the low bits itself.
    bool widens = !instruction || (product->a_type == TYPE_tf32 && instruction->capability != CAN_MFMA_XF32);
    if (!instruction)
        instruction = find_instruction(e, widened_type(product->a_type), widened_type(product->b_type));
    Words left[2] = {0}, right[2] = {0};
    for (unsigned warp = 0; warp < matrix_unit(e)->warps; warp++) {
        left[warp] = prepare_words(e, a.parts[warp], product->a_type, widens);
        right[warp] = prepare_words(e, b.parts[warp], product->b_type, widens);
    }
    // Of the formats that widen to f16, only e5m2 becomes subnormal.
    bool may_be_subnormal =
        product->a_type == TYPE_f16 || product->a_type == TYPE_e5m2 || product->b_type == TYPE_e5m2;
    if (may_be_subnormal && target_can(e->target, HAS_FLUSHING_MFMA) && !e->options->flush_matrix)
        return multiply_keeping_subnormals(e, left, right, c);
    // The hardware's clamp would act after each instruction, and NVIDIA's acts once.
    bool saturates = HAS(product->operation, satfinite);
    bool corrects = target_can(e->target, CAN_MFMA) && (left->is_unsigned || right->is_unsigned);
    for (unsigned warp = 0; warp < matrix_unit(e)->warps; warp++) {
        Value sum = saturates ? constant_like(c.parts[warp], 0) : c.parts[warp];
        sum = (corrects ? multiply_unsigned : call_unit)(e, instruction, left[warp], right[warp], sum);
        c.parts[warp] = saturates ? call_like(e, "sadd.sat", VALUES(sum, c.parts[warp])) : sum;
    }
    return c;
}
