// Reads the host ELF files that hold CUDA code: 64-bit, little-endian, and not to be trusted.
#pragma once

#include <elf.h>

#include "ir/arena.h"

// The headers are aligned copies, and every section and segment lies within the file.
typedef struct ElfFile {
    const uint8_t *data;
    size_t size;
    Elf64_Ehdr header;
    Elf64_Phdr *segments;
    Elf64_Shdr *sections;
    size_t section_count, names_index;
} ElfFile;

bool is_elf(const void *data, size_t size);

// Gives NULL, or what is wrong with the file.
const char *elf_read(Arena *arena, const void *data, size_t size, ElfFile *file);

// The bytes that the section takes in the file: 0 for .bss.
size_t elf_stored_size(const Elf64_Shdr *section);

// Copies the section's record number `index`. False past the end.
bool elf_record(const ElfFile *file, const Elf64_Shdr *section, size_t index, void *record, size_t size);

const char *elf_section_name(const ElfFile *file, const Elf64_Shdr *section);

// The last section of that name or type, or NULL.
const Elf64_Shdr *elf_section_named(const ElfFile *file, const char *name);
const Elf64_Shdr *elf_section_of_type(const ElfFile *file, uint32_t type);

typedef ARRAY(const char *) Strings;

// The strings of the dynamic section's entries with this tag, such as DT_NEEDED.
Strings elf_dynamic_strings(Arena *arena, const ElfFile *file, int64_t tag);

// The dynamic symbols that the file uses but does not define.
Strings elf_imports(Arena *arena, const ElfFile *file);
