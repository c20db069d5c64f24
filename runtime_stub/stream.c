// Finds streams, and orders them around the legacy default stream.
#include "runtime_stub/stream.h"

#include "runtime_stub/graphs/capture.h"
#include "runtime_stub/services/services.h"
#include "runtime_stub/thread.h"

static void release_stream(void *object) {
    Stream *stream = object;
    capture_leave(stream);
    stream->queue->users--;
}

const ObjectKind stream_kind = {sizeof(Stream), release_stream};

static Stream *stream_on(Context *context, Queue *queue) {
    Stream *stream = object_new(&stream_kind, context);
    stream->queue = queue;
    queue->users++;
    return stream;
}

Status stream_new(Context *context, unsigned flags, Stream **stream) {
    Queue *queue = NULL;
    TRY(queue_least_used(context->device, &queue));
    *stream = stream_on(context, queue);
    (*stream)->flags = flags;
    return SUCCESS;
}

static Status legacy_stream(Context *context, Stream **stream) {
    if (!context->legacy_stream) {
        Queue *queue = NULL;
        TRY(queue_get(context->device, 0, &queue));
        context->legacy_stream = stream_on(context, queue);
    }
    *stream = context->legacy_stream;
    return SUCCESS;
}

static Status per_thread_stream(Context *context, Stream **result) {
    Stream *stream = object_find(thread.default_stream, &stream_kind);
    for (size_t cursor = 0; !stream || stream->object.owner != context || stream->default_of != &thread;) {
        stream = object_next(&stream_kind, &cursor);
        if (!stream) {
            TRY(stream_new(context, 0, &stream));
            stream->default_of = &thread;
            thread_watch_exit();
        }
    }
    thread.default_stream = stream->object.handle;
    *result = stream;
    return SUCCESS;
}

Status stream_get(Handle handle, Stream **stream) {
    if (handle > STREAM_PER_THREAD) {
        *stream = object_find(handle, &stream_kind);
        REQUIRE(*stream, ERROR_INVALID_HANDLE);
    } else {
        Context *context = NULL;
        TRY(context_current(&context));
        bool is_per_thread = handle ? handle == STREAM_PER_THREAD : thread.call->is_per_thread;
        TRY(is_per_thread ? per_thread_stream(context, stream) : legacy_stream(context, stream));
    }
    return device_status((*stream)->queue->device);
}

static bool is_legacy(const Stream *stream) {
    return stream == stream->object.owner->legacy_stream;
}

// The legacy stream follows all blocking streams, and each of those follows it.
static Progress implied_work(const Stream *stream) {
    const Context *context = stream->object.owner;
    Progress work = is_legacy(stream) ? context->blocking_work : (Progress){0};
    if (context->legacy_stream && !(stream->flags & STREAM_NON_BLOCKING))
        work.tails[0] = context->legacy_stream->tail;
    work.tails[stream->queue->index] = stream->tail;
    return work;
}

static Status follow_implied_work(Stream *stream) {
    Context *context = stream->object.owner;
    if (stream->flags & STREAM_NON_BLOCKING || !context->legacy_stream)
        return SUCCESS;
    if (!is_legacy(stream))
        return queue_follow(stream->queue, context->legacy_stream->tail);
    TRY(capture_check_legacy(context));
    for (unsigned index = 1; index < QUEUES_PER_DEVICE; index++)
        if (context->blocking_work.tails[index].queue)
            TRY(queue_follow(stream->queue, context->blocking_work.tails[index]));
    return SUCCESS;
}

// Work that waits for an event or a host function may do so for any time.
static uint64_t backlog_of(Queue *queue) {
    if (ticket_reached(queue_tail(queue)))
        return 0;
    return queue->submitted - queue->completed + (queue->last_await > queue->completed ? QUEUE_STEPS : 0);
}

// A stream with nothing in flight need not line up behind the others that share its queue.
static void choose_queue(Stream *stream) {
    Queue *best = stream->queue;
    if (is_legacy(stream) || stream->submitters || stream->tail.step == best->submitted ||
        !ticket_reached(stream->tail))
        return;
    for (unsigned index = 1; index < QUEUES_PER_DEVICE && backlog_of(best); index++) {
        Queue *queue = best->device->queues[index];
        if (queue && backlog_of(queue) < backlog_of(best))
            best = queue;
    }
    stream->queue->users--;
    best->users++;
    stream->queue = best;
}

Status stream_submit(Stream *stream, const Command *command) {
    if (stream->capture)
        return capture_add(stream, command);
    choose_queue(stream);
    Context *context = stream->object.owner;
    Queue *queue = stream->queue;
    stream->submitters++;
    Status status = follow_implied_work(stream);
    if (!status)
        status = command_run(context, queue, command);
    stream->submitters--;
    stream->tail = context->all_work.tails[queue->index] = queue_tail(queue);
    if (!(stream->flags & STREAM_NON_BLOCKING))
        context->blocking_work.tails[queue->index] = stream->tail;
    bool is_launch = command->kind == COMMAND_LAUNCH || command->kind == COMMAND_GRAPH;
    return !status && is_launch && machine.launches_block ? stream_synchronize(stream) : status;
}

Status stream_run(Handle handle, const Command *command, bool waits) {
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    if (waits && stream->capture)
        return capture_fail(stream->capture, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    TRY(stream_submit(stream, command));
    return waits ? stream_synchronize(stream) : SUCCESS;
}

static Status check_not_capturing(Stream *stream) {
    if (stream->capture)
        return capture_fail(stream->capture, ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return is_legacy(stream) ? capture_check_legacy(stream->object.owner) : SUCCESS;
}

Status stream_query(Stream *stream) {
    TRY(check_not_capturing(stream));
    Progress work = implied_work(stream);
    return progress_reached(&work) ? device_status(stream->queue->device) : ERROR_NOT_READY;
}

Status stream_synchronize(Stream *stream) {
    TRY(check_not_capturing(stream));
    return progress_synchronize(stream->queue->device, implied_work(stream));
}
