// The vector ALU on integers: carries, saturation, fields, and the 16-bit rules of each generation.
// RUN: %python -S %S/Inputs/check_isa.py %s

.case all
v1 = lane * 0x4000001; v2 = 0xfedcba98; v3 = lane
v_mul_hi_u32 v0, v1, v2; v0 == lane * 0x4000001 * 0xfedcba98 >> 32
v_mul_i32_i24 v0, v2, v3; v0 == (0xdcba98 - 2**24) * lane
v_mad_u32_u24 v0, v2, v3, 1; v0 == 0xdcba98 * lane + 1
v_bfe_i32 v0, v2, 28, v3; v0 == (-1 if lane % 32 else 0)
v_bfe_u32 v0, v2, v3, 8; v0 == 0xfedcba98 >> lane % 32 & 255
v_alignbit_b32 v0, v2, v1, 4; v0 == 8 << 28 | lane * 0x4000001 >> 4
v4 = 0x0d0c0b04; v_perm_b32 v0, v2, v3, v4; v0 == 0xff00ff98
v_ffbh_u32 v0, v3; v0 == (32 - lane.bit_length() if lane else -1); v_ffbh_i32 v0, v2; v0 == 7
v_med3_i32 v0, v3, -1, 5; v0 == min(lane, 5); v_med3_u32 v0, v3, -1, 5; v0 == max(lane, 5)
v_sad_u8 v0, v2, 0, 1; v0 == 0xfe + 0xdc + 0xba + 0x98 + 1
v_lerp_u8 v0, v2, -1, 1; v0 == 0xfeeddccc
v_xad_u32 v0, v3, 1, 5; v0 == (lane ^ 1) + 5
v[4:5] = 0x123456789; v_lshlrev_b64 v[4:5], v3, v[4:5]; v[4:5] == 0x123456789 << lane
v_dot4_u32_u8 v0, v2, v2, 0; v0 == 0xfe**2 + 0xdc**2 + 0xba**2 + 0x98**2
v_dot4_u32_u8 v0, v2, v2, -2 clamp; v0 == -1

// Inactive lanes keep their registers, and give 0 in a comparison.
.case all
v0 = 7; v1 = lane; exec = 0x0ff0; v_mov_b32 v0, v1; v0 == (lane if 4 <= lane < 12 else 7)
v_cmp_gt_u32 8, v1; vcc == 0xf0; v_cmpx_lt_u32 9, v1; exec == 0xc00

.case gfx9
v1 = lane; v_add_co_u32 v0, vcc, -2, v1; vcc == -4; v_addc_co_u32 v0, vcc, -1, v1, vcc; v0 == lane - (lane < 2); vcc == -2
v_subrev_co_u32 v0, s[10:11], 2, v1; s[10:11] == 3; v_sub_u32 v0, v1, 5 clamp; v0 == max(lane - 5, 0)
v2 = 0x7ffffff0; v_add_i32 v0, v1, v2 clamp; v0 == min(0x7ffffff0 + lane, 0x7fffffff)
v_mad_u64_u32 v[2:3], s[10:11], v1, -1, -1; v[2:3] == lane * 0xffffffff - 1; s[10:11] == -2
v_mad_i64_i32 v[2:3], s[10:11], v1, -1, 3; v[2:3] == 3 - lane; s[10:11] == -16
v0 = -1; v_add_u16 v0, 1, v1; v0 == lane + 1  // the old forms clear the high half
v0 = -1; v_mad_u16 v0, v1, 2, 0; v0 == 0xffff0000 + 2 * lane; v_mad_u16 v0, v1, 1, 0 op_sel:[0,0,0,1]; v0 == lane * 0x10002

.case gfx1
v1 = lane; v_add_co_u32 v0, s10, -2, v1; s10 == -4; v_add_co_ci_u32 v0, s11, -1, v1, s10; v0 == lane - (lane < 2); s11 == -2
v_sub_nc_u32 v0, v1, 5 clamp; v0 == max(lane - 5, 0)

.case gfx10
v0 = -1; v1 = lane; v_add_nc_u16 v0, v1, 1; v0 == 0xffff0001 + lane

.case gfx11 gfx12
v0 = -1; v1 = lane << 16 | 3; v_add_nc_u16 v0.h, v1.h, v1.l; v0 == (lane + 3) << 16 | 0xffff
v_mov_b16 v0.l, v1.h; v0 == (lane + 3) << 16 | lane; v_swap_b16 v0.h, v1.l; v0 == 3 << 16 | lane; v1 == lane * 0x10001 + 3
v2 = 0xff; v_dot4_i32_iu8 v0, v2, v2, 0 neg_lo:[1,0,0]; v0 == -255
v0 = 1; v1 = 2; v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0; v0 == 2; v1 == 1
vcc = 5; v2 = 9; v3 = 4; v_dual_cndmask_b32 v0, 0, v2 :: v_dual_lshlrev_b32 v1, 2, v3; v0 == (9 if lane in (0, 2) else 0); v1 == 16

// Packed halves.
.case all
v1 = 0x7fff0002; v2 = 0x00030005
v_pk_add_i16 v0, v1, v2 clamp; v0 == 0x7fff0007
v_pk_sub_u16 v1, v1, v2 op_sel:[1,0] op_sel_hi:[0,1]; v1 == 0xffff7ffa
v_pk_add_u16 v0, v2, 1; v0 == 0x00030006; v_pk_add_u16 v0, v2, 1 op_sel_hi:[1,0]; v0 == 0x00040006; v_pk_add_u16 v0, v2, -1; v0 == 0x00020004

.case gfx9 gfx10
v1 = 0x8040ff01; v0 = 0x11223344
v_mov_b32_sdwa v0, v1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3; v0 == 0x11803344
v_mov_b32_sdwa v0, sext(v1) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_1; v0 == -1
v_or_b32_sdwa v0, v1, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_0 src1_sel:WORD_1; v0 == 0x4100
v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3; v0 == 0xffff8000
v_lshlrev_b32_sdwa v0, v1, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:BYTE_2; v0 == 0x800000

.case gfx90a gfx942
v1 = lane; v_accvgpr_write_b32 a7, v1; v_accvgpr_mov_b32 a0, a7; v_accvgpr_read_b32 v2, a0; v2 == lane
v[4:5] = 1 << 32 | 2; v[6:7] = 3 << 32 | 4; v_pk_mov_b32 v[4:5], v[4:5], v[6:7] op_sel:[1,0]; v[4:5] == 4 << 32 | 1

.case gfx950
v1 = 0xf0; v2 = 0xcc; v3 = 0xaa; v_bitop3_b32 v0, v1, v2, v3 bitop3:0x96; v0 == 0x96

// Indexed registers.
.case gfx9
v10 = 1; v12 = lane; s_set_gpr_idx_on 2, gpr_idx(SRC0,DST); v_mov_b32 v20, v10; s_set_gpr_idx_off; v22 == lane

.case gfx1
v12 = lane; m0 = 2; v_movrels_b32 v0, v10; v0 == lane; v_movreld_b32 v20, v0; v22 == lane
