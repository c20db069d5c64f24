// What each instruction reads and writes, and where a value was copied from.
#include "passes/waits/values.h"

// Copies may form a cycle.
enum { MAX_COPIES = 64 };

typedef struct Collector {
    Arena *arena;
    const Function *function;
    const Instruction *instruction;
    ARRAY(Access) accesses;
    bool writes; // which of the two is being collected
} Collector;

static bool is_written(const Instruction *instruction, const Operand *operand) {
    return operand->is_result ||
           (operand->kind == OPERAND_LOCAL && operand->is_address && is_opcode(instruction, OP_st));
}

static void collect(Operand *operand, void *context) {
    Collector *collector = context;
    const Function *function = collector->function;
    bool is_parameter =
        operand->kind == OPERAND_LOCAL && function->variables.items[operand->index].space == SPACE_PARAM;
    if ((operand->kind != OPERAND_REGISTER && !is_parameter) ||
        is_written(collector->instruction, operand) != collector->writes)
        return;
    uint32_t place = operand->index + (is_parameter ? function->registers.count : 0);
    PUSH(collector->arena, collector->accesses, (Access){place, collector->writes});
}

static void find_only_writers(Arena *arena, Values *values) {
    const Function *function = values->function;
    bool *written = NEW_ARRAY(arena, bool, values->place_count);
    for (uint32_t i = function->result_count; i < function->result_count + function->parameter_count; i++) {
        const Variable *parameter = &function->variables.items[i];
        written[parameter->space == SPACE_REG ? parameter->reg : function->registers.count + i] = true;
    }
    values->only_writer = NEW_ARRAY(arena, const Instruction *, values->place_count);
    FOR_EACH (instruction, function->body) {
        Accesses accesses = accesses_of(values, instruction);
        FOR_EACH (access, accesses)
            if (access->writes) {
                values->only_writer[access->place] =
                    written[access->place] || instruction->guarded ? NULL : instruction;
                written[access->place] = true;
            }
    }
}

Values find_values(Arena *arena, const Function *function) {
    Values values = {.function = function,
                     .place_count = function->registers.count + function->variables.count,
                     .first_access = NEW_ARRAY(arena, uint32_t, function->body.count + 1)};
    Collector collector = {.arena = arena, .function = function};
    for (uint32_t i = 0; i < function->body.count; i++) {
        collector.instruction = &function->body.items[i];
        if (collector.instruction->guarded)
            PUSH(arena, collector.accesses, (Access){collector.instruction->guard, false});
        for (int writes = 0; writes < 2; writes++) {
            collector.writes = writes;
            visit_operands(collector.instruction, collect, &collector);
        }
        values.first_access[i + 1] = collector.accesses.count;
    }
    values.accesses = collector.accesses.items;
    find_only_writers(arena, &values);
    return values;
}

Accesses accesses_of(const Values *values, const Instruction *instruction) {
    const uint32_t *first = &values->first_access[instruction - values->function->body.items];
    uint32_t count = first[1] - first[0];
    return (Accesses){count ? values->accesses + first[0] : NULL, count};
}

static const Operand *copied_operand(const Values *values, const Instruction *copy) {
    if (!copy || copy->operand_count < 2 || copy->operands[0].kind != OPERAND_REGISTER)
        return NULL;
    const Operand *source = &copy->operands[1];
    if (is_opcode(copy, OP_mov) || is_opcode(copy, OP_cvta))
        return source->kind == OPERAND_VECTOR || source->negated ? NULL : source;
    if (!is_opcode(copy, OP_ld) || source->kind != OPERAND_LOCAL)
        return NULL;
    const Instruction *store = values->only_writer[values->function->registers.count + source->index];
    bool whole = is_opcode(store, OP_st) && store->operands[0].value == source->value &&
                 store->operation->vector == 1 &&
                 type_bits(store->operation->types[0]) == type_bits(copy->operation->types[0]);
    return whole ? &store->operands[1] : NULL;
}

Operand original_of(const Values *values, Operand operand) {
    for (unsigned i = 0; i < MAX_COPIES && operand.kind == OPERAND_REGISTER; i++) {
        const Operand *source = copied_operand(values, values->only_writer[operand.index]);
        if (!source)
            break;
        operand = *source;
    }
    return operand;
}

const Instruction *producer_of(const Values *values, Operand operand) {
    operand = original_of(values, operand);
    return operand.kind == OPERAND_REGISTER ? values->only_writer[operand.index] : NULL;
}

bool constant_in(const Values *values, Operand operand, uint32_t *bits) {
    operand = original_of(values, operand);
    *bits = (uint32_t)operand.value;
    return operand.kind == OPERAND_CONSTANT;
}

bool same_original(const Values *values, Operand a, Operand b) {
    a = original_of(values, a);
    b = original_of(values, b);
    if (a.kind != b.kind || a.kind >= OPERAND_VECTOR)
        return false;
    return a.index == b.index && (a.kind == OPERAND_REGISTER || a.value == b.value);
}
