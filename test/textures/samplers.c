// PTX's independent mode. NVIDIA's CUDA driver does not load it, so these values are from the manual.
// RUN: %cc -Wno-deprecated-declarations %s %link-cuda -o %t
// RUN: ptx2gcn --emit=ptx %S/Inputs/samplers.ptx -o %t.ptx
// RUN: ptx2gcn --arch=gfx1100,gfx942 %t.ptx -o %t.hipfb && %on-both %t %t.hipfb
#include <cuda.h>

#include "test/runtime/Inputs/expect.h"

int main(int count, char **arguments) {
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUtexref image;
    CUtexObject object;
    CUdeviceptr texels, result;
    float values[4][8];
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 8; x++)
            values[y][x] = (float)(100 * y + 10 * x + 2);
    EXPECT(count, 2);
    OK(cuInit(0));
    OK(cuCtxCreate(&context, NULL, 0, 0));
    OK(cuModuleLoad(&module, arguments[1]));
    OK(cuModuleGetFunction(&kernel, module, "sample"));
    OK(cuMemAlloc(&texels, sizeof values));
    OK(cuMemAlloc(&result, 64));
    OK(cuMemcpyHtoD(texels, values, sizeof values));
    EXPECT(cuModuleGetTexRef(&image, module, "plain"), CUDA_ERROR_NOT_FOUND);
    OK(cuModuleGetTexRef(&image, module, "image"));
    OK(cuTexRefSetAddress2D(image, &(CUDA_ARRAY_DESCRIPTOR){4, 4, CU_AD_FORMAT_FLOAT, 1}, texels, 32));
    OK(cuTexRefSetFlags(image, CU_TRSF_NORMALIZED_COORDINATES));
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_PITCH2D, .res.pitch2D = {texels, CU_AD_FORMAT_FLOAT, 1, 8, 3, 32}};
    OK(cuTexObjectCreate(&object, &resource, &(CUDA_TEXTURE_DESC){0}, NULL));
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, (void *[]){&result, &object}, NULL));

    struct {
        float samples[4];
        int answers[12];
    } got;
    OK(cuMemcpyDtoH(&got, result, sizeof got));
    const float samples[] = {(102 + 202) / 4, 112, 322, 32};
    const int answers[] = {4, 3, 1, 1, 1, CU_AD_FORMAT_FLOAT, 0, 3, 0, 0, 1, 0};
    for (int i = 0; i < 4; i++)
        EXPECT(got.samples[i], samples[i]);
    for (int i = 0; i < 12; i++)
        EXPECT(got.answers[i], answers[i]);
    OK(cuCtxDestroy(context));
    return finish();
}
