// Turns the operands and modifiers of a vector ALU instruction into what its executor needs.
#include "simulator/syntax.h"
#include "simulator/vector.h"

#include <stdlib.h>

static bool is_float(Type type) {
    return type == TYPE_F16 || type == TYPE_F32 || type == TYPE_F64 || type == TYPE_PACKED_F16;
}

static bool is_packed(Type type) {
    return type >= TYPE_PACKED_I16 && type <= TYPE_PACKED_BF16;
}

static void select_field(Operand *operand, unsigned bits, unsigned position) {
    operand->bits = bits;
    operand->shift = bits * position;
}

// Gives each operand its role. Some forms leave VCC, EXEC or an accumulator unwritten.
static const char *assign_operands(Instruction *instruction) {
    const Operation *row = instruction->operation;
    VectorFields *vector = &instruction->vector;
    const Operand *next = instruction->operands, *end = next + instruction->operand_count;
    for (const Operand *operand = next; operand < end; operand++)
        if (operand->kind == OPERAND_OTHER)
            return "the simulator lacks one of these operands";

    unsigned sources = 0;
    while (sources < 3 && row->sources[sources] != TYPE_NONE)
        sources++;
    instruction->source_count = sources;
    if (row->result != TYPE_MASK)
        instruction->destination = *next++;
    else if (instruction->operand_count > sources)
        vector->mask_out = *next++;
    if (row->flags & WRITES_MASK)
        vector->mask_out = *next++;
    for (unsigned i = 0; i < sources; i++)
        instruction->sources[i] = next < end ? *next++ : instruction->destination;
    if (row->flags & READS_MASK)
        vector->mask_in = next < end ? *next++ : (Operand){OPERAND_SGPR, .count = 2, .index = SLOT_VCC};
    vector->writes_exec = mnemonic_has(instruction, "cmpx");
    return next == end ? NULL : "the simulator expects other operands";
}

// SDWA's BYTE_n and WORD_n.
static void select_sub_dword(const Instruction *instruction, const char *modifier, Operand *operand) {
    const char *text = modifier_text(instruction, modifier);
    if (text && *text != 'D')
        select_field(operand, *text == 'B' ? 8 : 16, text[5] - '0');
}

static void select_fields(Instruction *instruction) {
    const Operation *row = instruction->operation;
    Operand *destination = &instruction->destination, *sources = instruction->sources;
    VectorFields *vector = &instruction->vector;
    if (mnemonic_has(instruction, "_sdwa")) {
        select_sub_dword(instruction, "src0_sel", &sources[0]);
        select_sub_dword(instruction, "src1_sel", &sources[1]);
        select_sub_dword(instruction, "dst_sel", destination);
        vector->unused_bits = strstr(instruction->modifiers, "UNUSED_PRESERVE") ? UNUSED_PRESERVE
                              : strstr(instruction->modifiers, "UNUSED_SEXT")   ? UNUSED_SIGN
                                                                                : UNUSED_ZERO;
        return;
    }

    uint8_t op_sel[8] = {0};
    unsigned count = modifier_list(instruction, "op_sel", op_sel);
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (op_sel[i] && type_bits(row->sources[i]) == 16)
            select_field(&sources[i], 16, 1);
    if (row->sources[0] == TYPE_U8)
        select_field(&sources[0], 8, modifier_number(instruction, "byte_sel", op_sel[0] << 1 | op_sel[1]));
    if (mnemonic_has(instruction, "cvt_hi_"))
        select_field(&sources[0], 16, 1);

    vector->unused_bits = UNUSED_PRESERVE;
    if (row->result == TYPE_U8) {
        select_field(destination, 8, modifier_number(instruction, "byte_sel", op_sel[2] | op_sel[3] << 1));
    } else if (type_bits(row->result) == 16) {
        bool high = destination->shift || (count && op_sel[count - 1]);
        select_field(destination, 16, high);
        // On GFX9 only the operations that are new with op_sel keep the other half.
        bool is_old = mnemonic_has(instruction, "_e32") || mnemonic_has(instruction, "_e64") ||
                      mnemonic_has(instruction, "_dpp") || mnemonic_has(instruction, "legacy");
        if (instruction->processor->generation == 9 && is_old && !high)
            destination->bits = 0;
    }
}

// Dot products take both halves of a source, each with its own selection and sign.
static void arrange_dot_sources(Instruction *instruction) {
    const Operation *row = instruction->operation;
    unsigned negate_low = modifier_bits(instruction, "neg_lo", 0);
    if (row->flags & SIGNED_BY_NEG) {
        instruction->vector.parameter = negate_low;
        return;
    }
    unsigned negate_high = modifier_bits(instruction, "neg_hi", 0);
    unsigned low = modifier_bits(instruction, "op_sel", 0), high = modifier_bits(instruction, "op_sel_hi", 7);
    bool selects = type_bits(row->result) == 32 && !mnemonic_has(instruction, "c_");
    for (unsigned i = 0; i < instruction->source_count; i++) {
        Operand *source = &instruction->sources[i];
        if (!is_packed(row->sources[i])) {
            source->negate |= negate_low >> i & 1;
            source->absolute |= negate_high >> i & 1;
            continue;
        }
        source->flip = (negate_low >> i & 1) << 15 | (negate_high >> i & 1) << 31;
        if (selects)
            source->rearrange = (low >> i & 1) | (~high >> i & 1) << 1;
        // An inline constant fills both halves where op_sel cannot ask for that.
        bool is_inline = source->kind == OPERAND_CONSTANT && source->constant != CONSTANT_LITERAL;
        if (is_inline && instruction->processor->generation >= 11 &&
            (!selects || row->sources[i] == TYPE_PACKED_BF16))
            source->rearrange = 2;
    }
}

