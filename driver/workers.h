// Runs tasks in forked workers, so that they use every core and LLVM's aborts end only a worker.
#pragma once

#include "driver/files.h"

typedef struct Task {
    void *subject;
    size_t weight; // heavier tasks start first

    bool succeeded;
    Bytes output, messages;
    const char *crash; // if its worker died: how, and the last words
} Task;

typedef ARRAY(Task) Tasks;

// Runs in a worker, which sees the memory as it was when run_tasks() began. The arena lasts for one task.
typedef bool TaskFunction(void *context, void *subject, Arena *arena, Diagnostics *diagnostics,
                          Bytes *output);

typedef struct TaskRunner {
    TaskFunction *run;
    void *context;
    unsigned workers;     // 0 runs the tasks in this process
    const char *activity; // shown with a count on a terminal, if the tasks take long
} TaskRunner;

// Fills in every task's results, in `arena`.
void run_tasks(Arena *arena, const TaskRunner *runner, Tasks *tasks);
