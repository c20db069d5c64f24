// Prints the commands' own messages in the manner of the compiler's diagnostics.
#include "driver/report.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool report_colour;
static const char *command_name = "ptx2gcn";

void report_init(const char *command) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    command_name = command;
    report_colour =
        isatty(STDERR_FILENO) && !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void report(const char *file, const char *kind, int colour, const char *format, va_list arguments) {
    if (!file)
        file = command_name;
    if (report_colour)
        fprintf(stderr, "\033[1m%s: \033[1;%dm%s:\033[0m ", file, colour, kind);
    else
        fprintf(stderr, "%s: %s: ", file, kind);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

enum { RED = 31, MAGENTA = 35, CYAN = 36 };

bool report_error(const char *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(file, "error", RED, format, arguments);
    va_end(arguments);
    return false;
}

void report_warning(const char *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(file, "warning", MAGENTA, format, arguments);
    va_end(arguments);
}

void report_note(const char *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(file, "note", CYAN, format, arguments);
    va_end(arguments);
}
