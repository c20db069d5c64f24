// Proves a workgroup deadlocked.
//
// A wave is stalled when all its registers repeat while its workgroup's `activity` stands still: it has read
// nothing that can change, so it will loop for ever. Long computations never repeat, and are never blamed.
#include "simulator/worker.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SNAPSHOT_TURN = 64 };

// Taken each time that the number of quiet turns doubles, so that a loop of any length is found.
typedef struct Snapshot {
    uint64_t pc;
    uint32_t s[SCALAR_SLOTS], v[];
} Snapshot;

static size_t vector_bytes(const Wave *wave) {
    RegisterCounts granted = wave->group->dispatch->granted;
    return sizeof *wave->v * wave->lanes * (granted.agprs ? FIRST_AGPR + granted.agprs : granted.vgprs);
}

void watch_for_stall(Wave *wave) {
    if (wave->quiet_activity != wave->group->activity) {
        wave->quiet_activity = wave->group->activity;
        wave->quiet_turns = 0;
        wave->stalled = false;
    }
    uint64_t turns = ++wave->quiet_turns;
    if (turns < FIRST_SNAPSHOT_TURN || wave->stalled)
        return;
    if (turns == FIRST_SNAPSHOT_TURN && !wave->snapshot)
        wave->snapshot = malloc(sizeof(Snapshot) + vector_bytes(wave));
    Snapshot *snapshot = wave->snapshot;
    if (!snapshot)
        return;
    if (turns & (turns - 1)) {
        wave->stalled = snapshot->pc == wave->pc && memcmp(snapshot->s, wave->s, sizeof wave->s) == 0 &&
                        memcmp(snapshot->v, wave->v, vector_bytes(wave)) == 0;
        return;
    }
    snapshot->pc = wave->pc;
    memcpy(snapshot->s, wave->s, sizeof wave->s);
    memcpy(snapshot->v, wave->v, vector_bytes(wave));
}

void check_for_deadlock(Workgroup *group) {
    Wave *waiting = NULL, *looping = NULL;
    for (Wave *wave = group->waves; wave < group->waves + group->wave_count; wave++) {
        if (wave->ended)
            continue;
        if (!wave_is_runnable(wave))
            waiting = waiting ? waiting : wave;
        else if (wave->stalled && wave->quiet_activity == group->activity)
            looping = looping ? looping : wave;
        else
            return;
    }
    if (looping) {
        int lane = wave_exec(looping) ? __builtin_ctzll(wave_exec(looping)) : NO_LANE;
        if (waiting)
            wave_fault(looping, FAULT_DEADLOCK, lane,
                       "deadlock: this wave loops for ever while wave %u waits at the barrier",
                       waiting->number);
        wave_fault(looping, FAULT_DEADLOCK, lane, "deadlock: every wave of the block loops for ever");
    }
    if (waiting)
        wave_fault(waiting, FAULT_DEADLOCK, NO_LANE,
                   "deadlock: every wave waits at a barrier that not all have signalled");
}
