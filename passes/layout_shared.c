// Gives each .shared variable its address in LDS, so that LLVM sees only numbers.
//
// What device functions use comes first, at the same place for every kernel of the unit; then each kernel's
// own variables; then the dynamic arrays, which all start at the same address.
#include "passes/passes.h"

enum { UNPLACED = UINT32_MAX, DYNAMIC_ALIGNMENT = 16 };

typedef struct Layout {
    const Module *module;
    uint32_t *offsets;
    bool *used;
    uint64_t end;
    uint32_t dynamic_alignment; // 0 if no dynamic array is used
} Layout;

static bool is_dynamic(const Variable *variable) {
    return variable->space == SPACE_SHARED && (variable->linkage == LINKAGE_EXTERN || !variable->size);
}

static void note_use(Operand *operand, void *context) {
    Layout *layout = context;
    if (operand->kind == OPERAND_VARIABLE)
        layout->used[operand->index] = true;
}

static void note_uses(Layout *layout, const Function *function) {
    FOR_EACH (instruction, function->body)
        visit_operands(instruction, note_use, layout);
}

static void place_used(Layout *layout) {
    for (uint32_t i = 0; i < layout->module->variables.count; i++) {
        const Variable *variable = &layout->module->variables.items[i];
        if (variable->space != SPACE_SHARED || !layout->used[i] || layout->offsets[i] != UNPLACED)
            continue;
        if (is_dynamic(variable)) {
            uint32_t alignment =
                variable->alignment > DYNAMIC_ALIGNMENT ? variable->alignment : DYNAMIC_ALIGNMENT;
            if (alignment > layout->dynamic_alignment)
                layout->dynamic_alignment = alignment;
            continue;
        }
        // Arrays start on 16 bytes, so that neighbouring accesses can merge into wide ones.
        bool widen = variable->size % 16 == 0 && variable->alignment < 16;
        layout->end = align_up(layout->end, widen ? 16 : variable->alignment);
        layout->offsets[i] = (uint32_t)layout->end;
        layout->end += variable->size;
    }
}

static void layout_kernel(UnitFacts *unit, Layout layout, const Function *kernel, FunctionFacts *facts) {
    uint32_t count = layout.module->variables.count;
    layout.offsets = arena_copy(unit->arena, layout.offsets, count * sizeof *layout.offsets);
    layout.used = NEW_ARRAY(unit->arena, bool, count);
    note_uses(&layout, kernel);
    place_used(&layout);
    if (layout.dynamic_alignment)
        layout.end = align_up(layout.end, layout.dynamic_alignment);
    const Processor *processor = unit->target->processor;
    if (layout.end > processor->lds_bytes)
        diag_error(unit->diagnostics, kernel->location, "'%s' needs %llu bytes of shared memory; %s has %u",
                   kernel->name, (unsigned long long)layout.end, processor->name, processor->lds_bytes);
    facts->shared_offsets = layout.offsets;
    facts->shared_bytes = (uint32_t)layout.end;
}

void layout_shared(UnitFacts *unit) {
    const Module *module = unit->module;
    uint32_t count = module->variables.count, largest = 0;
    Layout common = {.module = module,
                     .offsets = NEW_ARRAY(unit->arena, uint32_t, count),
                     .used = NEW_ARRAY(unit->arena, bool, count)};
    for (uint32_t i = 0; i < count; i++)
        common.offsets[i] = UNPLACED;
    FOR_EACH (function, module->functions)
        if (!function->is_kernel)
            note_uses(&common, function);
    place_used(&common);

    for (uint32_t i = 0; i < module->functions.count; i++) {
        FunctionFacts *facts = &unit->functions[i];
        facts->shared_offsets = common.offsets;
        if (module->functions.items[i].is_kernel)
            layout_kernel(unit, common, &module->functions.items[i], facts);
        if (facts->shared_bytes > largest)
            largest = facts->shared_bytes;
    }
    for (uint32_t i = 0; i < module->functions.count; i++) {
        FunctionFacts *facts = &unit->functions[i];
        // A device function must find the dynamic array at one address, whichever kernel calls it.
        if (common.dynamic_alignment)
            facts->shared_bytes = largest;
        for (uint32_t j = 0; j < count; j++)
            if (is_dynamic(&module->variables.items[j]))
                facts->shared_offsets[j] = facts->shared_bytes;
    }
}
