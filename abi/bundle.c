// A bundle is its magic, a count, and for each entry an offset, a size and an id; the entries' bytes follow.
#include "abi/bundle.h"

#include <string.h>

#define COMPRESSED_MAGIC "CCOB"

typedef struct EntryHeader {
    uint64_t offset, size, id_size;
} EntryHeader;

static bool starts_with(const void *image, size_t readable, const char *magic) {
    return readable >= strlen(magic) && !strncmp(image, magic, strlen(magic));
}

bool is_bundle(const void *image, size_t readable) {
    return starts_with(image, readable, BUNDLE_MAGIC) || starts_with(image, readable, COMPRESSED_MAGIC);
}

const char *bundle_open(Bundle *bundle, const void *image, size_t readable) {
    static const char damaged[] = "it is damaged or cut short";
    if (starts_with(image, readable, COMPRESSED_MAGIC))
        return "it is a compressed bundle; build it without --offload-compress";
    if (!starts_with(image, readable, BUNDLE_MAGIC))
        return "it is no offload bundle";
    *bundle = (Bundle){.data = image, .next_entry = strlen(BUNDLE_MAGIC) + sizeof bundle->entries_left};
    if (readable < bundle->next_entry)
        return damaged;
    memcpy(&bundle->entries_left, bundle->data + strlen(BUNDLE_MAGIC), sizeof bundle->entries_left);

    size_t at = bundle->next_entry;
    for (uint64_t index = 0; index < bundle->entries_left; index++) {
        EntryHeader header;
        if (readable - at < sizeof header)
            return damaged;
        memcpy(&header, bundle->data + at, sizeof header);
        at += sizeof header;
        if (!header.id_size || header.id_size > readable - at || header.offset > readable ||
            header.size > readable - header.offset)
            return damaged;
        at += header.id_size;
        if (header.offset + header.size > bundle->size)
            bundle->size = header.offset + header.size;
    }
    if (at > bundle->size)
        bundle->size = at;
    return NULL;
}

bool bundle_next(Bundle *bundle, BundleEntry *entry) {
    static const char triple[] = "-amdgcn-amd-amdhsa-";
    while (bundle->entries_left) {
        EntryHeader header;
        memcpy(&header, bundle->data + bundle->next_entry, sizeof header);
        const char *id = bundle->data + bundle->next_entry + sizeof header, *end = id + header.id_size;
        bundle->next_entry += sizeof header + header.id_size;
        bundle->entries_left--;

        // An id is KIND-TRIPLE-TARGET, where the triple's fourth part is empty or "unknown".
        const char *found = memmem(id, header.id_size, triple, strlen(triple));
        const char *target = found ? memmem(found, (size_t)(end - found), "gfx", 3) : NULL;
        if (!target || (size_t)(end - target) >= sizeof entry->target)
            continue;
        *entry = (BundleEntry){.code = bundle->data + header.offset, .size = header.size};
        memcpy(entry->target, target, (size_t)(end - target));
        return true;
    }
    return false;
}

static bool feature_suits(FeatureSetting code, FeatureSetting device) {
    return code == FEATURE_ANY || code == device;
}

unsigned target_fitness(const char *code, const Target *device) {
    Target target;
    if (target_parse(&target, code) || !feature_suits(target.sramecc, device->sramecc) ||
        !feature_suits(target.xnack, device->xnack))
        return 0;
    unsigned named_features = (target.sramecc != FEATURE_ANY) + (target.xnack != FEATURE_ANY);
    if (target.processor == device->processor)
        return 4 + named_features;
    const char *generic = device->processor->generic;
    return generic && !strcmp(generic, target.processor->name) ? 1 + named_features : 0;
}

bool bundle_choose(Bundle bundle, const Target *device, BundleEntry *best) {
    unsigned best_fitness = 0;
    for (BundleEntry entry; bundle_next(&bundle, &entry);) {
        unsigned fitness = target_fitness(entry.target, device);
        if (fitness > best_fitness) {
            best_fitness = fitness;
            *best = entry;
        }
    }
    return best_fitness;
}
