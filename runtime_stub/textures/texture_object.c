// Hands out places for descriptors, and takes them back once no kernel can still read them.
#include "runtime_stub/textures/texture_object.h"

#include "runtime_stub/support.h"

#include <search.h>

enum { SLOTS_PER_BLOCK = 78 };

struct TextureSlot {
    Object object;
    char *address;
    bool is_live;
    TextureRequest request;
    Progress last_users;
    TextureSlot *next_free;
};

static void *slots; // a search tree by address

static int compare_addresses(const void *left, const void *right) {
    uintptr_t first = (uintptr_t)((const TextureSlot *)left)->address,
              second = (uintptr_t)((const TextureSlot *)right)->address;
    return first < second ? -1 : first > second;
}

static void release_slot(void *slot) {
    tdelete(slot, &slots, compare_addresses);
}

static const ObjectKind slot_kind = {sizeof(TextureSlot), release_slot};

// The free slots are a ring, of which the context points to the last. They are taken in the order that they
// came, so the first is the likeliest to be idle.
static void put_first(Context *context, TextureSlot *slot) {
    TextureSlot *last = context->last_free_texture;
    slot->next_free = last ? last->next_free : slot;
    if (last)
        last->next_free = slot;
    else
        context->last_free_texture = slot;
}

static TextureSlot *take_first(Context *context) {
    TextureSlot *last = context->last_free_texture, *first = last->next_free;
    last->next_free = first->next_free;
    if (first == last)
        context->last_free_texture = NULL;
    return first;
}

static Status add_slots(Context *context) {
    Allocation *block = NULL;
    TRY(memory_allocate(context, MEMORY_DEVICE, SLOTS_PER_BLOCK * sizeof(TextureDescriptor), &block));
    for (size_t index = SLOTS_PER_BLOCK; index--;) {
        TextureSlot *slot = object_new(&slot_kind, context);
        slot->address = block->base + index * sizeof(TextureDescriptor);
        REQUIRE(tsearch(slot, &slots, compare_addresses), ERROR_OUT_OF_MEMORY);
        put_first(context, slot);
    }
    return SUCCESS;
}

Status texture_object_new(Context *context, const TextureRequest *request,
                          const TextureDescriptor *descriptor, char **handle) {
    if (!context->last_free_texture || !progress_reached(&context->last_free_texture->next_free->last_users))
        TRY(add_slots(context));
    TextureSlot *slot = take_first(context);
    slot->is_live = true;
    slot->request = *request;
    char *address = slot->address;
    Status status = copy_and_wait(context, address, descriptor, sizeof *descriptor);
    if (status)
        texture_object_destroy(address);
    else
        *handle = address;
    return status;
}

static TextureSlot *live_slot(const char *handle) {
    TextureSlot **found =
        (TextureSlot **)tfind(&(TextureSlot){.address = (char *)handle}, &slots, compare_addresses);
    return found && (*found)->is_live ? *found : NULL;
}

const TextureRequest *texture_object_find(const char *handle, bool is_surface) {
    const TextureSlot *slot = live_slot(handle);
    return slot && slot->request.is_surface == is_surface ? &slot->request : NULL;
}

void texture_object_destroy(const char *handle) {
    TextureSlot *slot = live_slot(handle);
    if (!slot)
        return;
    Context *context = slot->object.owner;
    slot->is_live = false;
    slot->last_users = context->all_work;
    put_first(context, slot);
    context->last_free_texture = slot;
}
