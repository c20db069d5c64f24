// A host thread's share of a dispatch: the workgroups resident on it, and their waves.
#pragma once

#include "simulator/dispatch.h"

#include <setjmp.h>

struct Worker {
    Dispatch *dispatch;
    uint64_t counts[CATEGORY_COUNT];
    jmp_buf on_fault; // reached with the address space held
};

// The registers that the descriptor grants, and how much of the SIMD's vector file they take.
RegisterCounts descriptor_registers(const Descriptor *descriptor, const Processor *processor,
                                    unsigned *vgprs);

// Returns NULL when out of memory.
Workgroup *workgroup_create(Worker *worker);
void workgroup_destroy(Workgroup *group);
// Gives the waves their initial state. What that leaves unset is junk, or left from the previous workgroup.
void workgroup_start(Workgroup *group, uint64_t index);

static inline bool wave_is_runnable(const Wave *wave) {
    return !wave->ended && wave->barriers_awaited <= wave->group->barriers_passed;
}

// Runs until the wave has used its budget, sleeps, waits or ends. Returns the number of instructions.
unsigned wave_run(Wave *wave, unsigned budget);

// Faults if a GFX9 instruction follows too closely on one that it depends on.
void check_hazards(Wave *wave, const Instruction *second);

// Called after each of a wave's turns, to notice a loop that nothing in it can end.
void watch_for_stall(Wave *wave);
// Faults if every live wave is stalled or at the barrier.
void check_for_deadlock(Workgroup *group);
