// Surface loads, stores and reductions, inside and outside the bounds.
// RUN: %check-program %t %nvcc --extended-lambda %s | diff - <(cat %S/Inputs/surfaces.expected{,})
#include "Inputs/trials.h"

struct Surface {
    cudaResourceDesc resource;
    cudaSurfaceObject_t handle;

    Surface(cudaChannelFormatDesc format, cudaExtent size, unsigned flags = 0)
        : resource(array_of(format, size, flags | cudaArraySurfaceLoadStore)) {
        OK(cudaCreateSurfaceObject(&handle, &resource));
    }

    void print_contents() const {
        size_t bytes;
        cudaMemcpy3DParms copy = {};
        copy.srcArray = resource.res.array.array, copy.kind = cudaMemcpyDeviceToHost;
        copy.extent = extent_of(copy.srcArray, &bytes);
        std::vector<char> contents(bytes * copy.extent.width * copy.extent.height * copy.extent.depth);
        copy.dstPtr = {contents.data(), bytes * copy.extent.width, copy.extent.width, copy.extent.height};
        OK(cudaMemcpy3D(&copy));
        print_hash(contents.data(), contents.size());
    }
};

#define WRITE(surface, points, ...)                                                                          \
    do {                                                                                                     \
        READ(int, (surface).handle, points, __VA_ARGS__; return 0);                                          \
        (surface).print_contents();                                                                          \
    } while (0)
#define REDUCE(surface, points, text)                                                                        \
    WRITE(surface, points, asm volatile(text ::"l"(t), "r"(p.i), "r"(p.j), "r"(p.k), "r"(p.l * 0x1234567), "r"(p.i * 4), "r"(p.i * 8), "l"(p.l * 0x123456789LL)))

template <cudaSurfaceBoundaryMode mode> void bounds() {
    Surface row(cudaCreateChannelDesc<char>(), {21, 0, 0}), plane(cudaCreateChannelDesc<uint4>(), {3, 7, 0});
    Surface volume(cudaCreateChannelDesc<float>(), {5, 6, 7}), narrow(cudaCreateChannelDesc<char>(), {3, 2, 0});
    Surface rows(cudaCreateChannelDesc<short>(), {9, 0, 5}, cudaArrayLayered);
    Surface planes(cudaCreateChannelDesc<float2>(), {4, 5, 6}, cudaArrayLayered);
    Surface cube(cudaCreateChannelDesc<int>(), {4, 4, 6}, cudaArrayCubemap);
    auto near = points_near({1, 1, 1}, false);
    printf("loads:");
    TRIAL(int, row.handle, near, return surf1Dread<char>(t, p.i * 3, mode));
    TRIAL(int, row.handle, near, return surf1Dread<int>(t, p.i * 4, mode));
    TRIAL(uint4, plane.handle, near, return surf2Dread<uint4>(t, p.i * 16, p.j, mode));
    TRIAL(uchar4, plane.handle, near, return surf2Dread<uchar4>(t, p.i * 4, p.j, mode));
    TRIAL(int, narrow.handle, near, return surf2Dread<int>(t, p.i * 4, p.j, mode));
    TRIAL(long long, volume.handle, near, return surf3Dread<long long>(t, p.i * 8, p.j, p.k, mode));
    TRIAL(short2, rows.handle, near, return surf1DLayeredread<short2>(t, p.i * 4, p.j, mode));
    TRIAL(longlong2, planes.handle, near, return surf2DLayeredread<longlong2>(t, p.i * 16, p.j, p.k + 65536, mode));
    TRIAL(int, cube.handle, near, return surfCubemapread<int>(t, p.i * 4, p.j, p.k, mode));
    // Threads that meet at a texel store the same value.
    printf("\nstores:");
    WRITE(row, near, surf1Dwrite<char>(7, t, p.i * 3, mode));
    WRITE(plane, near, surf2Dwrite(make_ushort4(1, 2, 3, 4), t, p.i * 8, p.j, mode));
    WRITE(volume, near, surf3Dwrite(1.5f, t, p.i * 4, p.j, p.k, mode));
    WRITE(rows, near, surf1DLayeredwrite(make_uchar2(5, 6), t, p.i * 2, p.j, mode));
    WRITE(planes, near, surf2DLayeredwrite(make_float4(1, 2, 3, 4), t, p.i * 16, p.j, p.k, mode));
    WRITE(cube, near, surfCubemapwrite(9, t, p.i * 4, p.j, p.k, mode));
    puts("");
}

