// Walks, copies and extends the IR.
#include "ir/ir.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void visit_each(Operand *operands, size_t count, void (*visit)(Operand *, void *), void *context) {
    for (Operand *operand = operands; count--; operand++) {
        if (has_items(operand))
            visit_each(operand->items, operand->count, visit, context);
        else
            visit(operand, context);
    }
}

void visit_operands(const Instruction *instruction, void (*visit)(Operand *, void *), void *context) {
    visit_each(instruction->operands, instruction->operand_count, visit, context);
}

void visit_body(const Function *function, void (*visit)(Operand *, void *), void *context) {
    FOR_EACH (instruction, function->body)
        visit_operands(instruction, visit, context);
}

Operand *copy_operands(Arena *arena, const Operand *operands, size_t count) {
    Operand *copy = arena_copy(arena, operands, count * sizeof *operands);
    for (size_t i = 0; i < count; i++)
        if (has_items(&copy[i]))
            copy[i].items = copy_operands(arena, copy[i].items, copy[i].count);
    return copy;
}

Function copy_function(Arena *arena, const Function *function) {
    Function copy = *function;
    OWN_ARRAY(arena, copy.variables);
    OWN_ARRAY(arena, copy.registers);
    OWN_ARRAY(arena, copy.labels);
    OWN_ARRAY(arena, copy.body);
    FOR_EACH (instruction, copy.body)
        instruction->operands = copy_operands(arena, instruction->operands, instruction->operand_count);
    return copy;
}

bool same_signature(const Function *a, const Function *b) {
    if (a->is_kernel != b->is_kernel || a->result_count != b->result_count ||
        a->parameter_count != b->parameter_count)
        return false;
    for (uint32_t i = 0; i < a->result_count + a->parameter_count; i++)
        if (a->variables.items[i].size != b->variables.items[i].size)
            return false;
    return true;
}

static void mark_function(Operand *operand, void *context) {
    Module *module = context;
    if (operand->kind == OPERAND_FUNCTION)
        module->functions.items[operand->index].is_address_taken = true;
}

void mark_address_taken(Module *module) {
    FOR_EACH (function, module->functions)
        function->is_address_taken = false;
    FOR_EACH (variable, module->variables)
        FOR_EACH (relocation, variable->relocations)
            mark_function(&relocation->target, module);
    FOR_EACH (function, module->functions)
        FOR_EACH (instruction, function->body)
            if (instruction->operation && instruction->operation->opcode != OP_call)
                visit_operands(instruction, mark_function, module);
}

const char *claim_name(Arena *arena, Map *taken, const char *name) {
    void **slot = map_slot(arena, taken, name, strlen(name));
    // Each name counts the suffixes tried on it, so that many clashes stay cheap.
    uint32_t *suffix = *slot;
    const char *unique = name;
    while (*slot) {
        unique = arena_format(arena, "%s$%u", name, ++*suffix);
        slot = map_slot(arena, taken, unique, strlen(unique));
    }
    *slot = NEW(arena, uint32_t);
    return unique;
}

const char *claim_unreserved_name(Arena *arena, Map *taken, const char *name) {
    Operand special;
    if (special_named(name, strlen(name), &special) || !strcmp(name, "WARP_SZ") || !strcmp(name, "_"))
        claim_name(arena, taken, name);
    return claim_name(arena, taken, name);
}

const SpecialInfo special_info[SPECIAL_COUNT] = {
#define XYZ SPECIAL_XYZ
#define SPECIAL(name, type, count) {#name, TYPE_##type, count},
#include "ir/specials.def"
#undef SPECIAL
#undef XYZ
};

bool special_named(const char *name, size_t length, Operand *operand) {
    if (name[0] != '%')
        return false;
    const char *end = name + length;
    for (Special special = 0; special < SPECIAL_COUNT; special++) {
        const SpecialInfo *info = &special_info[special];
        if (info->name[0] != name[1])
            continue;
        // The number of %pm0_64 comes before its suffix.
        const char *suffix = special == SPECIAL_pm_64 ? "_64" : "";
        size_t stem = strlen(info->name) - strlen(suffix);
        if (length <= stem || memcmp(name + 1, info->name, stem) != 0)
            continue;
        const char *rest = name + 1 + stem;
        unsigned number = 0;
        if (info->count > 1) {
            if (rest == end || !isdigit((unsigned char)*rest))
                continue;
            while (rest < end && isdigit((unsigned char)*rest) && number < info->count)
                number = number * 10 + (unsigned)(*rest++ - '0');
            if (number >= info->count)
                continue;
        }
        if ((size_t)(end - rest) == strlen(suffix) && !memcmp(rest, suffix, strlen(suffix))) {
            *operand =
                (Operand){.kind = OPERAND_SPECIAL, .type = info->type, .index = special, .value = number};
            return true;
        }
    }
    return false;
}

uint32_t add_register(Arena *arena, Function *function, const char *prefix, Type type) {
    PUSH(arena, function->registers, (Register){prefix, type});
    return function->registers.count - 1;
}

uint32_t add_label(Arena *arena, Function *function, const char *prefix) {
    PUSH(arena, function->labels, prefix);
    return function->labels.count - 1;
}
