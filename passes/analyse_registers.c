// Finds the registers that are already in SSA form, which most compiler-made PTX is. They need no stack slot,
// so LLVM has far less to promote, and emitters see the constants in them.
#include "passes/passes.h"

typedef struct Scan {
    const Cfg *cfg;
    RegisterFacts *registers;
    uint32_t *home; // the block of each register's definition
    bool *seen;
    uint32_t block;
    const Instruction *instruction;
} Scan;

// Blocks come in reverse postorder, so a definition that dominates a read has been seen before it.
static void note_read(Scan *scan, uint32_t index) {
    RegisterFacts *facts = &scan->registers[index];
    facts->reads++;
    scan->seen[index] = true;
    if (facts->definition == scan->instruction || !dominates(scan->cfg, scan->home[index], scan->block))
        facts->definition = NULL;
}

static void note_operand(Operand *operand, void *context) {
    Scan *scan = context;
    if (operand->kind != OPERAND_REGISTER)
        return;
    uint32_t index = operand->index;
    if (!operand->is_result) {
        note_read(scan, index);
        return;
    }
    scan->registers[index].definition =
        scan->seen[index] || scan->instruction->guarded ? NULL : scan->instruction;
    scan->home[index] = scan->block;
    scan->seen[index] = true;
}

static void analyse_function(Arena *arena, const Function *function, FunctionFacts *facts) {
    uint32_t count = function->registers.count;
    facts->registers = NEW_ARRAY(arena, RegisterFacts, count);
    Scan scan = {.cfg = &facts->cfg,
                 .registers = facts->registers,
                 .home = NEW_ARRAY(arena, uint32_t, count),
                 .seen = NEW_ARRAY(arena, bool, count)};
    FOR_EACH (variable, function->variables)
        if (variable->space == SPACE_REG && function->is_defined)
            note_read(&scan, variable->reg);
    FOR_EACH (index, facts->cfg.order) {
        const Block *block = &facts->cfg.blocks.items[*index];
        scan.block = *index;
        for (uint32_t i = block->first; i < block->end; i++) {
            scan.instruction = &function->body.items[i];
            if (scan.instruction->guarded)
                note_read(&scan, scan.instruction->guard);
            visit_operands(scan.instruction, note_operand, &scan);
        }
    }
}

void analyse_registers(UnitFacts *unit) {
    for (uint32_t i = 0; i < unit->module->functions.count; i++)
        analyse_function(unit->arena, &unit->module->functions.items[i], &unit->functions[i]);
}
