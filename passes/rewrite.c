// Builds a function's new body, for lowerings.
#include "passes/rewrite.h"

#include <string.h>

Rewriter begin_rewrite(Arena *arena, Function *function) {
    Rewriter r = {.arena = arena,
                  .function = function,
                  .old = function->body.items,
                  .old_count = function->body.count,
                  .location = function->location};
    function->body = (__typeof__(function->body)){0};
    return r;
}

Instruction *keep_instruction(Rewriter *r, const Instruction *instruction) {
    r->location = instruction->location;
    r->line = instruction->line;
    PUSH(r->arena, r->function->body, *instruction);
    return &r->function->body.items[r->function->body.count - 1];
}

Instruction *append_instruction(Rewriter *r, const char *operation, const Operand *operands, size_t count) {
    Instruction instruction = {.operand_count = (uint8_t)count, .location = r->location, .line = r->line};
    if (count)
        instruction.operands = arena_copy(r->arena, operands, count * sizeof *operands);
    if (operation) {
        void **known = map_slot(r->arena, &r->operations, operation, strlen(operation));
        if (!*known)
            *known = (void *)operation_named(r->arena, operation);
        instruction.operation = *known;
    }
    return keep_instruction(r, &instruction);
}

Instruction *add_branch(Rewriter *r, uint32_t label) {
    return ADD(r, "bra", {.kind = OPERAND_LABEL, .index = label});
}

Instruction *add_move(Rewriter *r, Operand to, Operand from) {
    char operation[32];
    snprintf(operation, sizeof operation, "mov.%s", type_info[to.type].name);
    from.is_result = false;
    return ADD(r, operation, as_result(to), as_type(from, to.type));
}

void place_label(Rewriter *r, uint32_t label) {
    ADD(r, NULL, {.kind = OPERAND_LABEL, .index = label});
}

void fall_into(Rewriter *r, uint32_t label) {
    uint32_t count = r->function->body.count;
    const Instruction *last = count ? &r->function->body.items[count - 1] : NULL;
    if (is_opcode(last, OP_bra) && !last->guarded && last->operands[0].index == label)
        r->function->body.count--;
    place_label(r, label);
}

void guard_with(Instruction *instruction, uint32_t predicate, bool value) {
    instruction->guarded = true;
    instruction->guard = predicate;
    instruction->guard_negated = !value;
}

enum { NO_LABEL = UINT32_MAX };

uint32_t branch_around(Rewriter *r, Instruction *instruction) {
    r->location = instruction->location;
    r->line = instruction->line;
    if (!instruction->guarded)
        return NO_LABEL;
    uint32_t after = add_label(r->arena, r->function, "$unless");
    guard_with(add_branch(r, after), instruction->guard, instruction->guard_negated);
    instruction->guarded = false;
    return after;
}

void end_branch_around(Rewriter *r, uint32_t after) {
    if (after != NO_LABEL)
        place_label(r, after);
}

Instruction copy_instruction(Arena *arena, const Instruction *instruction) {
    Instruction copy = *instruction;
    copy.operands = copy_operands(arena, copy.operands, copy.operand_count);
    return copy;
}

Operand new_register(Rewriter *r, const char *prefix, Type type) {
    return register_operand(type, add_register(r->arena, r->function, prefix, type));
}

Operand add_shared_variable(Module *module, const char *name, uint32_t size) {
    Variable variable = {.name = arena_format(module->arena, "%s%u", name, module->variables.count),
                         .space = SPACE_SHARED,
                         .type = TYPE_b8,
                         .is_array = true,
                         .alignment = size < 16 ? size : 16,
                         .size = size};
    PUSH(module->arena, module->variables, variable);
    return (Operand){.kind = OPERAND_VARIABLE, .type = TYPE_u32, .index = module->variables.count - 1};
}
