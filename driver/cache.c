// An entry is a checksum and a value, in a file named after its key. A small file counts the bytes in use.
#include "driver/cache.h"

#include <ctype.h>
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "driver/report.h"

enum { KEY_DIGITS = 32, NAME_SIZE = 64, BLOCK_SIZE = 4096, DEFAULT_LIMIT = 1 << 30 };
static const char suffix[] = ".ptx2gcn", usage_file[] = "ptx2gcn-usage";

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *cache_path(Arena *arena) {
    const char *path;
    if ((path = setting("PTX2GCN_CACHE_DIR")))
        return arena_format(arena, "%s", path);
    if ((path = setting("XDG_CACHE_HOME")))
        return arena_format(arena, "%s/ptx2gcn", path);
    if ((path = setting("HOME")))
        return arena_format(arena, "%s/.cache/ptx2gcn", path);
    return NULL;
}

static uint64_t size_limit(void) {
    static const char units[] = "KMG";
    const char *text = setting("PTX2GCN_CACHE_SIZE");
    if (!text)
        return DEFAULT_LIMIT;
    char *end;
    uint64_t limit = strtoull(text, &end, 10);
    const char *unit = *end && !end[1] ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (isdigit((unsigned char)*text) && (!*end || unit))
        return unit ? limit << 10 * (unit - units + 1) : limit;
    report_warning(NULL, "PTX2GCN_CACHE_SIZE is '%s', not a size like 500M or 4G; using 1G", text);
    return DEFAULT_LIMIT;
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

Cache cache_open(Arena *arena) {
    char *path = cache_path(arena);
    if (!path)
        return NO_CACHE;
    Cache cache = {open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), size_limit()};
    if (cache.folder < 0 && errno == ENOENT) {
        make_folders(path);
        cache.folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    return cache;
}

CacheKey cache_extend_key(CacheKey key, const void *data, size_t size) {
    struct {
        CacheKey key;
        XXH128_hash_t hash;
    } both = {key, XXH3_128bits(data, size)};
    XXH128_hash_t hash = XXH3_128bits(&both, sizeof both);
    return (CacheKey){hash.low64, hash.high64};
}

// The linker's name for our own ELF header.
extern const Elf64_Ehdr own_header __asm__("__ehdr_start");

// One of our notes is the build id, a hash of the whole compiler with LLVM and the device libraries.
CacheKey cache_root_key(void) {
    const char *start = (const char *)&own_header;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(start + own_header.e_phoff), *first = segments;
    while (first->p_type != PT_LOAD)
        first++;
    CacheKey key = {0};
    for (const Elf64_Phdr *segment = segments; segment != segments + own_header.e_phnum; segment++)
        if (segment->p_type == PT_NOTE)
            key = cache_extend_key(key, start + (segment->p_vaddr - first->p_vaddr), segment->p_filesz);
    return key;
}

static int entry_name(CacheKey key, char name[NAME_SIZE]) {
    return snprintf(name, NAME_SIZE, "%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low, suffix);
}

// Also true of an entry that is still being written. The folder may hold files that are not ours.
static bool is_entry_name(const char *name) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
           strncmp(name + KEY_DIGITS, suffix, sizeof suffix - 1) == 0;
}

// Another user's file could hold any code.
static int open_own(const Cache *cache, const char *name, int flags, struct stat *status) {
    int file = openat(cache->folder, name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
    if (file < 0 || (fstat(file, status) == 0 && S_ISREG(status->st_mode) && status->st_uid == geteuid()))
        return file;
    close(file);
    return -1;
}

static bool read_entry(int file, size_t size, Arena *arena, CacheKey key, Bytes *value) {
    CacheKey stored;
    if (size < sizeof stored || !read_all(file, &stored, sizeof stored))
        return false;
    size -= sizeof stored;
    void *data = arena_reserve(arena, size);
    if (!read_all(file, data, size))
        return false;
    *value = (Bytes){data, size};
    CacheKey checksum = cache_extend_key(key, data, size);
    return checksum.low == stored.low && checksum.high == stored.high;
}

bool cache_load(const Cache *cache, Arena *arena, CacheKey key, Bytes *value) {
    char name[NAME_SIZE];
    entry_name(key, name);
    struct stat status;
    int file = cache->folder < 0 ? -1 : open_own(cache, name, O_RDONLY, &status);
    if (file < 0)
        return false;
    size_t size = (size_t)status.st_size;
    bool found = size <= cache->limit && read_entry(file, size, arena, key, value);
    if (found)
        futimens(file, NULL);
    close(file);
    return found;
}

static uint64_t disk_size(uint64_t size) {
    return align_up(size, BLOCK_SIZE);
}

typedef struct Listed {
    const char *name;
    uint64_t size, used_at;
} Listed;

static int latest_first(const void *a, const void *b) {
    uint64_t left = ((const Listed *)a)->used_at, right = ((const Listed *)b)->used_at;
    return (left < right) - (left > right);
}

// Keeps the latest entries that fit in `room`, and gives their size.
static uint64_t trim(const Cache *cache, uint64_t room) {
    int descriptor = openat(cache->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder)
        return 0;
    Arena arena = {0};
    ARRAY(Listed) entries = {0};
    struct stat status;
    for (const struct dirent *file; (file = readdir(folder));)
        if (is_entry_name(file->d_name) &&
            fstatat(descriptor, file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            PUSH(&arena, entries,
                 (Listed){arena_format(&arena, "%s", file->d_name), disk_size((uint64_t)status.st_size),
                          (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec});
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(Listed), latest_first);
    uint64_t kept = 0;
    FOR_EACH (entry, entries) {
        if (kept + entry->size <= room)
            kept += entry->size;
        else
            unlinkat(descriptor, entry->name, 0);
    }
    closedir(folder);
    arena_free(&arena);
    return kept;
}

// Counts `size` more bytes in use, first trimming if they would not fit. Trimming recounts, so the count may
// run high, as after a kill, but not low.
static bool make_room(const Cache *cache, int usage, uint64_t size) {
    uint64_t used;
    if (pread(usage, &used, sizeof used, 0) != sizeof used)
        used = trim(cache, cache->limit);
    if (used > cache->limit - size)
        used = trim(cache, (cache->limit - size) / 4 * 3);
    used += size;
    return pwrite(usage, &used, sizeof used, 0) == sizeof used;
}

static void write_entry(const Cache *cache, CacheKey key, Bytes value) {
    char name[NAME_SIZE], temporary[NAME_SIZE];
    entry_name(key, name);
    int length = entry_name(key, temporary);
    snprintf(temporary + length, sizeof temporary - (size_t)length, ".%d", getpid());
    struct stat status;
    int file = open_own(cache, temporary, O_WRONLY | O_CREAT | O_EXCL, &status);
    if (file < 0)
        return;
    CacheKey checksum = cache_extend_key(key, value.data, value.size);
    bool written = write_all(file, &checksum, sizeof checksum) && write_all(file, value.data, value.size);
    if (close(file) != 0 || !written || renameat(cache->folder, temporary, cache->folder, name) != 0)
        unlinkat(cache->folder, temporary, 0);
}

void cache_store(const Cache *cache, CacheKey key, Bytes value) {
    uint64_t size = disk_size(sizeof key + value.size);
    if (cache->folder < 0 || size > cache->limit)
        return;
    struct stat status;
    int usage = open_own(cache, usage_file, O_RDWR | O_CREAT, &status);
    if (usage < 0)
        return;
    bool fits = flock(usage, LOCK_EX) == 0 && make_room(cache, usage, size);
    close(usage);
    if (fits)
        write_entry(cache, key, value);
}

void cache_clear(const Cache *cache) {
    if (cache->folder < 0)
        return;
    trim(cache, 0);
    unlinkat(cache->folder, usage_file, 0);
}
