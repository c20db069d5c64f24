// Every constant shuffle, each of which may become a different instruction, and the same with run-time operands.
// RUN: %clang-ptx %s -o %t.ptx
// RUN: %check-kernel --ptx=%t.ptx --arch=gfx906,gfx1100,gfx1201 --no-O0 %s

// PYTHON: def source(mode, lane, offset, width):
// PYTHON:     first = lane // width * width
// PYTHON:     j = [lane - offset, lane + offset, lane ^ offset, first + offset % width][mode]
// PYTHON:     return j if (j >= first if mode == 0 else j < first + width) else lane
// PYTHON: def shuffled(i, threads):
// PYTHON:     thread, case = i % threads, i // threads
// PYTHON:     return thread // 32 * 32 + source(case % 4, thread % 32, case // 4 % 32, 2 << case // 128)

__device__ __forceinline__ void shuffle_four_ways(unsigned *&out, unsigned at, unsigned thread, int offset, int width) {
    const unsigned results[] = {__shfl_up_sync(~0u, thread, offset, width), __shfl_down_sync(~0u, thread, offset, width),
                                __shfl_xor_sync(~0u, thread, offset, width), __shfl_sync(~0u, thread, offset, width)};
    for (unsigned result : results) {
        out[at] = result;
        out += 64;
    }
}

// LAUNCH: constants block=64
// ARG: out = u32[40960]
// EXPECT: out = shuffled(i, 64)
extern "C" __global__ void constants(unsigned *out) {
#pragma unroll
    for (int i = 0; i < 160; i++)
        shuffle_four_ways(out, threadIdx.x, threadIdx.x, i % 32, 2 << i / 32);
}

// LAUNCH: variables block=4,8,2
// ARG: out = u32[40960]
// EXPECT: out = shuffled(i, 64)
extern "C" __global__ void variables(unsigned *out) {
    unsigned thread = (threadIdx.z * 8 + threadIdx.y) * 4 + threadIdx.x;
#pragma unroll 1
    for (int i = 0; i < 160; i++)
        shuffle_four_ways(out, thread, thread, i % 32, 2 << i / 32);
}

// A shuffle must not sink into the branch that uses its result, where the other lanes are off.
// LAUNCH: used_by_few block=64
// ARG: out = u32[4096]
// EXPECT: out = shuffled(i % 256 + 256 * [1, 2, 4, 19][i // 256 % 4] + 8192 * (1 + i // 1024), 64) if i % 64 % 3 == 0 else 0
extern "C" __global__ void used_by_few(unsigned *out) {
    const int offsets[] = {1, 2, 4, 19};
#pragma unroll
    for (int i = 0; i < 16; i++) {
        unsigned results[256], *next = results, thread = threadIdx.x;
        shuffle_four_ways(next, 0, thread, offsets[i % 4], 4 << i / 4);
        asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
        if (thread % 3 == 0)
            for (int mode = 0; mode < 4; mode++)
                out[256 * i + 64 * mode + thread] = results[64 * mode];
    }
}
