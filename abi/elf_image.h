// Reads an ELF file in memory whose length may be unknown, as CUDA's calls take one. It is not trusted.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

static inline bool fits(uint64_t offset, uint64_t size, size_t limit) {
    return offset <= limit && size <= limit - offset;
}

// The length of the file at `image`, within `readable` bytes. Zero if it is cut short or not for `machine`.
size_t elf_image_size(const void *image, size_t readable, unsigned machine);

// These take an image that elf_image_size() has accepted.
Elf64_Ehdr file_header(const void *image);
Elf64_Shdr section_header(const char *image, size_t index);
Bytes section_bytes(const char *image, Elf64_Shdr section);
