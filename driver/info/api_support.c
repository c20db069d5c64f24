// Looks a program's imports up in the runtime stub's own tables.
#include "driver/info/api_support.h"

#include <string.h>

static const struct {
    const char *name, *implementation;
} functions[] = {
#define API(name, twin, needs, implementation) {#name, #implementation},
#include "runtime_stub/api/driver.def"
#include "runtime_stub/api/runtime12.def"
#include "runtime_stub/api/runtime13.def"
#undef API
};

// Without the suffix of its twin for the per-thread default stream.
static size_t stem_length(const char *name) {
    size_t length = strlen(name), suffix = strlen("_ptds");
    const char *end = length > suffix ? name + length - suffix : "";
    return strcmp(end, "_ptds") == 0 || strcmp(end, "_ptsz") == 0 ? length - suffix : length;
}

Strings unsupported_calls(Arena *arena, const ElfFile *file) {
    Map unsupported = {0};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(functions[i].implementation, "unsupported") == 0)
            *map_slot(arena, &unsupported, functions[i].name, strlen(functions[i].name)) = &unsupported;
    Strings imports = elf_imports(arena, file), calls = {0};
    FOR_EACH (name, imports)
        if (map_get(&unsupported, *name, stem_length(*name)))
            PUSH(arena, calls, *name);
    return calls;
}
