// Feeds lld from memory. The objects go in as one archive, since there may be more than we can keep open.
#include "driver/link.h"

#include <ar.h>
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/llvm_extras.h"

// LLVM ends an object with its section headers.
static Bytes first_object(Bytes objects) {
    Elf64_Ehdr header;
    memcpy(&header, objects.data, sizeof header);
    size_t size = header.e_shoff + ((size_t)header.e_shnum * header.e_shentsize);
    return (Bytes){objects.data, header.e_shnum && size < objects.size ? size : objects.size};
}

static Pieces make_archive(Arena *arena, const Pieces *units) {
    Pieces archive = {0};
    PUSH(arena, archive, (Bytes){ARMAG, SARMAG});
    FOR_EACH (unit, *units)
        for (Bytes rest = *unit; rest.size;) {
            Bytes object = first_object(rest);
            const char *header = arena_format(arena, "%-16s%-12d%-6d%-6d%-8d%-10zu" ARFMAG, "unit.o/", 0, 0,
                                              0, 0, object.size);
            PUSH(arena, archive, (Bytes){header, sizeof(struct ar_hdr)});
            PUSH(arena, archive, object);
            pad_pieces(arena, &archive, object.size, 2);
            rest = (Bytes){(const char *)rest.data + object.size, rest.size - object.size};
        }
    return archive;
}

// Given a path, lld would write beside it and rename; its standard output can be a file in memory.
static bool link_files(Arena *arena, int archive, int output, FILE *messages) {
    const char *input = arena_format(arena, "/proc/self/fd/%d", archive);
    const char *arguments[] = {"ld.lld", "-shared", "--no-undefined", "--threads=1", "--whole-archive", input,
                               "-o",     "-"};
    int saved = dup(STDOUT_FILENO);
    bool linked = dup2(output, STDOUT_FILENO) >= 0 && run_lld(arguments, COUNT_OF(arguments), messages);
    if (saved >= 0) {
        dup2(saved, STDOUT_FILENO);
        close(saved);
    }
    return linked;
}

bool link_code_object(Arena *arena, const Pieces *objects, Diagnostics *diagnostics, Bytes *code_object) {
    Pieces pieces = make_archive(arena, objects);
    int archive = memfd_create("units", MFD_CLOEXEC), output = memfd_create("code-object", MFD_CLOEXEC);
    TextBuffer messages;
    text_open(&messages);
    bool linked = archive >= 0 && output >= 0 && write_pieces(archive, &pieces) &&
                  link_files(arena, archive, output, messages.stream) &&
                  read_whole(arena, output, code_object);
    const char *cause = strerror(errno);
    Bytes text = text_close(&messages, arena);
    if (!linked)
        diag_error(diagnostics, (Location){0}, "cannot link the code object: %s",
                   text.size ? arena_string(arena, text.data, text.size - 1) : cause);
    if (archive >= 0)
        close(archive);
    if (output >= 0)
        close(output);
    return linked;
}
