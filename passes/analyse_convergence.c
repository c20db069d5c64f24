// Finds the blocks that a wave always runs with all of its lanes, in functions that multiply matrices.
//
// A matrix may stay in the matrix unit's layout only there, so unlike find_divergence() this never guesses. A
// register varies throughout if any write to it does, except just after a write that does not.
#include "passes/passes.h"
#include "passes/waits/structure.h"

typedef struct Analysis {
    const Function *function;
    FunctionFacts *facts;
    Structure structure;
    bool wave_is_warp, changed;
    // Beside the blocks.
    bool *parts;            // the lanes may go different ways at its end
    bool *leads_to_aligned; // it holds an aligned matrix instruction, or decides whether one runs
    uint32_t *aligned_side; // the only successor that so leads, 0 for none, or NO_BLOCK for several
    // Beside the registers: the visit to a block in which it was last given the same value in all lanes.
    uint32_t *uniform_in, visit;
} Analysis;

bool is_product(const Instruction *instruction) {
    const Operation *operation = instruction->operation;
    return operation &&
           (operation->opcode == OP_mma || (operation->opcode == OP_wmma && has_word(operation, "mma")));
}

static bool is_same_in_wave(Special special) {
    return special == SPECIAL_ntid || special == SPECIAL_ctaid || special == SPECIAL_nctaid ||
           special == SPECIAL_dynamic_smem_size;
}

typedef struct Visit {
    Analysis *analysis;
    bool varies, is_guarded;
} Visit;

static bool register_varies(const Analysis *a, uint32_t index) {
    return a->facts->varies[index] && a->uniform_in[index] != a->visit;
}

static void read_operand(Operand *operand, void *context) {
    Visit *visit = context;
    if (operand->kind == OPERAND_SPECIAL)
        visit->varies |= !is_same_in_wave((Special)operand->index);
    else if (operand->kind == OPERAND_LOCAL) // all but a kernel's parameters are the thread's own
        visit->varies |= !visit->analysis->function->is_kernel ||
                         operand->index >= visit->analysis->function->parameter_count;
    else if (operand->kind == OPERAND_REGISTER && !operand->is_result)
        visit->varies |= register_varies(visit->analysis, operand->index);
}

static void write_operand(Operand *operand, void *context) {
    const Visit *visit = context;
    Analysis *a = visit->analysis;
    if (operand->kind != OPERAND_REGISTER || !operand->is_result)
        return;
    if (visit->varies && !a->facts->varies[operand->index])
        a->changed = a->facts->varies[operand->index] = true;
    if (visit->varies || !visit->is_guarded)
        a->uniform_in[operand->index] = visit->varies ? 0 : a->visit;
}

static bool varies_by_itself(const Operation *operation) {
    switch (operation->opcode) {
    case OP_ld:
        return operation->space == SPACE_LOCAL || HAS(operation, volatile) || HAS(operation, relaxed) ||
               HAS(operation, acquire);
    case OP_addc: // the carry is not followed
    case OP_subc:
    case OP_madc:
        return true;
    default:
        return operation->effects & ~BRANCHES;
    }
}

// The header that decides how often the block runs, or the entry.
static uint32_t enclosing_header(const Structure *structure, uint32_t block) {
    const Cycle *loop = structure->loop_of[block];
    loop = loop && loop->header == block ? loop->parent : loop;
    return loop ? loop->header : 0;
}

static void update_convergence(Analysis *a, uint32_t index) {
    FunctionFacts *facts = a->facts;
    Convergence convergence = facts->convergence[enclosing_header(&a->structure, index)];
    FOR_EACH (edge, a->structure.controllers[index]) {
        // The manual has all threads of a warp agree on a condition for an aligned instruction.
        bool agreed =
            a->wave_is_warp && a->aligned_side[edge->from] && a->aligned_side[edge->from] != NO_BLOCK;
        Convergence inherited = facts->convergence[edge->from];
        if (a->parts[edge->from] && inherited != LANES_PARTED)
            inherited = agreed ? LANES_AGREED : LANES_PARTED;
        convergence = inherited > convergence ? inherited : convergence;
    }
    if (convergence > facts->convergence[index]) {
        facts->convergence[index] = convergence;
        a->changed = true;
    }
}

