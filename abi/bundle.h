// Reads a fat binary, which is a clang offload bundle, and picks its code for a device. The input is not
// trusted.
#pragma once

#include "ir/targets.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

typedef struct Bundle {
    const char *data;
    size_t size;
    uint64_t entries_left; // the cursor of bundle_next()
    size_t next_entry;
} Bundle;

typedef struct BundleEntry {
    char target[64]; // "gfx90a:xnack-"
    const void *code;
    size_t size;
} BundleEntry;

// Whether `image` starts like a bundle, plain or compressed.
bool is_bundle(const void *image, size_t readable);

// Checks that the whole bundle lies within `readable` bytes. Gives NULL, or what is wrong with it.
const char *bundle_open(Bundle *bundle, const void *image, size_t readable);

// Steps through the entries that hold AMDGPU code. Iterate over a copy to keep the bundle rewound.
bool bundle_next(Bundle *bundle, BundleEntry *entry);

// How well code for the target id `code` suits `device`: zero if it cannot run there. An exact processor
// beats a generic target, and then code that names a feature's setting beats code for either.
unsigned target_fitness(const char *code, const Target *device);

// Finds the entry that suits `device` best; false if none runs there.
bool bundle_choose(Bundle bundle, const Target *device, BundleEntry *best);
