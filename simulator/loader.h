// Loading an AMDHSA code object into a device's memory.
#pragma once

#include "simulator/address_space.h"
#include "simulator/agents.h"

typedef struct Symbol {
    const char *name;
    uint64_t address, size;
    Kernel kernel; // its `program` is NULL for a variable
} Symbol;

typedef struct Image {
    const Agent *agent;
    Region region;
    Program programs[2]; // for 32 and 64 lanes
    Symbol *symbols;     // sorted by name
    Symbol **kernels;    // sorted by address
    size_t symbol_count, kernel_count;
    char *names;
} Image;

// Fills a zeroed image, which must be released whatever the result.
hsa_status_t image_load(Image *image, const Agent *agent, const uint8_t *bytes, size_t size);
void image_release(Image *image);

const Symbol *image_symbol(const Image *image, const char *name);
// The kernel whose descriptor is at this address, or NULL.
const Kernel *image_kernel(const Image *image, uint64_t address);
