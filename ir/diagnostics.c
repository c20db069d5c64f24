// Prints errors and notes with their place, the line and a caret.
#include "ir/diagnostics.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// How much of a long line is shown on each side of the caret.
enum { CONTEXT = 120 };

typedef struct Severity {
    const char *name, *colour;
} Severity;

#define BOLD "\033[1m"
#define GREEN "\033[1;32m"
#define PLAIN "\033[0m"

static void set_colour(const Diagnostics *diagnostics, const char *colour) {
    if (diagnostics->colour)
        fputs(colour, diagnostics->stream);
}

// Gives the start of the location's line, and sets its number.
static const char *find_line(Location location, unsigned *number) {
    const char *line = location.source->text, *at = line + location.offset;
    if (location.offset >= 3 && !memcmp(line, "\xef\xbb\xbf", 3))
        line += 3;
    *number = 1;
    for (const char *end; (end = memchr(line, '\n', (size_t)(at - line))); line = end + 1)
        ++*number;
    return line;
}

static void print_excerpt(const Diagnostics *diagnostics, const char *line, const char *at) {
    char text[2 * CONTEXT + 1], padding[CONTEXT + 1];
    size_t length = 0, padded = 0;
    for (const char *c = at - line > CONTEXT ? at - CONTEXT : line; c - at < CONTEXT; c++) {
        if (c >= at && (!*c || *c == '\n' || *c == '\r'))
            break;
        // A control character could drive the terminal, and the encoding of other bytes is unknown.
        text[length++] = *c == '\t' || (*c >= ' ' && *c <= '~') ? *c : '?';
        if (c < at)
            padding[padded++] = *c == '\t' ? '\t' : ' ';
    }
    if (!length)
        return;
    fprintf(diagnostics->stream, "%.*s\n%.*s", (int)length, text, (int)padded, padding);
    set_colour(diagnostics, GREEN);
    fputs("^", diagnostics->stream);
    set_colour(diagnostics, PLAIN);
    fputs("\n", diagnostics->stream);
}

__attribute__((format(printf, 4, 0))) static void report(const Diagnostics *diagnostics, Severity severity,
                                                         Location location, const char *format,
                                                         va_list arguments) {
    FILE *stream = diagnostics->stream;
    const char *line = NULL, *at = NULL;
    set_colour(diagnostics, BOLD);
    if (location.source) {
        unsigned number;
        line = find_line(location, &number);
        at = location.source->text + location.offset;
        fprintf(stream, "%s:%u:%td: ", location.source->name, number, at - line + 1);
    } else {
        fputs("ptx2gcn: ", stream);
    }
    set_colour(diagnostics, severity.colour);
    fprintf(stream, "%s: ", severity.name);
    set_colour(diagnostics, PLAIN BOLD);
    vfprintf(stream, format, arguments);
    if (diagnostics->kernel)
        fprintf(stream, " (in kernel '%s')", diagnostics->kernel);
    set_colour(diagnostics, PLAIN);
    fputs("\n", stream);
    if (line)
        print_excerpt(diagnostics, line, at);
}

void diag_error(Diagnostics *diagnostics, Location location, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(diagnostics, (Severity){"error", "\033[1;31m"}, location, format, arguments);
    va_end(arguments);
    diagnostics->errors++;
}

void diag_note(Diagnostics *diagnostics, Location location, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(diagnostics, (Severity){"note", "\033[1;36m"}, location, format, arguments);
    va_end(arguments);
}

void internal_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(&(Diagnostics){.stream = stderr}, (Severity){"internal error", ""}, (Location){0}, format,
           arguments);
    va_end(arguments);
    abort();
}
