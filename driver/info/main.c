// bin/ptx2gcn-info: describes the machine or files, or tests the GPU.
#include <getopt.h>
#include <string.h>

#include "driver/info/info.h"
#include "driver/report.h"

static const char help[] =
    "usage: ptx2gcn-info [--json] [--self-test | FILE...]\n"
    "\n"
    "With no FILE, lists the devices and says what is wrong with the set-up. Given a code object,\n"
    "a fat binary, PTX or a CUDA program, lists its targets and kernels and what will not work.\n"
    "\n"
    "  --json       the same, as one JSON object for the machine or for each file\n"
    "  --self-test  run kernels with known answers on the first device, for a bug report\n"
    "  --strict     exit with 1 if a problem is listed (--self-test always does)\n"
    "  --version\n"
    "  -h, --help\n"
    "\n"
    "Examples:\n"
    "  ptx2gcn-info\n"
    "  ptx2gcn-info --json app.amd\n"
    "  CUDA_VISIBLE_DEVICES=1 ptx2gcn-info --self-test\n";

void say(const Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (report->text)
        vfprintf(report->text, format, arguments);
    va_end(arguments);
}

void add_problem(Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PUSH(report->arena, report->problems, arena_vformat(report->arena, format, arguments));
    va_end(arguments);
}

static Report begin_report(Arena *arena, bool as_json) {
    Report report = {.arena = arena, .text = as_json ? NULL : stdout, .json.stream = as_json ? stdout : NULL};
    json_open(&report.json, NULL, '{');
    json_string(&report.json, "version", PTX2GCN_VERSION);
    return report;
}

// False if there were problems.
static bool end_report(Report *report) {
    json_open(&report->json, "problems", '[');
    FOR_EACH (problem, report->problems) {
        json_string(&report->json, NULL, *problem);
        say(report, "problem: %s\n", *problem);
    }
    json_close(&report->json, ']');
    json_close(&report->json, '}');
    if (!report->problems.count)
        say(report, "No problems found.\n");
    return !report->problems.count;
}

typedef struct Request {
    int as_json, self_test, strict;
} Request;

static bool describe_files(Arena *arena, Request request, char *const *paths) {
    bool good = true;
    for (; *paths; paths++) {
        Report report = begin_report(arena, request.as_json);
        bool readable = describe_file(&report, *paths);
        if (readable || request.as_json)
            good &= end_report(&report) || !request.strict;
        if (!readable)
            good = report_error(*paths, "%s", report.problems.items[0]);
    }
    return good;
}

static bool answer(Arena *arena, Request request, char *const *paths) {
    if (*paths)
        return request.self_test ? report_error(NULL, "--self-test takes no file")
                                 : describe_files(arena, request, paths);
    Report report = begin_report(arena, request.as_json);
    describe_machine(&report);
    if (request.self_test)
        run_self_test(&report);
    return end_report(&report) || !(request.strict || request.self_test);
}

int main(int argc, char **argv) {
    report_init("ptx2gcn-info");
    Request request = {0};
    const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"json", no_argument, &request.as_json, true},
        {"self-test", no_argument, &request.self_test, true},
        {"strict", no_argument, &request.strict, true},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (option == 'V')
            return puts("ptx2gcn-info " PTX2GCN_VERSION) < 0;
        if (option)
            return !report_error(NULL, "unknown option '%s'; see --help", argv[optind - 1]);
    }
    static Arena arena;
    bool good = answer(&arena, request, argv + optind);
    return fflush(stdout) != 0 || !good;
}
