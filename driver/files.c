// Input is mapped. Output goes to a file with no name, which gets one only when it is complete.
#include "driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "driver/report.h"

static const char *read_stream(int descriptor, InputFile *file) {
    size_t capacity = (size_t)MAX_STREAM_SIZE + 1;
    file->data =
        mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (file->data == MAP_FAILED)
        return strerror(errno);
    while (file->size < capacity) {
        ssize_t count = read(descriptor, file->data + file->size, capacity - file->size);
        if (count == 0)
            return NULL;
        if (count > 0)
            file->size += (size_t)count;
        else if (errno != EINTR)
            return strerror(errno);
    }
    return "it is over 128 MiB, the limit for input that is not a regular file";
}

static const char *read_descriptor(int descriptor, InputFile *file) {
    if (fstat(descriptor, &file->status) != 0)
        return strerror(errno);
    if (!S_ISREG(file->status.st_mode) || !file->status.st_size || lseek(descriptor, 0, SEEK_CUR) != 0)
        return read_stream(descriptor, file);
    file->size = (size_t)file->status.st_size;
    file->data = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    return file->data == MAP_FAILED ? strerror(errno) : NULL;
}

const char *read_input(const char *path, InputFile *file) {
    if (strcmp(path, "-") == 0) {
        *file = (InputFile){.name = "<stdin>"};
        return read_descriptor(STDIN_FILENO, file);
    }
    *file = (InputFile){.name = path};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return strerror(errno);
    const char *error = read_descriptor(descriptor, file);
    close(descriptor);
    return error;
}

size_t pieces_size(const Pieces *pieces) {
    size_t size = 0;
    FOR_EACH (piece, *pieces)
        size += piece->size;
    return size;
}

size_t pad_pieces(Arena *arena, Pieces *pieces, size_t size, size_t alignment) {
    size_t padding = (alignment - size % alignment) % alignment;
    if (padding)
        PUSH(arena, *pieces, (Bytes){arena_alloc(arena, padding), padding});
    return size + padding;
}

bool read_all(int descriptor, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = read(descriptor, (char *)data + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool read_whole(Arena *arena, int descriptor, Bytes *bytes) {
    off_t size = lseek(descriptor, 0, SEEK_END);
    if (size < 0 || lseek(descriptor, 0, SEEK_SET) != 0)
        return false;
    void *data = arena_reserve(arena, (size_t)size);
    *bytes = (Bytes){data, (size_t)size};
    return read_all(descriptor, data, bytes->size);
}

bool write_all(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)data + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool write_pieces(int descriptor, const Pieces *pieces) {
    FOR_EACH (piece, *pieces)
        if (!write_all(descriptor, piece->data, piece->size))
            return false;
    return true;
}

// Closes the file, if it is open. A network file system may report a full disk only now.
static bool finish(int descriptor, bool written) {
    int error = errno;
    if (descriptor >= 0 && close(descriptor) != 0 && written)
        return false;
    errno = error;
    return written;
}

static bool write_named(const char *temporary, const Pieces *pieces, mode_t mode) {
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return finish(descriptor,
                  descriptor >= 0 && write_pieces(descriptor, pieces) && fchmod(descriptor, mode) == 0);
}

static bool write_temporary(Arena *arena, const char *temporary, const Pieces *pieces, mode_t mode) {
    int descriptor = open(folder_of(arena, temporary), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    if (descriptor < 0) // the file system may lack O_TMPFILE
        return write_named(temporary, pieces, mode);
    const char *unnamed = arena_format(arena, "/proc/self/fd/%d", descriptor);
    return finish(descriptor, write_pieces(descriptor, pieces) &&
                                  linkat(AT_FDCWD, unnamed, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0);
}

static bool replace_file(Arena *arena, const char *path, const Pieces *pieces, mode_t mode) {
    // A library is often named by a link, which must stay one.
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        path = resolved;
    mode_t mask = umask(0);
    umask(mask);
    unsigned long unique = (unsigned long)getpid();
    if (getrandom(&unique, sizeof unique, GRND_NONBLOCK) < 0 && errno != EAGAIN && errno != ENOSYS)
        return false;
    const char *temporary = arena_format(arena, "%s/.ptx2gcn-%lx", folder_of(arena, path), unique);
    if (write_temporary(arena, temporary, pieces, mode & ~mask) && rename(temporary, path) == 0)
        return true;
    int error = errno;
    unlink(temporary);
    errno = error;
    return false;
}

bool write_output(Arena *arena, const char *path, const Pieces *pieces, mode_t mode) {
    struct stat status;
    bool written;
    if (strcmp(path, "-") == 0) {
        path = "<stdout>";
        written = write_pieces(STDOUT_FILENO, pieces);
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        written = finish(descriptor, descriptor >= 0 && write_pieces(descriptor, pieces));
    } else {
        written = replace_file(arena, path, pieces, mode);
    }
    return written || report_error(path, "cannot write the output: %s", strerror(errno));
}

FILE *text_open(TextBuffer *buffer) {
    buffer->stream = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->stream)
        internal_error("out of memory");
    return buffer->stream;
}

Bytes text_close(TextBuffer *buffer, Arena *arena) {
    if (fclose(buffer->stream) != 0 || !buffer->text)
        internal_error("out of memory");
    Bytes text = {arena_string(arena, buffer->text, buffer->size), buffer->size};
    free(buffer->text);
    return text;
}

char *folder_of(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_string(arena, ".", 1);
    return arena_string(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

char *installed_library(Arena *arena, const char *name) {
    char command[PATH_MAX] = "";
    if (readlink("/proc/self/exe", command, sizeof command - 1) < 0)
        command[0] = '\0';
    const char *prefix = folder_of(arena, folder_of(arena, command));
    return arena_format(arena, "%s/lib/ptx2gcn%s%s", prefix, *name ? "/" : "", name);
}
