// From a memory instruction's operands to the bytes that each lane touches. Bad addresses fault here.
#pragma once

#include "simulator/wave.h"

#include <stdalign.h>

// ACCESS_ATOMIC is an add, swap or compare-and-swap of integers, which PCIe can carry.
typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC, ACCESS_DEVICE_ATOMIC } Access;

typedef struct Locations {
    uint64_t lanes;     // the active ones, less those beyond a buffer's range, which read 0 and write nothing
    uint64_t lds_lanes; // those that found LDS
    alignas(64) uint8_t *bytes[MAX_LANES];
} Locations;

// `part` picks one of the two offsets of a DS instruction.
void locate(Wave *wave, const Instruction *instruction, unsigned part, unsigned size, Access access,
            Locations *locations);
uint8_t *locate_scalar(Wave *wave, uint64_t address, unsigned size);

// For rows whose operands are those of a load, a store or an atomic. `sources` are the address and the data.
const char *prepare_load(Instruction *instruction);
const char *prepare_store(Instruction *instruction);
const char *prepare_atomic(Instruction *instruction);
