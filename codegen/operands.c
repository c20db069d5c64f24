// Reads and writes operands. A register with one dominating definition is just its LLVM value; any other has
// a stack slot, which LLVM promotes.
#include "codegen/emitter.h"

enum { MAX_VECTOR_ITEMS = 128 };

struct RegisterState {
    Value value;    // in whatever type it was written as, which saves casts to and fro
    Value slot;     // of the type that the register was first used as
    uint32_t epoch; // in which `value` is the slot's content
};

void begin_registers(Emitter *e) {
    e->function.registers = NEW_ARRAY(e->arena, RegisterState, e->function.source->registers.count);
}

static unsigned register_bits(const Emitter *e, uint32_t index) {
    return type_bits(e->function.source->registers.items[index].type);
}

// An unwritten register holds zero: undef would let LLVM turn what is computed from it into poison.
static Value register_slot(Emitter *e, RegisterState *state, LLVMTypeRef type) {
    if (!state->slot) {
        state->slot = build_slot(e, type);
        LLVMBuildStore(e->prologue_builder, LLVMConstNull(type), state->slot);
    }
    return state->slot;
}

Value read_register(Emitter *e, uint32_t index) {
    RegisterState *state = &e->function.registers[index];
    if (state->value && (!state->slot || state->epoch == e->function.epoch))
        return state->value;
    Value slot = register_slot(e, state, llvm_type(e, e->function.source->registers.items[index].type));
    state->epoch = e->function.epoch;
    return state->value = LLVMBuildLoad2(e->builder, LLVMGetAllocatedType(slot), slot, "");
}

static void write_register(Emitter *e, uint32_t index, Value value) {
    RegisterState *state = &e->function.registers[index];
    if (e->guard)
        value =
            build_select(e, e->guard, value, build_bitcast(e, read_register(e, index), LLVMTypeOf(value)));
    if (!e->function.facts->registers[index].definition) {
        // A constant's type says little about how the register is used.
        LLVMTypeRef declared = llvm_type(e, e->function.source->registers.items[index].type);
        Value slot = register_slot(e, state, LLVMIsConstant(value) ? declared : LLVMTypeOf(value));
        LLVMBuildStore(e->builder, build_bitcast(e, value, LLVMGetAllocatedType(slot)), slot);
    }
    state->value = value;
    state->epoch = e->function.epoch;
}

static Value read_whole_register(Emitter *e, uint32_t index) {
    Value value = read_register(e, index);
    Origin origin = e->function.facts->registers[index].origin;
    if (!origin_is_based(origin) || e->raw_offsets)
        return value;
    return build_add(e, build_resize(e, origin_base(e, origin), bits_of(value), false), as_integer(e, value));
}

static Value read_scalar(Emitter *e, const Operand *operand) {
    switch (operand->kind) {
    case OPERAND_REGISTER:
        return read_whole_register(e, operand->index);
    case OPERAND_CONSTANT: {
        uint64_t bits = operand->type == TYPE_pred ? operand->value != 0 : (uint64_t)operand->value;
        return constant_of(integer_type(e, type_bits(operand->type)), bits);
    }
    case OPERAND_SPECIAL:
        return read_special(e, (Special)operand->index, (unsigned)operand->value);
    case OPERAND_SINK:
        return LLVMConstNull(llvm_type(e, operand->type));
    case OPERAND_VARIABLE:
    case OPERAND_LOCAL:
    case OPERAND_FUNCTION:
        return symbol_address(e, operand);
    default:
        internal_error("%s reads an operand that has no value", e->op->text);
    }
}

// Packed items become integers, since LLVM has no vectors of vectors.
static Value read_vector(Emitter *e, const Operand *operand) {
    Value items[MAX_VECTOR_ITEMS];
    for (uint32_t i = 0; i < operand->count; i++) {
        items[i] = read_value(e, &operand->items[i]);
        if (type_info[operand->items[i].type].elements > 1)
            items[i] = as_integer(e, items[i]);
    }
    return build_vector(e, items, operand->count);
}

Value read_value(Emitter *e, const Operand *operand) {
    if (operand->kind == OPERAND_VECTOR)
        return read_vector(e, operand);
    Value value = read_scalar(e, operand);
    LLVMTypeRef type = llvm_type(e, operand->type);
    if (LLVMTypeOf(value) != type) {
        unsigned bits = type_bits(operand->type);
        if (bits_of(value) != bits)
            value = build_resize(e, as_integer(e, value), bits, false);
        value = build_bitcast(e, value, type);
    }
    return operand->negated && operand->type == TYPE_pred ? build_not(e, value) : value;
}

static void write_vector(Emitter *e, const Operand *operand, Value value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind || LLVMGetVectorSize(type) != operand->count)
        value = build_bitcast(
            e, value, LLVMVectorType(integer_type(e, bits_of(value) / operand->count), operand->count));
    for (uint32_t i = 0; i < operand->count; i++)
        if (operand->items[i].kind == OPERAND_REGISTER)
            write_value(e, &operand->items[i], build_extract(e, value, i));
}

void write_value(Emitter *e, const Operand *operand, Value value) {
    operand = first_result(operand);
    if (operand->kind == OPERAND_VECTOR)
        write_vector(e, operand, value);
    if (operand->kind != OPERAND_REGISTER)
        return;
    unsigned bits = register_bits(e, operand->index);
    if (bits_of(value) != bits)
        value = build_resize(e, as_integer(e, value), bits, type_is_signed(operand->type));
    write_register(e, operand->index, value);
}

const Operand *first_result(const Operand *operand) {
    return operand->kind == OPERAND_PAIR ? &operand->items[0] : operand;
}

const Operand *second_result(const Operand *operand) {
    static const Operand absent = {.kind = OPERAND_ABSENT};
    return operand->kind == OPERAND_PAIR ? &operand->items[1] : &absent;
}
