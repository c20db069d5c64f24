// A bundle is a magic string, a count, a record for each entry, and the entries' bytes.
#include "driver/bundle_writer.h"

#include <string.h>

#include "abi/bundle.h"

static void put_number(FILE *stream, uint64_t number) {
    fwrite(&number, sizeof number, 1, stream);
}

static void put_record(FILE *stream, size_t offset, size_t size, const char *name) {
    put_number(stream, offset);
    put_number(stream, size);
    put_number(stream, strlen(name));
    fputs(name, stream);
}

static Bytes make_header(Arena *arena, const Targets *targets, const Bytes *code_objects, size_t offset) {
    TextBuffer header;
    fputs(BUNDLE_MAGIC, text_open(&header));
    put_number(header.stream, targets->count + 1);
    // clang's tools insist on a host entry, which hipcc leaves empty too.
    put_record(header.stream, offset, 0, "host-x86_64-unknown-linux-gnu-");
    for (uint32_t i = 0; i < targets->count; i++) {
        put_record(header.stream, offset, code_objects[i].size,
                   arena_format(arena, "hipv4-amdgcn-amd-amdhsa--%s", targets->items[i].id));
        offset += align_up(code_objects[i].size, BUNDLE_ALIGNMENT);
    }
    return text_close(&header, arena);
}

Pieces make_bundle(Arena *arena, const Targets *targets, const Bytes *code_objects) {
    size_t size = make_header(arena, targets, code_objects, 0).size;
    Pieces bundle = {0};
    PUSH(arena, bundle, make_header(arena, targets, code_objects, align_up(size, BUNDLE_ALIGNMENT)));
    for (uint32_t i = 0; i < targets->count; i++) {
        size = pad_pieces(arena, &bundle, size, BUNDLE_ALIGNMENT) + code_objects[i].size;
        PUSH(arena, bundle, code_objects[i]);
    }
    return bundle;
}
