// Small arrays that are indexed at run time need no scratch memory, and still hold the right values.
// RUN: %nvcc -ptx %s -o %t.ptx && %check-kernel --flags=--verify --ptx=%t.ptx %s
// RUN: ptx2gcn --arch=gfx942 --emit=asm %t.ptx -o - | FileCheck %s

struct Table {
    int skipped, values[40];
};

// CHECK-LABEL: .amdhsa_kernel copied_parameter
// CHECK: .amdhsa_private_segment_fixed_size 0
// LAUNCH: copied_parameter block=64
// ARG: out = s32[64]
// ARG: table = s32{41} i * i
// EXPECT: out = (i * 7 % 40 + 1) ** 2
extern "C" __global__ void copied_parameter(int *out, Table table) {
    out[threadIdx.x] = table.values[threadIdx.x * 7 % 40];
}

// LAUNCH: changed_parameter block=64
// ARG: out = s32[64]
// ARG: table = s32{41} i * i
// EXPECT: out = -1 if i * 7 % 40 == i % 40 else (i * 7 % 40 + 1) ** 2
extern "C" __global__ void changed_parameter(int *out, Table table) {
    table.values[threadIdx.x % 40] = -1;
    out[threadIdx.x] = table.values[threadIdx.x * 7 % 40];
}

// CHECK-LABEL: .amdhsa_kernel histogram
// CHECK: .amdhsa_private_segment_fixed_size 0
// LAUNCH: histogram block=64
// ARG: out = u64[64]
// ARG: keys = u32[640] randint(0, 4)
// EXPECT: out = sum(0x100000001 for key in keys[10 * i : 10 * i + 10] if key == i % 5)
extern "C" __global__ void histogram(unsigned long long *out, const unsigned *keys) {
    unsigned long long counts[5] = {};
    for (int i = 0; i < 10; i++)
        counts[keys[10 * threadIdx.x + i]] += 0x100000001;
    out[threadIdx.x] = counts[threadIdx.x % 5];
}