void formatted() {
    int next = 0;
    auto values = points_of([&] { return Point{uniform(-1.2f, 1.2f), odd_float(), uniform(0, 1), from_bits((int)random_bits() >> next % 32), next++}; });
    printf("formatted:");
    for (auto format : {cudaCreateChannelDesc<uchar4>(), cudaCreateChannelDesc<char4>(), cudaCreateChannelDesc<short4>(),
                        cudaCreateChannelDesc<ushort2>(), cudaCreateChannelDescHalf4(), cudaCreateChannelDesc<float4>(),
                        cudaCreateChannelDesc<float2>(), cudaCreateChannelDesc<int>(), cudaCreateChannelDesc<char>(),
                        cudaCreateChannelDescHalf(), cudaCreateChannelDesc<cudaChannelFormatKindUnsignedNormalized8X4>(),
                        cudaCreateChannelDesc<cudaChannelFormatKindSignedNormalized8X4>(),
                        cudaCreateChannelDesc<cudaChannelFormatKindUnsignedNormalized16X4>(),
                        cudaCreateChannelDesc<cudaChannelFormatKindSignedNormalized16X4>(),
                        cudaCreateChannelDesc<cudaChannelFormatKindUnsignedNormalized1010102>()}) {
        Surface surface(format, {POINTS - 6, 2, 0});
        WRITE(surface, values, asm volatile("sust.p.2d.v4.b32.zero [%0, {%1, 1}], {%2, %3, %4, %5};" ::"l"(t), "r"(p.i), "f"(p.w), "f"(p.x), "f"(p.y), "f"(p.z)));
    }
    puts("");
}

void reductions() {
    auto near = points_near({1, 1, 1}, false);
    printf("reductions:");
    for (auto kind : {cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned}) {
        Surface words({32, 0, 0, 0, kind}, {7, 5, 0}), pairs({32, 32, 0, 0, kind}, {3, 4, 5});
        REDUCE(words, near, "sured.b.add.2d.u32.clamp [%0, {%5, %2}], %4;");
        REDUCE(words, near, "sured.b.min.2d.s32.zero [%0, {%5, %2}], %4;");
        REDUCE(words, near, "sured.p.max.2d.b32.clamp [%0, {%1, %3}], %4;");
        REDUCE(words, near, "sured.b.and.2d.b32.zero [%0, {%5, %3}], %4;");
        REDUCE(words, near, "sured.p.or.2d.b32.zero [%0, {%2, %3}], %4;");
        REDUCE(pairs, near, "sured.b.add.3d.u64.zero [%0, {%6, %2, %3, %3}], %7;");
        REDUCE(pairs, near, "sured.p.min.3d.b64.clamp [%0, {%1, %2, %3, %3}], %7;");
    }
    puts("");
}

void sizes() {
    printf("sizes:");
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
    for (Surface surface : {Surface(format, {5, 0, 0}), Surface(format, {5, 4, 0}), Surface(format, {5, 4, 3})}) {
        int3 size = READ(int3, surface.handle, {Point{}}, int3 r;
                         asm("suq.width.b32 %0, [%3]; suq.height.b32 %1, [%3]; suq.depth.b32 %2, [%3];" : "=r"(r.x), "=r"(r.y), "=r"(r.z) : "l"(t));
                         return r)[0];
        printf(" %dx%dx%d", size.x, size.y, size.z);
    }
    puts("");
}

__global__ void copy_texel(cudaSurfaceObject_t surface, int from, int to) {
    surf2Dwrite(surf2Dread<int>(surface, 4, from), surface, 0, to);
}

int main() {
    bounds<cudaBoundaryModeZero>();
    bounds<cudaBoundaryModeClamp>();
    formatted();
    reductions();
    sizes();
    Surface surface(cudaCreateChannelDesc<int>(), {2, 3, 0});
    for (int to : {2, 3}) {
        copy_texel<<<1, 1>>>(surface.handle, 1, to);
        printf("row %d of 3: %s\n", to, cudaGetErrorName(cudaDeviceSynchronize()));
    }
    return finish();
}
