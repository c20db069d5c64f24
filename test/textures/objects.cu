// Making texture and surface objects, reading their descriptions back, and what is refused.
// RUN: %check-program %t %nvcc %s
#include "../runtime/Inputs/expect.h"

#include <string.h>

static const cudaError_t INVALID = cudaErrorInvalidValue;

static cudaError_t create(cudaResourceDesc resource, cudaTextureDesc sampling = {},
                          const cudaResourceViewDesc *view = nullptr) {
    cudaTextureObject_t texture;
    cudaError_t error = cudaCreateTextureObject(&texture, &resource, &sampling, view);
    return error ? error : cudaDestroyTextureObject(texture);
}

template <class T> static cudaResourceDesc linear(void *pointer, size_t size) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {pointer, cudaCreateChannelDesc<T>(), size};
    return resource;
}

static cudaResourceDesc pitched(void *pointer, size_t width, size_t height, size_t pitch) {
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {pointer, cudaCreateChannelDesc<float>(), width, height, pitch};
    return resource;
}

template <class T> static cudaResourceDesc new_array(unsigned flags = 0) {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    OK(cudaMallocArray(&resource.res.array.array, &format, 8, 4, flags));
    return resource;
}

static void memory(char *device) {
    OK(create(linear<float>(device, 4096)));
    OK(create(linear<float>(device + 512, 6)));
    FAILS(create(linear<float>(device + 4, 64)), INVALID);
    FAILS(create(linear<float>(device + 16, 64)), INVALID);
    FAILS(create(linear<float>(device + 256, 64)), INVALID);
    OK(create(linear<float>(device, 0)));
    OK(create(linear<float>(device, 8192)));
    FAILS(create(linear<float>(nullptr, 64)), INVALID);
    FAILS(create(linear<float>(nullptr, 0)), INVALID);
    FAILS(create(linear<char>(device, (1 << 30) + 1)), INVALID);
    FAILS(create(linear<float3>(device, 48)), cudaErrorInvalidChannelDescriptor);
    OK(create(pitched(device, 8, 4, 32)));
    FAILS(create(pitched(device, 8, 4, 48)), INVALID);
    OK(create(pitched(device, 9, 4, 32)));
    FAILS(create(pitched(device + 32, 8, 4, 32)), INVALID);
    OK(create(pitched(device, 0, 4, 32)));
    OK(create(pitched(device, 8, 0, 32)));
    OK(create(pitched(device, 8, 200, 32)));
    FAILS(create(pitched(device, 8, 65001, 32)), INVALID);
    FAILS(create({cudaResourceTypeArray}), cudaErrorInvalidResourceHandle);
    FAILS(create({cudaResourceTypeMipmappedArray}), cudaErrorInvalidResourceHandle);
    FAILS(create({cudaResourceType(7)}), INVALID);
}

static void sampling(char *device) {
    cudaTextureDesc filtered = {}, normalised = {}, seamless = {}, bad_mode = {}, bad_filter = {}, mixed = {};
    filtered.filterMode = mixed.mipmapFilterMode = cudaFilterModeLinear;
    normalised.readMode = cudaReadModeNormalizedFloat;
    seamless.seamlessCubemap = 1;
    bad_mode.addressMode[1] = cudaTextureAddressMode(4);
    bad_filter.filterMode = cudaTextureFilterMode(2);
    FAILS(create(new_array<unsigned char>(), filtered), cudaErrorInvalidFilterSetting);
    FAILS(create(new_array<int>(), filtered), cudaErrorInvalidFilterSetting);
    FAILS(create(linear<int>(device, 64), filtered), cudaErrorInvalidFilterSetting);
    OK(create(new_array<int>(), mixed));
    FAILS(create(new_array<int>(), normalised), cudaErrorInvalidNormSetting);
    FAILS(create(new_array<float>(), normalised), cudaErrorInvalidNormSetting);
    cudaResourceDesc halves = linear<short>(device, 64);
    halves.res.linear.desc = cudaCreateChannelDescHalf();
    FAILS(create(halves, normalised), cudaErrorInvalidNormSetting);
    halves.res.linear.desc = cudaCreateChannelDesc<cudaChannelFormatKindUnsignedNormalized8X4>();
    FAILS(create(halves), cudaErrorInvalidNormSetting);
    FAILS(create(new_array<float>(), seamless), INVALID);
    FAILS(create(new_array<float>(), bad_mode), INVALID);
    FAILS(create(new_array<float>(), bad_filter), INVALID);

    cudaResourceDesc words = new_array<unsigned>();
    cudaResourceViewDesc view = {cudaResViewFormatUnsignedChar4, 8, 4};
    OK(create(words, {}, &view));
    FAILS(create(words, normalised, &view), cudaErrorInvalidNormSetting);
    OK(create(linear<unsigned>(device, 64), {}, &view));
    view.format = cudaResViewFormatNone;
    FAILS(create(words, {}, &view), INVALID);
    view.format = cudaResViewFormatFloat2;
    FAILS(create(words, {}, &view), INVALID);
    view = {cudaResViewFormatFloat1, 4, 4};
    FAILS(create(words, {}, &view), INVALID);
    view = {cudaResViewFormatFloat1, 8, 4, 0, 0, 1};
    FAILS(create(words, {}, &view), INVALID);
    view = {cudaResViewFormatFloat1, 8, 4, 0, 0, 0, 0, 1};
    FAILS(create(words, {}, &view), INVALID);
}

