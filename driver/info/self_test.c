// Runs a sample of the project's execution tests through the CUDA driver API. The build packs them as a size
// and then, deflated, with 32-bit numbers and with a size before and a NUL after each run of bytes:
//
//     module:   name, PTX, count, cases
//     case:     title, kernel, grid[3], block[3], shared bytes, count, arguments
//     argument: whether it is a buffer, initial bytes, checks
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "driver/info/cuda_driver.h"
#include "driver/info/info.h"

__asm__(".pushsection .rodata\n"
        "packed_tests: .incbin \"" SELF_TEST_DATA "\"\n"
        "packed_tests_end:\n"
        ".popsection");
extern const uint8_t packed_tests[], packed_tests_end[];

// A result is right if the masked bits at its offset lie within the bounds.
typedef struct Check {
    uint64_t offset, mask, low, high;
} Check;

typedef struct Argument {
    Bytes initial, checks;
    bool is_buffer;
    uint64_t address;
} Argument;

typedef struct Case {
    const char *title, *kernel;
    uint32_t grid[3], block[3], shared_bytes, argument_count;
    Argument *arguments;
} Case;

typedef struct SelfTest {
    Report *report;
    CudaDriver driver;
    const uint8_t *next, *end;
    const char *module_name;
    unsigned passed, total;
} SelfTest;

static uint32_t take_number(SelfTest *test) {
    uint32_t number;
    memcpy(&number, test->next, sizeof number);
    test->next += sizeof number;
    return number;
}

static Bytes take_bytes(SelfTest *test) {
    size_t size = take_number(test);
    test->next += size + 1;
    return (Bytes){test->next - size - 1, size};
}

static Case take_case(SelfTest *test) {
    Case launch = {0};
    launch.title = take_bytes(test).data;
    launch.kernel = take_bytes(test).data;
    for (int i = 0; i < 6; i++)
        (i < 3 ? launch.grid : launch.block)[i % 3] = take_number(test);
    launch.shared_bytes = take_number(test);
    launch.argument_count = take_number(test);
    launch.arguments = NEW_ARRAY(test->report->arena, Argument, launch.argument_count);
    for (uint32_t i = 0; i < launch.argument_count; i++) {
        launch.arguments[i].is_buffer = take_number(test);
        launch.arguments[i].initial = take_bytes(test);
        launch.arguments[i].checks = take_bytes(test);
    }
    return launch;
}

static int run_kernel(const SelfTest *test, void *module, const Case *launch) {
    const CudaDriver *driver = &test->driver;
    void *function, **values = NEW_ARRAY(test->report->arena, void *, launch->argument_count);
    int status = driver->cuModuleGetFunction(&function, module, launch->kernel);
    for (uint32_t i = 0; !status && i < launch->argument_count; i++) {
        Argument *argument = &launch->arguments[i];
        values[i] = argument->is_buffer ? &argument->address : (void *)argument->initial.data;
        if (argument->is_buffer &&
            !(status = driver->cuMemAlloc_v2(&argument->address, argument->initial.size)))
            status =
                driver->cuMemcpyHtoD_v2(argument->address, argument->initial.data, argument->initial.size);
    }
    if (!status)
        status = driver->cuLaunchKernel(function, launch->grid[0], launch->grid[1], launch->grid[2],
                                        launch->block[0], launch->block[1], launch->block[2],
                                        launch->shared_bytes, NULL, values, NULL);
    return status ? status : driver->cuCtxSynchronize();
}

// Gives NULL, or the first thing that is wrong with the buffer.
static const char *check_buffer(const SelfTest *test, const Argument *argument) {
    Arena *arena = test->report->arena;
    uint8_t *result = arena_alloc(arena, argument->initial.size + sizeof(uint64_t));
    int status = test->driver.cuMemcpyDtoH_v2(result, argument->address, argument->initial.size);
    if (status)
        return cuda_error_name(&test->driver, status);
    for (size_t at = 0; at < argument->checks.size; at += sizeof(Check)) {
        Check check;
        uint64_t bits;
        memcpy(&check, (const char *)argument->checks.data + at, sizeof check);
        memcpy(&bits, result + check.offset, sizeof bits);
        bits &= check.mask;
        if (bits < check.low || bits > check.high)
            return arena_format(
                arena, "byte %" PRIu64 " holds %#" PRIx64 ", expected %#" PRIx64 "%s", check.offset, bits,
                check.low, check.low == check.high ? "" : arena_format(arena, " to %#" PRIx64, check.high));
    }
    return NULL;
}

static void run_case(SelfTest *test, void *module, const Case *launch) {
    int status = run_kernel(test, module, launch);
    const char *fault = status ? cuda_error_name(&test->driver, status) : NULL;
    for (const Argument *argument = launch->arguments; argument != launch->arguments + launch->argument_count;
         argument++) {
        if (!fault && argument->checks.size)
            fault = check_buffer(test, argument);
        if (argument->address)
            test->driver.cuMemFree_v2(argument->address);
    }
    if (fault)
        add_problem(test->report, "%s: %s: %s", test->module_name, launch->title, fault);
    test->passed += !fault;
}

static void run_module(SelfTest *test) {
    test->module_name = take_bytes(test).data;
    const char *ptx = take_bytes(test).data;
    uint32_t count = take_number(test), passed_before = test->passed;
    // If the GPU hangs, this is the report's last line.
    say(test->report, "  %-34s ", test->module_name);
    fflush(stdout);
    // After a fault every call fails, and the first report is the one that matters.
    void *module = NULL;
    int status = test->driver.cuCtxSynchronize() ? 0 : test->driver.cuModuleLoadData(&module, ptx);
    if (status)
        add_problem(test->report, "%s: cannot compile or load it: %s", test->module_name,
                    cuda_error_name(&test->driver, status));
    for (uint32_t i = 0; i < count; i++) {
        Case launch = take_case(test);
        if (module && !test->driver.cuCtxSynchronize())
            run_case(test, module, &launch);
    }
    say(test->report, "%u/%u\n", test->passed - passed_before, count);
    test->total += count;
}

static void unpack_tests(SelfTest *test) {
    test->next = packed_tests;
    uLongf size = take_number(test);
    uint8_t *data = arena_reserve(test->report->arena, size);
    if (uncompress(data, &size, test->next, (uLong)(packed_tests_end - test->next)) != Z_OK)
        internal_error("the self-test's data is damaged");
    test->next = data;
    test->end = data + size;
}

void run_self_test(Report *report) {
    SelfTest test = {.report = report};
    void *context;
    if (load_cuda_driver(report->arena, &test.driver) || test.driver.cuInit(0) ||
        test.driver.cuDevicePrimaryCtxRetain(&context, 0) || test.driver.cuCtxSetCurrent(context)) {
        add_problem(report, "the self-test did not run, for want of a device");
        return;
    }
    say(report, "Self-test on device 0:\n");
    for (unpack_tests(&test); test.next != test.end;)
        run_module(&test);
    say(report, "%u of %u kernels passed.\n", test.passed, test.total);
    json_open(&report->json, "self_test", '{');
    json_number(&report->json, "passed", test.passed);
    json_number(&report->json, "total", test.total);
    json_close(&report->json, '}');
}
