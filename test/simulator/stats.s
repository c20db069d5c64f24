// PTX2GCN_SIM_STATS counts instructions for each wave, less waits and hints.
// RUN: rm -f %t; PTX2GCN_SIM_STATS=%t %python -S %S/Inputs/check_isa.py %s
// RUN: FileCheck %s < %t

// The checker adds one scalar load and s_endpgm.
// CHECK: {"kernel": "line7", "instructions": 18, "scalar": 6, "scalar_memory": 3, "vector": 3, "lds": 3, "memory": 3, "waves": 3}
.case gfx1100 waves=3
v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0; s_delay_alu 0; ds_load_b32 v1, v0; s_waitcnt 0; s_nop 0
s_barrier; global_store_b32 v0, v1, s[90:91]
