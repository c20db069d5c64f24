// The scalar ALU, branches and hardware registers. Values are from the manuals' pseudocode and examples.
// RUN: %python -S %S/Inputs/check_isa.py %s

.case all
s_add_u32 s10, -1, 2; s_addc_u32 s11, 5, 0; s[10:11] == 6 << 32 | 1
s_sub_u32 s10, 1, 2; s_subb_u32 s11, 5, 0; s[10:11] == (5 << 32) - 1
s_add_i32 s10, 0x7fffffff, 1; s_cselect_b32 s11, 1, 0; s10 == 1 << 31; s11 == 1
s_add_i32 s10, -1, 1; s_cselect_b32 s11, 1, 0; s10 == 0; s11 == 0
s_lshl2_add_u32 s10, 0x40000001, 1; s_cselect_b32 s11, 1, 0; s10 == 5; s11 == 1
s_mul_hi_i32 s10, -2, 3; s10 == -1; s_mul_hi_u32 s10, -2, 3; s10 == 2
s_min_i32 s10, -1, 1; s10 == -1; s_min_u32 s10, -1, 1; s10 == 1
s_absdiff_i32 s10, 0x80000000, 1; s10 == 0x7fffffff
s_abs_i32 s10, 0x80000000; s10 == 0x80000000
s_movk_i32 s10, 0x8000; s10 == -0x8000; s_addk_i32 s10, 0xffff; s10 == -0x8001; s_mulk_i32 s10, 0xfffe; s10 == 0x10002
s12 = 0xf0f00f00; s_bfe_i32 s10, s12, 0x40008; s10 == -1; s_bfe_u32 s10, s12, 0x20001c; s10 == 15; s_bfe_i32 s10, s12, 8; s10 == 0
s_bfm_b64 s[10:11], 4, 30; s[10:11] == 15 << 30
s_ashr_i64 s[10:11], 0x80000000, 4; s[10:11] == -0x8000000  // a signed operand extends its literal's sign
s_mov_b64 s[10:11], 0x80000000; s[10:11] == 0x80000000
s_mov_b64 s[10:11], 1.0; s[10:11] == 1.0; s_mov_b64 s[10:11], -2; s[10:11] == -2
s_flbit_i32 s10, 0xffff3333; s10 == 16; s_flbit_i32 s10, -1; s10 == -1; s_flbit_i32_b32 s10, 0xcccc; s10 == 16
s[12:13] = 1 << 40; s_ff1_i32_b64 s10, s[12:13]; s10 == 40; s_flbit_i32_b64 s10, s[12:13]; s10 == 23
s_brev_b64 s[10:11], s[12:13]; s[10:11] == 1 << 23; s_bcnt0_i32_b64 s10, s[12:13]; s10 == 63
s_bitset1_b64 s[12:13], 65; s[12:13] == 1 << 40 | 2
s_wqm_b32 s10, 0x102; s10 == 0xf0f; s_quadmask_b32 s10, 0x102; s10 == 5; s_bitreplicate_b64_b32 s[10:11], 5; s[10:11] == 0x33
s_andn2_b32 s10, 12, 10; s10 == 4; s_orn2_b32 s10, 1, -3; s10 == 3
s_pack_lh_b32_b16 s10, 1, 0x20003; s10 == 0x20001
s20 = 1; s22 = 7; m0 = 2; s_movrels_b32 s10, s20; s10 == 7; s_movreld_b32 s20, 9; s22 == 9

.case gfx9
exec = 0xff; s_and_saveexec_b64 s[10:11], 12; exec == 12; s[10:11] == 0xff
s_andn2_saveexec_b64 s[10:11], 15; exec == 3; s_andn1_wrexec_b64 s[10:11], 1; exec == 2; s[10:11] == 2

.case gfx1
exec = 0xff; s_and_saveexec_b32 s10, 12; exec == 12; s10 == 0xff
s_xor_saveexec_b32 s10, 12; s_cselect_b32 s11, 1, 0; exec == 0; s11 == 0
s_add_u32 null, 1, 2; s_mov_b32 s10, null; s10 == 0

// Loops and calls.
.case all
s10 = 0; s11 = 5
1: s_add_u32 s10, s10, s11; s_sub_u32 s11, s11, 1; s_cmp_lg_u32 s11, 0; s_cbranch_scc1 1b; s10 == 15
s_call_b64 s[30:31], 2f; s_branch 3f
2: s_mov_b32 s10, 7; s_setpc_b64 s[30:31]
3:; s10 == 7
exec = 0; s_cbranch_execz 4f; s_trap 2
4: s_trap 3  // llvm.debugtrap returns when there is no debugger

.case all denorm=0
s_getreg_b32 s10, hwreg(1, 0, 8); s10 == 0xc0
s_setreg_imm32_b32 hwreg(1, 2, 4), 0x36; s_getreg_b32 s10, hwreg(1, 0, 8); s10 == 0xd8
s_mov_b64 s[10:11], src_shared_base; s[10:11] == 1 << 48; s_mov_b32 s10, src_private_base; s10 == 0

.case gfx12
s12 = 1.5; s_add_f32 s10, s12, 2.0; s10 == 3.5; s_fmac_f32 s10, s12, s12; s10 == 5.75
s_fmamk_f32 s10, s12, 0x41200000, s12; s10 == 16.5
s_cvt_f16_f32 s10, s12; s10 == h(1.5); s12 = pk(1, -3); s_cvt_hi_f32_f16 s10, s12; s10 == -3.0
s12 = nan; s_cmp_nlt_f32 s12, 1.0; s_cselect_b32 s10, 1, 0; s10 == 1; s_min_num_f32 s10, s12, 1.0; s10 == 1.0
exec = 0; v_s_rcp_f32 s10, 4.0; s10 == 0.25
s[12:13] = 0xffffffff; s_add_nc_u64 s[10:11], s[12:13], 1; s[10:11] == 1 << 32; s_mul_u64 s[10:11], s[12:13], -1; s[10:11] == -0xffffffff

// The later manuals let equal operands set SCC.
.case gfx906 gfx90a gfx1030 gfx1100
s_max_u32 s10, 7, 7; s_cselect_b32 s11, 1, 0; s11 == 0; s_max_i32 s10, -7, -7; s_cselect_b32 s11, 1, 0; s11 == 0
.case gfx942 gfx950 gfx1201
s_max_u32 s10, 7, 7; s_cselect_b32 s11, 1, 0; s11 == 1; s_max_i32 s10, -7, -7; s_cselect_b32 s11, 1, 0; s11 == 1
