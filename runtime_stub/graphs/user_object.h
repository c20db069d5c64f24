// A counted reference to something of the program's, which graphs keep alive for as long as they may run.
#pragma once

#include "runtime_stub/queue.h"

typedef struct UserObject {
    Object object;
    void (*destroy)(void *data);
    void *data;
    uint64_t references, program_references; // the first counts those of graphs too
} UserObject;

typedef struct Share {
    UserObject *object;
    uint64_t count;
} Share;

// The references that a graph holds.
typedef struct Shares {
    Share *items;
    size_t count;
} Shares;

extern const ObjectKind user_object_kind;

// Drops the references once `last_use` is reached. The destructor runs on a thread of its own.
void share_release(Share share, Ticket last_use);

// Adds an empty share if the list has none of `object`.
Share *shares_find(Shares *list, UserObject *object);
Shares shares_copy(Shares list);
void shares_release(Shares list, Ticket last_use);
