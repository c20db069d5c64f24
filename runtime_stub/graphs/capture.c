// Tracks each capturing stream's frontier, and enforces CUDA's rules on captures.
#include "runtime_stub/graphs/capture.h"

#include "runtime_stub/support.h"
#include "runtime_stub/thread.h"

#include <stdlib.h>

static Handles captures;

static Capture *capture_at(size_t index) {
    return object_find(captures.items[index], &capture_kind);
}

// Gives NULL for a stream that is being destroyed.
static Stream *member(const Capture *capture, size_t index) {
    return object_find(capture->streams.items[index], &stream_kind);
}

static void release_capture(void *object) {
    Capture *capture = object;
    for (size_t index = 0; index < capture->streams.count; index++) {
        Stream *stream = member(capture, index);
        if (stream) {
            stream->capture = NULL;
            handles_clear(&stream->frontier);
        }
    }
    handles_clear(&capture->streams);
    handles_remove(&captures, capture->object.handle);
    capture->graph->is_capturing = false;
    if (capture->owns_graph)
        object_delete(capture->graph);
}

const ObjectKind capture_kind = {sizeof(Capture), release_capture};

static void join(Capture *capture, Stream *stream) {
    stream->capture = capture;
    handles_add(&capture->streams, stream->object.handle);
}

Status capture_begin(Stream *stream, int mode, Graph *graph) {
    REQUIRE(mode >= CAPTURE_GLOBAL && mode <= CAPTURE_RELAXED, ERROR_INVALID_VALUE);
    REQUIRE(stream != stream->object.owner->legacy_stream, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture && !(graph && graph->is_capturing), ERROR_ILLEGAL_STATE);
    Capture *capture = object_new(&capture_kind, NULL);
    capture->graph = graph ? graph : object_new(&graph_kind, NULL);
    capture->graph->is_capturing = true;
    capture->owns_graph = !graph;
    capture->thread = &thread;
    capture->mode = mode;
    join(capture, stream);
    handles_add(&captures, capture->object.handle);
    return SUCCESS;
}

Status capture_fail(Capture *capture, Status status) {
    capture->is_invalid = true;
    return status;
}

void capture_leave(Stream *stream) {
    Capture *capture = stream->capture;
    handles_clear(&stream->frontier);
    if (capture && capture->streams.items[0] == stream->object.handle)
        object_delete(capture);
    else if (capture)
        handles_remove(&capture->streams, stream->object.handle);
}

// Whether the last nodes of every stream come before the end of the first stream.
static bool is_joined(const Capture *capture) {
    bool *is_before_end = zeroed(capture->graph->nodes.count * sizeof *is_before_end);
    Handles pending = {0};
    handles_assign(&pending, member(capture, 0)->frontier.items, member(capture, 0)->frontier.count);
    while (pending.count) {
        const Node *node = object_find(pending.items[--pending.count], &node_kind);
        for (size_t edge = 0; !is_before_end[node->index] && edge < node->dependencies.count; edge++)
            handles_add(&pending, node->dependencies.items[edge]);
        is_before_end[node->index] = true;
    }
    bool all_are = true;
    for (size_t index = 1; index < capture->streams.count; index++) {
        Handles frontier = member(capture, index)->frontier;
        for (size_t last = 0; last < frontier.count; last++)
            all_are &= is_before_end[((Node *)object_find(frontier.items[last], &node_kind))->index];
    }
    handles_clear(&pending);
    free(is_before_end);
    return all_are;
}

Status capture_end(Stream *stream, Handle *graph) {
    Capture *capture = stream->capture;
    GIVE(graph, 0);
    REQUIRE(capture, ERROR_ILLEGAL_STATE);
    if (member(capture, 0) != stream)
        return capture_fail(capture, ERROR_STREAM_CAPTURE_UNMATCHED);
    Status status = capture->mode != CAPTURE_RELAXED && capture->thread != &thread
                        ? ERROR_STREAM_CAPTURE_WRONG_THREAD
                    : capture->is_invalid ? ERROR_STREAM_CAPTURE_INVALIDATED
                    : !is_joined(capture) ? ERROR_STREAM_CAPTURE_UNJOINED
                                          : SUCCESS;
    if (!status && graph) {
        *graph = capture->graph->object.handle;
        capture->owns_graph = false;
    }
    object_delete(capture);
    return status;
}

Status capture_add(Stream *stream, const Command *command) {
    REQUIRE(!stream->capture->is_invalid, ERROR_STREAM_CAPTURE_INVALIDATED);
    Node *node = graph_add(stream->capture->graph, command, stream->frontier.items, stream->frontier.count);
    handles_assign(&stream->frontier, &node->object.handle, 1);
    return SUCCESS;
}

Status capture_record_event(Stream *stream, Event *event) {
    REQUIRE(!stream->capture->is_invalid, ERROR_STREAM_CAPTURE_INVALIDATED);
    event->capture = stream->capture->object.handle;
    handles_assign(&event->frontier, stream->frontier.items, stream->frontier.count);
    return SUCCESS;
}

Status capture_wait_event(Stream *stream, const Event *event) {
    Capture *capture = object_find(event->capture, &capture_kind);
    if (!capture) {
        REQUIRE(!event->capture, ERROR_INVALID_VALUE); // its capture has ended
        return event->marker ? capture_fail(stream->capture, ERROR_STREAM_CAPTURE_ISOLATION) : SUCCESS;
    }
    if (stream == stream->object.owner->legacy_stream)
        return capture_fail(capture, ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture)
        return capture_fail(stream->capture, capture_fail(capture, ERROR_STREAM_CAPTURE_MERGE));
    REQUIRE(!capture->is_invalid, ERROR_STREAM_CAPTURE_INVALIDATED);
    if (!stream->capture)
        join(capture, stream);
    handles_merge(&stream->frontier, event->frontier.items, event->frontier.count);
    return SUCCESS;
}

Status capture_check_unsafe_call(void) {
    Status status = SUCCESS;
    for (size_t index = 0; thread.capture_mode != CAPTURE_RELAXED && index < captures.count; index++) {
        Capture *capture = capture_at(index);
        if (capture->thread == &thread
                ? capture->mode != CAPTURE_RELAXED
                : capture->mode == CAPTURE_GLOBAL && thread.capture_mode == CAPTURE_GLOBAL)
            status = capture_fail(capture, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return status;
}

static bool has_stream_in(const Capture *capture, const Context *context, unsigned exempt_flags) {
    for (size_t index = 0; index < capture->streams.count; index++)
        if (member(capture, index)->object.owner == context &&
            !(member(capture, index)->flags & exempt_flags))
            return true;
    return false;
}

static Status check_streams(const Context *context, unsigned exempt_flags, Status failure) {
    Status status = SUCCESS;
    for (size_t index = 0; index < captures.count; index++)
        if (has_stream_in(capture_at(index), context, exempt_flags))
            status = capture_fail(capture_at(index), failure);
    return status;
}

bool capture_blocks_legacy(const Context *context) {
    for (size_t index = 0; index < captures.count; index++)
        if (has_stream_in(capture_at(index), context, STREAM_NON_BLOCKING))
            return true;
    return false;
}

Status capture_check_legacy(const Context *context) {
    return check_streams(context, STREAM_NON_BLOCKING, ERROR_STREAM_CAPTURE_IMPLICIT);
}

Status capture_check_context(const Context *context) {
    return check_streams(context, 0, ERROR_STREAM_CAPTURE_UNSUPPORTED);
}
