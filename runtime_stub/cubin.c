// With -lineinfo or -g, ptxas copies its input into a section for debuggers, with a NUL after each line.
#include "runtime_stub/cubin.h"

#include "abi/elf_image.h"
#include "runtime_stub/support.h"

#include <string.h>

bool is_cubin(Image image) {
    return image.size >= sizeof(Elf64_Ehdr) && !memcmp(image.data, ELFMAG, SELFMAG) &&
           file_header(image.data).e_machine == EM_CUDA;
}

// Empty unless there is exactly one: a cubin that nvlink made of several modules does not say which it used.
static Bytes text_section(Image cubin) {
    static const char prefix[] = ".nv_debug_ptx_txt"; // with -rdc, a number follows
    Elf64_Ehdr header = file_header(cubin.data);
    if (!elf_image_size(cubin.data, cubin.size, EM_CUDA) || header.e_shstrndx >= header.e_shnum)
        return (Bytes){0};
    Bytes names = section_bytes(cubin.data, section_header(cubin.data, header.e_shstrndx)), text = {0};
    for (size_t index = 0; index < header.e_shnum; index++) {
        Elf64_Shdr section = section_header(cubin.data, index);
        if (!fits(section.sh_name, strlen(prefix), names.size) ||
            strncmp(names.data + section.sh_name, prefix, strlen(prefix)) != 0)
            continue;
        if (text.size)
            return (Bytes){0};
        text = section_bytes(cubin.data, section);
    }
    return text;
}

Status cubin_ptx(Image cubin, JitOptions options, Image *text) {
    Bytes section = text_section(cubin);
    if (!section.size)
        return jit_fail(
            options, ERROR_NO_BINARY_FOR_GPU,
            "this cubin holds only NVIDIA's machine code; load the PTX instead, or build the cubin "
            "again with -lineinfo, which keeps the PTX in it");
    char *lines = duplicate(section.data, section.size);
    for (size_t at = 0; at < section.size; at++)
        if (!lines[at])
            lines[at] = '\n';
    *text = (Image){lines, section.size};
    return SUCCESS;
}
