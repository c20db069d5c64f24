// Texture and surface objects in both APIs. The runtime API's descriptions are restated as the driver API's.
#include "runtime_stub/api/api.h"
#include "runtime_stub/textures/texture_object.h"

#include <string.h>

Status cuTexObjectCreate(char **handle, const Resource *resource, const Sampling *sampling,
                         const ResourceView *view) {
    TextureDescriptor descriptor;
    REQUIRE(handle, ERROR_INVALID_VALUE);
    TRY(describe_texture(resource, sampling, view, &descriptor));
    TextureRequest request = {false, *resource, *sampling, view ? *view : (ResourceView){0}};
    return texture_object_new(context_of_call(), &request, &descriptor, handle);
}

Status cuSurfObjectCreate(char **handle, const Resource *resource) {
    TextureDescriptor descriptor;
    REQUIRE(handle, ERROR_INVALID_VALUE);
    TRY(describe_surface(resource, &descriptor));
    return texture_object_new(context_of_call(), &(TextureRequest){true, .resource = *resource}, &descriptor,
                              handle);
}

// On NVIDIA it is no error to destroy an object that is not there, and programs rely on that.
Status cuTexObjectDestroy(char *handle) {
    texture_object_destroy(handle);
    return SUCCESS;
}

#define FIND_REQUEST(name, handle, is_surface)                                                               \
    const TextureRequest *name = texture_object_find(handle, is_surface);                                    \
    REQUIRE(name, ERROR_INVALID_VALUE)

Status cuTexObjectGetResourceDesc(Resource *resource, char *handle) {
    FIND_REQUEST(request, handle, false);
    RETURN(resource, request->resource);
}

Status cuSurfObjectGetResourceDesc(Resource *resource, char *handle) {
    FIND_REQUEST(request, handle, true);
    RETURN(resource, request->resource);
}

Status cuTexObjectGetTextureDesc(Sampling *sampling, char *handle) {
    FIND_REQUEST(request, handle, false);
    RETURN(sampling, request->sampling);
}

Status cuTexObjectGetResourceViewDesc(ResourceView *view, char *handle) {
    FIND_REQUEST(request, handle, false);
    RETURN(view, request->view);
}

Status cuDeviceGetTexture1DLinearMaxWidth(size_t *width, int number, unsigned channels, int ordinal) {
    Device *device = NULL;
    TexelFormat format = {number, channels};
    TRY(device_get(ordinal, &device));
    TRY(format_check(format));
    RETURN(width, linear_texture_limit(format));
}

// The runtime API

// What cudaResourceDesc has in both CUDA 12 and 13. The second adds only padding and flags.
typedef struct RuntimeResource {
    int type;
    union {
        Handle array;
        struct {
            char *pointer;
            ChannelDescription channels;
            size_t width, height, pitch;
        };
    };
} RuntimeResource;

enum { READ_ELEMENTS, READ_NORMALISED };

typedef struct RuntimeSampling {
    unsigned address_modes[3], filter, read_mode;
    int is_srgb;
    uint32_t border[4];
    int is_normalised;
    unsigned anisotropy, level_filter;
    float level_bias, least_level, greatest_level;
    int is_exact_trilinear, is_seamless;
} RuntimeSampling;

// CUDA 13's cudaResourceViewDesc has reserved words at its end, and 12's has none.
enum { RUNTIME_VIEW_BYTES = offsetof(ResourceView, reserved) };

static Status restate_resource(const RuntimeResource *given, Resource *resource) {
    REQUIRE(given, ERROR_INVALID_VALUE);
    *resource = (Resource){given->type, .array = given->array};
    if (given->type != RESOURCE_LINEAR && given->type != RESOURCE_PITCHED)
        return SUCCESS;
    resource->width = given->width;
    if (given->type == RESOURCE_PITCHED) {
        resource->height = given->height;
        resource->pitch = given->pitch;
    }
    return format_from_channels(&given->channels, &resource->format);
}

static Status give_resource(RuntimeResource *result, const Resource *resource) {
    RuntimeResource restated = {resource->type, .array = resource->array};
    if (resource->type >= RESOURCE_LINEAR) {
        restated.channels = format_to_channels(resource->format);
        restated.width = resource->width;
        restated.height = resource->height;
        restated.pitch = resource->pitch;
    }
    RETURN(result, restated);
}

