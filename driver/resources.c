// Describes kernels from their code object's metadata.
#include "driver/resources.h"

#include "abi/launch.h"
#include "driver/program.h"

unsigned kernel_occupancy(const CodeObject *object, const CodeKernel *kernel) {
    Target target;
    return target_parse(&target, object->target)
               ? 0
               : waves_per_simd(target.processor, kernel->vgprs, kernel->sgprs);
}

static void print_use(FILE *stream, const CodeObject *object, const CodeKernel *kernel) {
    fprintf(stream, "%u VGPRs, %u SGPRs, %u bytes LDS, %u bytes scratch", kernel->vgprs, kernel->sgprs,
            kernel->lds_bytes, kernel->scratch_bytes);
    if (kernel->dynamic_stack)
        fputs(" and a dynamic stack", stream);
    if (kernel->spilled_vgprs)
        fprintf(stream, " (%u VGPRs spilled)", kernel->spilled_vgprs);
    fprintf(stream, ", occupancy %u waves/SIMD\n", kernel_occupancy(object, kernel));
}

void print_resources(FILE *stream, const char *prefix, const CodeObject *object) {
    Arena arena = {0};
    for (const CodeKernel *kernel = object->kernels; kernel != object->kernels + object->kernel_count;
         kernel++) {
        const char *name = demangle(&arena, kernel->name);
        fprintf(stream, "%s%s: ", prefix, name);
        print_use(stream, object, kernel);
        if (kernel->narrow) {
            fprintf(stream, "%s%s, up to %d threads: ", prefix, name, NARROW_THREADS);
            print_use(stream, object, kernel->narrow);
        }
    }
    for (size_t i = 0; i < object->missing_count; i++)
        fprintf(stream, "%s%s: left out: %s\n", prefix, demangle(&arena, object->missing[i].name),
                object->missing[i].reason);
    arena_free(&arena);
}
