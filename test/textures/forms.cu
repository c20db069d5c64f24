// The forms of tex, tld4 and txq that CUDA C++ has no function for.
// RUN: %check-program %t %nvcc --extended-lambda %s | diff - <(cat %S/Inputs/forms.expected{,})
#include "Inputs/trials.h"

// In the text, %4 is the handle, %5 to %8 the point's floats, and %9 to %12 its integers.
#define ASM(text)                                                                                            \
    uint4 r = {};                                                                                            \
    asm("{.reg .pred p; .reg .f16 h<4>; .reg .f32 zero, step; mov.f32 zero, 0.0; mov.f32 step, 0.25;" text "}" \
        : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w)                                                         \
        : "l"(t), "f"(p.x), "f"(p.y), "f"(p.z), "f"(p.w), "r"(p.i), "r"(p.j), "r"(p.k), "r"(p.l));           \
    return r
#define PTX(handle, points, text) TRIAL(uint4, handle, points, ASM(text))
#define SAME(handle, points, first, second)                                                                  \
    do {                                                                                                     \
        auto a = READ(uint4, handle, points, ASM(first)), b = READ(uint4, handle, points, ASM(second));      \
        TRUE(!memcmp(a.data(), b.data(), POINTS * sizeof a[0]));                                             \
    } while (0)
#define FOUR " {%0, %1, %2, %3}"
#define TWO " {%0, %1}"
#define XYZ "[%4, {%5, %6, %7, %7}]"

