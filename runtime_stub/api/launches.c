// The many ways to launch a kernel.
#include "runtime_stub/api/api.h"

Status launch_complete(Launch *launch, Context *context, void **extra) {
    Function *function = NULL;
    TRY(function_get(launch->function, context, &function));
    launch->function = function->object.handle;
    size_t packed_size = 0;
    for (; extra && (uintptr_t)extra[0] != EXTRA_END; extra += 2) {
        REQUIRE((uintptr_t)extra[0] <= EXTRA_BUFFER_SIZE && !launch->parameters, ERROR_INVALID_VALUE);
        if ((uintptr_t)extra[0] == EXTRA_BUFFER)
            launch->packed = extra[1];
        else if (extra[1])
            packed_size = *(size_t *)extra[1];
    }
    REQUIRE(!launch->packed || packed_size || !function->code->parameter_bytes, ERROR_INVALID_VALUE);
    launch->missing_bytes =
        function->code->parameter_bytes - MIN(packed_size, function->code->parameter_bytes);
    REQUIRE(!context || function->context == context, ERROR_INVALID_HANDLE);
    return launch_check(function, launch);
}

Status submit_launch(Launch launch, Handle handle, void **extra) {
    Stream *stream = NULL;
    TRY(stream_get(handle, &stream));
    Command command = {COMMAND_LAUNCH, .launch = launch};
    TRY(launch_complete(&command.launch, stream->object.owner, extra));
    return stream_submit(stream, &command);
}

Status cudaLaunchKernel(Handle function, Dim3 grid, Dim3 block, void **parameters, size_t shared_bytes,
                        Handle stream) {
    return submit_launch((Launch){function, grid, block, shared_bytes, .parameters = parameters}, stream,
                         NULL);
}

Status cudaLaunchCooperativeKernel(Handle function, Dim3 grid, Dim3 block, void **parameters,
                                   size_t shared_bytes, Handle stream) {
    return submit_launch((Launch){function, grid, block, shared_bytes, parameters, .is_cooperative = true},
                         stream, NULL);
}

Status cuLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                      unsigned block_y, unsigned block_z, unsigned shared_bytes, Handle stream,
                      void **parameters, void **extra) {
    Dim3 grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
    return submit_launch((Launch){function, grid, block, shared_bytes, .parameters = parameters}, stream,
                         extra);
}

Status cuLaunchCooperativeKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 Handle stream, void **parameters) {
    return cudaLaunchCooperativeKernel(function, (Dim3){grid_x, grid_y, grid_z},
                                       (Dim3){block_x, block_y, block_z}, parameters, shared_bytes, stream);
}

// Launches with attributes

enum {
    ATTRIBUTE_COOPERATIVE = 2,
    ATTRIBUTE_CLUSTER_SHAPE = 4,
    ATTRIBUTE_PROGRAMMATIC_EVENT = 7,
    ATTRIBUTE_COMPLETION_EVENT = 12,
    ATTRIBUTE_DEVICE_UPDATABLE = 13,
    LAST_ATTRIBUTE = 16,
};

typedef struct LaunchAttribute {
    unsigned name;
    union {
        int flag;
        Dim3 shape;
        Handle event;
        char bytes[64];
    };
} LaunchAttribute;

// An event that may fire once the kernel has started is recorded at its end. The other attributes concern
// caches, priorities and overlap, and change no result.
static Status launch_with(Launch launch, Handle stream, const LaunchAttribute *attributes, unsigned count,
                          void **extra) {
    REQUIRE(attributes || !count, ERROR_INVALID_VALUE);
    for (const LaunchAttribute *attribute = attributes; count && attribute < attributes + count;
         attribute++) {
        REQUIRE(attribute->name <= LAST_ATTRIBUTE, ERROR_INVALID_VALUE);
        if (attribute->name == ATTRIBUTE_COOPERATIVE)
            launch.is_cooperative = attribute->flag;
        if (attribute->name == ATTRIBUTE_CLUSTER_SHAPE &&
            (attribute->shape.x > 1 || attribute->shape.y > 1 || attribute->shape.z > 1))
            return unsupported_form("clusters");
        if (attribute->name == ATTRIBUTE_DEVICE_UPDATABLE && attribute->flag)
            return unsupported_form("a node that the device updates");
    }
    TRY(submit_launch(launch, stream, extra));
    for (unsigned index = 0; index < count; index++)
        if (attributes[index].name == ATTRIBUTE_PROGRAMMATIC_EVENT ||
            attributes[index].name == ATTRIBUTE_COMPLETION_EVENT)
            TRY(cuEventRecord(attributes[index].event, stream));
    return SUCCESS;
}

// The driver API's size is 32 bits wide, and is followed by padding.
typedef struct LaunchConfiguration {
    Dim3 grid, block;
    union {
        size_t shared_bytes;
        unsigned driver_shared_bytes;
    };
    Handle stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfiguration;

Status cudaLaunchKernelExC(const LaunchConfiguration *given, Handle function, void **parameters) {
    REQUIRE(given, ERROR_INVALID_VALUE);
    return launch_with(
        (Launch){function, given->grid, given->block, given->shared_bytes, .parameters = parameters},
        given->stream, given->attributes, given->attribute_count, NULL);
}

Status cuLaunchKernelEx(const LaunchConfiguration *given, Handle function, void **parameters, void **extra) {
    REQUIRE(given, ERROR_INVALID_VALUE);
    return launch_with(
        (Launch){function, given->grid, given->block, given->driver_shared_bytes, .parameters = parameters},
        given->stream, given->attributes, given->attribute_count, extra);
}

// kernel<<<...>>>(arguments) pushes its configuration and then calls the host stub, which pops it. An
// argument may itself launch a kernel, hence the stack.

enum { MAX_NESTED_CONFIGURATIONS = 16 };
static _Thread_local struct {
    unsigned count;
    LaunchConfiguration items[MAX_NESTED_CONFIGURATIONS];
} configurations;

// A result other than zero skips the launch.
unsigned push_configuration(Dim3 grid, Dim3 block, size_t shared_bytes, Handle stream) {
    // An argument that throws leaves its configuration behind, so the oldest make way.
    configurations.items[configurations.count++ % MAX_NESTED_CONFIGURATIONS] =
        (LaunchConfiguration){grid, block, {shared_bytes}, .stream = stream};
    return 0;
}

Status pop_configuration(Dim3 *grid, Dim3 *block, size_t *shared_bytes, Handle *stream) {
    if (!configurations.count) {
        *grid = *block = (Dim3){0}; // clang's stub launches whatever this returns
        *shared_bytes = *stream = 0;
        return thread.last_error = ERROR_MISSING_CONFIGURATION;
    }
    const LaunchConfiguration *top =
        &configurations.items[--configurations.count % MAX_NESTED_CONFIGURATIONS];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return SUCCESS;
}
