// The checker of hand-written assembly can fail.
// RUN: not %python -S %S/Inputs/check_isa.py %s 2>&1 | FileCheck %s

// CHECK: checker.s:[[@LINE+3]]: v0 is 0x5 in lane 5, not 0x4 on gfx942
// CHECK: checker.s:[[@LINE+2]]: s10 is 0x3f800000 in lane 0, not 0x7fc00000 on gfx942
.case gfx942
v0 = lane; v0 == min(lane, 4); s10 = 1.0; s10 == nan
