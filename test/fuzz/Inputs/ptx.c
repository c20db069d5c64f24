// Fuzzes the PTX front end. Whatever parses must verify, print as text that parses to the same module, link
// and split. A form feed separates the modules of an input.
#include <stdlib.h>
#include <string.h>

#include "frontend/parse.h"
#include "passes/units.h"

enum { MAX_MODULES = 3, MAX_PRINTED = 1 << 18 };

static Source *print(Arena *arena, const Module *module) {
    char *text;
    Source *source = NEW(arena, Source);
    FILE *stream = open_memstream(&text, &source->size);
    print_module(stream, module);
    fclose(stream);
    source->name = "printed";
    source->text = arena_string(arena, text, source->size);
    free(text);
    return source;
}

// A short initialiser can describe megabytes, which would take all the time to print.
static bool is_small(const Module *module) {
    uint64_t size = 0;
    FOR_EACH (variable, module->variables)
        size += variable->initial_size + 32;
    return size < MAX_PRINTED;
}

static void check_round_trip(Arena *arena, const Module *module) {
    verify_module(module, "parsing or linking");
    if (!is_small(module))
        return;
    const Source *first = print(arena, module);
    const Module *again = parse_ptx(arena, first, &(Diagnostics){.stream = stderr});
    const char *second = again ? print(arena, again)->text : "";
    if (strcmp(first->text, second) != 0)
        internal_error("the module changed from\n%s\nto\n%s", first->text, second);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    Diagnostics diagnostics = {.stream = nowhere};
    Arena arena = {0};
    Source sources[MAX_MODULES];
    Module *modules[MAX_MODULES];
    size_t count = 0;
    for (size_t start = 0; start <= size && count < MAX_MODULES && !diagnostics.errors; count++) {
        const char *end = memchr(data + start, '\f', size - start);
        size_t length = end ? (size_t)(end - data) - start : size - start;
        sources[count] = (Source){"input", arena_string(&arena, data + start, length), length};
        modules[count] = parse_ptx(&arena, &sources[count], &diagnostics);
        if (!modules[count] != (diagnostics.errors > 0))
            internal_error("a module and errors, or neither");
        start += length + 1;
    }
    const Module *module = diagnostics.errors ? NULL : link_modules(&arena, modules, count, &diagnostics);
    if (module) {
        check_round_trip(&arena, module);
        Units units = split_units(&arena, module);
        FOR_EACH (unit, units) {
            const Module *extracted = extract_unit(&arena, module, unit);
            verify_module(extracted, "splitting");
            check_supported(extracted, &diagnostics);
        }
    }
    arena_free(&arena);
    return 0;
}
