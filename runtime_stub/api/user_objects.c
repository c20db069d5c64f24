// Making user objects, and handing their references to graphs.
#include "runtime_stub/api/api.h"
#include "runtime_stub/graphs/graph.h"

enum { NO_DESTRUCTOR_SYNC = 1, MOVES_REFERENCES = 1 };

Status cuUserObjectCreate(Handle *handle, void *data, void (*destroy)(void *), int count, unsigned flags) {
    REQUIRE(handle && destroy && count > 0 && flags == NO_DESTRUCTOR_SYNC, ERROR_INVALID_VALUE);
    UserObject *object = object_new(&user_object_kind, NULL);
    *object = (UserObject){object->object, destroy, data, (uint64_t)count, (uint64_t)count};
    RETURN(handle, object->object.handle);
}

Status cuUserObjectRetain(Handle handle, int count) {
    FIND(UserObject, object, handle, user_object_kind, ERROR_INVALID_VALUE);
    REQUIRE(count > 0, ERROR_INVALID_VALUE);
    object->references += (uint64_t)count;
    object->program_references += (uint64_t)count;
    return SUCCESS;
}

static Status take_references(uint64_t *held, int count) {
    REQUIRE(count > 0 && (uint64_t)count <= *held, ERROR_INVALID_VALUE);
    *held -= (uint64_t)count;
    return SUCCESS;
}

Status cuUserObjectRelease(Handle handle, int count) {
    FIND(UserObject, object, handle, user_object_kind, ERROR_INVALID_VALUE);
    TRY(take_references(&object->program_references, count));
    share_release((Share){object, (uint64_t)count}, (Ticket){0});
    return SUCCESS;
}

Status cuGraphRetainUserObject(Handle graph_handle, Handle handle, int count, unsigned flags) {
    FIND(Graph, graph, graph_handle, graph_kind, ERROR_INVALID_VALUE);
    FIND(UserObject, object, handle, user_object_kind, ERROR_INVALID_VALUE);
    REQUIRE(flags <= MOVES_REFERENCES, ERROR_INVALID_VALUE);
    if (!flags)
        TRY(cuUserObjectRetain(handle, count));
    TRY(take_references(&object->program_references, count));
    shares_find(&graph->shares, object)->count += (uint64_t)count;
    return SUCCESS;
}

Status cuGraphReleaseUserObject(Handle graph_handle, Handle handle, int count) {
    FIND(Graph, graph, graph_handle, graph_kind, ERROR_INVALID_VALUE);
    FIND(UserObject, object, handle, user_object_kind, ERROR_INVALID_VALUE);
    TRY(take_references(&shares_find(&graph->shares, object)->count, count));
    share_release((Share){object, (uint64_t)count}, graph->last_launch);
    return SUCCESS;
}
