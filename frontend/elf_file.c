// Checks an ELF file's tables once, so that users of it need not.
#include "frontend/elf_file.h"

#include <string.h>

bool is_elf(const void *data, size_t size) {
    return size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0;
}

static bool within(const ElfFile *file, uint64_t offset, uint64_t count, size_t item_size) {
    return !count || (offset <= file->size && count <= (file->size - offset) / item_size);
}

static bool read_segments(Arena *arena, ElfFile *file) {
    const Elf64_Ehdr *header = &file->header;
    if (!header->e_phnum)
        return true;
    if (header->e_phentsize != sizeof(Elf64_Phdr) ||
        !within(file, header->e_phoff, header->e_phnum, sizeof(Elf64_Phdr)))
        return false;
    file->segments = arena_copy(arena, file->data + header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    for (size_t i = 0; i < header->e_phnum; i++)
        if (!within(file, file->segments[i].p_offset, file->segments[i].p_filesz, 1))
            return false;
    return true;
}

static bool read_sections(Arena *arena, ElfFile *file) {
    const Elf64_Ehdr *header = &file->header;
    if (!header->e_shoff)
        return true;
    if (header->e_shentsize != sizeof(Elf64_Shdr) || !within(file, header->e_shoff, 1, sizeof(Elf64_Shdr)))
        return false;
    // Numbers too large for the file header are kept in the null section.
    Elf64_Shdr first;
    memcpy(&first, file->data + header->e_shoff, sizeof first);
    file->section_count = header->e_shnum ? header->e_shnum : first.sh_size;
    file->names_index = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    if (!within(file, header->e_shoff, file->section_count, sizeof first) ||
        file->names_index >= file->section_count)
        return false;
    file->sections = arena_copy(arena, file->data + header->e_shoff, file->section_count * sizeof first);
    for (size_t i = 0; i < file->section_count; i++)
        if (!within(file, file->sections[i].sh_offset, elf_stored_size(&file->sections[i]), 1))
            return false;
    return true;
}

const char *elf_read(Arena *arena, const void *data, size_t size, ElfFile *file) {
    *file = (ElfFile){.data = data, .size = size};
    if (!is_elf(data, size))
        return "not an ELF file";
    if (size < sizeof file->header)
        return "the ELF header is truncated";
    memcpy(&file->header, data, sizeof file->header);
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 || file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return "only 64-bit little-endian ELF files are supported";
    if (!read_segments(arena, file))
        return "the ELF file is truncated or damaged: a segment lies outside it";
    if (!read_sections(arena, file))
        return "the ELF file is truncated or damaged: a section lies outside it";
    return NULL;
}

size_t elf_stored_size(const Elf64_Shdr *section) {
    return section->sh_type == SHT_NOBITS || section->sh_type == SHT_NULL ? 0 : section->sh_size;
}

bool elf_record(const ElfFile *file, const Elf64_Shdr *section, size_t index, void *record, size_t size) {
    if (!section || index >= elf_stored_size(section) / size)
        return false;
    memcpy(record, file->data + section->sh_offset + index * size, size);
    return true;
}

// The string at `offset` in section number `table`, or "" if there is none.
static const char *elf_string(const ElfFile *file, size_t table, size_t offset) {
    if (table >= file->section_count)
        return "";
    size_t size = elf_stored_size(&file->sections[table]);
    if (offset >= size)
        return "";
    const char *strings = (const char *)file->data + file->sections[table].sh_offset;
    return strings[size - 1] ? "" : strings + offset;
}

const char *elf_section_name(const ElfFile *file, const Elf64_Shdr *section) {
    return elf_string(file, file->names_index, section->sh_name);
}

const Elf64_Shdr *elf_section_named(const ElfFile *file, const char *name) {
    for (size_t i = file->section_count; i--;)
        if (strcmp(elf_section_name(file, &file->sections[i]), name) == 0)
            return &file->sections[i];
    return NULL;
}

const Elf64_Shdr *elf_section_of_type(const ElfFile *file, uint32_t type) {
    for (size_t i = file->section_count; i--;)
        if (file->sections[i].sh_type == type)
            return &file->sections[i];
    return NULL;
}

Strings elf_dynamic_strings(Arena *arena, const ElfFile *file, int64_t tag) {
    const Elf64_Shdr *dynamic = elf_section_of_type(file, SHT_DYNAMIC);
    Strings strings = {0};
    Elf64_Dyn entry;
    for (size_t i = 0; elf_record(file, dynamic, i, &entry, sizeof entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == tag)
            PUSH(arena, strings, elf_string(file, dynamic->sh_link, entry.d_un.d_val));
    return strings;
}

Strings elf_imports(Arena *arena, const ElfFile *file) {
    const Elf64_Shdr *symbols = elf_section_of_type(file, SHT_DYNSYM);
    Strings names = {0};
    Elf64_Sym symbol;
    for (size_t i = 1; elf_record(file, symbols, i, &symbol, sizeof symbol); i++)
        if (symbol.st_shndx == SHN_UNDEF)
            PUSH(arena, names, elf_string(file, symbols->sh_link, symbol.st_name));
    return names;
}