int main() {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
    const cudaExtent size = {8, 8, 8};
    cudaTextureDesc how = sampling(cudaAddressModeMirror, true, true);
    how.mipmapFilterMode = cudaFilterModeLinear;
    cudaTextureObject_t row = texture_of(mipmap_of(format, {8, 0, 0}, 4), how);
    cudaTextureObject_t plane = texture_of(mipmap_of(format, {8, 8, 0}, 4), how);
    cudaTextureObject_t volume = texture_of(mipmap_of(format, size, 4), how);
    cudaTextureObject_t cube = texture_of(mipmap_of(format, {8, 8, 6}, 4, cudaArrayCubemap), how);
    cudaTextureObject_t rows = texture_of(array_of(format, {8, 0, 3}, cudaArrayLayered), how);
    cudaTextureObject_t planes = texture_of(array_of(format, size, cudaArrayLayered), sampling(cudaAddressModeBorder, true, true));
    cudaTextureObject_t clamped = texture_of(array_of(format, size), sampling(cudaAddressModeClamp, true, true));
    how.seamlessCubemap = 1;
    cudaTextureObject_t cubes = texture_of(array_of(format, {2, 2, 12}, cudaArrayCubemap | cudaArrayLayered), how);
    auto near = points_near(size, true);
    auto ahead = points_of([] { return Point{uniform(-1, 1), uniform(-1, 1), 1, uniform(0, 3), (int)(random_bits() % 3)}; });

    printf("offsets:");
    PTX(row, near, "tex.1d.v4.f32.f32" FOUR ", [%4, {%5}], {%9};");
    PTX(rows, near, "tex.base.a1d.v4.f32.f32" FOUR ", [%4, {%10, %5}], {%9};");
    PTX(row, near, "tex.level.1d.v4.f32.f32" FOUR ", [%4, {%5}], %8, {%9};");
    PTX(row, near, "tex.grad.1d.v4.f32.f32" FOUR ", [%4, {%5}], {step}, {zero}, {%9};");
    PTX(planes, near, "tex.a2d.v4.f32.f32" FOUR ", [%4, {%11, %5, %6, %6}], {%9, %10};");
    PTX(plane, near, "tex.level.2d.v4.f32.f32" FOUR ", [%4, {%5, %6}], %8, {%9, %10};");
    PTX(plane, near, "tex.grad.2d.v4.f32.f32" FOUR ", [%4, {%5, %6}], {zero, zero}, {zero, step}, {-8, 7};");
    PTX(clamped, near, "tex.3d.v4.f32.f32" FOUR ", " XYZ ", {%9, %10, %11, %11};");
    PTX(volume, near, "tex.level.3d.v4.f32.f32" FOUR ", " XYZ ", %8, {%9, %10, %11, %11};");

    printf("\ninteger coordinates:");
    PTX(plane, near, "tex.2d.v4.u32.s32" FOUR ", [%4, {%9, %10}], {%11, 1};");
    PTX(plane, near, "tex.level.2d.v4.s32.s32" FOUR ", [%4, {%9, %10}], %11;");
    PTX(volume, near, "tex.3d.v4.f32.s32" FOUR ", [%4, {%9, %10, %11, %11}];");
    PTX(rows, near, "tex.a1d.v4.f32.s32" FOUR ", [%4, {%9, %10}];");
    PTX(planes, near, "tex.a2d.v4.f32.s32" FOUR ", [%4, {%9, %10, %11, %11}];");
    PTX(plane, near, "tex.2dms.v4.f32.s32" FOUR ", [%4, {0, %9, %10, %10}];");
    PTX(planes, near, "tex.a2dms.v2.f16x2.s32" TWO ", [%4, {%11, 0, %9, %10}];");

    printf("\nhalves:");
    PTX(plane, near, "tex.2d.v4.f16.f32 {h0, h1, h2, h3}, [%4, {%5, %6}]; mov.b32 %0, {h0, h1}; mov.b32 %1, {h2, h3};");
    PTX(row, near, "tex.1d.v2.f16x2.f32" TWO ", [%4, {%5}];");
    PTX(row, near, "tex.level.1d.v2.f16x2.f32" TWO ", [%4, {%5}], %8;");
    PTX(row, near, "tex.grad.1d.v2.f16x2.f32" TWO ", [%4, {%5}], {zero}, {step};");
    PTX(plane, near, "tex.2d.v2.f16x2.f32" TWO ", [%4, {%5, %6}];");
    PTX(plane, near, "tex.level.2d.v2.f16x2.f32" TWO ", [%4, {%5, %6}], %8;");
    PTX(plane, near, "tex.grad.2d.v2.f16x2.f32" TWO ", [%4, {%5, %6}], {step, zero}, {zero, step};");
    PTX(volume, near, "tex.3d.v2.f16x2.f32" TWO ", " XYZ ";");
    PTX(volume, near, "tex.level.3d.v2.f16x2.f32" TWO ", " XYZ ", %8;");

    printf("\ncubes:");
    PTX(cubes, ahead, "tex.acube.v4.f32.f32" FOUR ", [%4, {%9, %5, %7, %6}];");
    PTX(cube, ahead, "tex.level.cube.v4.f32.f32" FOUR ", " XYZ ", %8;");
    PTX(cube, ahead, "tex.cube.v2.f16x2.f32" TWO ", " XYZ ";");
    PTX(cube, ahead, "tex.level.cube.v2.f16x2.f32" TWO ", " XYZ ", %8;");
    PTX(cube, ahead, "tex.grad.cube.v4.f32.f32" FOUR ", [%4, {zero, %6, %7, %7}], {%7, zero, zero, zero}, {zero, zero, zero, zero};");
    PTX(cube, ahead, "tex.grad.cube.v2.f16x2.f32" TWO ", [%4, {zero, %6, %7, %7}], {step, zero, zero, zero}, {zero, zero, zero, zero};");

    printf("\ngathers:");
    PTX(planes, near, "tld4.g.a2d.v4.f32.f32" FOUR ", [%4, {%11, %5, %6, %6}], {%9, %10};");
    PTX(plane, near, "tld4.a.2d.v4.u32.f32" FOUR ", [%4, {%5, %6}], {-8, 7};");
    PTX(cube, ahead, "tld4.b.cube.v4.f32.f32" FOUR ", " XYZ ";");
    PTX(cubes, ahead, "tld4.r.acube.v4.f32.f32" FOUR ", [%4, {%9, %7, %5, %6}];");

    printf("\nresidence and depth:");
    PTX(plane, near, "tex.2d.v4.f32.f32" FOUR "|p, [%4, {%5, %6}]; selp.b32 %3, 1, 0, p;");
    PTX(plane, near, "tld4.r.2d.v4.f32.f32" FOUR "|p, [%4, {%5, %6}], %7; selp.b32 %3, 1, 0, p;");
    PTX(row, near, "tex.1d.v4.f32.f32" FOUR ", [%4, {%5}], %7;");
    PTX(plane, near, "tex.2d.v4.f32.f32" FOUR ", [%4, {%5, %6}], {%9, %10}, %7;");

    printf("\nsizes:");
    for (cudaTextureObject_t texture : {row, plane, volume, cube, rows, planes, cubes}) {
        PTX(texture, near, "txq.level.width.b32 %0, [%4], %9; txq.level.height.b32 %1, [%4], %9; txq.level.depth.b32 %2, [%4], %9;");
        PTX(texture, near, "txq.width.b32 %0, [%4]; txq.height.b32 %1, [%4]; txq.depth.b32 %2, [%4];");
    }
    puts("");

    // A quarter of the depth is two texels, so the level is 1.
    SAME(volume, ahead, "tex.level.3d.v4.f32.f32" FOUR ", " XYZ ", 1.0;",
         "tex.grad.3d.v4.f32.f32" FOUR ", " XYZ ", {zero, zero, step, zero}, {zero, zero, zero, zero};");
    SAME(volume, ahead, "tex.level.3d.v2.f16x2.f32" TWO ", " XYZ ", 1.0;",
         "tex.grad.3d.v2.f16x2.f32" TWO ", " XYZ ", {zero, zero, zero, zero}, {zero, zero, step, zero};");
    return finish();
}
