// Stream capture: the commands of a stream, and of those that wait for its events, become a graph.
#pragma once

#include "runtime_stub/event.h"
#include "runtime_stub/graphs/graph.h"
#include "runtime_stub/stream.h"

// Whose unsafe calls break a capture: any thread's, its own thread's, or nobody's.
enum { CAPTURE_GLOBAL, CAPTURE_THREAD_LOCAL, CAPTURE_RELAXED };

struct Capture {
    Object object;
    Graph *graph;
    bool owns_graph;
    Handles streams; // the first began it
    const void *thread;
    int mode;
    bool is_invalid;
};

extern const ObjectKind capture_kind;

// Captures into `graph`, or into a new one if that is NULL.
Status capture_begin(Stream *stream, int mode, Graph *graph);
Status capture_end(Stream *stream, Handle *graph);

Status capture_add(Stream *stream, const Command *command);
Status capture_record_event(Stream *stream, Event *event);
// For a stream that is capturing, or an event that was captured, or both.
Status capture_wait_event(Stream *stream, const Event *event);

// Invalidates the capture. Gives `status`.
Status capture_fail(Capture *capture, Status status);
// For a stream that is being destroyed.
void capture_leave(Stream *stream);

// Whether using the legacy stream would wait for a stream that is capturing.
bool capture_blocks_legacy(const Context *context);

// Each of these fails, and invalidates the captures at fault, if:
// a call that no graph could replay, such as an allocation, is forbidden now;
Status capture_check_unsafe_call(void);
// a capture blocks the legacy stream;
Status capture_check_legacy(const Context *context);
// any stream of the context is capturing.
Status capture_check_context(const Context *context);
