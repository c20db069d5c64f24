// Links modules into one, as nvlink would link their code.
#include <inttypes.h>
#include <string.h>

#include "passes/units.h"

// How firmly a declaration claims its name.
typedef enum Strength { UNDEFINED, COMMON, WEAK, STRONG } Strength;

// A function or a variable of one of the modules.
typedef struct Claim {
    const Function *function;
    const Variable *variable;
    uint32_t module;
    Strength strength;
    Location location;
} Claim;

// One function or variable of the result: the claim that won, and its place.
typedef struct Entry {
    Claim claim;
    const char *name;
    bool is_internal;
    uint32_t index;
} Entry;

// Where one module's functions, variables and files are in the result.
typedef struct Input {
    Entry **functions, **variables;
    Map files;
} Input;

typedef struct Linker {
    Arena *arena;
    Diagnostics *diagnostics;
    Module *result;
    Input *inputs;
    Map by_name;
    ARRAY(Entry *) entries;
    bool failed;
} Linker;

static Strength strength_of(Linkage linkage, bool is_defined) {
    return !is_defined                 ? UNDEFINED
           : linkage == LINKAGE_COMMON ? COMMON
           : linkage == LINKAGE_WEAK   ? WEAK
                                       : STRONG;
}

static const char *find_conflict(const Claim *a, const Claim *b) {
    if (!a->function != !b->function)
        return "is both a function and a variable";
    if (a->strength == STRONG && b->strength == STRONG)
        return "is defined twice";
    if (a->function)
        return same_signature(a->function, b->function) ? NULL : "has different parameters in two modules";
    if (a->variable->space != b->variable->space)
        return "is in different state spaces in two modules";
    uint64_t first = a->variable->size, second = b->variable->size;
    bool may_differ = !first || !second ||
                      (a->strength == COMMON && (b->strength <= COMMON || first < second)) ||
                      (b->strength == COMMON && (a->strength <= COMMON || second < first));
    return first == second || may_differ ? NULL : "has different sizes in two modules";
}

static bool is_stronger(const Claim *a, const Claim *b) {
    if (a->strength != b->strength || !a->variable)
        return a->strength > b->strength;
    // Of .common variables the largest wins; of declarations of dynamic shared memory, the most aligned.
    if (a->strength == COMMON && a->variable->size != b->variable->size)
        return a->variable->size > b->variable->size;
    return a->strength <= COMMON && a->variable->alignment > b->variable->alignment;
}

static Entry *add_claim(Linker *linker, Claim claim, const char *name, Linkage linkage) {
    bool is_internal = linkage == LINKAGE_INTERNAL && claim.strength != UNDEFINED;
    Entry *entry = is_internal ? NULL : map_get(&linker->by_name, name, strlen(name));
    if (!entry) {
        entry = NEW(linker->arena, Entry);
        *entry = (Entry){claim, name, is_internal, 0};
        PUSH(linker->arena, linker->entries, entry);
        if (!is_internal)
            *map_slot(linker->arena, &linker->by_name, name, strlen(name)) = entry;
        return entry;
    }
    const char *conflict = find_conflict(&entry->claim, &claim);
    if (conflict && linker->diagnostics->errors < MAX_ERRORS) {
        diag_error(linker->diagnostics, claim.location, "'%s' %s", name, conflict);
        diag_note(linker->diagnostics, entry->claim.location, "the other is here");
    }
    linker->failed |= conflict != NULL;
    if (!conflict && is_stronger(&claim, &entry->claim))
        entry->claim = claim;
    return entry;
}

