// Splits a module into units, and copies a unit out as a module of its own.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "passes/units.h"

// What a function's body refers to, each once.
typedef struct Uses {
    Indices callees, addressed, variables;
    bool calls_indirectly;
} Uses;

typedef struct Splitter {
    Arena *arena, scratch;
    const Module *module;
    Uses *uses;
    // A symbol is in the set being built if its mark is the current one, so no set is ever cleared.
    uint32_t mark, *listed_marks, *defined_marks, *variable_marks;
    Uses *current;
} Splitter;

static bool is_stored(const Variable *variable) {
    return (variable->space == SPACE_GLOBAL || variable->space == SPACE_CONST) &&
           variable->linkage != LINKAGE_EXTERN;
}

// String literals and constant tables that nvcc and clang make. No program names or writes them.
static bool is_private(const Variable *variable) {
    static const char *const prefixes[] = {"$str", "_$_str", "__const_$", "__cudart_i2opi",
                                           "__cudart_sin_cos"};
    if (variable->linkage != LINKAGE_INTERNAL || !variable->initial_size || variable->relocations.count ||
        variable->is_managed)
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (!strncmp(variable->name, prefixes[i], strlen(prefixes[i])) &&
            !isalpha((unsigned char)variable->name[strlen(prefixes[i])]))
            return true;
    return false;
}

static void add_once(Splitter *splitter, Arena *arena, Indices *set, uint32_t *marks, uint32_t index) {
    if (marks[index] != splitter->mark)
        PUSH(arena, *set, index);
    marks[index] = splitter->mark;
}

static void note_use(Operand *operand, void *context) {
    Splitter *splitter = context;
    if (operand->kind == OPERAND_FUNCTION)
        add_once(splitter, &splitter->scratch, &splitter->current->addressed, splitter->listed_marks,
                 operand->index);
    else if (operand->kind == OPERAND_VARIABLE)
        add_once(splitter, &splitter->scratch, &splitter->current->variables, splitter->variable_marks,
                 operand->index);
}

static void find_uses(Splitter *splitter, uint32_t function) {
    Uses *uses = splitter->current = &splitter->uses[function];
    splitter->mark++;
    FOR_EACH (instruction, splitter->module->functions.items[function].body) {
        if (!instruction->operation || instruction->operation->opcode != OP_call)
            visit_operands(instruction, note_use, splitter);
        else if (instruction->operands[CALL_TARGET].kind == OPERAND_FUNCTION)
            add_once(splitter, &splitter->scratch, &uses->callees, splitter->defined_marks,
                     instruction->operands[CALL_TARGET].index);
        else
            uses->calls_indirectly = true;
    }
}

static void include_function(Splitter *splitter, Unit *unit, uint32_t index, bool with_body) {
    add_once(splitter, splitter->arena, &unit->functions, splitter->listed_marks, index);
    if (with_body && splitter->module->functions.items[index].is_defined)
        add_once(splitter, splitter->arena, &unit->definitions, splitter->defined_marks, index);
}

