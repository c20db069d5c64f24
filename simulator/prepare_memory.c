// Gives each operand of a vector memory or LDS instruction its role. The row's parameter is its size.
#include "simulator/addressing.h"
#include "simulator/syntax.h"

#include <string.h>

static Space space_of(const Instruction *instruction) {
    return mnemonic_starts(instruction, "global_")    ? SPACE_GLOBAL
           : mnemonic_starts(instruction, "flat_")    ? SPACE_FLAT
           : mnemonic_starts(instruction, "scratch_") ? SPACE_SCRATCH
           : mnemonic_starts(instruction, "buffer_")  ? SPACE_BUFFER
                                                      : SPACE_LDS;
}

static void read_modifiers(Instruction *instruction) {
    MemoryFields *memory = &instruction->memory;
    memory->space = space_of(instruction);
    memory->half = mnemonic_has(instruction, "_d16");
    memory->high = mnemonic_has(instruction, "_d16_hi");
    memory->adds_lane = mnemonic_has(instruction, "_addtid");
    memory->has_index = modifier_text(instruction, "idxen");
    memory->has_offset = modifier_text(instruction, "offen");
    memory->offsets[0] = (int32_t)modifier_number(instruction, "offset", 0);
    memory->parts = 1;
    if (mnemonic_has(instruction, "2addr") || mnemonic_has(instruction, "2st64") ||
        mnemonic_has(instruction, "2_b") || mnemonic_has(instruction, "2_rtn")) {
        bool strided = mnemonic_has(instruction, "st64") || mnemonic_has(instruction, "stride64");
        int64_t scale = instruction->operation->parameter * (strided ? 64ll : 1);
        memory->offsets[0] = (int32_t)(modifier_number(instruction, "offset0", 0) * scale);
        memory->offsets[1] = (int32_t)(modifier_number(instruction, "offset1", 0) * scale);
        memory->parts = 2;
    }
}

static const char *prepare(Instruction *instruction, bool has_result, bool has_data) {
    if (modifier_text(instruction, "gds") || modifier_text(instruction, "lds") ||
        modifier_text(instruction, "tfe"))
        return "the simulator lacks this form of the instruction";
    read_modifiers(instruction);
    MemoryFields *memory = &instruction->memory;
    Operand *next = instruction->operands, *end = next + instruction->operand_count;
    for (Operand *operand = next; operand < end; operand++) {
        if (operand->kind == OPERAND_OTHER)
            return "the simulator lacks one of these operands";
        operand_bind_constant(operand, TYPE_U32);
    }

    if (memory->space == SPACE_BUFFER) { // one register holds both the data and the result
        if (has_result)
            instruction->destination = next[0];
        instruction->sources[1] = next[0];
        instruction->sources[0] = next[1];
        memory->base = next[2];
        memory->scalar_offset = next[3];
        return NULL;
    }
    if (has_result)
        instruction->destination = *next++;
    if (!memory->adds_lane)
        instruction->sources[0] = *next++;
    if (has_data)
        instruction->sources[1] = *next++;
    if (next < end)
        *(memory->space == SPACE_LDS ? &instruction->sources[2] : &memory->base) = *next;
    return NULL;
}

const char *prepare_load(Instruction *instruction) {
    return prepare(instruction, true, false);
}

const char *prepare_store(Instruction *instruction) {
    return prepare(instruction, false, true);
}

const char *prepare_atomic(Instruction *instruction) {
    bool returns = mnemonic_has(instruction, "_rtn") || modifier_text(instruction, "glc") ||
                   modifier_text(instruction, "sc0") || strstr(instruction->modifiers, "_RETURN");
    const char *refusal = prepare(instruction, returns, true);
    Operand *data = &instruction->sources[1], *second = &instruction->sources[2];
    if (mnemonic_has(instruction, "cmpswap")) { // the value to compare with follows the new one
        *second = *data;
        second->index += data->count / 2;
    } else if (mnemonic_has(instruction, "cmpst_")) { // before RDNA 3, LDS took it first
        Operand compared = *data;
        *data = *second;
        *second = compared;
    }
    return refusal;
}
