// Checks a launch, lays out its arguments, and dispatches it.
#include "runtime_stub/launch.h"

#include "runtime_stub/services/services.h"
#include "runtime_stub/support.h"
#include "runtime_stub/textures/texture_reference.h"
#include "runtime_stub/thread.h"

#include <string.h>

enum {
    // The command processor reads arguments a cache line at a time.
    ARGUMENT_ALIGNMENT = 64,
    // A stack limit is chosen for NVIDIA's frames. AMD's calling convention saves many more registers in
    // them.
    STACK_SCALE = 8,
    // A wave may have 8191 KiB of scratch memory.
    MAX_WAVE_SCRATCH = 8191 << 10,
    // The waves of one compute unit that may have scratch memory at once.
    SCRATCH_SLOTS = 32,
};

// ROCr takes a device's scratch memory from a range of at least this size, and runs fewer waves if need be.
#define SCRATCH_RANGE_BYTES (UINT64_C(4) << 30)

static unsigned threads_of(Dim3 block) {
    return block.x * block.y * block.z;
}

static const CodeKernel *variant_for(const Function *function, unsigned threads) {
    return function->code->narrow && threads <= NARROW_THREADS ? function->code->narrow : function->code;
}

Status function_check_shared(const Function *function, size_t shared_bytes) {
    const Device *device = function->context->device;
    size_t needed = function->code->lds_bytes + shared_bytes;
    if (needed > device->lds_bytes)
        return complain(ERROR_INVALID_VALUE, "kernel %s needs %zu bytes of shared memory, and %s has %zu",
                        function->code->name, needed, device->target.processor->name, device->lds_bytes);
    return SUCCESS;
}

static uint32_t scratch_bytes(const CodeKernel *code, const Context *context) {
    size_t stack = code->dynamic_stack ? STACK_SCALE * context->limits[LIMIT_STACK] : 0;
    return (uint32_t)MIN(code->scratch_bytes + stack, MAX_WAVE_SCRATCH / code->wave_size);
}

static size_t scratch_slots(const Device *device, size_t wave_bytes) {
    return MIN(SCRATCH_SLOTS, SCRATCH_RANGE_BYTES / device->compute_units / roundup(wave_bytes, 1024));
}

unsigned function_occupancy(const Function *function, unsigned threads, size_t shared_bytes) {
    const Device *device = function->context->device;
    const Processor *processor = device->target.processor;
    const CodeKernel *code = variant_for(function, threads);
    if (!threads || threads > code->max_threads || code->lds_bytes + shared_bytes > device->lds_bytes)
        return 0;
    // A register holds a value for each of the processor's native lanes, so a wider wave takes two.
    unsigned vgprs = MAX(code->vgprs, 1) * MAX(code->wave_size / processor->wave_size, 1);
    unsigned waves = waves_per_simd(processor, vgprs, code->sgprs);
    unsigned units = code->spans_workgroup_processor ? device->units_per_multiprocessor : 1;
    size_t lds = roundup(code->lds_bytes + shared_bytes, processor->simd->lds_granule);
    size_t block_waves = howmany(threads, code->wave_size);
    size_t blocks = (size_t)units * device->simds_per_unit * waves / block_waves;
    size_t scratch = (size_t)scratch_bytes(code, function->context) * code->wave_size;
    if (scratch)
        blocks = MIN(blocks, MAX(units * scratch_slots(device, scratch) / block_waves, 1));
    blocks = MIN(blocks, (size_t)units * BLOCKS_PER_COMPUTE_UNIT);
    if (lds)
        blocks = MIN(blocks, units * device->lds_bytes / lds);
    return (unsigned)blocks * (device->units_per_multiprocessor / units);
}

static bool is_possible_shape(Dim3 grid, Dim3 block) {
    return grid.x - 1 < INT32_MAX && grid.y - 1 < MAX_GRID_HEIGHT && grid.z - 1 < MAX_GRID_HEIGHT &&
           block.x - 1 < MAX_BLOCK_THREADS && block.y - 1 < MAX_BLOCK_THREADS &&
           block.z - 1 < MAX_BLOCK_DEPTH && threads_of(block) <= MAX_BLOCK_THREADS;
}

