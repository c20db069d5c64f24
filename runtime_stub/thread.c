// The stub's lock, and cleaning up after a host thread.
#include "runtime_stub/thread.h"

#include "runtime_stub/stream.h"

_Thread_local Thread thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void stub_lock(void) {
    pthread_mutex_lock(&lock);
}

void stub_unlock(void) {
    pthread_mutex_unlock(&lock);
}

void stub_wait(pthread_cond_t *condition) {
    pthread_cond_wait(condition, &lock);
}

static void clean_up(void *ended) {
    stub_lock();
    size_t cursor = 0;
    for (Stream *stream; (stream = object_next(&stream_kind, &cursor));)
        if (stream->default_of == ended)
            object_delete(stream);
    handles_clear(&thread.pushed_contexts);
    stub_unlock();
}

void thread_watch_exit(void) {
    static pthread_key_t key;
    static bool has_key;
    has_key = has_key || pthread_key_create(&key, clean_up) == 0;
    if (has_key)
        pthread_setspecific(key, &thread);
}
