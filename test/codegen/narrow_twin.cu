// A kernel that spills when built for 1024 threads gets a twin for small blocks, and both give the same answer.
// RUN: %clang-ptx %s -o %t.ptx
// RUN: ptx2gcn --arch=gfx906 %t.ptx -o %t.hsaco
// RUN: llvm-readelf --notes %t.hsaco | FileCheck %s
// RUN: %check-kernel %s --ptx=%t.ptx --arch=gfx906 --no-O0

// CHECK: .max_flat_workgroup_size: 1024
// CHECK-NEXT: .name: crowded
// CHECK: .vgpr_spill_count: {{[1-9]}}
// CHECK: .max_flat_workgroup_size: 256
// CHECK-NEXT: .name: crowded.narrow
// CHECK: .vgpr_spill_count: 0

// LAUNCH: crowded block=64
// ARG: data = u32[6400] i
// EXPECT: data = i + 99 - 2 * (i % 100)
// LAUNCH: crowded block=320
// ARG: data = u32[32000] i
// EXPECT: data = i + 99 - 2 * (i % 100)
extern "C" __global__ void crowded(volatile unsigned *data) {
    constexpr int count = 100;
    data += threadIdx.x * count;
    unsigned held[count];
#pragma unroll
    for (int i = 0; i < count; i++)
        held[i] = data[i];
#pragma unroll
    for (int i = 0; i < count; i++)
        data[i] = held[count - 1 - i];
}
