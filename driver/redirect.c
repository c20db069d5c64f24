// An audit library for the dynamic loader (see rtld-audit(7)) that hands it our libraries in place of
// NVIDIA's, and gives PTX to a program that asks NVRTC for SASS.
//
// It sees each name before any search, so it wins over an RPATH and over a full path given to dlopen, and,
// unlike preloading, it loads nothing into a process that does not ask for CUDA.
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

// A name matches itself with more version numbers after it. The first match counts.
static const struct {
    const char *name, *ours;
} replacements[] = {
    {"libcuda.so", "libcuda.so.1"},
    {"libcudart.so.12", "libcudart.so.12"},
    {"libcudart.so.13", "libcudart.so.13"},
    {"libnvidia-ml.so", "libnvidia-ml.so.1"},
};

static const char *replacement_for(const char *file) {
    // Python wheels carry copies named like libcudart-1a2b3c4d.so.12.9.79.
    char plain[NAME_MAX + 1];
    const char *version = strstr(file, ".so");
    if (version && strncmp(file, "libcudart-", strlen("libcudart-")) == 0 &&
        snprintf(plain, sizeof plain, "libcudart%s", version) > 0)
        file = plain;
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++) {
        size_t length = strlen(replacements[i].name);
        if (strncmp(file, replacements[i].name, length) == 0 && (!file[length] || file[length] == '.'))
            return replacements[i].ours;
    }
    return strcmp(file, "libcudart.so") == 0 ? "libcudart.so.13" : NULL;
}

unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// The loader holds its lock while it calls this, and copies the result.
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie;
    static char path[PATH_MAX];
    const char *ours = flag == LA_SER_ORIG ? replacement_for(basename(name)) : NULL;
    Dl_info self;
    if (!ours || !dladdr(path, &self))
        return (char *)name;
    int folder_length = (int)(basename(self.dli_fname) - self.dli_fname);
    snprintf(path, sizeof path, "%.*s%s", folder_length, self.dli_fname, ours);
    return path;
}

// NVRTC keeps the PTX that it made a cubin of, and these pairs of its functions have the same signature.
static const struct {
    const char *name, *instead;
} nvrtc_replacements[] = {{"nvrtcGetCUBIN", "nvrtcGetPTX"}, {"nvrtcGetCUBINSize", "nvrtcGetPTXSize"}};

// The loader then reports the bindings to NVRTC, and no others.
unsigned la_objopen(struct link_map *object, Lmid_t list, uintptr_t *cookie) {
    (void)list;
    *cookie = (uintptr_t)object;
    bool is_nvrtc = strncmp(basename(object->l_name), "libnvrtc", strlen("libnvrtc")) == 0;
    return LA_FLG_BINDFROM | (is_nvrtc ? LA_FLG_BINDTO : 0);
}

static const void *dynamic_table(const struct link_map *object, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = object->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return (const void *)entry->d_un.d_ptr; // NOLINT(performance-no-int-to-ptr)
    return NULL;
}

// One more than the index of the last dynamic symbol, which only the hash tables record.
static size_t symbol_count(const struct link_map *object) {
    const uint32_t *table = dynamic_table(object, DT_HASH);
    if (table)
        return table[1];
    table = dynamic_table(object, DT_GNU_HASH);
    uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2], last = first_hashed;
    const uint32_t *buckets = table + 4 + 2 * (size_t)filter_words, *chains = buckets + bucket_count;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (!(chains[last - first_hashed] & 1))
        last++;
    return last + 1;
}

// dlsym() cannot be used while the loader is relocating, nor on a library that nobody opened.
static uintptr_t find_function(const struct link_map *object, const char *name, uintptr_t otherwise) {
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    for (size_t i = symbol_count(object); i-- > 0;)
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return object->l_addr + symbols[i].st_value;
    return otherwise;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *user, uintptr_t *owner, unsigned *flags,
                       const char *name) {
    (void)index, (void)user, (void)flags;
    const struct link_map *object = (const struct link_map *)*owner; // NOLINT(performance-no-int-to-ptr)
    for (size_t i = 0; i < sizeof nvrtc_replacements / sizeof *nvrtc_replacements; i++)
        if (strcmp(name, nvrtc_replacements[i].name) == 0)
            return find_function(object, nvrtc_replacements[i].instead, symbol->st_value);
    return symbol->st_value;
}
