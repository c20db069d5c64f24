// MFMA and WMMA, with the manuals' layouts. docs/matrix.md says how to check every instruction's.
// RUN: %python -S %S/Inputs/check_isa.py %s

// A[i][k] is in lane i + 16k, B[k][j] in lane j + 16k, and D[i][j] in register i % 4 of lane j + 16(i / 4).
.case gfx90a gfx942
v8 = float(lane); v9 = float(lane * lane); v0 = 0.0; v1 = 0.0; v2 = 0.0; v3 = 0.5
exec = 1; v_mfma_f32_16x16x4f32 v[0:3], v8, v9, v[0:3]  // EXEC is ignored
v0 == float(sum(((lane >> 4) * 4 + 16 * k) * (lane % 16 + 16 * k) ** 2 for k in range(4)))
v3 == 0.5 + sum(((lane >> 4) * 4 + 3 + 16 * k) * (lane % 16 + 16 * k) ** 2 for k in range(4))

// With f64, D[i][j] is in pair i / 4 of lane j + 16(i % 4).
.case gfx90a gfx942
v[8:9] = float(lane); v[10:11] = float(lane * lane); v_mfma_f64_16x16x4f64 v[0:7], v[8:9], v[10:11], 1.0
v[2:3] == 1.0 + sum(((lane >> 4) + 4 + 16 * k) * (lane % 16 + 16 * k) ** 2 for k in range(4))

// Only gfx90a takes a subnormal f16 for zero.
.case gfx90a
v8 = 1; v9 = 0; v10 = pk(1024, 0); v11 = 0; v_mfma_f32_16x16x16f16 v[0:3], v[8:9], v[10:11], 0; v0 == 0.0
.case gfx942
v8 = 1; v9 = 0; v10 = pk(1024, 0); v11 = 0; v_mfma_f32_16x16x16f16 v[0:3], v[8:9], v[10:11], 0; v0 == 2.0 ** -12

// Both halves of the wave hold all of A and B, and D[i][j] is in register i / 2 of lane j + 16(i % 2).
.case gfx1100
v8 = 255 - lane % 16; v9 = 0; v10 = 0; v11 = 2 << 24; v12 = 128 + lane % 16; v13 = 0; v14 = 0; v15 = 3 << 24
v_wmma_i32_16x16x16_iu8 v[0:7], v[8:11], v[12:15], 0 neg_lo:[1,0,0]
v1 == 6 + (-3 - (lane >> 4)) * (128 + lane % 16)

// Each half of the wave holds half of k, and D[i][j] is in register i % 8 of lane j + 16(i / 8).
.case gfx1201
v8 = pk(lane, 0); v9 = 0; v10 = 0; v11 = pk(0, 2); v12 = pk(lane + 1, 0); v13 = 0; v14 = 0; v15 = pk(0, 3)
v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], 0
v5 == 12.0 + sum(((lane >> 4) * 8 + 5 + half) * (lane % 16 + half + 1) for half in (0, 16))
