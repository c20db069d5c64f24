// gfx90a's f16 MFMA takes subnormal factors for zero, where NVIDIA's GPUs do not.
typedef _Float16 Halves __attribute__((ext_vector_type(4)));
typedef float Sums __attribute__((ext_vector_type(4)));
typedef float BothSums __attribute__((ext_vector_type(8)));

// One product for each warp. The f32 instruction is exact, at a quarter of the speed.
__attribute__((always_inline, target("mai-insts,wavefrontsize64"))) BothSums multiply_keeping_subnormals(
    unsigned long lanes_with_subnormals, Halves a0, Halves b0, Sums sum0, Halves a1, Halves b1, Sums sum1) {
    if (__builtin_expect(lanes_with_subnormals != 0, 0)) {
        for (int i = 0; i < 4; i++) {
            sum0 = __builtin_amdgcn_mfma_f32_16x16x4f32(a0[i], b0[i], sum0, 0, 0, 0);
            sum1 = __builtin_amdgcn_mfma_f32_16x16x4f32(a1[i], b1[i], sum1, 0, 0, 0);
        }
    } else {
        sum0 = __builtin_amdgcn_mfma_f32_16x16x16f16(a0, b0, sum0, 0, 0, 0);
        sum1 = __builtin_amdgcn_mfma_f32_16x16x16f16(a1, b1, sum1, 0, 0, 0);
    }
    return __builtin_shufflevector(sum0, sum1, 0, 1, 2, 3, 4, 5, 6, 7);
}
