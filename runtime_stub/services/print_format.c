// Hands each conversion of a kernel's printf to the C library, with an argument of the type that it expects.
#include "runtime_stub/services/print_format.h"

#include "abi/output.h"
#include "runtime_stub/support.h"

#include <string.h>

enum { MAX_SPECIFICATION = 64 };

typedef struct Reader {
    const char *next, *end;
    unsigned arguments;
} Reader;

// The text of one conversion, with each star replaced by its number.
typedef struct Specification {
    char text[MAX_SPECIFICATION + sizeof "-2147483648ll"];
    size_t length;
} Specification;

static uint64_t read_argument(Reader *reader, size_t size) {
    uint64_t bits = 0;
    size = MIN(size, (size_t)(reader->end - reader->next));
    memcpy(&bits, reader->next, size);
    reader->next += size;
    return bits;
}

static const char *read_string(Reader *reader) {
    const char *string = reader->next;
    reader->next += MIN(strlen(string) + 1, (size_t)(reader->end - string));
    return string;
}

static void add_star(Specification *specification, int32_t value) {
    if (value < 0 && specification->text[specification->length - 1] == '.')
        specification->length--; // as if there were no precision
    else
        specification->length += (size_t)sprintf(specification->text + specification->length, "%d", value);
}

// Whatever sizes were written, the C library must read just what the kernel passed.
static const char *finished(Specification *specification, const char *size, char conversion) {
    char *end = stpcpy(specification->text + specification->length, size);
    *end++ = conversion;
    *end = '\0';
    return specification->text;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void print_argument(FILE *out, Reader *reader, Specification *specification, char conversion,
                           uint32_t size, unsigned halvings) {
    if (conversion == 's') {
        fprintf(out, finished(specification, "", conversion), read_string(reader));
        return;
    }
    uint64_t bits = read_argument(reader, size);
    if (is_among(conversion, FLOAT_CONVERSIONS)) {
        double value;
        memcpy(&value, &bits, sizeof value);
        fprintf(out, finished(specification, "", conversion), value);
    } else if (conversion == 'p') {
        fprintf(out, finished(specification, "", conversion), (void *)(uintptr_t)bits);
    } else if (size == sizeof bits) {
        fprintf(out, finished(specification, "ll", conversion), (unsigned long long)bits);
    } else {
        const char *narrow = conversion == 'c' || !halvings ? "" : halvings == 1 ? "h" : "hh";
        fprintf(out, finished(specification, narrow, conversion), (unsigned)bits);
    }
}

// What is no conversion, or has no argument, is printed as it was written.
static void print_conversion(FILE *out, Reader *reader) {
    const char *start = reader->next++;
    Specification specification = {"%", 1};
    uint32_t state = FORMAT_CONVERSION;
    unsigned halvings = 0;
    while (state && *reader->next) {
        char c = *reader->next++;
        uint32_t size = format_step(&state, c);
        if (size && reader->arguments++ >= MAX_PRINT_ARGUMENTS)
            size = 0;
        if (c == '%') {
            putc_unlocked('%', out);
            return;
        }
        if (size && !state) {
            print_argument(out, reader, &specification, c, size, halvings);
            return;
        }
        int32_t star = (int32_t)read_argument(reader, size);
        halvings += c == 'h';
        if (specification.length >= MAX_SPECIFICATION)
            continue;
        if (size)
            add_star(&specification, star);
        else if (strchr("#+- '.0123456789", c))
            specification.text[specification.length++] = c;
    }
    fwrite_unlocked(start, 1, (size_t)(reader->next - start), out);
}

void print_formatted(FILE *out, const char *record, size_t size) {
    Reader reader = {record, record + size, 0};
    flockfile(out);
    while (*reader.next) {
        size_t length = strcspn(reader.next, "%");
        fwrite_unlocked(reader.next, 1, length, out);
        reader.next += length;
        if (*reader.next)
            print_conversion(out, &reader);
    }
    funlockfile(out);
}
