// An image inside a bundle need not be aligned, so every record is copied out before it is read.
#include "abi/elf_image.h"

#include <string.h>

Elf64_Ehdr file_header(const void *image) {
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    return header;
}

Elf64_Shdr section_header(const char *image, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, image + file_header(image).e_shoff + index * sizeof section, sizeof section);
    return section;
}

static bool extend(size_t *end, uint64_t offset, uint64_t size, size_t limit) {
    if (!fits(offset, size, limit))
        return false;
    if (offset + size > *end)
        *end = offset + size;
    return true;
}

size_t elf_image_size(const void *image, size_t readable, unsigned machine) {
    if (readable < sizeof(Elf64_Ehdr) || strncmp(image, ELFMAG, SELFMAG) != 0)
        return 0;
    Elf64_Ehdr header = file_header(image);
    size_t end = sizeof header;
    if (header.e_machine != machine || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_shentsize != sizeof(Elf64_Shdr) ||
        !extend(&end, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), readable) ||
        !extend(&end, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), readable))
        return 0;
    for (size_t index = 0; index < header.e_shnum; index++) {
        Elf64_Shdr section = section_header(image, index);
        if (section.sh_type != SHT_NOBITS && !extend(&end, section.sh_offset, section.sh_size, readable))
            return 0;
    }
    for (size_t index = 0; index < header.e_phnum; index++) {
        Elf64_Phdr segment;
        memcpy(&segment, (const char *)image + header.e_phoff + index * sizeof segment, sizeof segment);
        if (!extend(&end, segment.p_offset, segment.p_filesz, readable))
            return 0;
    }
    return end;
}

Bytes section_bytes(const char *image, Elf64_Shdr section) {
    return section.sh_type == SHT_NOBITS ? (Bytes){image, 0}
                                         : (Bytes){image + section.sh_offset, section.sh_size};
}
