// Threads of one warp, and warps of one wave, wait for each other through memory, as compilers really spell it.
// RUN: %nvcc -ptx %s -o %t.ptx
// RUN: PTX2GCN_SIM_SEED=1 %check-kernel --ptx=%t.ptx %s
// RUN: %nvcc -ptx -G %s -o %t.debug.ptx
// RUN: PTX2GCN_SIM_SEED=2 %check-kernel --ptx=%t.debug.ptx --arch=gfx90a,gfx1201 --no-O0 %s
// RUN: %clang-ptx %s -o %t.clang.ptx
// RUN: PTX2GCN_SIM_SEED=3 %check-kernel --ptx=%t.clang.ptx --arch=gfx906,gfx1030 --no-O0 %s

__device__ __noinline__ void lock(int *mutex) {
    while (atomicCAS(mutex, 0, 1))
        ;
    __threadfence();
}

__device__ __noinline__ void unlock(int *mutex) {
    __threadfence();
    atomicExch(mutex, 0);
}

// LAUNCH: locks_in_a_loop grid=2 block=70
// ARG: mutexes = s32[3]
// ARG: sums = u32[3]
// EXPECT: sums = sum(2 * t for t in range(70) for k in range(t % 4) if (t + k) % 3 == i)
extern "C" __global__ void locks_in_a_loop(int *mutexes, volatile unsigned *sums) {
    for (unsigned k = 0; k < threadIdx.x % 4; k++) {
        unsigned slot = (threadIdx.x + k) % 3;
        lock(&mutexes[slot]);
        sums[slot] = sums[slot] + threadIdx.x;
        unlock(&mutexes[slot]);
    }
}

// LAUNCH: done_flag block=96
// ARG: mutex = s32[1]
// ARG: sum = u32[1]
// EXPECT: sum = 96 * 95 // 2
extern "C" __global__ void done_flag(int *mutex, volatile unsigned *sum) {
    for (bool done = false; !done;)
        if (!atomicExch(mutex, 1)) {
            *sum = *sum + threadIdx.x;
            unlock(mutex);
            done = true;
        }
}

// The warp is whole again for the shuffle and the barrier that follow.
// LAUNCH: ticket_lock block=96
// ARG: out = u32[96]
// EXPECT: out = 96 + (i ^ 1)
extern "C" __global__ void ticket_lock(unsigned *out) {
    __shared__ unsigned next, serving, count;
    next = serving = count = 0;
    __syncthreads();
    unsigned ticket = atomicAdd(&next, 1);
    while (*(volatile unsigned *)&serving != ticket)
        ;
    __threadfence_block();
    count++;
    __threadfence_block();
    atomicAdd(&serving, 1);
    unsigned neighbour = __shfl_xor_sync(~0u, threadIdx.x, 1);
    __syncthreads();
    out[threadIdx.x] = count + neighbour;
}

// LAUNCH: chain block=80
// ARG: sums = u32[81] i == 80
// EXPECT: sums = 1 + sum(range(i, 80))
extern "C" __global__ void chain(volatile unsigned *sums) {
    unsigned after;
    while (!(after = sums[threadIdx.x + 1]))
        ;
    sums[threadIdx.x] = after + threadIdx.x;
}

// Whichever arm runs first must give way to the other.
// LAUNCH: ping_pong block=64
// ARG: partner = u32 1
// ARG: ball = u32[1]
// EXPECT: ball = 10
// LAUNCH: ping_pong block=64
// ARG: partner = u32 32
// ARG: ball = u32[1]
// EXPECT: ball = 10
extern "C" __global__ void ping_pong(unsigned partner, unsigned *ball) {
    if (threadIdx.x == 0) {
        for (unsigned turn = 0; turn < 10; turn += 2) {
            while (atomicAdd(ball, 0) != turn)
                ;
            atomicAdd(ball, 1);
        }
    } else if (threadIdx.x == partner) {
        for (unsigned turn = 1; turn < 10; turn += 2)
            while (atomicCAS(ball, turn, turn + 1) != turn)
                __nanosleep(20);
    }
}

