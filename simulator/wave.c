// Runs a wave's instructions, and reports its faults.
#include "simulator/vector.h"
#include "simulator/worker.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_MESSAGE = 512 };

void report(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fputs("ptx2gcn simulator: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}

static void describe_fault(const Wave *wave, int lane, const char *cause) {
    const Workgroup *group = wave->group;
    const Kernel *kernel = group->dispatch->kernel;
    char thread[64] = "", place[MAX_MESSAGE] = "";
    if (lane != NO_LANE) {
        unsigned flat = wave->number * wave->lanes + lane, rows = flat / group->size[0];
        snprintf(thread, sizeof thread, ", lane %d, thread (%u,%u,%u)", lane, flat % group->size[0],
                 rows % group->size[1], rows / group->size[1]);
    }
    if (wave->current)
        snprintf(place, sizeof place, "\n  at 0x%" PRIx64 ": %s", wave->current->address,
                 wave->current->text);
    report("%s\n  in kernel %s on %s, block (%u,%u,%u), wave %u%s%s", cause, kernel->name,
           wave->processor->name, group->id[0], group->id[1], group->id[2], wave->number, thread, place);
}

// A trap is the program's own doing, and its runtime reports it.
static noreturn void stop(Wave *wave, Fault fault, int lane, const char *cause) {
    Dispatch *dispatch = wave->group->dispatch;
    if (!atomic_exchange(&dispatch->faulted, true)) {
        dispatch->fault = fault;
        if (fault.kind != FAULT_TRAP)
            describe_fault(wave, lane, cause);
    }
    longjmp(wave->group->worker->on_fault, 1);
}

void wave_fault(Wave *wave, FaultKind kind, int lane, const char *format, ...) {
    char cause[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    stop(wave, (Fault){kind, 0}, lane, cause);
}

void wave_page_fault(Wave *wave, FaultKind kind, int lane, uint64_t address, const char *format, ...) {
    char cause[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    stop(wave, (Fault){kind, address}, lane, cause);
}

static inline void check_file(Wave *wave, char file, unsigned needed, unsigned granted) {
    if (needed > granted)
        wave_fault(wave, FAULT_INSTRUCTION, NO_LANE,
                   "register %c%u is beyond the %u that the kernel descriptor grants", file, needed - 1,
                   granted);
}

inline void wave_check_registers(Wave *wave, RegisterCounts needs) {
    check_file(wave, 's', needs.sgprs, wave->granted.sgprs);
    check_file(wave, 'v', needs.vgprs, wave->granted.vgprs);
    check_file(wave, 'a', needs.agprs, wave->granted.agprs);
}

void workgroup_update_barrier(Workgroup *group) {
    for (unsigned i = 0; i < group->wave_count; i++)
        if (!group->waves[i].ended && group->waves[i].barriers_signalled <= group->barriers_passed)
            return;
    group->barriers_passed++;
    group->activity++;
}

static const Instruction *fetch(Wave *wave, const Program *program) {
    uint64_t offset = wave->pc - program->address;
    if (offset >= program->size || offset % 4)
        wave_page_fault(wave, FAULT_PAGE, NO_LANE, wave->pc, "jump to 0x%" PRIx64 ", which is not code",
                        wave->pc);
    const Instruction *instruction =
        atomic_load_explicit(&program->decoded[offset / 4], memory_order_acquire);
    if (!instruction && !(instruction = program_decode(program, offset)))
        wave_fault(wave, FAULT_RESOURCES, NO_LANE, "the simulator is out of memory");
    return instruction;
}

static void run_with_index(Wave *wave, const Instruction *instruction) {
    uint32_t m0 = wave->s[SLOT_M0], offsets[4];
    if (instruction->halves || !instruction->operation || !instruction->operation->lanes ||
        instruction->execute != vector_executor(instruction))
        wave_fault(wave, FAULT_INSTRUCTION, NO_LANE,
                   "the simulator cannot index this instruction's registers");
    for (unsigned i = 0; i < 4; i++)
        offsets[i] = m0 >> (12 + i) & 1 ? m0 & 0xff : 0;
    execute_indexed(wave, instruction, offsets);
}

unsigned wave_run(Wave *wave, unsigned budget) {
    const Program program = *wave->group->dispatch->kernel->program;
    uint64_t *counts = wave->group->worker->counts;
    bool checks_hazards = wave->group->dispatch->options->hazards && program.processor->generation == 9;
    const Instruction *instruction = NULL;
    unsigned executed = 0;
    for (wave->yields = false; executed < budget && !wave->yields;
         executed++, instruction = instruction->next) {
        if (!instruction)
            instruction = fetch(wave, &program);
        wave->current = instruction;
        wave_check_registers(wave, instruction->needs);
        if (checks_hazards)
            check_hazards(wave, instruction);
        wave->pc += instruction->size;
        counts[instruction->category]++;
        if ((wave->mode & MODE_GPR_INDEX) && instruction->category == CATEGORY_VECTOR)
            run_with_index(wave, instruction);
        else
            instruction->execute(wave, instruction);
    }
    return executed;
}
