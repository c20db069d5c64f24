// Beginning, ending and looking into a stream's capture.
#include "runtime_stub/api/api.h"
#include "runtime_stub/graphs/capture.h"

Status cuStreamBeginCapture(Handle handle, int mode) {
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    return capture_begin(stream, mode, NULL);
}

// The data on an edge only lets a node start early, so it is not needed.
Status cuStreamBeginCaptureToGraph(Handle handle, Handle graph_handle, const Handle *dependencies,
                                   const void *edge_data, size_t count, int mode) {
    (void)edge_data;
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    FIND(Graph, graph, graph_handle, graph_kind, ERROR_INVALID_VALUE);
    REQUIRE(graph_has_nodes(graph, dependencies, count), ERROR_INVALID_VALUE);
    TRY(capture_begin(stream, mode, graph));
    handles_assign(&stream->frontier, dependencies, count);
    return SUCCESS;
}

Status cuStreamEndCapture(Handle handle, Handle *graph) {
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    return capture_end(stream, graph);
}

Status cuStreamGetCaptureInfo_v3(Handle handle, int *state, uint64_t *id, Handle *graph,
                                 const Handle **dependencies, const void **edge_data, size_t *count) {
    enum { NONE, ACTIVE, INVALIDATED };
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    if (stream == stream->object.owner->legacy_stream && capture_blocks_legacy(stream->object.owner))
        return ERROR_STREAM_CAPTURE_IMPLICIT;
    const Capture *capture = stream->capture;
    GIVE(id, capture ? capture->object.handle : 0);
    GIVE(graph, capture ? capture->graph->object.handle : 0);
    GIVE(dependencies, stream->frontier.items);
    GIVE(edge_data, NULL); // every edge is a plain one
    GIVE(count, stream->frontier.count);
    RETURN(state, !capture ? NONE : capture->is_invalid ? INVALIDATED : ACTIVE);
}

Status cuStreamGetCaptureInfo_v2(Handle stream, int *state, uint64_t *id, Handle *graph,
                                 const Handle **dependencies, size_t *count) {
    return cuStreamGetCaptureInfo_v3(stream, state, id, graph, dependencies, NULL, count);
}

Status cuStreamGetCaptureInfo(Handle stream, int *state, uint64_t *id) {
    return cuStreamGetCaptureInfo_v2(stream, state, id, NULL, NULL, NULL);
}

Status cuStreamIsCapturing(Handle stream, int *state) {
    return cuStreamGetCaptureInfo(stream, state, NULL);
}

Status cuStreamUpdateCaptureDependencies(Handle handle, const Handle *dependencies, size_t count,
                                         unsigned replaces) {
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    REQUIRE(stream->capture, ERROR_ILLEGAL_STATE);
    REQUIRE(replaces <= 1 && graph_has_nodes(stream->capture->graph, dependencies, count),
            ERROR_INVALID_VALUE);
    if (replaces)
        handles_assign(&stream->frontier, dependencies, count);
    else
        handles_merge(&stream->frontier, dependencies, count);
    return SUCCESS;
}

Status cuStreamUpdateCaptureDependencies_v2(Handle stream, const Handle *dependencies, const void *edge_data,
                                            size_t count, unsigned replaces) {
    (void)edge_data;
    return cuStreamUpdateCaptureDependencies(stream, dependencies, count, replaces);
}

Status cuThreadExchangeStreamCaptureMode(int *mode) {
    REQUIRE(mode && *mode >= CAPTURE_GLOBAL && *mode <= CAPTURE_RELAXED, ERROR_INVALID_VALUE);
    int previous = thread.capture_mode;
    thread.capture_mode = *mode;
    RETURN(mode, previous);
}