static Status check_read_mode(const RuntimeSampling *sampling, TexelFormat format) {
    const FormatInfo *info = format_info(format);
    bool is_integer = info->type <= CHANNEL_SIGNED, is_normalised = sampling->read_mode == READ_NORMALISED;
    REQUIRE(sampling->read_mode <= READ_NORMALISED, ERROR_INVALID_VALUE);
    bool is_like_float = info->type == CHANNEL_FLOAT || info->channel_bits == PACKED_CHANNEL_BITS;
    REQUIRE(is_integer ? !is_normalised || info->channel_bits < 32 : is_normalised != is_like_float,
            ERROR_INVALID_NORM_SETTING);
    REQUIRE(!is_integer || is_normalised || sampling->filter != FILTER_LINEAR, ERROR_INVALID_FILTER_SETTING);
    return SUCCESS;
}

static Sampling restated_sampling(const RuntimeSampling *given) {
    Sampling sampling = {
        .filter = given->filter,
        .flags = (given->read_mode == READ_ELEMENTS ? TEXTURE_AS_INTEGER : 0) |
                 (given->is_normalised ? TEXTURE_NORMALISED : 0) | (given->is_srgb ? TEXTURE_SRGB : 0) |
                 (given->is_exact_trilinear ? TEXTURE_EXACT_TRILINEAR : 0) |
                 (given->is_seamless ? TEXTURE_SEAMLESS : 0),
        .anisotropy = given->anisotropy,
        .level_filter = given->level_filter,
        .level_bias = given->level_bias,
        .least_level = given->least_level,
        .greatest_level = given->greatest_level,
    };
    memcpy(sampling.address_modes, given->address_modes, sizeof sampling.address_modes);
    memcpy(sampling.border, given->border, sizeof sampling.border);
    return sampling;
}

Status cudaCreateTextureObject(char **handle, const RuntimeResource *given,
                               const RuntimeSampling *given_sampling, const void *given_view) {
    Resource resource;
    TexelFormat format;
    ResourceView view = {0};
    TRY(restate_resource(given, &resource));
    TRY(resource_format(&resource, &format));
    REQUIRE(given_sampling, ERROR_INVALID_VALUE);
    TRY(check_read_mode(given_sampling, format));
    Sampling sampling = restated_sampling(given_sampling);
    if (given_view)
        memcpy(&view, given_view, RUNTIME_VIEW_BYTES);
    return cuTexObjectCreate(handle, &resource, &sampling, given_view ? &view : NULL);
}

Status cudaCreateSurfaceObject(char **handle, const RuntimeResource *given) {
    Resource resource;
    TRY(restate_resource(given, &resource));
    return cuSurfObjectCreate(handle, &resource);
}

Status cudaGetTextureObjectResourceDesc(RuntimeResource *resource, char *handle) {
    FIND_REQUEST(request, handle, false);
    return give_resource(resource, &request->resource);
}

Status cudaGetSurfaceObjectResourceDesc(RuntimeResource *resource, char *handle) {
    FIND_REQUEST(request, handle, true);
    return give_resource(resource, &request->resource);
}

Status cudaGetTextureObjectTextureDesc(RuntimeSampling *result, char *handle) {
    FIND_REQUEST(request, handle, false);
    const Sampling *sampling = &request->sampling;
    RuntimeSampling restated = {
        .filter = sampling->filter,
        .read_mode = sampling->flags & TEXTURE_AS_INTEGER ? READ_ELEMENTS : READ_NORMALISED,
        .is_srgb = (sampling->flags & TEXTURE_SRGB) != 0,
        .is_normalised = (sampling->flags & TEXTURE_NORMALISED) != 0,
        .anisotropy = sampling->anisotropy,
        .level_filter = sampling->level_filter,
        .level_bias = sampling->level_bias,
        .least_level = sampling->least_level,
        .greatest_level = sampling->greatest_level,
        .is_exact_trilinear = (sampling->flags & TEXTURE_EXACT_TRILINEAR) != 0,
        .is_seamless = (sampling->flags & TEXTURE_SEAMLESS) != 0,
    };
    memcpy(restated.address_modes, sampling->address_modes, sizeof restated.address_modes);
    memcpy(restated.border, sampling->border, sizeof restated.border);
    RETURN(result, restated);
}

Status cudaGetTextureObjectResourceViewDesc(void *view, char *handle) {
    FIND_REQUEST(request, handle, false);
    REQUIRE(view, ERROR_INVALID_VALUE);
    memcpy(view, &request->view, RUNTIME_VIEW_BYTES);
    return SUCCESS;
}

Status cudaDeviceGetTexture1DLinearMaxWidth(size_t *width, const ChannelDescription *channels, int ordinal) {
    TexelFormat format;
    TRY(format_from_channels(channels, &format));
    return cuDeviceGetTexture1DLinearMaxWidth(width, format.number, format.channels, ordinal);
}
