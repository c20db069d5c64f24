// Checks a code object against the device, maps its segments, relocates them and lists its symbols.
#include "simulator/loader.h"

#include "simulator/bits.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum {
    OSABI_AMDGPU_HSA = 64,
    ABI_VERSION_4 = 2,
    ABI_VERSION_6 = 4,
    FLAGS_XNACK_SHIFT = 8,
    FLAGS_SRAMECC_SHIFT = 10,
    FLAGS_GENERIC_VERSION_SHIFT = 24,
};
enum { FEATURE_UNSUPPORTED, FEATURE_ANY, FEATURE_OFF, FEATURE_ON };
enum { RELOCATE_LOW = 1, RELOCATE_HIGH = 2, RELOCATE_64 = 3, RELOCATE_32 = 6, RELOCATE_RELATIVE = 13 };

typedef struct File {
    const uint8_t *bytes;
    size_t size;
    Elf64_Ehdr header;
} File;

static bool within(uint64_t offset, uint64_t size, uint64_t limit) {
    return offset <= limit && size <= limit - offset;
}

// Copies entry `index` of the table at `offset`.
static bool read_entry(const File *file, uint64_t offset, uint64_t index, void *entry, size_t size) {
    if (index > file->size || !within(offset, (index + 1) * size, file->size))
        return false;
    memcpy(entry, file->bytes + offset + index * size, size);
    return true;
}

static bool read_section(const File *file, uint64_t index, Elf64_Shdr *section) {
    return index < file->header.e_shnum &&
           read_entry(file, file->header.e_shoff, index, section, sizeof *section) &&
           (section->sh_type == SHT_NOBITS || within(section->sh_offset, section->sh_size, file->size));
}

// A simulated device has SRAM ECC on and XNACK off, where it has them.
static hsa_status_t check_target(const Elf64_Ehdr *header, const Processor *processor) {
    unsigned version = header->e_ident[EI_ABIVERSION], machine = header->e_flags & 0xff;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_ident[EI_OSABI] != OSABI_AMDGPU_HSA || header->e_machine != EM_AMDGPU ||
        header->e_type != ET_DYN || version < ABI_VERSION_4 || version > ABI_VERSION_6)
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    bool generic = machine && machine == processor->generic_machine && version == ABI_VERSION_6 &&
                   header->e_flags >> FLAGS_GENERIC_VERSION_SHIFT;
    unsigned xnack = header->e_flags >> FLAGS_XNACK_SHIFT & 3,
             sramecc = header->e_flags >> FLAGS_SRAMECC_SHIFT & 3;
    bool matches =
        (machine == processor->machine || generic) && xnack != FEATURE_ON && sramecc != FEATURE_OFF;
    return matches ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;
}

