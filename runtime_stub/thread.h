// What the stub keeps for each host thread, and the one lock that guards everything else.
//
// An API call holds the lock from entry to return, except while it waits for a device. So any function that
// can wait lets other threads in, and must not be called halfway through a change.
#pragma once

#include "runtime_stub/object.h"
#include "runtime_stub/status.h"

#include <pthread.h>

typedef enum Api { API_DRIVER, API_RUNTIME_12, API_RUNTIME_13, API_NVML } Api;

// The API function that a thread is in.
typedef struct ApiCall {
    const char *name;
    Api api;
    bool is_per_thread; // a _ptsz or _ptds twin: stream 0 means the thread's own default stream
} ApiCall;

typedef struct Thread {
    const ApiCall *call;
    const void *caller;      // where the latest call returns to
    Handle context;          // the current one, or 0
    Handles pushed_contexts; // those below it
    Handle default_stream;   // the per-thread stream last used
    Status last_error;       // of the runtime API
    int capture_mode;
    bool runs_callbacks; // one of the stub's own threads
} Thread;

extern _Thread_local Thread thread;

void stub_lock(void);
void stub_unlock(void);
// Waits for `condition` with the lock let go.
void stub_wait(pthread_cond_t *condition);

// Starts one of the stub's own threads.
Status thread_start(void *(*function)(void *), void *data);

// Has the thread's streams and context stack freed when it ends.
void thread_watch_exit(void);

// Picks the error code of the API in use, where the two differ.
static inline Status by_api(Status driver, Status runtime) {
    return thread.call && thread.call->api != API_DRIVER ? runtime : driver;
}
