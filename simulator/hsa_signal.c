// The HSA calls on signals.
#include "simulator/clock.h"
#include "simulator/signals.h"

#include <signal.h>
#include <stdlib.h>

pthread_mutex_t signal_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t signal_reached_zero = PTHREAD_COND_INITIALIZER;

bool start_thread(pthread_t *thread, void *(*function)(void *), void *argument) {
    sigset_t all, old;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    bool started = pthread_create(thread, NULL, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return started;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *handle) {
    if (!handle || (num_consumers && !consumers))
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    uint64_t listed = 0;
    for (uint32_t i = 0; i < num_consumers; i++) {
        const Agent *agent = agent_of(consumers[i]);
        if (!agent || listed >> agent->number & 1)
            return HSA_STATUS_ERROR_INVALID_ARGUMENT;
        listed |= 1ull << agent->number;
    }
    Signal *signal = calloc(1, sizeof *signal);
    if (!signal)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    atomic_init(&signal->value, initial_value);
    signal->host_may_wait = !listed || (listed & 1);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&signal->changed, &attributes);
    handle->handle = (uintptr_t)signal;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_signal_destroy(hsa_signal_t handle) {
    if (!handle.handle)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    pthread_mutex_lock(&signal_lock); // whoever set its last value may still be broadcasting
    pthread_cond_destroy(&signal_of(handle)->changed);
    pthread_mutex_unlock(&signal_lock);
    free(signal_of(handle));
    return HSA_STATUS_SUCCESS;
}

static void set_locked(Signal *signal, hsa_signal_value_t value) {
    signal->value = value;
    pthread_cond_broadcast(&signal->changed);
    if (value == 0)
        pthread_cond_broadcast(&signal_reached_zero);
}

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t handle) {
    return signal_of(handle)->value;
}

void hsa_signal_store_screlease(hsa_signal_t handle, hsa_signal_value_t value) {
    pthread_mutex_lock(&signal_lock);
    set_locked(signal_of(handle), value);
    pthread_mutex_unlock(&signal_lock);
}

void signal_complete(hsa_signal_t handle, uint64_t start, uint64_t end) {
    Signal *signal = signal_of(handle);
    if (!signal)
        return;
    pthread_mutex_lock(&signal_lock);
    signal->start = start;
    signal->end = end;
    set_locked(signal, signal->value - 1);
    pthread_mutex_unlock(&signal_lock);
}

static bool holds(hsa_signal_value_t value, hsa_signal_condition_t condition, hsa_signal_value_t compared) {
    if (condition == HSA_SIGNAL_CONDITION_EQ || condition == HSA_SIGNAL_CONDITION_NE)
        return (value == compared) == (condition == HSA_SIGNAL_CONDITION_EQ);
    return (value < compared) == (condition == HSA_SIGNAL_CONDITION_LT);
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t handle, hsa_signal_condition_t condition,
                                             hsa_signal_value_t compared, uint64_t timeout_hint,
                                             hsa_wait_state_t wait_state_hint) {
    (void)wait_state_hint;
    Signal *signal = signal_of(handle);
    if (!signal->host_may_wait) {
        report("the host waits for a signal whose consumers do not include it");
        abort();
    }
    hsa_signal_value_t value = signal->value;
    if (holds(value, condition, compared) || !timeout_hint)
        return value;
    uint64_t end = clock_ticks() + (timeout_hint < UINT64_MAX / 2 ? timeout_hint : UINT64_MAX / 2);
    struct timespec deadline = {(time_t)(end / TIMESTAMP_HERTZ),
                                (long)(end % TIMESTAMP_HERTZ * NANOSECONDS_PER_TICK)};
    pthread_mutex_lock(&signal_lock);
    while (!holds(signal->value, condition, compared) &&
           pthread_cond_timedwait(&signal->changed, &signal_lock, &deadline) == 0) {
    }
    value = signal->value;
    pthread_mutex_unlock(&signal_lock);
    return value;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t handle,
                                                 hsa_amd_profiling_dispatch_time_t *time) {
    if (!agent_of(agent) || !agent_of(agent)->processor)
        return HSA_STATUS_ERROR_INVALID_AGENT;
    if (!handle.handle)
        return HSA_STATUS_ERROR_INVALID_SIGNAL;
    pthread_mutex_lock(&signal_lock);
    *time = (hsa_amd_profiling_dispatch_time_t){signal_of(handle)->start, signal_of(handle)->end};
    pthread_mutex_unlock(&signal_lock);
    return HSA_STATUS_SUCCESS;
}