Status launch_check(const Function *function, const Launch *launch) {
    const CodeKernel *code = function->code;
    Dim3 grid = launch->grid, block = launch->block;
    REQUIRE(is_possible_shape(grid, block),
            thread.call->api == API_RUNTIME_12 ? ERROR_INVALID_CONFIGURATION : ERROR_INVALID_VALUE);
    REQUIRE(threads_of(block) <= code->max_threads, ERROR_INVALID_VALUE);
    REQUIRE(!code->required_block[0] || !memcmp(code->required_block, &block, sizeof block),
            ERROR_INVALID_VALUE);
    REQUIRE(launch->parameters || launch->packed || !code->parameter_count, ERROR_INVALID_VALUE);
    // The kernel's own LDS includes what the compiler added, so it does not count against CUDA's default.
    REQUIRE(launch->shared_bytes <=
                (function->has_opted_in ? function->opted_shared_bytes : DEFAULT_SHARED_BYTES),
            ERROR_INVALID_VALUE);
    TRY(function_check_shared(function, launch->shared_bytes));
    if (code->scratch_bytes > MAX_WAVE_SCRATCH / code->wave_size)
        return complain(ERROR_LAUNCH_OUT_OF_RESOURCES,
                        "kernel %s needs %u bytes of local memory; the limit is %u", code->name,
                        code->scratch_bytes, MAX_WAVE_SCRATCH / code->wave_size);
    if (!code->ptx_target && grid.x > UINT32_MAX / block.x)
        return complain(ERROR_INVALID_VALUE, "a HIP kernel's grid is at most 2^32 - 1 threads wide");
    if (launch->is_cooperative) {
        uint64_t resident = function_occupancy(function, threads_of(block), launch->shared_bytes);
        REQUIRE((uint64_t)grid.x * grid.y * grid.z <= resident * function->context->device->multiprocessors,
                ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    }
    return SUCCESS;
}

void launch_pack(const CodeKernel *code, const Launch *launch, char *packed) {
    if (!launch->parameters && launch->packed) {
        size_t given = code->parameter_bytes - MIN(launch->missing_bytes, code->parameter_bytes);
        memcpy(packed, launch->packed, given);
        memset(packed + given, 0, code->parameter_bytes - given);
    }
    for (uint32_t index = 0; launch->parameters && index < code->parameter_count; index++)
        memcpy(packed + code->parameters[index].offset, launch->parameters[index],
               code->parameters[index].size);
}

static void write_hidden_arguments(char *hidden, const Function *function, const Launch *launch,
                                   uint64_t first_block, const char *block) {
    uint16_t group_size[] = {(uint16_t)launch->block.x, (uint16_t)launch->block.y, (uint16_t)launch->block.z};
    uint16_t dimensions = 3;
    uint32_t shared_bytes = (uint32_t)launch->shared_bytes;
    memcpy(hidden + HIDDEN_BLOCK_COUNT, &launch->grid, sizeof launch->grid);
    memcpy(hidden + HIDDEN_GROUP_SIZE, group_size, sizeof group_size);
    memcpy(hidden + HIDDEN_BLOCK_OFFSET, &first_block, sizeof first_block);
    hidden[HIDDEN_DEVICE_MEMORY_ONLY] = (char)(function->code->ptx_target && memory_is_all_private());
    memcpy(hidden + HIDDEN_GRID_DIMS, &dimensions, sizeof dimensions);
    memcpy(hidden + HIDDEN_LAUNCH_BLOCK, (const void *)&block, sizeof block);
    memcpy(hidden + HIDDEN_DYNAMIC_LDS_SIZE, &shared_bytes, sizeof shared_bytes);
}

// Dispatches `width` blocks of each row of the grid, from `first_block` on.
static Status dispatch(Queue *queue, const Function *function, const Launch *launch,
                       const LaunchBlock *services, uint32_t first_block, uint32_t width) {
    const CodeKernel *code = variant_for(function, threads_of(launch->block));
    size_t hidden = roundup(code->parameter_bytes, 8);
    size_t block_at = roundup(MAX(hidden + HIDDEN_SIZE, code->kernarg_bytes), 8);
    char *arguments = NULL;
    TRY(queue_reserve(queue, block_at + (services ? sizeof *services : 0),
                      MAX(code->kernarg_alignment, ARGUMENT_ALIGNMENT), &arguments));
    launch_pack(code, launch, arguments);
    if (code->kernarg_bytes > hidden) {
        memset(arguments + hidden, 0, HIDDEN_SIZE);
        // Version 4 has another layout, in which a launch like ours sets nothing.
        if (function->module->code.version >= 5)
            write_hidden_arguments(arguments + hidden, function, launch, first_block,
                                   services ? arguments + block_at : NULL);
    }
    if (services)
        memcpy(arguments + block_at, services, sizeof *services);
    queue_dispatch(queue, &(hsa_kernel_dispatch_packet_t){
                              .workgroup_size_x = (uint16_t)launch->block.x,
                              .workgroup_size_y = (uint16_t)launch->block.y,
                              .workgroup_size_z = (uint16_t)launch->block.z,
                              .grid_size_x = width * launch->block.x,
                              .grid_size_y = launch->grid.y * launch->block.y,
                              .grid_size_z = launch->grid.z * launch->block.z,
                              .private_segment_size = scratch_bytes(code, function->context),
                              .group_segment_size = code->lds_bytes + (uint32_t)launch->shared_bytes,
                              .kernel_object =
                                  code == function->code ? function->descriptor : function->narrow_descriptor,
                              .kernarg_address = arguments,
                          });
    char *flag = arguments + hidden + HIDDEN_DEVICE_MEMORY_ONLY;
    if (code->kernarg_bytes > hidden && *flag)
        queue->steps[(queue->submitted - 1) % QUEUE_STEPS].device_memory_only = flag;
    return SUCCESS;
}

// Two cooperative grids could each hold half of the device and wait for the rest, so each follows the last.
static Status follow_cooperative_grids(Queue *queue) {
    Ticket *last = &queue->device->last_cooperative_grid, followed;
    do {
        followed = *last;
        TRY(queue_follow(queue, followed));
        TRY(queue_reserve(queue, 0, 1, NULL));
    } while (last->queue != followed.queue || last->step != followed.step);
    return SUCCESS;
}

Status launch_run(Queue *queue, const Function *function, const Launch *launch) {
    LaunchBlock block;
    uint32_t services = function->code->services;
    if (function->module->references.count)
        TRY(references_prepare(function->module, queue));
    if (services)
        TRY(services_prepare(function->context, queue, services, launch->is_cooperative, &block));
    if (launch->is_cooperative)
        TRY(follow_cooperative_grids(queue));
    uint32_t most = UINT32_MAX / launch->block.x;
    for (uint64_t first = 0; first < launch->grid.x; first += most)
        TRY(dispatch(queue, function, launch, services ? &block : NULL, (uint32_t)first,
                     (uint32_t)MIN(most, launch->grid.x - first)));
    if (launch->is_cooperative)
        queue->device->last_cooperative_grid = queue_tail(queue);
    return SUCCESS;
}
