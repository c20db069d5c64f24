// The ELF notes that tell the runtime stub what the AMDHSA metadata does not.
#include <elf.h>
#include <string.h>

#include "abi/launch.h"
#include "codegen/emitter.h"

void add_note(Emitter *e, uint32_t type, const void *head, size_t head_size, const char *text) {
    size_t text_size = strlen(text) + 1;
    Elf64_Nhdr header = {sizeof NOTE_OWNER, (Elf64_Word)(head_size + text_size), type};
    size_t start = sizeof header + align_up(header.n_namesz, 4), size = start + align_up(header.n_descsz, 4);
    char *note = arena_alloc(e->arena, size);
    memcpy(note, &header, sizeof header);
    memcpy(note + sizeof header, NOTE_OWNER, sizeof NOTE_OWNER);
    memcpy(note + start, head, head_size);
    memcpy(note + start + head_size, text, text_size);
    PUSH(e->arena, e->records,
         (Record){NOTE_SECTION, LLVMConstStringInContext2(e->context, note, size, true), false});
}

void add_kernel_note(Emitter *e, const Function *kernel, const char *name) {
    KernelNote note = {.version = ABI_VERSION, .services = e->services, .ptx_target = e->module->sm};
    memcpy(note.required_block, kernel->reqntid, sizeof note.required_block);
    add_note(e, NOTE_KERNEL, &note, sizeof note, name);
}

void place_records(Emitter *e) {
    FOR_EACH (record, e->records) {
        Value global = LLVMAddGlobalInAddressSpace(e->llvm, LLVMTypeOf(record->content), "record", AS_GLOBAL);
        LLVMSetInitializer(global, record->content);
        LLVMSetLinkage(global, LLVMPrivateLinkage);
        LLVMSetGlobalConstant(global, !record->is_writable);
        LLVMSetSection(global, record->section);
        LLVMSetAlignment(global, 4);
    }
}
