// The vector ALU on floats: modes, modifiers, special values and conversions.
// RUN: %python -S %S/Inputs/check_isa.py %s

// Each rounding mode, with single precision apart from half and double.
.case all
v1 = 1.0; v2 = 2.0**-30; v3 = -1; v[4:5] = 1.0; v[6:7] = 2.0**-60; v8 = pk(1, -1); v9 = pk(2**-14, -2**-14)
s_setreg_imm32_b32 hwreg(1, 0, 4), 0x1
v_add_f32 v0, v1, v2; v0 == 1 + 2.0**-23; v_add_f64 v[10:11], v[4:5], v[6:7]; v[10:11] == 1.0; v_pk_add_f16 v0, v8, v9; v0 == pk(1, -1)
s_setreg_imm32_b32 hwreg(1, 0, 4), 0x6
v_sub_f32 v0, v1, v2; v0 == 1 - 2.0**-24; v_sub_f32 v0, v1, v1; v0 == -0.0; v_cvt_f32_u32 v0, 0; v0 == 0.0
v_add_f64 v[10:11], v[4:5], v[6:7]; v[10:11] == 1 + 2.0**-52; v_pk_fma_f16 v0, v9, v9, v8; v0 == pk(1 + 2**-10, -1 + 2**-11)
s_setreg_imm32_b32 hwreg(1, 0, 4), 0xf
v_cvt_f32_u32 v0, v3; v0 == 2.0**32 - 256; v12 = 2.0**127; v_mul_f32 v0, v12, v12; v0 == 0x7f7fffff
v_rndne_f32 v0, 0x3fc00000; v0 == 2.0

// A half fma rounds once: this sum is above a tie by less than a float can tell.
.case all
v1 = pk(1046 * 2**-16, 0); v2 = pk(2005 * 2**-16, 0); v3 = pk(1, 0); v_pk_fma_f16 v0, v1, v2, v3; v0 == pk(1 + 2**-10, 0)

.case all denorm=0
v1 = -2.0**-130; v2 = 2.0**-126
v_add_f32 v0, v1, v2; v0 == 2.0**-126; v_mul_f32 v0, -0.5, v2; v0 == -0.0; v_cmp_eq_f32 0, v1; vcc == -1
v3 = 0x10; v_cmp_class_f32 v1, v3; vcc == -1; v_cndmask_b32 v0, v2, v1; v0 == -2.0**-130
s_setreg_imm32_b32 hwreg(1, 4, 2), 2; v_mul_f32 v0, 0.5, v2; v0 == 2.0**-127; v_mul_f32 v0, 4.0, v0; v0 == 0.0
s_setreg_imm32_b32 hwreg(1, 4, 4), 3; v[4:5] = 2.0**-1070; v_add_f64 v[4:5], v[4:5], v[4:5]; v[4:5] == 0.0

// Modifiers and constants.
.case all
v1 = lane / 16 - 0.5; v_add_f32 v0, -|v1|, 0.5 clamp; v0 == max(0.5 - abs(lane / 16 - 0.5), 0.0)
v_mul_f32 v0, v1, 1.0 mul:4; v0 == lane / 16 - 0.5  // ignored while denormals are kept
v2 = nan; v_mul_f32 v0, v2, 1.0 clamp; v0 == 0.0
v_mov_b32 v0, 0.15915494; v0 == 0x3e22f983; v_trunc_f64 v[2:3], 0x40240000; v[2:3] == 10.0
v_add_f64 v[2:3], -v[2:3], 0.5; v[2:3] == -9.5
s_setreg_imm32_b32 hwreg(1, 4, 6), 0; v_mul_f32 v0, v1, 1.0 div:2; v0 == lane / 32 - 0.25
v2 = pk(2, -3); v_pk_mul_f16 v0, v2, 2.0 op_sel_hi:[1,0] neg_hi:[1,0]; v0 == pk(4, 6)
v3 = 0.5; v_fma_mix_f32 v0, |v2|, v2, -v3 op_sel:[1,0,0] op_sel_hi:[1,1,0]; v0 == 5.5
v0 = 7; v_fma_mixhi_f16 v0, v3, v3, v2 op_sel_hi:[0,0,1]; v0 == h(2.25) << 16 | 7
v_dot2_f32_f16 v0, v2, v2, v3; v0 == 13.5
.case gfx906
v2 = pk(2, -3); v_dot2_f32_f16 v0, v2, v2, 0 op_sel:[1,0,0] op_sel_hi:[0,1,1]; v0 == -12.0

