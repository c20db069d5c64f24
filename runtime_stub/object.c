// The table of handles.
#include "runtime_stub/object.h"

#include "runtime_stub/support.h"

#include <stdlib.h>
#include <string.h>

// A handle is MARK, a generation of 28 bits and an index of 28 bits, and is aligned like the pointer it
// stands for.
#define MARK ((Handle)1 << 60)
enum { INDEX_SHIFT = 4, GENERATION_SHIFT = 32, FIELD_MASK = (1 << 28) - 1 };

typedef struct Slot {
    Object *object;
    uint32_t generation;
    uint32_t next_free; // an index plus one
} Slot;

static Slot *slots;
static size_t slot_count;
static uint32_t first_free;

static size_t index_of(Handle handle) {
    return handle >> INDEX_SHIFT & FIELD_MASK;
}

void *object_new(const ObjectKind *kind, Context *owner) {
    if (!first_free) {
        slots = with_room(slots, slot_count, sizeof *slots);
        slots[slot_count] = (Slot){0};
        first_free = (uint32_t)++slot_count;
    }
    Handle index = first_free - 1;
    Slot *slot = &slots[index];
    first_free = slot->next_free;
    Handle generation = slot->generation++ & FIELD_MASK;
    slot->object = zeroed(kind->size);
    *slot->object = (Object){MARK | generation << GENERATION_SHIFT | index << INDEX_SHIFT, kind, owner};
    return slot->object;
}

void object_delete(void *object) {
    Object *header = object;
    if (!header)
        return;
    size_t index = index_of(header->handle);
    slots[index].object = NULL;
    slots[index].next_free = first_free;
    first_free = (uint32_t)index + 1;
    if (header->kind->release)
        header->kind->release(object);
    free(object);
}

void *object_find(Handle handle, const ObjectKind *kind) {
    Object *object = index_of(handle) < slot_count ? slots[index_of(handle)].object : NULL;
    return object && object->handle == handle && object->kind == kind ? object : NULL;
}

bool is_handle(uintptr_t value) {
    return value & MARK;
}

void *object_next(const ObjectKind *kind, size_t *cursor) {
    while (*cursor < slot_count) {
        Object *object = slots[(*cursor)++].object;
        if (object && (!kind || object->kind == kind))
            return object;
    }
    return NULL;
}

void handles_add(Handles *list, Handle handle) {
    list->items = with_room(list->items, list->count, sizeof handle);
    list->items[list->count++] = handle;
}

// Searches from the end, where the handles in use mostly are. Gives the index plus one.
static size_t position(Handles list, Handle handle) {
    while (list.count && list.items[list.count - 1] != handle)
        list.count--;
    return list.count;
}

bool handles_contain(Handles list, Handle handle) {
    return position(list, handle);
}

bool handles_remove(Handles *list, Handle handle) {
    size_t next = position(*list, handle);
    if (next)
        memmove(&list->items[next - 1], &list->items[next], (list->count-- - next) * sizeof handle);
    return next;
}

void handles_assign(Handles *list, const Handle *items, size_t count) {
    Handles copy = {0};
    for (size_t index = 0; index < count; index++)
        handles_add(&copy, items[index]);
    free(list->items);
    *list = copy;
}

void handles_merge(Handles *list, const Handle *items, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (!handles_contain(*list, items[index]))
            handles_add(list, items[index]);
}

void handles_clear(Handles *list) {
    handles_assign(list, NULL, 0);
}
