// Any bytes as an input file: its format, its containers, and the PTX that they decompress to.
#include <stdlib.h>
#include <string.h>

#include "driver/host_program.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Input input = {.file = {.name = "input", .data = (uint8_t *)data, .size = size}};
    if (!identify_input(&arena, &input)) {
        if (input.is_linked) {
            has_static_cudart(&arena, &input.elf);
            links_cuda(&arena, &input.elf);
        }
        const EmbeddedHeader *code = embedded_code(&input.elf);
        Programs programs = programs_of(&arena, &input);
        FOR_EACH (program, programs) {
            for (unsigned rank = RANK_NEWEST; rank; rank = older_rank(program, rank)) {
                const PtxImage *image = choose_image(program->modules.items, rank);
                Arena text = {0};
                Source source;
                // ASan takes long to map a large block, and no short input fills one.
                bool is_slow = image->size > 1 << 20 && image->size <= MAX_PTX_SIZE;
                if (!is_slow && !read_image_text(&text, image, &source) && source.text[source.size])
                    abort();
                arena_free(&text);
            }
            if (code && is_container(program->modules.items->data, program->modules.items->size))
                embedded_entry(code, program->modules.items->data);
        }
    }
    arena_free(&arena);
    return 0;
}