static void add_module(Linker *linker, const Module *module, uint32_t number) {
    Input *input = &linker->inputs[number];
    Entry **next = input->functions = NEW_ARRAY(linker->arena, Entry *, module->functions.count);
    FOR_EACH (function, module->functions) {
        Strength strength = strength_of(function->linkage, function->is_defined || function->is_alias);
        *next++ = add_claim(linker, (Claim){function, NULL, number, strength, function->location},
                            function->name, function->linkage);
    }
    next = input->variables = NEW_ARRAY(linker->arena, Entry *, module->variables.count);
    FOR_EACH (variable, module->variables) {
        Strength strength = strength_of(variable->linkage, variable->linkage != LINKAGE_EXTERN);
        *next++ = add_claim(linker, (Claim){NULL, variable, number, strength, variable->location},
                            variable->name, variable->linkage);
    }

    Module *result = linker->result;
    FOR_EACH (file, module->files) {
        SourceFile renumbered = {result->files.count + 1, file->path};
        PUSH(linker->arena, result->files, renumbered);
        *map_slot(linker->arena, &input->files, &file->number, sizeof file->number) =
            arena_copy(linker->arena, &renumbered, sizeof renumbered);
    }
    if (module->version > result->version)
        result->version = module->version;
    if (!result->target || module->sm > result->sm) {
        result->sm = module->sm;
        result->target = module->target;
    }
}

// Linked names are kept, and an internal name gives way if it clashes.
static void place_entries(Linker *linker) {
    Map taken = {0};
    uint32_t functions = 0, variables = 0;
    FOR_EACH (entry, linker->entries) {
        (*entry)->index = (*entry)->claim.function ? functions++ : variables++;
        if (!(*entry)->is_internal)
            claim_name(linker->arena, &taken, (*entry)->name);
    }
    FOR_EACH (entry, linker->entries)
        if ((*entry)->is_internal)
            (*entry)->name = claim_name(linker->arena, &taken, (*entry)->name);
}

// The function that an entry stands for. Each alias names a definition of its own module, so this goes on
// only where that definition is weak and another module's alias has replaced it.
static const Entry *follow_aliases(const Linker *linker, const Entry *entry) {
    for (uint32_t steps = 0; entry->claim.function->is_alias && steps < linker->entries.count; steps++)
        entry = linker->inputs[entry->claim.module].functions[entry->claim.function->aliased];
    return entry;
}

typedef struct Renumbering {
    const Linker *linker;
    const Input *input;
} Renumbering;

static void renumber(Operand *operand, void *context) {
    const Renumbering *renumbering = context;
    if (operand->kind == OPERAND_FUNCTION)
        operand->index =
            follow_aliases(renumbering->linker, renumbering->input->functions[operand->index])->index;
    else if (operand->kind == OPERAND_VARIABLE)
        operand->index = renumbering->input->variables[operand->index]->index;
}

static void copy_entry(Linker *linker, const Entry *entry) {
    Renumbering renumbering = {linker, &linker->inputs[entry->claim.module]};
    if (entry->claim.variable) {
        Variable variable = *entry->claim.variable;
        variable.name = entry->name;
        OWN_ARRAY(linker->arena, variable.relocations);
        FOR_EACH (relocation, variable.relocations)
            renumber(&relocation->target, &renumbering);
        PUSH(linker->arena, linker->result->variables, variable);
        return;
    }
    Function function = copy_function(linker->arena, entry->claim.function);
    function.name = entry->name;
    const Entry *aliased = follow_aliases(linker, entry);
    function.aliased = aliased->index;
    if (aliased->claim.function->is_alias) {
        diag_error(linker->diagnostics, function.location, "'%s' is an alias of itself", function.name);
        linker->failed = true;
    }
    visit_body(&function, renumber, &renumbering);
    FOR_EACH (instruction, function.body) {
        SourceLine *line = &instruction->line;
        const SourceFile *file =
            line->line ? map_get(&renumbering.input->files, &line->file, sizeof line->file) : NULL;
        *line = file ? (SourceLine){file->number, line->line, line->column} : (SourceLine){0};
    }
    PUSH(linker->arena, linker->result->functions, function);
}

Module *link_modules(Arena *arena, Module *const *modules, size_t count, Diagnostics *diagnostics) {
    if (count == 1)
        return modules[0];
    Linker linker = {.arena = arena,
                     .diagnostics = diagnostics,
                     .result = NEW(arena, Module),
                     .inputs = NEW_ARRAY(arena, Input, count)};
    linker.result->arena = arena;
    for (uint32_t i = 0; i < count; i++)
        add_module(&linker, modules[i], i);
    place_entries(&linker);
    FOR_EACH (entry, linker.entries)
        if (!linker.failed)
            copy_entry(&linker, *entry);
    if (linker.failed)
        return NULL;
    mark_address_taken(linker.result);
    return linker.result;
}
