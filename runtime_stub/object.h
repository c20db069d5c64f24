// The objects that programs hold by handle. A handle is a table index and a generation, never an address, so
// a stale or made-up one is recognised and refused.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t Handle; // what CUDA declares as a pointer to an incomplete type
typedef struct Context Context;

typedef struct ObjectKind {
    size_t size;
    void (*release)(void *object); // frees what the object holds; may be NULL
} ObjectKind;

// The first member of every such object.
typedef struct Object {
    Handle handle;
    const ObjectKind *kind;
    Context *owner; // deletes the object when it is destroyed or reset; may be NULL
} Object;

// Gives a zeroed object of `kind`.
void *object_new(const ObjectKind *kind, Context *owner);
void object_delete(void *object);

// Gives NULL unless `handle` names a live object of `kind`.
void *object_find(Handle handle, const ObjectKind *kind);

// Whether the value has the shape of a handle, which no address in the program has.
bool is_handle(uintptr_t value);

// Steps through the objects of `kind`, or of any kind if that is NULL, from a cursor of zero. Objects may be
// made and deleted on the way.
void *object_next(const ObjectKind *kind, size_t *cursor);

typedef struct Handles {
    Handle *items;
    size_t count;
} Handles;

void handles_add(Handles *list, Handle handle);
bool handles_contain(Handles list, Handle handle);
// Keeps the order of the rest. Gives whether it was there.
bool handles_remove(Handles *list, Handle handle);
void handles_assign(Handles *list, const Handle *items, size_t count);
// Adds those that are not there yet.
void handles_merge(Handles *list, const Handle *items, size_t count);
void handles_clear(Handles *list);