static int compare_indices(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void sort_indices(Indices *indices) {
    if (indices->count)
        qsort(indices->items, indices->count, sizeof *indices->items, compare_indices);
}

// The unit that holds these functions and all that they call.
static Unit gather(Splitter *splitter, const uint32_t *roots, uint32_t count) {
    Unit unit = {.name = splitter->module->functions.items[roots[0]].name};
    splitter->mark++;
    for (uint32_t i = 0; i < count; i++)
        include_function(splitter, &unit, roots[i], true);
    for (uint32_t i = 0; i < unit.definitions.count; i++) {
        const Uses *uses = &splitter->uses[unit.definitions.items[i]];
        FOR_EACH (index, uses->callees)
            include_function(splitter, &unit, *index, true);
        FOR_EACH (index, uses->addressed)
            include_function(splitter, &unit, *index, false);
        FOR_EACH (index, uses->variables)
            add_once(splitter, splitter->arena, &unit.variables, splitter->variable_marks, *index);
    }
    sort_indices(&unit.functions);
    sort_indices(&unit.definitions);
    sort_indices(&unit.variables);
    return unit;
}

static bool is_indirect_target(const Function *function) {
    return function->is_address_taken && function->is_defined && !function->is_kernel;
}

// An address-taken function has one definition, so that its address is the same everywhere.
static bool needs_shared_unit(const Splitter *splitter, const Unit *unit) {
    FOR_EACH (index, unit->definitions)
        if (splitter->uses[*index].calls_indirectly ||
            is_indirect_target(&splitter->module->functions.items[*index]))
            return true;
    return false;
}

static Unit gather_data(Splitter *splitter) {
    const Module *module = splitter->module;
    Unit unit = {0};
    splitter->mark++;
    for (uint32_t i = 0; i < module->variables.count; i++) {
        const Variable *variable = &module->variables.items[i];
        if (!is_stored(variable) || is_private(variable))
            continue;
        add_once(splitter, splitter->arena, &unit.variables, splitter->variable_marks, i);
        FOR_EACH (relocation, variable->relocations) {
            if (relocation->target.kind == OPERAND_FUNCTION)
                include_function(splitter, &unit, relocation->target.index, false);
            else
                add_once(splitter, splitter->arena, &unit.variables, splitter->variable_marks,
                         relocation->target.index);
        }
    }
    sort_indices(&unit.functions);
    sort_indices(&unit.variables);
    return unit;
}

Units split_units(Arena *arena, const Module *module) {
    uint32_t count = module->functions.count;
    Splitter splitter = {.arena = arena, .module = module};
    splitter.uses = NEW_ARRAY(&splitter.scratch, Uses, count);
    splitter.listed_marks = NEW_ARRAY(&splitter.scratch, uint32_t, count);
    splitter.defined_marks = NEW_ARRAY(&splitter.scratch, uint32_t, count);
    splitter.variable_marks = NEW_ARRAY(&splitter.scratch, uint32_t, module->variables.count);
    for (uint32_t i = 0; i < count; i++)
        find_uses(&splitter, i);

    Units units = {0};
    Indices shared = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!module->functions.items[i].is_kernel || !module->functions.items[i].is_defined)
            continue;
        Unit unit = gather(&splitter, &i, 1);
        if (needs_shared_unit(&splitter, &unit))
            PUSH(&splitter.scratch, shared, i);
        else
            PUSH(arena, units, unit);
    }
    for (uint32_t i = 0; i < count; i++)
        if (is_indirect_target(&module->functions.items[i]))
            PUSH(&splitter.scratch, shared, i);
    if (shared.count)
        PUSH(arena, units, gather(&splitter, shared.items, shared.count));

    Unit data = gather_data(&splitter);
    if (data.variables.count || !units.count)
        PUSH(arena, units, data);
    arena_free(&splitter.scratch);
    return units;
}

static const uint32_t *find_index(const Indices *indices, uint32_t index) {
    return indices->count ? bsearch(&index, indices->items, indices->count, sizeof index, compare_indices)
                          : NULL;
}

static void renumber(Operand *operand, void *context) {
    const Unit *unit = context;
    if (operand->kind != OPERAND_FUNCTION && operand->kind != OPERAND_VARIABLE)
        return;
    const Indices *indices = operand->kind == OPERAND_FUNCTION ? &unit->functions : &unit->variables;
    operand->index = (uint32_t)(find_index(indices, operand->index) - indices->items);
}

static Variable extract_variable(Arena *arena, Variable variable, const Unit *unit) {
    // ptxas allots an undefined .shared variable that has a size; only one without is dynamic.
    if (variable.space == SPACE_SHARED && variable.size)
        variable.linkage = LINKAGE_INTERNAL;
    if (is_stored(&variable) && !is_private(&variable)) {
        variable.is_imported = unit->name != NULL;
        variable.linkage = variable.is_imported ? LINKAGE_EXTERN : LINKAGE_VISIBLE;
    }
    if (variable.is_imported) {
        variable.initial = NULL;
        variable.initial_size = variable.relocations.count = 0;
    }
    OWN_ARRAY(arena, variable.relocations);
    FOR_EACH (relocation, variable.relocations)
        renumber(&relocation->target, (void *)unit);
    return variable;
}

static Function extract_function(Arena *arena, Function function, bool with_body, const Unit *unit) {
    if (with_body) {
        function.linkage =
            function.is_kernel || function.is_address_taken ? LINKAGE_VISIBLE : LINKAGE_INTERNAL;
    } else {
        function.linkage = LINKAGE_EXTERN;
        function.is_imported = function.is_defined;
        function.is_defined = false;
        function.variables.count = function.result_count + function.parameter_count;
        function.body.count = function.registers.count = function.labels.count = 0;
    }
    function = copy_function(arena, &function);
    visit_body(&function, renumber, (void *)unit);
    return function;
}

Module *extract_unit(Arena *arena, const Module *module, const Unit *unit) {
    Module *copy = NEW(arena, Module);
    *copy = (Module){.arena = arena,
                     .version = module->version,
                     .sm = module->sm,
                     .target = module->target,
                     .files = module->files};
    copy->files.capacity = copy->files.count;
    FOR_EACH (index, unit->variables)
        PUSH(arena, copy->variables, extract_variable(arena, module->variables.items[*index], unit));
    FOR_EACH (index, unit->functions) {
        bool with_body = find_index(&unit->definitions, *index);
        PUSH(arena, copy->functions,
             extract_function(arena, module->functions.items[*index], with_body, unit));
    }
    return copy;
}
