// Keeps the list of outputs, and runs the thread that prints them.
#include "runtime_stub/services/printer.h"

#include "runtime_stub/support.h"
#include "runtime_stub/thread.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

// As on NVIDIA, output waits about a tenth of a second, so what the host prints just after a launch is first.
enum { TICK_MICROSECONDS = 5000, PATIENCE_TICKS = 20 };

typedef struct Watched {
    Output *output;
    const Context *context;
    unsigned ticks; // for which it has had a backlog
    LIST_ENTRY(Watched) link;
} Watched;

static LIST_HEAD(, Watched) outputs;
static pthread_cond_t has_launch = PTHREAD_COND_INITIALIZER;
static bool is_watching, is_exiting;

#define FOR_EACH_OUTPUT(watched)                                                                             \
    for (Watched *watched = machine.state ? NULL : LIST_FIRST(&outputs); watched;                            \
         watched = LIST_NEXT(watched, link))

void printer_add(Output *output, const Context *context) {
    Watched *watched = duplicate(&(Watched){.output = output, .context = context}, sizeof *watched);
    LIST_INSERT_HEAD(&outputs, watched, link);
}

void printer_remove(const Output *output) {
    Watched *watched = LIST_FIRST(&outputs);
    while (watched->output != output)
        watched = LIST_NEXT(watched, link);
    LIST_REMOVE(watched, link);
    free(watched);
}

static void flush(Watched *watched) {
    output_print(watched->output, watched->context->device);
    watched->ticks = 0;
}

void printer_flush(const Device *device) {
    FOR_EACH_OUTPUT (watched)
        if (watched->context->device == device)
            flush(watched);
}

bool printer_report_failures(const Device *device) {
    printer_flush(device);
    bool has_failed = false;
    FOR_EACH_OUTPUT (watched)
        has_failed |= watched->context->device == device && output_report_failures(watched->output);
    return has_failed;
}

// Gives whether more may come.
static bool tick(Watched *watched) {
    const Context *context = watched->context;
    bool is_running = !context->device->fault && !progress_reached(&context->all_work);
    uint64_t backlog = output_backlog(watched->output);
    if (backlog && (++watched->ticks > PATIENCE_TICKS || backlog > watched->output->ring_words / 4))
        flush(watched);
    return is_running || backlog;
}

static void *watch(void *unused) {
    stub_lock();
    for (;;) {
        while (!is_watching)
            stub_wait(&has_launch);
        stub_unlock();
        usleep(TICK_MICROSECONDS);
        stub_lock();
        is_watching = false;
        FOR_EACH_OUTPUT (watched)
            is_watching |= !is_exiting && watched->output->ring && tick(watched);
    }
    return unused;
}

// HSA's destructors must not free a ring under the thread.
static void stop_watching(void) {
    if (machine.state)
        return;
    stub_lock();
    is_exiting = true;
    stub_unlock();
}

Status printer_watch(void) {
    static bool has_thread;
    if (!has_thread) {
        REQUIRE(!atexit(stop_watching), ERROR_OUT_OF_MEMORY);
        TRY(thread_start(watch, NULL));
        has_thread = true;
    }
    if (!is_watching)
        pthread_cond_signal(&has_launch);
    is_watching = true;
    return SUCCESS;
}
