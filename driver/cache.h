// The cache of compiled units and linked code objects: a private folder with a file for each entry.
//
// Any number of processes may use it at once and be killed at any time. It never fails: an entry that is
// missing, damaged or cannot be stored is just compiled again.
#pragma once

#include "driver/files.h"

typedef struct CacheKey {
    uint64_t low, high;
} CacheKey;

typedef struct Cache {
    int folder; // negative if there is no cache
    uint64_t limit;
} Cache;

#define NO_CACHE ((Cache){.folder = -1})

// Opens the folder that the environment names, and makes it if need be.
Cache cache_open(Arena *arena);

// Where every key starts: it differs between any two builds of the compiler.
CacheKey cache_root_key(void);
CacheKey cache_extend_key(CacheKey key, const void *data, size_t size);

bool cache_load(const Cache *cache, Arena *arena, CacheKey key, Bytes *value);
// Makes room by dropping the entries that were used longest ago.
void cache_store(const Cache *cache, CacheKey key, Bytes value);
void cache_clear(const Cache *cache);
