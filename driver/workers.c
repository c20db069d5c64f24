// Each worker has a socket: a pointer to a task goes down it, and the task's results come back.
#include "driver/workers.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "driver/report.h"

typedef struct Reply {
    size_t succeeded, output_size, messages_size;
} Reply;

typedef struct Worker {
    pid_t process; // 0 if there is none
    int socket;
    int last_words; // its standard error
    Task *task;     // NULL while idle
} Worker;

typedef struct Pool {
    Arena *arena;
    const TaskRunner *runner;
    Worker *workers;
    struct pollfd *sockets;
    unsigned size;
    Task **queue;
    size_t count, started, finished;
} Pool;

static void run_here(Arena *arena, const TaskRunner *runner, Task *task) {
    TextBuffer messages;
    Diagnostics diagnostics = {.stream = text_open(&messages), .colour = report_colour};
    task->succeeded = runner->run(runner->context, task->subject, arena, &diagnostics, &task->output);
    if (!task->succeeded)
        task->output = (Bytes){0};
    task->messages = text_close(&messages, arena);
}

// LLVM touches megabytes of heap for the smallest kernel, and frees them after each. Keeping them, in huge
// pages where the system grants those, saves most of a worker's page faults.
static void prepare_heap(void) {
    enum { HUGE_PAGE = 2 << 20, LARGEST_HEAP_BLOCK = 32 << 20, HEAP_STEP = 256 << 20 };
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP_STEP);
    mallopt(M_TOP_PAD, HEAP_STEP);
    char *start = sbrk(0);
    // This block grows the heap, and uses up the small pages at its old end.
    static void *volatile filler;
    filler = malloc(HUGE_PAGE + -(uintptr_t)start % HUGE_PAGE);
    char *first = start + -(uintptr_t)start % HUGE_PAGE, *end = sbrk(0);
    if (filler && end > first)
        madvise(first, (size_t)(end - first), MADV_HUGEPAGE);
}

static _Noreturn void serve(const TaskRunner *runner, int socket) {
    prepare_heap();
    for (Task *task; read_all(socket, (void *)&task, sizeof(Task *)) && task;) {
        Arena arena = {0};
        run_here(&arena, runner, task);
        Reply reply = {task->succeeded, task->output.size, task->messages.size};
        if (!write_all(socket, &reply, sizeof reply) ||
            !write_all(socket, task->output.data, reply.output_size) ||
            !write_all(socket, task->messages.data, reply.messages_size))
            break;
        arena_free(&arena);
    }
    _exit(0);
}

static bool start_worker(const Pool *pool, Worker *worker) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    int last_words = memfd_create("stderr", MFD_CLOEXEC);
    pid_t process = last_words < 0 ? -1 : fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        dup2(last_words, STDERR_FILENO);
        serve(pool->runner, ends[1]);
    }
    close(ends[1]);
    if (process > 0) {
        *worker = (Worker){process, ends[0], last_words, NULL};
        return true;
    }
    close(ends[0]);
    if (last_words >= 0)
        close(last_words);
    return false;
}

// Gives what the worker printed, or else how it ended; NULL if it ended well and in silence.
static const char *stop_worker(const Pool *pool, Worker *worker) {
    // Later workers hold copies of the socket, so closing it would not be noticed.
    shutdown(worker->socket, SHUT_RDWR);
    int status = 0;
    while (waitpid(worker->process, &status, 0) < 0 && errno == EINTR)
        continue;
    Bytes words = {0};
    read_whole(pool->arena, worker->last_words, &words);
    close(worker->socket);
    close(worker->last_words);
    *worker = (Worker){0};
    if (words.size)
        return arena_string(pool->arena, words.data,
                            words.size - (((const char *)words.data)[words.size - 1] == '\n'));
    return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : NULL;
}

static bool receive_bytes(const Pool *pool, int socket, size_t size, Bytes *bytes) {
    char *data = arena_reserve(pool->arena, size + 1);
    data[size] = '\0';
    *bytes = (Bytes){data, size};
    return read_all(socket, data, size);
}

static void receive(Pool *pool, Worker *worker) {
    Task *task = worker->task;
    Reply reply;
    worker->task = NULL;
    pool->finished++;
    if (read_all(worker->socket, &reply, sizeof reply) &&
        receive_bytes(pool, worker->socket, reply.output_size, &task->output) &&
        receive_bytes(pool, worker->socket, reply.messages_size, &task->messages)) {
        task->succeeded = reply.succeeded;
        return;
    }
    task->output = task->messages = (Bytes){0};
    const char *words = stop_worker(pool, worker);
    task->crash = words ? words : "the worker exited";
}

// If the system allows fewer processes than asked for, those do all the work.
static void hand_out_tasks(Pool *pool) {
    for (unsigned i = 0; i < pool->size && pool->started < pool->count; i++) {
        Worker *worker = &pool->workers[i];
        if (worker->task || (!worker->process && !start_worker(pool, worker)))
            continue;
        worker->task = pool->queue[pool->started++];
        // If this fails, the worker is dead, and receive() finds that.
        write_all(worker->socket, (const void *)&worker->task, sizeof(Task *));
    }
    if (pool->started == pool->finished) {
        pool->queue[pool->started++]->crash =
            arena_format(pool->arena, "cannot start a worker: %s", strerror(errno));
        pool->finished++;
    }
}

static void collect_results(Pool *pool) {
    if (pool->started == pool->finished)
        return;
    for (unsigned i = 0; i < pool->size; i++)
        pool->sockets[i] = (struct pollfd){pool->workers[i].task ? pool->workers[i].socket : -1, POLLIN, 0};
    if (poll(pool->sockets, pool->size, 1000) <= 0)
        return;
    for (unsigned i = 0; i < pool->size; i++)
        if (pool->sockets[i].revents)
            receive(pool, &pool->workers[i]);
}

static int heaviest_first(const void *a, const void *b) {
    const Task *left = *(Task *const *)a, *right = *(Task *const *)b;
    if (left->weight != right->weight)
        return left->weight < right->weight ? 1 : -1;
    return (left > right) - (left < right);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void run_pool(Pool *pool) {
    double start = seconds();
    bool terminal = isatty(STDERR_FILENO), shown = false;
    while (pool->finished < pool->count) {
        hand_out_tasks(pool);
        collect_results(pool);
        if (terminal && seconds() - start > 0.5) {
            fprintf(stderr, "\r[%zu/%zu] %s", pool->finished, pool->count, pool->runner->activity);
            shown = true;
        }
    }
    if (shown)
        fputs("\r\033[K", stderr);
    for (unsigned i = 0; i < pool->size; i++) {
        const char *words = pool->workers[i].process ? stop_worker(pool, &pool->workers[i]) : NULL;
        if (words)
            fprintf(stderr, "%s\n", words);
    }
}

void run_tasks(Arena *arena, const TaskRunner *runner, Tasks *tasks) {
    if (!runner->workers || !tasks->count) {
        FOR_EACH (task, *tasks)
            run_here(arena, runner, task);
        return;
    }
    Pool pool = {.arena = arena, .runner = runner, .count = tasks->count};
    pool.size = runner->workers < tasks->count ? runner->workers : tasks->count;
    pool.workers = NEW_ARRAY(arena, Worker, pool.size);
    pool.sockets = NEW_ARRAY(arena, struct pollfd, pool.size);
    pool.queue = NEW_ARRAY(arena, Task *, pool.count);
    for (size_t i = 0; i < pool.count; i++)
        pool.queue[i] = &tasks->items[i];
    qsort((void *)pool.queue, pool.count, sizeof(Task *), heaviest_first);
    run_pool(&pool);
}