// Whether its result, or the way that it branches, may differ between the lanes that run it.
static bool instruction_varies(Analysis *a, const Instruction *instruction) {
    const Operation *operation = instruction->operation;
    Visit visit = {a, instruction->guarded && register_varies(a, instruction->guard), false};
    if (operation->opcode == OP_wave && has_word(operation, "count"))
        return false; // bar.red gives the whole block one answer
    // CUTLASS passes a block's values through shuffles, to tell NVIDIA's compiler that they are uniform.
    if (operation->opcode == OP_shfl) {
        read_operand(&instruction->operands[1], &visit);
        return visit.varies;
    }
    visit_operands(instruction, read_operand, &visit);
    return visit.varies || varies_by_itself(operation);
}

static void update_block(Analysis *a, uint32_t index) {
    update_convergence(a, index);
    a->visit++;
    const Block *block = &a->facts->cfg.blocks.items[index];
    for (uint32_t i = block->first; i < block->end; i++) {
        const Instruction *instruction = &a->function->body.items[i];
        if (!instruction->operation)
            continue;
        bool varies = instruction_varies(a, instruction);
        if (varies && instruction->operation->effects & BRANCHES && !a->parts[index])
            a->changed = a->parts[index] = true;
        varies |= a->facts->convergence[index] != LANES_UNIFORM;
        visit_operands(instruction, write_operand, &(Visit){a, varies, instruction->guarded});
        if (instruction->operation->opcode == OP_shfl && instruction->operands[0].kind == OPERAND_PAIR)
            write_operand(&instruction->operands[0].items[1], &(Visit){a, true, false});
    }
}

static void mark_as_leading(Analysis *a, Arena *arena, BlockList *work, uint32_t block) {
    if (!a->leads_to_aligned[block])
        PUSH(arena, *work, block);
    a->leads_to_aligned[block] = true;
}

// A branch with aligned instructions on both sides may part the lanes on their way to the same one.
static void find_aligned_sides(Analysis *a, Arena *arena, BlockList work) {
    while (work.count) {
        uint32_t block = work.items[--work.count];
        FOR_EACH (edge, a->structure.controllers[block]) {
            uint32_t *side = &a->aligned_side[edge->from];
            *side = !*side || *side == edge->to ? edge->to : NO_BLOCK;
            mark_as_leading(a, arena, &work, edge->from);
        }
        mark_as_leading(a, arena, &work, enclosing_header(&a->structure, block));
    }
}

static BlockList blocks_with_products(Arena *arena, const Function *function, const Cfg *cfg) {
    BlockList found = {0};
    FOR_EACH (index, cfg->order)
        for (uint32_t i = cfg->blocks.items[*index].first; i < cfg->blocks.items[*index].end; i++)
            if (is_product(&function->body.items[i])) {
                PUSH(arena, found, *index);
                break;
            }
    return found;
}

static void analyse_function(UnitFacts *unit, const Function *function, FunctionFacts *facts) {
    Arena *arena = unit->arena;
    BlockList products = blocks_with_products(arena, function, &facts->cfg);
    bool wave_is_warp = unit->target->processor->wave_size == WARP_SIZE;
    // A device function may be called by one warp of two.
    if (!products.count || (!function->is_kernel && !wave_is_warp))
        return;
    uint32_t count = facts->cfg.blocks.count;
    Analysis a = {
        .function = function,
        .facts = facts,
        .structure = find_structure(arena, function),
        .wave_is_warp = wave_is_warp,
        .changed = true,
        .parts = NEW_ARRAY(arena, bool, count),
        .leads_to_aligned = NEW_ARRAY(arena, bool, count),
        .aligned_side = NEW_ARRAY(arena, uint32_t, count),
        .uniform_in = NEW_ARRAY(arena, uint32_t, function->registers.count),
    };
    facts->convergence = NEW_ARRAY(arena, Convergence, count);
    facts->varies = NEW_ARRAY(arena, bool, function->registers.count);
    for (uint32_t i = 0; !function->is_kernel && i < count; i++)
        facts->convergence[i] = LANES_AGREED;
    for (uint32_t i = 0; !function->is_kernel && i < function->registers.count; i++)
        facts->varies[i] = true;
    find_aligned_sides(&a, arena, products);
    while (a.changed) {
        a.changed = false;
        FOR_EACH (block, facts->cfg.order)
            update_block(&a, *block);
    }
}

void analyse_convergence(UnitFacts *unit) {
    // A call would then part the lanes in the middle of a block.
    if (unit->callees_exit)
        return;
    for (uint32_t i = 0; unit->multiplies_matrices && i < unit->module->functions.count; i++)
        if (unit->module->functions.items[i].is_defined)
            analyse_function(unit, &unit->module->functions.items[i], &unit->functions[i]);
}
