// Host memory for the stub's records, its messages, and where it is installed.
#include "runtime_stub/support.h"

#include "runtime_stub/thread.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory) {
    if (!memory) {
        fputs("ptx2gcn: error: out of host memory\n", stderr);
        abort();
    }
    return memory;
}

void *zeroed(size_t size) {
    return checked(calloc(1, MAX(size, 1)));
}

void *duplicate(const void *bytes, size_t size) {
    char *copy = checked(malloc(size + 1));
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = 0;
    return copy;
}

static char *formatted_list(const char *format, va_list arguments) {
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *formatted(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted_list(format, arguments);
    va_end(arguments);
    return text;
}

void *with_room(void *array, size_t count, size_t element_size) {
    return count & (count - 1) ? array : checked(reallocarray(array, MAX(2 * count, 1), element_size));
}

Status complain(Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted_list(format, arguments);
    va_end(arguments);
    if (thread.call)
        fprintf(stderr, "ptx2gcn: %s: %s\n", thread.call->name, text);
    else
        fprintf(stderr, "ptx2gcn: %s\n", text);
    free(text);
    return status;
}

static const char *stub_folder = ".";

// The loader may have been given a relative path, so resolve it before the program can change directory.
__attribute__((constructor)) static void find_stub_folder(void) {
    static char path[PATH_MAX];
    Dl_info info;
    if (dladdr((const void *)&stub_folder, &info) && realpath(info.dli_fname, path))
        stub_folder = dirname(path);
}

char *beside_stub(const char *name) {
    return formatted("%s/%s", stub_folder, name);
}
