// Running one kernel dispatch to its end.
#pragma once

#include "simulator/program.h"
#include "simulator/wave.h"

#include <hsa/hsa.h>

// A kernel descriptor, as AMDGPUUsage lays it out.
typedef struct Descriptor {
    uint32_t lds_size, scratch_size, kernarg_size;
    uint8_t reserved[4];
    int64_t entry_offset;
    uint8_t more_reserved[20];
    uint32_t resources3, resources1, resources2;
    uint16_t properties, preload;
    uint8_t last_reserved[4];
} Descriptor;

typedef struct Kernel {
    const char *name;
    uint64_t address; // of the descriptor
    Descriptor descriptor;
    const Program *program;
} Kernel;

typedef struct Fault {
    FaultKind kind;
    uint64_t address; // of a page fault
} Fault;

typedef struct Options {
    uint64_t seed;          // 0 for the plain schedule
    unsigned threads;       // for one dispatch
    const char *stats_path; // or NULL
    bool hazards;           // check wait states
} Options;

struct Dispatch {
    // Set by the caller.
    const Kernel *kernel;
    const Options *options;
    hsa_kernel_dispatch_packet_t packet;
    uint64_t packet_address, queue_address, id;
    uint64_t device;              // its bit
    const atomic_bool *cancelled; // by the queue's destruction

    // Set by dispatch_run.
    RegisterCounts granted;
    uint32_t groups[3];
    uint64_t group_count, capacity; // in all, and resident at once
    unsigned waves_per_group;
    _Atomic uint64_t next_group, resident, counts[CATEGORY_COUNT];
    atomic_bool faulted;
    Fault fault;
};

// Returns the error with which the packet processor refuses the packet, after printing why.
// Otherwise runs it until it ends, faults or is cancelled.
hsa_status_t dispatch_run(Dispatch *dispatch);

unsigned descriptor_lanes(const Descriptor *descriptor, const Processor *processor);

// Prints a line on standard error.
void report(const char *format, ...) __attribute__((format(printf, 1, 2)));
