// PTX2GCN_SIM_HAZARDS stops on a missing wait state.
// RUN: PTX2GCN_SIM_HAZARDS=1 %python -S %S/Inputs/check_isa.py %s 2>&1 | FileCheck %s --implicit-check-not=error

.case gfx9
v_mov_b32 v1, 0; s_nop 1; v_mov_b32 v0, v1 row_shr:1
s_setreg_imm32_b32 hwreg(1, 0, 4), 0; v_nop; v_nop; s_getreg_b32 s10, hwreg(1)
.case gfx90a
v_rcp_f32 v1, v0; v_add_f32 v2, v1, v1

// CHECK:      error: 2 wait states must follow 'v_mov_b32_e32 v1, 0', but there are 1
// CHECK-NEXT:   in kernel
// CHECK-NEXT:   v_mov_b32_dpp v0, v1 row_shr:1
.case gfx906 stops=1
v_mov_b32 v1, 0; s_nop 0; v_mov_b32 v0, v1 row_shr:1

// CHECK: error: 5 wait states must follow 'v_readfirstlane_b32 s10, v0', but there are 4
.case gfx90a stops=1
v_readfirstlane_b32 s10, v0; s_nop 3; global_load_dword v0, v0, s[10:11]

// CHECK: error: 1 wait states must follow 'v_rcp_f32_e32 v1, v0', but there are 0
.case gfx942 stops=1
v_rcp_f32 v1, v0; v_add_f32 v2, v1, v1
