// The bump allocator, growing arrays and hash maps.
#include "ir/arena.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "ir/diagnostics.h"

enum { ALIGNMENT = 8, CHUNK_SIZE = 256 * 1024 };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
} ArenaChunk;

static char *add_chunk(Arena *arena, size_t size) {
    ArenaChunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        internal_error("out of memory");
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return (char *)(chunk + 1);
}

void *arena_reserve(Arena *arena, size_t size) {
#ifdef __SANITIZE_ADDRESS__
    // ASan sees an overrun only at the end of a chunk.
    return add_chunk(arena, size);
#endif
    size = (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
    if (size > CHUNK_SIZE / 4)
        return add_chunk(arena, size);
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        arena->next = add_chunk(arena, CHUNK_SIZE);
        arena->end = arena->next + CHUNK_SIZE;
    }
    arena->next += size;
    return arena->next - size;
}

void *arena_alloc(Arena *arena, size_t size) {
    return memset(arena_reserve(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_reserve(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
    char *copy = arena_reserve(arena, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = arena_reserve(arena, size);
    vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(Arena *arena) {
    for (ArenaChunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *arena = (Arena){0};
}

void *array_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size) {
    size_t used = *capacity * item_size;
    *capacity = *capacity ? *capacity * 2 : 4;
    void *grown = arena_reserve(arena, *capacity * item_size);
    return used ? memcpy(grown, items, used) : grown;
}

typedef struct MapEntry {
    const char *key;
    uint32_t length, hash;
    void *value;
} MapEntry;

// The key's entry, or the empty one where it belongs.
static MapEntry *probe(const Map *map, const void *key, size_t length, uint32_t hash) {
    for (uint32_t i = hash;; i++) {
        MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->length == length && !memcmp(entry->key, key, length)))
            return entry;
    }
}

void *map_get(const Map *map, const void *key, size_t length) {
    return map->count ? probe(map, key, length, (uint32_t)XXH3_64bits(key, length))->value : NULL;
}

static void grow_map(Arena *arena, Map *map) {
    Map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    grown.entries = NEW_ARRAY(arena, MapEntry, grown.capacity);
    for (uint32_t i = 0; i < map->capacity; i++) {
        const MapEntry *entry = &map->entries[i];
        if (entry->key)
            *probe(&grown, entry->key, entry->length, entry->hash) = *entry;
    }
    *map = grown;
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t length) {
    if (map->count * 2 >= map->capacity)
        grow_map(arena, map);
    uint32_t hash = (uint32_t)XXH3_64bits(key, length);
    MapEntry *entry = probe(map, key, length, hash);
    if (!entry->key) {
        *entry = (MapEntry){arena_string(arena, key, length), (uint32_t)length, hash, NULL};
        map->count++;
    }
    return &entry->value;
}
