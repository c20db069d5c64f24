// How the tables of API functions are read.
//
// Each library (libcuda, libcudart, libnvidia-ml) is a facade: its functions only pass their row's number to
// the one core that all of them share. A row is API(name, twin, needs, implementation).
//
// twin: ONE, or PTSZ or PTDS if the function has a twin with that suffix for per-thread default streams.
// needs: what dispatch.c makes sure of first.
//   NOTHING  The result is no status. The function takes the lock itself if it needs it.
//   LOCK     Just the lock.
//   MACHINE  The devices are known: after cuInit, or on the runtime API's first use.
//   CONTEXT  The thread has a context whose device has no fault; context_of_call() gives it.
//   STREAM   For a call that names a stream or an event: CONTEXT in the runtime API, MACHINE in the driver
//   API.
// implementation: a function with the API function's parameters, or `unsupported`. The two APIs share one
// wherever their parameters agree. A name that starts with `hint_` checks and keeps a request that changes no
// result.
#pragma once

// Expands a row to ENTRY(name, is_per_thread, needs, implementation), once or twice.
#define API(name, twin, needs, implementation)                                                               \
    ENTRY(name, false, needs, implementation) TWIN_##twin(name, needs, implementation)
#define TWIN_ONE(name, needs, implementation)
#define TWIN_PTSZ(name, needs, implementation) ENTRY(name##_ptsz, true, needs, implementation)
#define TWIN_PTDS(name, needs, implementation) ENTRY(name##_ptds, true, needs, implementation)

// A facade's function jumps here with its API in the high half of %r11d and its entry's number in the low
// half.
#define ENTER_SYMBOL "ptx2gcn_enter"
