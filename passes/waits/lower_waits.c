// Makes threads that wait for each other progress as they do since sm_70, although a wave runs in lockstep.
//
// Each kernel is judged on a flattened copy, which replaces it only if something had to change.
#include "passes/waits/flatten.h"
#include "passes/waits/waits.h"

// A kernel, or a function that stays a call.
typedef struct Root {
    bool is_used, is_pending, has_counters;
    Flattened flattened;
    Variation *parameters; // beside its variables: what any call passes
    Waits waits;
} Root;

typedef struct Lowering {
    UnitFacts *unit;
    const uint8_t *summaries;
    Root *roots; // beside the functions
    BlockList pending;
} Lowering;

static bool is_site(const uint8_t *summaries, const Instruction *instruction) {
    return is_block_barrier(instruction) || is_warp_sync(instruction) ||
           callee_summary(summaries, instruction) & (HOLDS_BARRIER | HOLDS_WARP_SYNC);
}

// Makes each site unguarded, and the start of a block that has one way in.
static void isolate_sites(const Lowering *lowering, Function *function) {
    Rewriter r = begin_rewrite(lowering->unit->arena, function);
    for (uint32_t i = 0; i < r.old_count; i++) {
        Instruction instruction = r.old[i];
        if (!is_site(lowering->summaries, &instruction)) {
            keep_instruction(&r, &instruction);
            continue;
        }
        uint32_t after = branch_around(&r, &instruction), label = add_label(r.arena, function, "$site");
        add_branch(&r, label);
        place_label(&r, label);
        keep_instruction(&r, &instruction);
        end_branch_around(&r, after);
    }
}

static void prepare_root(Lowering *lowering, uint32_t index) {
    UnitFacts *unit = lowering->unit;
    Root *root = &lowering->roots[index];
    root->is_used = true;
    root->flattened = flatten_function(unit->arena, unit->module, lowering->summaries, index);
    Function *function = &root->flattened.function;
    root->parameters = NEW_ARRAY(unit->arena, Variation, function->variables.count);
    split_registers(unit->arena, function);
    root->has_counters = lower_counted_barriers(unit, function);
    isolate_sites(lowering, function);

    Waits *w = &root->waits;
    *w = (Waits){.unit = unit,
                 .arena = unit->arena,
                 .summaries = lowering->summaries,
                 .summary = lowering->summaries[index] | (root->has_counters ? HOLDS_STRONG_READ : 0),
                 .function = function,
                 .values = find_values(unit->arena, function),
                 .structure = find_structure(unit->arena, function)};
    w->sites = NEW_ARRAY(unit->arena, const Instruction *, w->structure.cfg.blocks.count);
    FOR_EACH (block, w->structure.order) {
        Instructions instructions = instructions_of(w, *block);
        FOR_EACH (instruction, instructions)
            if (is_site(lowering->summaries, instruction))
                w->sites[*block] = instruction;
    }
    find_polls(w);
}

static void request(Lowering *lowering, uint32_t index) {
    Root *root = &lowering->roots[index];
    if (!root->is_used)
        prepare_root(lowering, index);
    if (!root->is_pending)
        PUSH(lowering->unit->arena, lowering->pending, index);
    root->is_pending = true;
}

static void pass_variations(Lowering *lowering, const Waits *w, const Instruction *call) {
    uint32_t index = call->operands[CALL_TARGET].index;
    const Function *callee = &lowering->unit->module->functions.items[index];
    const Operand *arguments = &call->operands[CALL_ARGUMENTS];
    Root *root = &lowering->roots[index];
    if (!root->is_used)
        request(lowering, index);
    for (uint32_t i = 0; i < arguments->count && i < callee->parameter_count; i++) {
        const Operand *argument = &arguments->items[i];
        if (argument->kind != OPERAND_REGISTER && argument->kind != OPERAND_LOCAL)
            continue;
        Variation passed =
            w->places[argument->index + (argument->kind == OPERAND_LOCAL ? w->function->registers.count : 0)];
        Variation *parameter = &root->parameters[callee->result_count + i];
        if (passed & ~*parameter)
            request(lowering, index);
        *parameter |= passed;
    }
}

static void analyse_roots(Lowering *lowering) {
    while (lowering->pending.count) {
        Root *root = &lowering->roots[lowering->pending.items[--lowering->pending.count]];
        root->is_pending = false;
        find_divergence(&root->waits, root->parameters);
        FOR_EACH (instruction, root->waits.function->body)
            if (callee_summary(lowering->summaries, instruction))
                pass_variations(lowering, &root->waits, instruction);
    }
}

void lower_waits(UnitFacts *unit) {
    Module *module = unit->module;
    uint32_t count = module->functions.count;
    Lowering lowering = {
        unit, summarise_functions(unit->arena, module), NEW_ARRAY(unit->arena, Root, count), {0}};
    for (uint32_t i = 0; i < count; i++)
        if (module->functions.items[i].is_kernel && lowering.summaries[i])
            request(&lowering, i);
    analyse_roots(&lowering);
    for (uint32_t i = 0; i < count; i++) {
        Root *root = &lowering.roots[i];
        if (!root->is_used)
            continue;
        unit->polls_global |= polls_global_memory(&root->waits);
        find_spins(&root->waits);
        find_crossings(&root->waits);
        find_regions(&root->waits);
        if (root->waits.regions.count)
            build_dispatch_loops(&root->waits);
        if (root->waits.regions.count || root->has_counters)
            module->functions.items[i] = finish_flattened(unit->arena, root->flattened);
    }
}