static hsa_status_t map_segments(Image *image, const File *file) {
    Region region = {.read_only_size = UINT64_MAX,
                     .devices = image->agent->bit,
                     .owner = image->agent->bit,
                     .kind = REGION_CODE};
    Elf64_Phdr segment, text = {0};
    for (unsigned i = 0; i < file->header.e_phnum; i++) {
        if (!read_entry(file, file->header.e_phoff, i, &segment, sizeof segment))
            return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
        if (segment.p_type != PT_LOAD)
            continue;
        if (!within(segment.p_offset, segment.p_filesz, file->size) || segment.p_filesz > segment.p_memsz)
            return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
        if (!within(segment.p_vaddr, segment.p_memsz, DEVICE_MEMORY_SIZE - device_memory_used(region.owner)))
            return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
        region.size = GREATER(region.size, segment.p_vaddr + segment.p_memsz);
        if (segment.p_flags & PF_W)
            region.read_only_size = LESSER(region.read_only_size, segment.p_vaddr);
        if (segment.p_flags & PF_X)
            text = segment;
    }
    if (!region.size)
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    if (!region_create(&region))
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    image->region = region;
    memset(region.bytes, 0, region.size);
    for (unsigned i = 0; i < file->header.e_phnum; i++)
        if (read_entry(file, file->header.e_phoff, i, &segment, sizeof segment) && segment.p_type == PT_LOAD)
            memcpy(region.bytes + segment.p_vaddr, file->bytes + segment.p_offset, segment.p_filesz);
    for (unsigned i = 0; i < 2; i++)
        image->programs[i] = (Program){.processor = image->agent->processor,
                                       .lanes = 32 << i,
                                       .address = region.address + text.p_vaddr,
                                       .size = text.p_memsz,
                                       .file_address = text.p_vaddr,
                                       .code = region.bytes + text.p_vaddr};
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t relocate(Image *image, const File *file, const Elf64_Shdr *section) {
    Elf64_Shdr symbols;
    if (!read_section(file, section->sh_link, &symbols))
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    for (uint64_t i = 0; i < section->sh_size / sizeof(Elf64_Rela); i++) {
        Elf64_Rela entry;
        Elf64_Sym symbol;
        if (!read_entry(file, section->sh_offset, i, &entry, sizeof entry) ||
            !read_entry(file, symbols.sh_offset, ELF64_R_SYM(entry.r_info), &symbol, sizeof symbol))
            return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
        unsigned type = ELF64_R_TYPE(entry.r_info);
        if (type != RELOCATE_RELATIVE && symbol.st_shndx == SHN_UNDEF)
            return HSA_STATUS_ERROR_VARIABLE_UNDEFINED;
        size_t size = type == RELOCATE_64 || type == RELOCATE_RELATIVE                       ? 8
                      : type == RELOCATE_LOW || type == RELOCATE_HIGH || type == RELOCATE_32 ? 4
                                                                                             : 0;
        if (!size || !within(entry.r_offset, size, image->region.size))
            return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
        uint64_t value =
            (image->region.address + symbol.st_value + entry.r_addend) >> (type == RELOCATE_HIGH ? 32 : 0);
        memcpy(image->region.bytes + entry.r_offset, &value, size);
    }
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t add_kernel(Image *image, Symbol *symbol, uint64_t offset) {
    Kernel *kernel = &symbol->kernel;
    if (offset % 64 || symbol->size != sizeof kernel->descriptor)
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    memcpy(&kernel->descriptor, image->region.bytes + offset, sizeof kernel->descriptor);
    Program *program = &image->programs[descriptor_lanes(&kernel->descriptor, image->agent->processor) == 64];
    kernel->address = symbol->address;
    kernel->program = program;
    kernel->name = strndup(symbol->name, strlen(symbol->name) - strlen(".kd"));
    if (!kernel->name || (!program->decoded && !program_init(program)))
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    bool aligned = (offset + kernel->descriptor.entry_offset) % 256 == 0;
    return aligned ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
}

static hsa_status_t list_symbols(Image *image, const File *file, const Elf64_Shdr *section) {
    Elf64_Shdr strings;
    if (image->symbols || !read_section(file, section->sh_link, &strings) || strings.sh_type != SHT_STRTAB)
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    size_t count = section->sh_size / sizeof(Elf64_Sym);
    image->names = calloc(strings.sh_size + 1, 1);
    image->symbols = calloc(count + 1, sizeof *image->symbols);
    image->kernels = calloc(count + 1, sizeof(Symbol *));
    if (!image->names || !image->symbols || !image->kernels)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    memcpy(image->names, file->bytes + strings.sh_offset, strings.sh_size);

    Elf64_Sym entry;
    for (size_t i = 1; i < count && read_entry(file, section->sh_offset, i, &entry, sizeof entry); i++) {
        if (ELF64_ST_TYPE(entry.st_info) != STT_OBJECT || ELF64_ST_BIND(entry.st_info) == STB_LOCAL)
            continue;
        if (entry.st_shndx == SHN_UNDEF)
            return HSA_STATUS_ERROR_VARIABLE_UNDEFINED;
        if (entry.st_name >= strings.sh_size || !within(entry.st_value, entry.st_size, image->region.size))
            return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
        Symbol *symbol = &image->symbols[image->symbol_count++];
        symbol->name = image->names + entry.st_name;
        symbol->address = image->region.address + entry.st_value;
        symbol->size = entry.st_size;
        const char *suffix = strrchr(symbol->name, '.');
        hsa_status_t status = suffix && strcmp(suffix, ".kd") == 0 ? add_kernel(image, symbol, entry.st_value)
                                                                   : HSA_STATUS_SUCCESS;
        if (status != HSA_STATUS_SUCCESS)
            return status;
    }
    return HSA_STATUS_SUCCESS;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Symbol *)a)->name, ((const Symbol *)b)->name);
}

static int compare_addresses(const void *a, const void *b) {
    uint64_t first = (*(Symbol *const *)a)->address, second = (*(Symbol *const *)b)->address;
    return (first > second) - (first < second);
}

hsa_status_t image_load(Image *image, const Agent *agent, const uint8_t *bytes, size_t size) {
    File file = {.bytes = bytes, .size = size};
    image->agent = agent;
    if (!read_entry(&file, 0, 0, &file.header, sizeof file.header))
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    hsa_status_t status = check_target(&file.header, agent->processor);
    if (status == HSA_STATUS_SUCCESS)
        status = map_segments(image, &file);
    for (unsigned i = 0; i < file.header.e_shnum && status == HSA_STATUS_SUCCESS; i++) {
        Elf64_Shdr section;
        if (!read_section(&file, i, &section))
            status = HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
        else if (section.sh_type == SHT_RELA && (section.sh_flags & SHF_ALLOC))
            status = relocate(image, &file, &section);
        else if (section.sh_type == SHT_SYMTAB) // ROCr does not read the dynamic one
            status = list_symbols(image, &file, &section);
    }
    if (status != HSA_STATUS_SUCCESS || !image->symbols)
        return status != HSA_STATUS_SUCCESS ? status : HSA_STATUS_ERROR_INVALID_CODE_OBJECT;

    qsort(image->symbols, image->symbol_count, sizeof *image->symbols, compare_names);
    for (size_t i = 0; i < image->symbol_count; i++)
        if (image->symbols[i].kernel.program)
            image->kernels[image->kernel_count++] = &image->symbols[i];
    qsort(image->kernels, image->kernel_count, sizeof(Symbol *), compare_addresses);
    return HSA_STATUS_SUCCESS;
}

void image_release(Image *image) {
    for (size_t i = 0; i < image->symbol_count; i++)
        free((char *)image->symbols[i].kernel.name);
    program_release(&image->programs[0]);
    program_release(&image->programs[1]);
    region_remove(image->region.address, 1 << REGION_CODE);
    free(image->symbols);
    free(image->kernels);
    free(image->names);
}

const Symbol *image_symbol(const Image *image, const char *name) {
    return bsearch(&(Symbol){.name = name}, image->symbols, image->symbol_count, sizeof(Symbol),
                   compare_names);
}

const Kernel *image_kernel(const Image *image, uint64_t address) {
    const Symbol *key = &(Symbol){.address = address};
    Symbol **found = bsearch(&key, image->kernels, image->kernel_count, sizeof(Symbol *), compare_addresses);
    return found ? &(*found)->kernel : NULL;
}