static void descriptions(char *device) {
    cudaResourceDesc resource = new_array<uchar4>(cudaArraySurfaceLoadStore), given;
    cudaTextureDesc how = {{cudaAddressModeWrap, cudaAddressModeBorder, cudaAddressModeMirror},
                           cudaFilterModeLinear, cudaReadModeNormalizedFloat, 1, {1, 2, 3, 4}, 0, 40,
                           cudaFilterModeLinear, 0.3f, 1, 2, 1}, given_how;
    cudaResourceViewDesc view = {cudaResViewFormatSignedChar4, 8, 4}, given_view;
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &how, &view));
    OK(cudaGetTextureObjectResourceDesc(&given, texture));
    TRUE(given.resType == cudaResourceTypeArray && given.res.array.array == resource.res.array.array);
    OK(cudaGetTextureObjectTextureDesc(&given_how, texture));
    // NVIDIA's runtime does not give the border back.
    if (!is_simulated())
        memcpy(given_how.borderColor, how.borderColor, sizeof how.borderColor);
    for (size_t word = 0; word < sizeof how / sizeof(int); word++)
        EXPECT(((int *)&given_how)[word], ((int *)&how)[word]);
    OK(cudaGetTextureObjectResourceViewDesc(&given_view, texture));
    TRUE(given_view.format == view.format && given_view.width == 8 && given_view.height == 4);
    OK(cudaDestroyTextureObject(texture));
    FAILS(cudaGetTextureObjectResourceDesc(&given, texture), INVALID);
    OK(cudaDestroyTextureObject(texture));
    OK(cudaDestroyTextureObject(0));

    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &resource));
    OK(cudaGetSurfaceObjectResourceDesc(&given, surface));
    TRUE(given.resType == cudaResourceTypeArray && given.res.array.array == resource.res.array.array);
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaDestroySurfaceObject(0));
    resource = new_array<float>();
    OK(cudaCreateSurfaceObject(&surface, &resource));
    resource = pitched(device, 7, 4, 64);
    FAILS(cudaCreateSurfaceObject(&surface, &resource), INVALID);

    how = {};
    OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
    OK(cudaGetTextureObjectResourceDesc(&given, texture));
    TRUE(given.resType == cudaResourceTypePitch2D && given.res.pitch2D.devPtr == device);
    TRUE(given.res.pitch2D.width == 7 && given.res.pitch2D.height == 4 && given.res.pitch2D.pitchInBytes == 64);
    TRUE(given.res.pitch2D.desc.x == 32 && given.res.pitch2D.desc.f == cudaChannelFormatKindFloat);
    OK(cudaGetTextureObjectTextureDesc(&given_how, texture));
    EXPECT(given_how.readMode, cudaReadModeElementType);
    OK(cudaGetTextureObjectResourceViewDesc(&given_view, texture));
    FAILS(cudaCreateTextureObject(&texture, nullptr, &how, nullptr), INVALID);
}

// A handle may differ from lane to lane.
__global__ void fetch_each(const cudaTextureObject_t *textures, int *values) {
    values[threadIdx.x] = tex1Dfetch<int>(textures[threadIdx.x], threadIdx.x);
}

static void many(char *device) {
    enum { COUNT = 600 };
    static cudaTextureObject_t textures[COUNT];
    static int values[1024];
    for (int i = 0; i < 1024; i++)
        values[i] = i + 1;
    OK(cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice));
    for (int i = 0; i < COUNT; i++) {
        cudaResourceDesc resource = linear<int>(device + i % 3 * 512, 2000);
        cudaTextureDesc how = {};
        OK(cudaCreateTextureObject(&textures[i], &resource, &how, nullptr));
    }
    cudaTextureObject_t *handles;
    int *results;
    OK(cudaMalloc(&handles, sizeof textures));
    OK(cudaMalloc(&results, sizeof values));
    OK(cudaMemcpy(handles, textures, sizeof textures, cudaMemcpyHostToDevice));
    fetch_each<<<1, COUNT>>>(handles, results);
    for (cudaTextureObject_t texture : textures)
        OK(cudaDestroyTextureObject(texture));
    OK(cudaMemcpy(values, results, sizeof values, cudaMemcpyDeviceToHost));
    for (int i = 0; i < COUNT; i++)
        EXPECT(values[i], i < 500 ? i % 3 * 128 + i + 1 : 0);
}

int main() {
    char *device;
    OK(cudaMalloc(&device, 4096));
    memory(device);
    sampling(device);
    descriptions(device);
    many(device);
    OK(cudaDeviceReset());
    return finish();
}