// LAUNCH: semaphore block=40
// ARG: permits = s32[1] 3
// ARG: visits = u32[1]
// EXPECT: visits = 40
extern "C" __global__ void semaphore(int *permits, unsigned *visits) {
    int seen = *permits, assumed;
    do {
        assumed = seen;
        seen = atomicCAS(permits, assumed, assumed > 0 ? assumed - 1 : assumed);
    } while (seen != assumed || assumed <= 0);
    atomicAdd(visits, 1);
    atomicAdd(permits, 1);
}

struct Guard {
    __device__ virtual void enter(int *) {}
    __device__ virtual void leave(int *) {}
};

struct Mutex : Guard {
    __device__ void enter(int *mutex) override { lock(mutex); }
    __device__ void leave(int *mutex) override { unlock(mutex); }
};

// LAUNCH: virtual_lock block=64
// ARG: mutex = s32[1]
// ARG: counts = u32[65]
// EXPECT: counts = 32 if i == 64 else i % 2
extern "C" __global__ void virtual_lock(int *mutex, volatile unsigned *counts) {
    Guard none;
    Mutex exclusive;
    Guard *guard = threadIdx.x % 2 ? &none : &exclusive;
    unsigned slot = threadIdx.x % 2 ? threadIdx.x : 64;
    guard->enter(mutex);
    counts[slot] = counts[slot] + 1;
    guard->leave(mutex);
}

__device__ __noinline__ void visit(int *mutex, volatile unsigned *count, unsigned depth) {
    if (depth)
        visit(mutex, count, depth - 1);
    lock(mutex);
    *count = *count + 1;
    unlock(mutex);
}

// LAUNCH: recursive_lock block=40
// ARG: mutex = s32[1]
// ARG: count = u32[1]
// EXPECT: count = sum(t % 3 + 1 for t in range(40))
extern "C" __global__ void recursive_lock(int *mutex, unsigned *count) {
    visit(mutex, count, threadIdx.x % 3);
}

__device__ __noinline__ unsigned trade(unsigned value) {
    return __shfl_xor_sync(~0u, value, 1);
}

// LAUNCH: shuffle_in_a_callee block=64
// ARG: out = u32[128]
// EXPECT: out = [3 * (t + 1) if t % 2 == 0 else 0 for t in range(64)] + [t + 99 if t % 2 else 0 for t in range(64)]
extern "C" __global__ void shuffle_in_a_callee(unsigned *out) {
    if (threadIdx.x % 2)
        out[64 + threadIdx.x] = trade(3 * threadIdx.x);
    else
        out[threadIdx.x] = trade(threadIdx.x + 100);
}

// Each lane gets to the one shuffle in an iteration of its own.
// LAUNCH: different_iterations block=64
// ARG: n = u32 4
// ARG: out = u32[64]
// EXPECT: out = (i ^ 1) % 4 * 100 + (i ^ 1)
extern "C" __global__ void different_iterations(unsigned n, unsigned *out) {
#pragma unroll 1
    for (unsigned k = 0; k < n; k++)
        if (k == threadIdx.x % n)
            out[threadIdx.x] = trade(100 * k + threadIdx.x);
}

// Warps with different jobs, one after the other in the text, meet at __syncthreads.
// LAUNCH: specialised_warps block=96
// ARG: n = u32 3
// ARG: out = u32[96]
// EXPECT: out = 0 if i < 32 else 3 * (i % 32) + 300
extern "C" __global__ void specialised_warps(unsigned n, unsigned *out) {
    __shared__ unsigned buffer[32];
    if (threadIdx.x < 32)
        for (unsigned k = 0; k < n; k++) {
            buffer[threadIdx.x] = threadIdx.x + 100 * k;
            __syncthreads();
            __syncthreads();
        }
    if (threadIdx.x >= 32)
        for (unsigned k = 0; k < n; k++) {
            __syncthreads();
            out[threadIdx.x] += buffer[threadIdx.x % 32];
            __syncthreads();
        }
}
