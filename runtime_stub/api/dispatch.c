// The way into the core, and what every API call does before and after its own work.
#include "runtime_stub/api/table.h"
#include "runtime_stub/services/services.h"
#include "runtime_stub/support.h"
#include "runtime_stub/thread.h"

// In the x86-64 ABI, a function finds its arguments in six integer registers, the vector registers and the
// stack. Handing on all that any CUDA function uses lets one routine call them all.
typedef struct StackArguments {
    uintptr_t words[8];
} StackArguments;
typedef uintptr_t Implementation(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, double,
                                 double, StackArguments);

typedef enum Needs { NOTHING, LOCK, MACHINE, CONTEXT, STREAM } Needs;

typedef struct Entry {
    ApiCall call;
    Needs needs;
    Implementation *implementation;
} Entry;

#define ENTRY(name, is_per_thread, needs, implementation) Implementation implementation;
#include "runtime_stub/api/driver.def"
#include "runtime_stub/api/nvml.def"
#include "runtime_stub/api/runtime12.def"
#include "runtime_stub/api/runtime13.def"
#undef ENTRY

#define ENTRY(name, is_per_thread, needs, implementation)                                                    \
    {{#name, THIS_API, is_per_thread}, needs, implementation},
#define THIS_API API_DRIVER
static const Entry driver_entries[] = {
#include "runtime_stub/api/driver.def"
};
#undef THIS_API
#define THIS_API API_RUNTIME_12
static const Entry runtime12_entries[] = {
#include "runtime_stub/api/runtime12.def"
};
#undef THIS_API
#define THIS_API API_RUNTIME_13
static const Entry runtime13_entries[] = {
#include "runtime_stub/api/runtime13.def"
};
#undef THIS_API
#define THIS_API API_NVML
static const Entry nvml_entries[] = {
#include "runtime_stub/api/nvml.def"
};

static const Entry *const tables[] = {
    [API_DRIVER] = driver_entries,
    [API_RUNTIME_12] = runtime12_entries,
    [API_RUNTIME_13] = runtime13_entries,
    [API_NVML] = nvml_entries,
};

static Status prepare(const Entry *entry) {
    bool is_driver = entry->call.api == API_DRIVER;
    if (entry->needs == LOCK)
        return SUCCESS;
    if (machine.state || !machine.count)
        TRY(is_driver ? (machine.state == ERROR_DEINITIALIZED ? ERROR_DEINITIALIZED : ERROR_NOT_INITIALIZED)
                      : machine_start());
    if (entry->needs == MACHINE)
        return SUCCESS;
    // A host function that waited for its own stream would never return.
    REQUIRE(!thread.runs_callbacks, ERROR_NOT_PERMITTED);
    if (entry->needs == STREAM && is_driver)
        return SUCCESS;
    Context *context = NULL;
    TRY(context_current(&context));
    return device_status(context->device);
}

static void keep_last_error(Api api, Status status) {
    if (status && status != ERROR_NOT_READY && (api == API_RUNTIME_12 || api == API_RUNTIME_13))
        thread.last_error = status;
}

// The stack words past a function's last argument belong to its caller, which the sanitisers would point out.
__attribute__((used, no_sanitize("address", "thread", "undefined"))) static uintptr_t
dispatch(unsigned number, const uintptr_t *registers, const StackArguments *stack, double first,
         double second) {
    const Entry *entry = &tables[number >> 16][number & 0xffff];
    const ApiCall *outer = thread.call;
    thread.call = &entry->call;
    thread.caller = ((const void *const *)stack)[-1];
    uintptr_t result = SUCCESS;
    if (entry->needs != NOTHING) {
        stub_lock();
        result = prepare(entry);
    }
    if (!result)
        result = entry->implementation(registers[0], registers[1], registers[2], registers[3], registers[4],
                                       registers[5], first, second, *stack);
    if (entry->needs != NOTHING) {
        stub_unlock();
        keep_last_error(entry->call.api, (Status)result);
    }
    thread.call = outer;
    return result;
}

__asm__(".pushsection .text\n"
        ".globl " ENTER_SYMBOL "\n"
        ".type " ENTER_SYMBOL ", @function\n" ENTER_SYMBOL ":\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    push %r9; push %r8; push %rcx; push %rdx; push %rsi; push %rdi\n"
        "    mov %r11d, %edi\n"
        "    mov %rsp, %rsi\n"
        "    lea 16(%rbp), %rdx\n"
        "    call dispatch\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size " ENTER_SYMBOL ", . - " ENTER_SYMBOL "\n"
        ".popsection");
