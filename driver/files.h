// Reads input files, and writes output that is whole or absent.
#pragma once

#include <sys/stat.h>

#include "codegen/codegen.h"

// For input that cannot be mapped, such as a pipe.
enum { MAX_STREAM_SIZE = 128 << 20 };

typedef struct InputFile {
    const char *name; // for messages
    uint8_t *data;    // a private copy, which may be changed
    size_t size;
    struct stat status;
} InputFile;

// "-" is standard input. The bytes stay until exit. Gives NULL, or why the file cannot be read.
const char *read_input(const char *path, InputFile *file);

// The parts of a file, in order.
typedef ARRAY(Bytes) Pieces;

size_t pieces_size(const Pieces *pieces);

// Adds zeros up to a multiple of `alignment`, and gives the size so far.
size_t pad_pieces(Arena *arena, Pieces *pieces, size_t size, size_t alignment);

// These go on after a partial transfer or a signal. False with errno set, or at the end of input.
bool read_all(int descriptor, void *data, size_t size);
bool read_whole(Arena *arena, int descriptor, Bytes *bytes);
bool write_all(int descriptor, const void *data, size_t size);
bool write_pieces(int descriptor, const Pieces *pieces);

// Replaces the file in one step; "-" is standard output. The umask applies to `mode`. Reports failure.
bool write_output(Arena *arena, const char *path, const Pieces *pieces, mode_t mode);

// A stream whose text ends up in an arena.
typedef struct TextBuffer {
    FILE *stream;
    char *text;
    size_t size;
} TextBuffer;

FILE *text_open(TextBuffer *buffer);
// The bytes are followed by a NUL.
Bytes text_close(TextBuffer *buffer, Arena *arena);

// The path up to its last slash, or ".".
char *folder_of(Arena *arena, const char *path);

// The path of one of our libraries, or with "" of their folder, in the tree that this command runs from.
char *installed_library(Arena *arena, const char *name);
