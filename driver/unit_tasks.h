// The work that is handed to workers: compiling a unit, and writing the notes for kernels left out.
#pragma once

#include "driver/cache.h"
#include "driver/workers.h"
#include "passes/units.h"

// The context of both kinds of task.
typedef struct Compiler {
    const CodegenOptions *options;
    Cache cache;
    CacheKey key;     // of this compiler and its options
    Codegen *codegen; // made by each worker, at its first cache miss
} Compiler;

Compiler make_compiler(const CodegenOptions *options, Cache cache);

typedef struct UnitSubject {
    const Module *module;
    const Unit *unit;
    const Target *target;
} UnitSubject;

Task make_unit_task(Arena *arena, const Module *module, const Unit *unit, const Target *target);
TaskFunction compile_unit;

// Turns a crash of the task's worker into an ordinary error among its messages.
void explain_crash(Arena *arena, Task *task);

typedef struct MissingSubject {
    ARRAY(MissingKernel) kernels;
    const Target *target;
} MissingSubject;

// Adds the kernels of a unit whose task failed, with its first error as the reason.
void add_missing_kernels(Arena *arena, const Task *task, MissingSubject *missing);
TaskFunction compile_missing_kernels;
