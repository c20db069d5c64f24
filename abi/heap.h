// The heap of device-side malloc, as the stub lays it out in device memory.
#pragma once

#include <stdint.h>

enum { HEAP_UNIT = 32, UNITS_PER_HEAP_WORD = 64 };

// So that a sum of two numbers of units fits 32 bits.
#define MAX_HEAP_UNITS (UINT32_C(1) << 31)

// All zeros when the heap is empty. LaunchBlock.heap_units units of memory end where this starts.
typedef struct Heap {
    uint64_t units_in_use;
    uint64_t in_use[]; // a bit for each unit
} Heap;
