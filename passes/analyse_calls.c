// Decides which functions to inline, and notes whether any but a kernel holds `exit`.
//
// One real call makes a kernel pay for the calling convention in registers and scratch, so functions are
// inlined unless that would copy too much code.
#include "passes/passes.h"

enum { MAX_COPIED_INSTRUCTIONS = 1500 };

typedef struct Node {
    uint32_t callers, next; // `next` is the instruction that the walk resumes at
    uint64_t size;          // with inlined callees
    bool entered, finished, recursive;
} Node;

static const Operand *direct_callee(const Instruction *instruction) {
    if (!instruction->operation || instruction->operation->opcode != OP_call)
        return NULL;
    const Operand *target = &instruction->operands[CALL_TARGET];
    return target->kind == OPERAND_FUNCTION ? target : NULL;
}

static void count_callers(UnitFacts *unit, Node *nodes) {
    FOR_EACH (function, unit->module->functions)
        FOR_EACH (instruction, function->body) {
            const Operand *callee = direct_callee(instruction);
            if (callee)
                nodes[callee->index].callers++;
            if (!function->is_kernel && instruction->operation && instruction->operation->opcode == OP_exit)
                unit->callees_exit = true;
        }
}

// Walks on through the function; gives a callee that must be sized first, or NULL at the end.
static const Operand *advance(const UnitFacts *unit, Node *nodes, uint32_t index) {
    const Function *function = &unit->module->functions.items[index];
    Node *node = &nodes[index];
    for (; node->next < function->body.count; node->next++) {
        const Operand *callee = direct_callee(&function->body.items[node->next]);
        node->size++;
        if (!callee)
            continue;
        Node *other = &nodes[callee->index];
        if (!other->entered)
            return callee;
        other->recursive |= !other->finished;
        if (unit->functions[callee->index].inline_always)
            node->size += other->size;
    }
    return NULL;
}

// LLVM's inliner would save and restore the stack pointer around it, which can lose the low bits.
static bool moves_stack(const Function *function) {
    FOR_EACH (instruction, function->body) {
        const Operation *operation = instruction->operation;
        if (operation && (operation->opcode == OP_alloca || operation->opcode == OP_stacksave))
            return true;
    }
    return false;
}

static bool worth_inlining(const Function *function, const Node *node) {
    if (function->is_kernel || !function->is_defined || node->recursive || !node->callers ||
        moves_stack(function))
        return false;
    return node->size * (node->callers - !function->is_address_taken) <= MAX_COPIED_INSTRUCTIONS;
}

void analyse_calls(UnitFacts *unit) {
    uint32_t count = unit->module->functions.count;
    Node *nodes = NEW_ARRAY(unit->arena, Node, count);
    uint32_t *stack = NEW_ARRAY(unit->arena, uint32_t, count);
    count_callers(unit, nodes);
    for (uint32_t root = 0; unit->optimise && root < count; root++) {
        uint32_t depth = 0;
        if (!nodes[root].entered)
            stack[depth++] = root;
        while (depth) {
            uint32_t top = stack[depth - 1];
            nodes[top].entered = true;
            const Operand *callee = advance(unit, nodes, top);
            if (callee) {
                stack[depth++] = callee->index;
                continue;
            }
            nodes[top].finished = true;
            unit->functions[top].inline_always =
                worth_inlining(&unit->module->functions.items[top], &nodes[top]);
            depth--;
        }
    }
}
