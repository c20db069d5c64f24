// A stream is an order of commands on one of its device's queues. It may move to another while it is idle.
#pragma once

#include "runtime_stub/command.h"

// Handles with a fixed meaning. Stream 0 is one or the other, by how the calling code was compiled.
enum { STREAM_LEGACY = 1, STREAM_PER_THREAD = 2 };
enum { STREAM_NON_BLOCKING = 1 }; // flag: does not synchronise with the legacy stream

typedef struct Capture Capture;

struct Stream {
    Object object;
    Queue *queue;
    Ticket tail;
    unsigned submitters; // threads that are halfway through a command
    unsigned flags;
    LaunchHints hints;
    const void *default_of; // the thread whose default stream it is, or NULL
    Capture *capture;       // that takes its commands, or NULL
    Handles frontier;       // the nodes that its next captured command depends on
};

extern const ObjectKind stream_kind;

Status stream_new(Context *context, unsigned flags, Stream **stream);
// Also fails if the stream's device has a fault.
Status stream_get(Handle handle, Stream **stream);

// Runs the command, or adds it to the stream's capture.
Status stream_submit(Stream *stream, const Command *command);
// Submits to the stream that `handle` names, and with `waits` waits for it.
Status stream_run(Handle handle, const Command *command, bool waits);

// Gives SUCCESS or ERROR_NOT_READY.
Status stream_query(Stream *stream);
Status stream_synchronize(Stream *stream);
