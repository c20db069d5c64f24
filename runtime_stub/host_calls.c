// Runs a queue's host functions and callbacks, in order, on a thread of its own.
#include "runtime_stub/queue.h"
#include "runtime_stub/services/services.h"
#include "runtime_stub/support.h"
#include "runtime_stub/thread.h"

#include <stdlib.h>
#include <sys/queue.h>

typedef struct Job {
    HostCall call;
    Ticket after;
    Marker *done;
    STAILQ_ENTRY(Job) link;
} Job;

typedef struct HostWorker {
    STAILQ_HEAD(, Job) jobs;
    pthread_cond_t has_job;
} HostWorker;

static void run_job(Job *job) {
    Status status = services_synchronized(job->after.queue->device, ticket_wait(job->after));
    if (machine.state)
        return;
    stub_unlock();
    if (job->call.callback)
        job->call.callback(job->call.stream, status, job->call.data);
    else if (!status)
        job->call.function(job->call.data);
    stub_lock();
    if (!machine.state)
        hsa.signal_store_screlease(job->done->signal, 0);
}

static void *work(void *data) {
    HostWorker *worker = data;
    thread.runs_callbacks = true;
    stub_lock();
    for (;;) {
        while (STAILQ_EMPTY(&worker->jobs))
            stub_wait(&worker->has_job);
        Job *job = STAILQ_FIRST(&worker->jobs);
        STAILQ_REMOVE_HEAD(&worker->jobs, link);
        run_job(job);
        marker_release(job->done);
        free(job);
    }
    return NULL;
}

static Status start_worker(Queue *queue) {
    HostWorker *worker = zeroed(sizeof *worker);
    STAILQ_INIT(&worker->jobs);
    pthread_cond_init(&worker->has_job, NULL);
    Status status = thread_start(work, worker);
    if (status)
        free(worker);
    else
        queue->worker = worker;
    return status;
}

Status queue_call_host(Queue *queue, HostCall call) {
    if (!queue->worker)
        TRY(start_worker(queue));
    // With room made first, nothing comes between the step that the job follows and the step that awaits it.
    TRY(queue_reserve(queue, 0, 1, NULL));
    Job job = {.call = call, .after = queue_tail(queue)};
    TRY(marker_new(&job.done));
    Job *queued = duplicate(&job, sizeof job);
    STAILQ_INSERT_TAIL(&queue->worker->jobs, queued, link);
    pthread_cond_signal(&queue->worker->has_job);
    return queue_await(queue, job.done, NULL);
}
