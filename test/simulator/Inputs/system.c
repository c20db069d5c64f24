// Kernels for system.test.
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected"))) void
#define LOAD(pointer) __scoped_atomic_load_n(pointer, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_SYSTEM)
#define ADD(pointer, value) __scoped_atomic_fetch_add(pointer, value, __ATOMIC_ACQ_REL, __MEMORY_SCOPE_SYSTEM)
#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK __builtin_amdgcn_workgroup_id_x()

// Adds 1 for each block, and waits for the total.
KERNEL meet(unsigned *count, unsigned total) {
    if (THREAD == 0)
        ADD(count, 1);
    while (LOAD(count) < total)
        ;
}

// Records the order in which waves arrive.
KERNEL race(unsigned *order) {
    if (THREAD % 64 == 0)
        order[1 + ADD(order, 1)] = BLOCK * 4 + THREAD / 64;
}

KERNEL identify(unsigned *ids) {
    unsigned y = __builtin_amdgcn_workitem_id_y(), z = __builtin_amdgcn_workitem_id_z();
    unsigned block = BLOCK + 2 * __builtin_amdgcn_workgroup_id_y() + 6 * __builtin_amdgcn_workgroup_id_z();
    ids[block * 105 + z * 35 + y * 7 + THREAD] += 1;
}

// Each thread reads what one in another wave wrote, and a word that none did.
KERNEL reverse(unsigned *out) {
    static __attribute__((address_space(3), loader_uninitialized)) volatile unsigned shared[257];
    shared[THREAD] = THREAD;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    out[THREAD] = shared[255 - THREAD];
    out[256] = shared[256];
}
