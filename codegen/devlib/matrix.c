// gfx90a's f16 MFMA takes subnormal factors for zero, where NVIDIA's GPUs do not.
typedef _Float16 Halves __attribute__((ext_vector_type(4)));
typedef unsigned short Pair __attribute__((ext_vector_type(2)));
typedef unsigned short Bits __attribute__((ext_vector_type(4)));
typedef float Sums __attribute__((ext_vector_type(4)));

#define MATRIX_CODE __attribute__((always_inline, target("mai-insts,wavefrontsize64")))

// Doubling drops the sign, and zero wraps round to the top.
MATRIX_CODE static int holds_subnormal(Halves halves) {
    Bits keys = __builtin_bit_cast(Bits, halves) * 2 - 1;
    Pair least = __builtin_elementwise_min(keys.lo, keys.hi);
    return __builtin_elementwise_min(least.x, least.y) < 0x7ff;
}

// The f32 instruction is exact, at a quarter of the speed.
MATRIX_CODE Sums multiply_keeping_subnormals(Halves a, Halves b, Sums sum) {
    if (__builtin_expect(!__builtin_amdgcn_ballot_w64(holds_subnormal(a) | holds_subnormal(b)), 1))
        return __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sum, 0, 0, 0);
    for (int i = 0; i < 4; i++)
        sum = __builtin_amdgcn_mfma_f32_16x16x4f32(a[i], b[i], sum, 0, 0, 0);
    return sum;
}