// NaNs and zeros in min, max and med3.
.case all
v1 = 0x7fc00000; v2 = -0.0; v3 = 1.0
v_min_f32 v0, v1, v3; v0 == 1.0; v_min_f32 v0, 0, v2; v0 == -0.0; v_max_f32 v0, v2, 0; v0 == 0.0
v_med3_f32 v0, v1, v3, 2.0; v0 == 1.0; v_med3_f32 v0, 4.0, v3, 2.0; v0 == 2.0
.case gfx9 gfx10 gfx11
v1 = 0x7f800001; v_max_f32 v0, 1.0, v1; v0 == 0x7fc00001; v1 = 0x7c01; v_pk_min_f16 v0, v1, 1.0; v0 == 0x7e01
.case gfx12
v1 = 0x7f800001; v_max_num_f32 v0, 1.0, v1; v0 == 1.0; v_maximum_f32 v0, 1.0, v1; v0 == 0x7fc00001

.case all
v1 = 2.0**-130; v_rcp_f32 v0, v1; v0 == inf; v_log_f32 v0, v1; v0 == -inf; v_exp_f32 v0, 0xc3020000; v0 == 0.0
v_frexp_exp_i32_f32 v0, v1; v0 == -129; v_frexp_mant_f32 v0, v1; v0 == 0.5; v_ldexp_f32 v0, v1, -16; v0 == 2.0**-146
v_sub_f32 v1, 0, v1; v_fract_f32 v0, v1; v0 == 0x3f7fffff; v_fract_f32 v0, 0x7f800000; v0 == nan
v1 = lane / 4; v_sin_f32 v0, v1; v0 == (0.0, 1.0, 0.0, -1.0)[lane % 4]; v_cos_f32 v0, v1; v0 == (1.0, 0.0, -1.0, 0.0)[lane % 4]
v_trig_preop_f64 v[2:3], 1.0, 0; v[2:3] == 0x3fe45f306dc9c882
v_rcp_f64 v[2:3], 0x40080000; v[2:3] == 0x3fd5555555000000  // no better than the manual promises

.case all
v1 = (nan, inf, -inf, -1.9, 3e9, 2.5)[lane % 6]
v_cvt_i32_f32 v0, v1; v0 == (0, 2**31 - 1, -2**31, -1, 2**31 - 1, 2)[lane % 6]
v_cvt_u32_f32 v0, v1; v0 == (0, -1, 0, 0, 3000000000, 2)[lane % 6]
v1 = 1e9; v2 = -1.0009; v_cvt_pkrtz_f16_f32 v0, v1, v2; v0 == pk(65504, -1)
v_cvt_pknorm_i16_f32 v0, v1, v2; v0 == 0x80017fff

.case gfx90a gfx942
s10 = 2.0; s11 = 3.0; v2 = 5.0; v3 = 7.0
v_pk_mul_f32 v[2:3], s[10:11], v[2:3] op_sel:[0,1] op_sel_hi:[1,0] neg_lo:[1,0]; v2 == -14.0; v3 == 15.0
v_pk_add_f32 v[2:3], v[2:3], 1.0 op_sel_hi:[1,0]; v2 == -13.0; v3 == 16.0

// Eight-bit floats: CDNA 3 has its own dialect.
.case gfx942
v1 = 240.0; v2 = 2.0**-10; v0 = 5; v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]; v0 == 0x017f0005
v_cvt_f32_fp8 v3, v0 src0_sel:BYTE_2; v3 == 240.0; v1 = 248.0; v2 = -0.0; v_cvt_pk_fp8_f32 v0, v1, v2; v0 == 0x017f0080
.case gfx12
v1 = 464.0; v2 = -465.0; v0 = 5; v_cvt_pk_fp8_f32 v0.h, v1, v2; v0 == 0xff7e0005
v_cvt_f32_fp8 v3, v0 byte_sel:2; v3 == 448.0; v1 = 1e6; v2 = 2.0**-16; v_cvt_pk_bf8_f32 v0.l, v1, v2; v0 == 0xff7e017c
v_cvt_pk_f32_bf8 v[2:3], v0.l; v2 == inf; v3 == 2.0**-16
s_setreg_imm32_b32 hwreg(1, 23, 1), 1; v_cvt_pk_bf8_f32 v0.l, v1, v1; v0 == 0xff7e7b7b; v_cvt_f16_f32 v0.h, v1; v0 == 0x7bff7b7b
