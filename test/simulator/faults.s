// What stops a kernel, and what the message says.
// RUN: %python -S %S/Inputs/check_isa.py %s 2>&1 | FileCheck %s

// CHECK:      error: 4-byte write at offset 100 of an allocation of 100 bytes
// CHECK-NEXT:   in kernel line[[@LINE+3]] on gfx1100, block (0,0,0), wave 0, lane 25, thread (25,0,0)
// CHECK-NEXT:   at 0x{{.*}}: global_store_b32 v1, v1, s[90:91]
// CHECK-NEXT: gfx1100: page fault
.case gfx1100 stops=1 memory=100
v1 = 4 * lane; global_store_b32 v1, v1, s[90:91]

// CHECK: error: 4-byte read at 0x8, outside any allocation
.case gfx942 stops=1
v[2:3] = 8; flat_load_dword v0, v[2:3]

// CHECK: error: write at 0x{{.*}}, which is read-only
.case gfx942 stops=1
v1 = 0; s_getpc_b64 s[10:11]; global_store_dword v1, v1, s[10:11]

// CHECK:      error: 4-byte read at offset 256 of 256 bytes of LDS
// CHECK-NEXT:   wave 1, lane 0, thread (64,0,0)
// CHECK:      gfx906: HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION
.case gfx906 stops=1 waves=2
v_lshlrev_b32 v1, 2, v0; ds_read_b32 v0, v1

// CHECK: error: 8-byte write at offset 12 of 16 bytes of scratch
.case gfx1201 stops=1 scratch=16
scratch_store_b64 off, v[0:1], off offset:12

// CHECK: error: the buffer does not point to the wave's scratch memory
.case gfx90a stops=1 scratch=16
buffer_load_dword v0, off, s[0:3], 0

// CHECK: error: FLAT_SCRATCH does not point to the wave's scratch memory
.case gfx1030 stops=1 scratch=16
scratch_load_dword v0, off, off

// CHECK: error: 4-byte atomic at a misaligned address
.case gfx1030 stops=1
v1 = 2; global_atomic_add v1, v1, s[90:91]

// CHECK: error: this atomic is on host or peer memory, where PCIe would drop it
.case gfx1100 stops=1
v1 = 0; global_atomic_or_b32 v1, v1, s[92:93]

// CHECK: error: register v64 is beyond the 64 that the kernel descriptor grants
// CHECK: gfx1100: HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION
.case gfx1100 stops=1
v_lshlrev_b64 v[63:64], 1, 0

// CHECK: error: register a8 is beyond the 8 that
.case gfx942 stops=1
v_accvgpr_write_b32 a8, 0

// CHECK: error: register v70 is beyond the 64 that
.case gfx1030 stops=1
m0 = 60; v_movrels_b32 v0, v10

// CHECK:      error: the simulator lacks this instruction
// CHECK-NEXT:   in kernel
// CHECK-NEXT:   v_cubeid_f32 v0, v0, v0, v0
.case gfx906 stops=1
v_cubeid_f32 v0, v0, v0, v0

// CHECK: error: this processor has no such instruction
.case gfx1100 stops=1
.long 0xffffffff

// CHECK: error: jump to 0x0, which is not code
.case gfx1100 stops=1
s[10:11] = 0; s_setpc_b64 s[10:11]

// A trap is the runtime's to report.
// CHECK:      gfx1100: page fault
// CHECK-NEXT: gfx90a: HSA_STATUS_ERROR_EXCEPTION
.case gfx90a stops=1
s_trap 2

// Wave 1 spins on a flag that wave 0 sets only after the barrier.
// CHECK:      error: deadlock: this wave loops for ever while wave 0 waits at the barrier
// CHECK-NEXT:   wave 1, lane 0
.case gfx942 stops=1 waves=2
v_readfirstlane_b32 s10, v0; v_mov_b32 v1, 0; ds_write_b32 v1, v1; s_cmp_eq_u32 s10, 0; s_cbranch_scc1 2f
1: ds_read_b32 v2, v1; v_cmp_eq_u32 0, v2; s_cbranch_vccnz 1b
2: s_barrier; v_mov_b32 v2, 1; ds_write_b32 v1, v2

// CHECK: error: deadlock: every wave waits at a barrier that not all have signalled
.case gfx1201 stops=1 waves=2
s_barrier_wait -1

// CHECK: error: the dispatch of line{{.*}} has too many VGPRs for its workgroup size (128)
// CHECK: gfx906: HSA_STATUS_ERROR_OUT_OF_REGISTERS
.case gfx906 stops=1 waves=16 vgprs=128
s_nop 0

// CHECK: error: the dispatch of line{{.*}} has an LDS size that does not fit (65540)
.case gfx942 stops=1 lds=65540
s_nop 0

// A long computation is no deadlock.
// CHECK-NOT: error
.case gfx1100
s10 = 0
1: s_add_u32 s10, s10, 1; s_cmp_lt_u32 s10, 200000; s_cbranch_scc1 1b
s10 == 200000
