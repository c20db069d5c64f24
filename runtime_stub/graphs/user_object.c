// Counts the references to user objects, and destroys them.
#include "runtime_stub/graphs/user_object.h"

#include "runtime_stub/support.h"
#include "runtime_stub/thread.h"

#include <stdlib.h>

const ObjectKind user_object_kind = {sizeof(UserObject), NULL};

typedef struct Release {
    Share share;
    Ticket last_use;
} Release;

static void *release_later(void *data) {
    Release release = *(Release *)data;
    free(data);
    stub_lock();
    if (!machine.state)
        (void)ticket_wait(release.last_use);
    release.share.object->references -= release.share.count;
    UserObject object = *release.share.object;
    if (!object.references)
        object_delete(release.share.object);
    stub_unlock();
    if (!object.references && !machine.state)
        object.destroy(object.data);
    return NULL;
}

void share_release(Share share, Ticket last_use) {
    if (!share.count)
        return;
    if (share.count < share.object->references && ticket_reached(last_use)) {
        share.object->references -= share.count;
        return;
    }
    Release *release = duplicate(&(Release){share, last_use}, sizeof *release);
    if (thread_start(release_later, release)) {
        complain(SUCCESS, "cannot start a thread to destroy a user object");
        free(release);
    }
}

Share *shares_find(Shares *list, UserObject *object) {
    for (size_t index = 0; index < list->count; index++)
        if (list->items[index].object == object)
            return &list->items[index];
    list->items = with_room(list->items, list->count, sizeof *list->items);
    list->items[list->count] = (Share){object, 0};
    return &list->items[list->count++];
}

Shares shares_copy(Shares list) {
    Shares copy = {0};
    for (size_t index = 0; index < list.count; index++)
        if (list.items[index].count) {
            shares_find(&copy, list.items[index].object)->count = 1;
            list.items[index].object->references++;
        }
    return copy;
}

void shares_release(Shares list, Ticket last_use) {
    for (size_t index = 0; index < list.count; index++)
        share_release(list.items[index], last_use);
    free(list.items);
}
