// Expands --arch into exact targets, and suggests the nearest name for one that is unknown.
#include "driver/archs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "driver/machine.h"
#include "driver/report.h"

enum { MAX_NAME = 32, MAX_SLIP = 2 };

// The edit distance, with half a step for a changed character: "gfx1104" is nearer gfx1103 than gfx1010.
static unsigned distance(const char *typed, const char *name) {
    unsigned row[MAX_NAME + 1];
    size_t length = strnlen(name, MAX_NAME);
    for (unsigned j = 0; j <= length; j++)
        row[j] = 2 * j;
    for (; *typed && *typed != ':'; typed++) {
        unsigned diagonal = row[0];
        row[0] += 2;
        for (size_t j = 1; j <= length; j++) {
            unsigned best = diagonal + (tolower((unsigned char)*typed) != name[j - 1]);
            unsigned skip = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 2;
            diagonal = row[j];
            row[j] = skip < best ? skip : best;
        }
    }
    return row[length];
}

static size_t common_prefix(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

static const char *nearer(const char *typed, const char *best, const char *name) {
    if (!name)
        return best;
    unsigned old = distance(typed, best), new = distance(typed, name);
    return new < old || (new == old && common_prefix(typed, name) > common_prefix(typed, best)) ? name : best;
}

static bool report_unknown(const char *word) {
    if (strncmp(word, "sm_", 3) == 0 || strncmp(word, "compute_", 8) == 0)
        return report_error(NULL,
                            "'%s' is an NVIDIA architecture; --arch takes an AMD one, such as gfx1100 "
                            "(see --list-archs)",
                            word);
    if (strncmp(word, "gfx", 3) == 0 && strlen(word) == strlen("gfx900") && word[3] >= '6' && word[3] < '9')
        return report_error(NULL, "'%s' is older than gfx900, the first processor that is supported", word);
    const char *best = nearer(word, "all", "native");
    for (size_t i = 0; i < processor_count; i++)
        best = nearer(word, nearer(word, best, processors[i].name), processors[i].family);
    if (distance(word, best) > MAX_SLIP)
        return report_error(
            NULL,
            "unknown architecture '%s'; --arch takes a processor, such as gfx1100, or 'native' "
            "for this machine's (see --list-archs)",
            word);
    return report_error(NULL, "unknown architecture '%s'; did you mean '%s'? (see --list-archs)", word, best);
}

// A bundle may not hold two entries that suit one device, as "gfx90a" and "gfx90a:xnack-" would.
static bool overlap(const Target *a, const Target *b) {
    return a->processor == b->processor && ((a->xnack == FEATURE_ANY) != (b->xnack == FEATURE_ANY) ||
                                            (a->sramecc == FEATURE_ANY) != (b->sramecc == FEATURE_ANY));
}

static bool add_target(Arena *arena, const char *id, Targets *targets) {
    Target target = {0};
    const char *error = target_parse(&target, id);
    if (error)
        return target.processor ? report_error(NULL, "bad target '%s': %s", id, error) : report_unknown(id);
    FOR_EACH (other, *targets) {
        if (strcmp(other->id, target.id) == 0)
            return true;
        if (overlap(other, &target))
            return report_error(NULL, "'%s' and '%s' overlap; name the same features in both, or keep one",
                                other->id, target.id);
    }
    PUSH(arena, *targets, target);
    return true;
}

static bool add_native(Arena *arena, Targets *targets) {
    Strings names = {0};
    const char *devices = getenv("PTX2GCN_DEVICE");
    if (devices && *devices) {
        char *rest = arena_string(arena, devices, strlen(devices));
        for (const char *device; (device = strsep(&rest, ","));)
            PUSH(arena, names, strncmp(device, "sim:", 4) == 0 ? device + 4 : device);
    } else {
        names = machine_amd_gpus(arena);
    }
    if (!names.count)
        return report_error(NULL, "--arch=native found no AMD GPU; name a processor, as in --arch=gfx1100, "
                                  "or set PTX2GCN_DEVICE=sim:gfx1100");
    FOR_EACH (name, names)
        if (!add_target(arena, *name, targets))
            return false;
    return true;
}

// "rdna3" names that family, and "rdna" all of them.
static bool in_group(const Processor *processor, const char *word) {
    if (!processor->family)
        return false;
    size_t length = strcspn(processor->family, "0123456789");
    return strcmp(word, "all") == 0 || strcmp(word, processor->family) == 0 ||
           (strncmp(word, processor->family, length) == 0 && !word[length]);
}

static bool add_word(Arena *arena, const char *word, Targets *targets) {
    if (!*word)
        return report_error(NULL, "--arch has an empty name in its list");
    if (strcmp(word, "native") == 0)
        return add_native(arena, targets);
    bool is_group = false;
    for (size_t i = 0; i < processor_count; i++) {
        if (!in_group(&processors[i], word))
            continue;
        is_group = true;
        if (!add_target(arena, processors[i].name, targets))
            return false;
    }
    return is_group || add_target(arena, word, targets);
}

bool add_archs(Arena *arena, const char *list, Targets *targets) {
    char *rest = arena_string(arena, list, strlen(list));
    for (const char *word; (word = strsep(&rest, ",;"));)
        if (!add_word(arena, word, targets))
            return false;
    return true;
}

void list_archs(FILE *stream) {
    for (size_t i = 0; i < processor_count; i++) {
        const Processor *processor = &processors[i];
        fprintf(stream, "%-16s %-8s wave%u %3u KiB LDS%s%s\n", processor->name,
                processor->family ? processor->family : "generic", processor->wave_size,
                processor->lds_bytes / 1024, processor->capabilities & CAN_SRAMECC ? "  sramecc" : "",
                processor->capabilities & CAN_XNACK ? "  xnack" : "");
    }
}