static uint32_t mode_bits_of(Type type, bool is_result) {
    if (!is_float(type))
        return 0;
    uint32_t bits = is_result ? 3 | KEEP_OUTPUT_DENORMALS << 4 : KEEP_INPUT_DENORMALS << 4;
    return type == TYPE_F32 ? bits : bits << 2;
}

static void finish_source(Operand *source, Type type) {
    if (source->widen_half)
        type = TYPE_F16;
    operand_bind_constant(source, type);
    uint32_t sign = is_packed(type) ? 0x80008000 : type_bits(type) == 16 ? 0x8000 : 0x80000000;
    source->clear = source->absolute ? sign : 0;
    source->flip ^= source->negate ? sign : 0;
    if (source->bits && !source->shift && source->bits >= type_bits(type))
        source->bits = 0; // loading the type drops the rest
    source->adjusted =
        source->bits || source->clear || source->flip || source->widen_half || source->rearrange;
}

static const char *finish(Instruction *instruction) {
    const Operation *row = instruction->operation;
    VectorFields *vector = &instruction->vector;
    vector->mode_bits = mode_bits_of(row->result, true);
    for (unsigned i = 0; i < instruction->source_count; i++) {
        finish_source(&instruction->sources[i], row->sources[i]);
        vector->mode_bits |= mode_bits_of(row->sources[i], false);
        if (instruction->sources[i].widen_half)
            vector->mode_bits |= mode_bits_of(TYPE_F16, false);
    }
    if (vector->mask_out.count > instruction->lanes / 32)
        vector->mask_out.count = 1;

    vector->lanes = row->lanes;
    if (modifier_text(instruction, "clamp") && !(row->flags & IGNORES_CLAMP) && row->result != TYPE_MASK) {
        if (row->saturating_lanes)
            vector->lanes = row->saturating_lanes;
        else if (is_float(row->result))
            vector->clamp = true;
        else
            return "the simulator lacks the clamp modifier of this instruction";
    }
    if (is_float(row->result))
        vector->output_scale =
            (int8_t)(modifier_text(instruction, "div") ? -1 : modifier_number(instruction, "mul", 1) / 2);
    vector->has_dpp = mnemonic_has(instruction, "_dpp");
    if (vector->has_dpp && !prepare_dpp(instruction))
        return "the simulator lacks this DPP control";
    vector->unusual = vector->clamp || vector->output_scale || vector->has_dpp || (row->flags & FLUSHES);

    if (instruction->category == CATEGORY_SCALAR || instruction->destination.kind == OPERAND_SGPR)
        instruction->execute = execute_scalar_float;
    else
        instruction->execute = vector_executor(instruction);
    return NULL;
}

const char *prepare_vector(Instruction *instruction) {
    const char *refusal = assign_operands(instruction);
    if (refusal)
        return refusal;
    instruction->vector.parameter =
        (uint32_t)modifier_number(instruction, "bitop3", instruction->operation->parameter);
    select_fields(instruction);
    if (mnemonic_has(instruction, "_dot"))
        arrange_dot_sources(instruction);
    return finish(instruction);
}

const char *prepare_mixed(Instruction *instruction) {
    const char *refusal = assign_operands(instruction);
    if (refusal)
        return refusal;
    unsigned high = modifier_bits(instruction, "op_sel", 0),
             half = modifier_bits(instruction, "op_sel_hi", 0);
    for (unsigned i = 0; i < 3; i++) {
        instruction->sources[i].widen_half = half >> i & 1;
        if (half >> i & 1)
            select_field(&instruction->sources[i], 16, high >> i & 1);
    }
    if (instruction->operation->result == TYPE_F16)
        select_field(&instruction->destination, 16, mnemonic_has(instruction, "mixhi"));
    instruction->vector.unused_bits = UNUSED_PRESERVE;
    return finish(instruction);
}

bool instruction_split(Instruction *instruction) {
    Instruction *halves = malloc(2 * sizeof *halves);
    if (!halves)
        return false;
    halves[0] = halves[1] = *instruction;
    instruction->halves = halves;
    instruction->execute = execute_halves;
    return true;
}

static void select_element(Operand *operand, Type type, unsigned element) {
    if (type_bits(type) == 16) {
        select_field(operand, 16, element);
    } else if (operand->kind == OPERAND_CONSTANT) {
        operand_bind_constant(operand, type);
        operand->value >>= 32 * element;
    } else if (operand->count == 2) {
        operand->index += element;
        operand->count = 1;
    }
}

const char *prepare_packed(Instruction *instruction) {
    if (!instruction_split(instruction))
        return "the simulator is out of memory";
    const Operation *row = instruction->operation;
    unsigned elements[] = {modifier_bits(instruction, "op_sel", 0),
                           modifier_bits(instruction, "op_sel_hi", 7)};
    unsigned negated[] = {modifier_bits(instruction, "neg_lo", 0), modifier_bits(instruction, "neg_hi", 0)};
    for (unsigned part = 0; part < 2; part++) {
        Instruction *half = &instruction->halves[part];
        if (mnemonic_has(instruction, "pk_mov")) { // each half of the result has a source of its own
            half->operands[1] = half->operands[1 + part];
            half->operand_count = 2;
            elements[part] = modifier_bits(instruction, "op_sel", 0) >> part;
        }
        const char *refusal = assign_operands(half);
        if (refusal)
            return refusal;
        for (unsigned i = 0; i < half->source_count; i++) {
            select_element(&half->sources[i], row->sources[i], elements[part] >> i & 1);
            half->sources[i].negate = negated[part] >> i & 1;
        }
        select_element(&half->destination, row->result, part);
        half->vector.unused_bits = UNUSED_PRESERVE;
        refusal = finish(half);
        if (refusal)
            return refusal;
    }
    return NULL;
}
