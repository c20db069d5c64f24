// The stub's lock, and cleaning up after a host thread.
#include "runtime_stub/thread.h"

#include "runtime_stub/stream.h"

#include <signal.h>

_Thread_local Thread thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Even a child that only exits takes the lock, to unregister its kernels, and the thread that held it is
// gone.
__attribute__((constructor)) static void hold_lock_across_fork(void) {
    pthread_atfork(stub_lock, stub_unlock, stub_unlock);
}

void stub_lock(void) {
    pthread_mutex_lock(&lock);
}

void stub_unlock(void) {
    pthread_mutex_unlock(&lock);
}

void stub_wait(pthread_cond_t *condition) {
    pthread_cond_wait(condition, &lock);
}

// It starts with all signals blocked, so that the program's handlers run on the program's threads.
Status thread_start(void *(*function)(void *), void *data) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t id;
    int error = pthread_create(&id, NULL, function, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    REQUIRE(!error, ERROR_OPERATING_SYSTEM);
    pthread_detach(id);
    return SUCCESS;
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
