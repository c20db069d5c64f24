// With -lineinfo or -g, ptxas copies its input into a section for debuggers, with a NUL after each line.
#include "runtime_stub/modules/cubin.h"

#include "abi/elf_image.h"
#include "runtime_stub/support.h"

#include <stdlib.h>
#include <string.h>

bool is_cubin(Image image) {
    return image.size >= sizeof(Elf64_Ehdr) && !memcmp(image.data, ELFMAG, SELFMAG) &&
           file_header(image.data).e_machine == EM_CUDA;
}

static Image text_of(Bytes section) {
    char *lines = duplicate(section.data, section.size);
    for (size_t at = 0; at < section.size; at++)
        if (!lines[at])
            lines[at] = '\n';
    return (Image){lines, section.size};
}

typedef struct Texts {
    Image *items;
    size_t count;
} Texts;

static Texts find_texts(Image cubin) {
    static const char prefix[] = ".nv_debug_ptx_txt"; // a number follows in each module that was linked
    Texts texts = {0};
    Elf64_Ehdr header = file_header(cubin.data);
    if (!elf_image_size(cubin.data, cubin.size, EM_CUDA) || header.e_shstrndx >= header.e_shnum)
        return texts;
    Bytes names = section_bytes(cubin.data, section_header(cubin.data, header.e_shstrndx));
    for (size_t index = 0; index < header.e_shnum; index++) {
        Elf64_Shdr section = section_header(cubin.data, index);
        if (fits(section.sh_name, strlen(prefix), names.size) &&
            !strncmp(names.data + section.sh_name, prefix, strlen(prefix))) {
            texts.items = with_room(texts.items, texts.count, sizeof *texts.items);
            texts.items[texts.count++] = text_of(section_bytes(cubin.data, section));
        }
    }
    return texts;
}

static void free_texts(Texts texts) {
    for (size_t index = 0; index < texts.count; index++)
        free((void *)texts.items[index].data);
    free(texts.items);
}

static Status refuse(JitOptions options) {
    return jit_fail(options, ERROR_NO_BINARY_FOR_GPU,
                    "this cubin holds only NVIDIA's machine code; load the PTX instead, or build the cubin "
                    "again with -lineinfo, which keeps the PTX in it");
}

Status cubin_ptx(Image cubin, JitOptions options, Image *text) {
    Texts texts = find_texts(cubin);
    Status status = !texts.count      ? refuse(options)
                    : texts.count > 1 ? jit_fail(options, ERROR_INVALID_IMAGE, "this cubin is linked already")
                                      : SUCCESS;
    if (!status)
        *text = texts.items[--texts.count];
    free_texts(texts);
    return status;
}

Status cubin_compile(Image cubin, const Device *device, JitOptions options, Image *code) {
    Texts texts = find_texts(cubin);
    Status status =
        texts.count ? jit_compile(texts.items, texts.count, device, options, code) : refuse(options);
    free_texts(texts);
    return status;
}
