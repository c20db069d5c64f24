// HSA signals, as queues and the copy engine use them.
#pragma once

#include "simulator/agents.h"

#include <pthread.h>

typedef struct Signal {
    _Atomic hsa_signal_value_t value;
    uint64_t start, end; // of the last packet that completed it
    bool host_may_wait;
    pthread_cond_t changed;
} Signal;

// Held to change any signal, so that a thread can wait for several.
extern pthread_mutex_t signal_lock;
// Broadcast when any signal becomes zero.
extern pthread_cond_t signal_reached_zero;

static inline Signal *signal_of(hsa_signal_t handle) {
    return (Signal *)handle.handle;
}

// Decrements the signal, if there is one, and records when its work ran.
void signal_complete(hsa_signal_t handle, uint64_t start, uint64_t end);

// Starts a thread that takes none of the program's POSIX signals.
bool start_thread(pthread_t *thread, void *(*function)(void *), void *argument);
