// Works from the finished code objects, so it says the same of those that came from the cache.
#include "driver/verbose.h"

#include "driver/report.h"
#include "driver/resources.h"

static void describe_choice(Arena *arena, const Options *options, const Container *module, unsigned rank) {
    const PtxImage *taken = choose_image(module, rank), *newest = choose_image(module, RANK_NEWEST);
    if (!taken->sm)
        return;
    fprintf(stderr, "%s: took the PTX for %s", module->name, image_arch(arena, taken));
    if (taken != newest && !options->ptx_arch)
        fprintf(stderr, ", since that for %s does not compile", image_arch(arena, newest));
    fputc('\n', stderr);
}

void describe_product(Arena *arena, const Options *options, const Product *product) {
    FOR_EACH (module, product->program->modules)
        describe_choice(arena, options, module, product->rank);
    if (!product->outputs || options->emit == EMIT_CODEGEN_TEXT)
        return;
    for (uint32_t i = 0; i < options->targets.count; i++) {
        CodeObject object;
        const char *error = code_object_read(&object, product->outputs[i].data, product->outputs[i].size);
        if (error)
            report_warning(NULL, "cannot read the code object back: %s", error);
        else
            print_resources(stderr, arena_format(arena, "%s: ", options->targets.items[i].id), &object);
        code_object_free(&object);
    }
}
