// Any damage to a cache entry and to the count of bytes in use: a load gives the stored value or nothing.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/cache.h"

static char folder[] = "fuzz-cache-XXXXXX";
static Cache cache;

static void remove_cache(void) {
    cache_clear(&cache);
    rmdir(folder);
}

// The first byte gives the offset, and the second the size to cut the file to.
static void damage(const char *name, const uint8_t *data, size_t size) {
    int file = openat(cache.folder, name, O_WRONLY);
    if (file < 0 || pwrite(file, data + 2, size - 2, data[0]) < 0 ||
        (data[1] && ftruncate(file, data[1] - 1)))
        abort();
    close(file);
}

static bool load(Bytes expected) {
    Arena arena = {0};
    Bytes value;
    bool found = cache_load(&cache, &arena, (CacheKey){0}, &value);
    if (found && (value.size != expected.size || memcmp(value.data, expected.data, value.size) != 0))
        abort();
    arena_free(&arena);
    return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!cache.limit) {
        cache = (Cache){open(mkdtemp(folder), O_DIRECTORY), 64 << 10};
        atexit(remove_cache);
    }
    if (size < 4 || size > cache.limit / 2)
        return -1;
    Bytes value = {data, size};
    cache_store(&cache, cache_extend_key((CacheKey){0}, data, size), value);
    cache_store(&cache, (CacheKey){0}, value);
    if (!load(value))
        abort();
    damage("00000000000000000000000000000000.ptx2gcn", data, size / 2);
    damage("ptx2gcn-usage", data + size / 2, size - size / 2);
    load(value);
    return 0;
}
