// The memory that devices can reach, and who may touch it.
//
// Device memory has an address at which the host finds nothing, and its bytes elsewhere.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    REGION_DEVICE,
    REGION_HOST,   // from a pool of the CPU
    REGION_LOCKED, // the program's own memory, seen at another address
    REGION_CODE,   // a loaded code object
    REGION_QUEUE,
} RegionKind;

typedef struct Region {
    uint64_t address, size;
    uint8_t *bytes;
    uint64_t read_only_size; // kernels cannot write the bytes before this
    uint64_t devices;        // a bit for each that has access
    uint64_t owner;          // the bit of the device that holds it, or 0
    RegionKind kind;
} Region;

// Chooses `address` and, unless the region is locked, `bytes`, which start as junk. A region that was made
// must be removed. Returns false when out of memory.
bool region_create(Region *region);
// Removes the region that starts here, if it is of one of the kinds (a bit each).
bool region_remove(uint64_t address, unsigned kinds);
// Removes a locked region, by the program's own pointer.
bool region_unlock(const void *bytes);
// Gives these devices access to a pool's region, by its start, and takes it from all others but the owner.
bool region_grant(uint64_t address, uint64_t devices);
uint64_t device_memory_used(uint64_t owner);

// Regions stay as they are between these two calls, which do not nest.
void address_space_hold(void);
void address_space_release(void);
// The last region that starts at or below the address, or NULL. Only while held.
const Region *region_at_or_below(uint64_t address);
// The region that holds all of these bytes, or NULL. Only while held.
const Region *region_holding(uint64_t address, uint64_t size);

// Fills memory that a program has no right to expect anything of. As floats, the words are NaNs.
void fill_junk(void *memory, size_t size);
