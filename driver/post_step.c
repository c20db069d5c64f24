// Builds the table of abi/embedded.h, with a fat binary for each of the file's programs.
#include "driver/post_step.h"

#include <string.h>

#include "driver/build.h"
#include "driver/bundle_writer.h"
#include "driver/elf_rewrite.h"
#include "driver/host_program.h"
#include "driver/report.h"

static Pieces make_payload(Arena *arena, const Targets *targets, const Product *products, size_t count) {
    size_t size = sizeof(EmbeddedHeader);
    for (size_t i = 0; i < count; i++)
        if (products[i].outputs)
            size += products[i].program->modules.count * sizeof(EmbeddedEntry);
    EmbeddedHeader *header = arena_alloc(arena, size);
    memcpy(header->magic, EMBEDDED_MAGIC, sizeof header->magic);
    header->version = EMBEDDED_VERSION;
    Pieces payload = {0};
    PUSH(arena, payload, (Bytes){header, size});
    for (const Product *product = products; product != products + count; product++) {
        if (!product->outputs)
            continue;
        Pieces bundle = make_bundle(arena, targets, product->outputs);
        EmbeddedEntry entry = {.offset = pad_pieces(arena, &payload, size, BUNDLE_ALIGNMENT),
                               .size = pieces_size(&bundle)};
        size = entry.offset + entry.size;
        FOR_EACH (piece, bundle)
            PUSH(arena, payload, *piece);
        FOR_EACH (module, product->program->modules) {
            embedded_key(module->data, entry.key);
            header->entries[header->count++] = entry;
        }
    }
    header->size = size;
    return payload;
}

static bool check_products(const Options *options, const Product *products, size_t count) {
    bool all_built = true;
    for (const Product *product = products; product != products + count; product++) {
        all_built &= product->outputs != NULL;
        if (!product->outputs && options->keep_going)
            report_warning(product->program->modules.items->name,
                           "left out the whole module; launching its kernels will fail");
    }
    return all_built || options->keep_going;
}

bool post_step(Arena *arena, const Options *options, Input *input, Pieces *output) {
    const char *name = input->file.name;
    Strings findings = check_libraries(arena, input);
    FOR_EACH (finding, findings)
        report_warning(name, "%s", *finding);

    // A build may run the step on a program whose kernels are all in its libraries.
    if (!input->modules.count) {
        if (!findings.count && !links_cuda(arena, &input->elf))
            return report_error(name, "the file holds no CUDA device code, and does not link CUDA");
        report_note(name, "the file holds no CUDA device code, so it is left as it is");
        PUSH(arena, *output, (Bytes){input->file.data, input->file.size});
        return true;
    }
    Programs programs = programs_of(arena, input);
    if (!programs.count)
        return report_error(name, "the file holds no PTX");
    const Product *products = build_programs(arena, options, &programs);
    if (!check_products(options, products, programs.count))
        return false;
    Pieces payload = make_payload(arena, &options->targets, products, programs.count);
    const char *error = embed_in_elf(arena, &input->elf, input->file.data, &payload, output);
    return !error || report_error(name, "%s", error);
}
