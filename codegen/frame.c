// A function's .local variables: in scratch memory, in the kernel parameter that they copy, or in registers.
#include "codegen/frame.h"

enum { MAX_ACCESS_WORDS = 32 };

Value byte_slot(Emitter *e, uint64_t size, unsigned alignment) {
    Value slot = build_slot(e, LLVMArrayType2(e->i32, (size + 3) / 4));
    LLVMSetAlignment(slot, alignment > 4 ? alignment : 4);
    return slot;
}

Value frame_pointer(Emitter *e) {
    FunctionState *state = &e->function;
    if (state->frame)
        return state->frame;
    if (state->facts->frame_home == FRAME_IN_REGISTERS)
        return state->frame = build_slot(e, LLVMVectorType(e->i32, (state->facts->frame_size + 3) / 4));
    return state->frame = byte_slot(e, state->facts->frame_size, state->facts->frame_alignment);
}

bool is_in_frame(const Emitter *e, const Operand *address, Space space) {
    return addresses_frame(e->function.source, e->function.facts, address, space);
}

// Without the operand's displacement.
static Value frame_offset(Emitter *e, const Operand *address) {
    if (address->kind == OPERAND_LOCAL)
        return constant_i32(e, e->function.facts->offsets[address->index]);
    return build_resize(e, as_integer(e, read_register(e, address->index)), 32, false);
}

Value frame_address(Emitter *e, const Operand *address) {
    const FunctionFacts *facts = e->function.facts;
    Value base = facts->frame_home == FRAME_IN_PARAMETERS ? kernarg_pointer(e) : frame_pointer(e);
    return build_offset(e, build_offset(e, base, frame_offset(e, address)),
                        constant_i32(e, (uint32_t)address->value + facts->frame_parameter_offset));
}

static Value word_index(Emitter *e, const Operand *address) {
    return build_lshr_by(e, build_add_by(e, frame_offset(e, address), (uint64_t)address->value), 2);
}

static Value all_words(Emitter *e) {
    Value slot = frame_pointer(e);
    return LLVMBuildLoad2(e->builder, LLVMGetAllocatedType(slot), slot, "");
}

Value read_frame_words(Emitter *e, const Operand *address, unsigned count) {
    Value index = word_index(e, address), frame = all_words(e), words[MAX_ACCESS_WORDS];
    // A word that was never written must not become poison.
    for (unsigned i = 0; i < count; i++)
        words[i] = LLVMBuildFreeze(
            e->builder, LLVMBuildExtractElement(e->builder, frame, build_add_by(e, index, i), ""), "");
    return count == 1 ? words[0] : build_vector(e, words, count);
}

void write_frame_words(Emitter *e, const Operand *address, Value value) {
    unsigned count = bits_of(value) / 32;
    Value index = word_index(e, address), frame = all_words(e);
    value = build_bitcast(e, value, count == 1 ? e->i32 : LLVMVectorType(e->i32, count));
    for (unsigned i = 0; i < count; i++)
        frame = LLVMBuildInsertElement(e->builder, frame, count == 1 ? value : build_extract(e, value, i),
                                       build_add_by(e, index, i), "");
    LLVMBuildStore(e->builder, frame, frame_pointer(e));
}
