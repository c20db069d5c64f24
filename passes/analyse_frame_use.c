// Finds frames that need no scratch memory, although they are indexed at run time: one that only copies a
// kernel parameter, which can be read in its place, and a small one of whole words, which can live in
// registers.
#include "passes/passes.h"

// An index that differs by lane costs a comparison and a select for every word.
enum { MAX_WORDS_IN_REGISTERS = 16, MAX_CHAIN = 8 };

typedef struct Survey {
    const Function *function;
    const FunctionFacts *facts;
    const Instruction *instruction;
    bool escapes, whole_words, indexed, only_copies;
    int64_t parameter_offset; // of the frame's first byte, or -1
} Survey;

static bool points_into_frame(const Function *function, const FunctionFacts *facts, const Operand *operand) {
    if (operand->kind == OPERAND_LOCAL)
        return function->variables.items[operand->index].space == SPACE_LOCAL;
    Origin origin =
        operand->kind == OPERAND_REGISTER ? facts->registers[operand->index].origin : ORIGIN_PLAIN;
    return origin == ORIGIN_FRAME || origin == ORIGIN_GENERIC_FRAME;
}

bool addresses_frame(const Function *function, const FunctionFacts *facts, const Operand *address,
                     Space space) {
    if (!points_into_frame(function, facts, address))
        return false;
    return address->kind == OPERAND_LOCAL ||
           space == (facts->registers[address->index].origin == ORIGIN_FRAME ? SPACE_LOCAL : SPACE_GENERIC);
}

static const Instruction *definition_of(const Survey *survey, const Operand *operand) {
    return operand->kind == OPERAND_REGISTER ? survey->facts->registers[operand->index].definition : NULL;
}

// Where in the frame an address is, if that is a constant; else -1.
static int64_t frame_offset(const Survey *survey, const Operand *address) {
    int64_t offset = address->value;
    for (unsigned i = 0; i < MAX_CHAIN && address->kind != OPERAND_LOCAL; i++) {
        const Instruction *definition = definition_of(survey, address);
        if (!definition)
            return -1;
        Opcode opcode = definition->operation->opcode;
        if (opcode == OP_add && definition->operands[2].kind == OPERAND_CONSTANT)
            offset += definition->operands[2].value;
        else if (opcode != OP_mov && opcode != OP_cvta)
            return -1;
        address = &definition->operands[1];
        offset += address->kind == OPERAND_LOCAL ? address->value : 0;
    }
    return address->kind == OPERAND_LOCAL ? survey->facts->offsets[address->index] + offset : -1;
}

// Where in the kernel's parameters the low `size` bytes of a register were loaded from; -1 if they were not.
static int64_t parameter_offset(const Survey *survey, const Operand *value, unsigned size) {
    const Instruction *load = definition_of(survey, value);
    if (!load || load->operation->opcode != OP_ld || !survey->function->is_kernel)
        return -1;
    const Operand *results = &load->operands[0], *address = &load->operands[1];
    unsigned loaded = type_bits(load->operation->types[0]) / 8, position = 0;
    if (address->kind != OPERAND_LOCAL || address->index >= survey->function->parameter_count ||
        loaded < size)
        return -1;
    while (results->kind == OPERAND_VECTOR && (results->items[position].kind != OPERAND_REGISTER ||
                                               results->items[position].index != value->index))
        position++;
    return survey->facts->offsets[address->index] + address->value + (int64_t)(position * loaded);
}

static void note_store(Survey *survey, int64_t offset) {
    const Operand *source = &survey->instruction->operands[1];
    const Operation *op = survey->instruction->operation;
    unsigned size = type_bits(op->types[0]) / 8;
    for (unsigned i = 0; i < op->vector; i++, offset += size) {
        int64_t from = parameter_offset(survey, op->vector > 1 ? &source->items[i] : source, size);
        survey->whole_words &= op->vector == 1 || source->items[i].kind != OPERAND_SINK;
        if (survey->parameter_offset < 0)
            survey->parameter_offset = from - offset;
        survey->only_copies &= from >= offset && from - offset == survey->parameter_offset;
    }
}

static void note_access(Survey *survey, const Operand *address) {
    const Operation *op = survey->instruction->operation;
    survey->escapes |= !addresses_frame(survey->function, survey->facts, address, op->space);
    int64_t offset = frame_offset(survey, address);
    survey->indexed |= offset < 0;
    survey->whole_words &= type_bits(op->types[0]) * op->vector >= 32;
    if (op->opcode == OP_st) {
        survey->only_copies &= offset >= 0;
        note_store(survey, offset);
    }
}

static void note_operand(Operand *operand, void *context) {
    Survey *survey = context;
    const Instruction *instruction = survey->instruction;
    if (operand->is_result || !points_into_frame(survey->function, survey->facts, operand))
        return;
    Opcode opcode = instruction->operation->opcode;
    if (operand->is_address && (opcode == OP_ld || opcode == OP_st))
        note_access(survey, operand);
    else if (!instruction->operands[0].is_result ||
             !points_into_frame(survey->function, survey->facts, &instruction->operands[0]))
        survey->escapes = true;
}

void analyse_frame_use(UnitFacts *unit) {
    for (uint32_t i = 0; unit->optimise && i < unit->module->functions.count; i++) {
        FunctionFacts *facts = &unit->functions[i];
        Survey survey = {.function = &unit->module->functions.items[i],
                         .facts = facts,
                         .whole_words = true,
                         .only_copies = true,
                         .parameter_offset = -1};
        for (uint32_t j = 0; facts->frame_size && j < survey.function->body.count; j++) {
            survey.instruction = &survey.function->body.items[j];
            visit_operands(survey.instruction, note_operand, &survey);
        }
        if (survey.escapes || !survey.indexed)
            continue;
        if (survey.only_copies && survey.parameter_offset >= 0 &&
            survey.parameter_offset % facts->frame_alignment == 0) {
            facts->frame_home = FRAME_IN_PARAMETERS;
            facts->frame_parameter_offset = (uint32_t)survey.parameter_offset;
        } else if (survey.whole_words && facts->frame_size <= MAX_WORDS_IN_REGISTERS * 4 &&
                   facts->frame_size > 4) {
            facts->frame_home = FRAME_IN_REGISTERS;
        }
    }
}
