// Moving data between lanes.
// RUN: %python -S %S/Inputs/check_isa.py %s

.case all
v1 = lane + 100
v0 = 7; v_mov_b32 v0, v1 quad_perm:[1,0,3,3]; v0 == 100 + (lane & ~3) + (1, 0, 3, 3)[lane % 4]
v0 = 7; v_mov_b32 v0, v1 row_shr:2; v0 == (lane + 98 if lane % 16 >= 2 else 7)
v0 = 7; v_mov_b32 v0, v1 row_shl:2 bound_ctrl:1; v0 == (lane + 102 if lane % 16 < 14 else 0)
v0 = 7; v_mov_b32 v0, v1 row_ror:1 row_mask:2 bank_mask:1; v0 == {16: 131, 17: 116, 18: 117, 19: 118}.get(lane, 7)
v_xor_b32 v0, v1, v1 row_mirror; v0 == (100 + (lane ^ 15)) ^ (100 + lane); v_mov_b32 v0, v1 row_half_mirror; v0 == 100 + (lane ^ 7)
v0 = 7; exec = 0xe; v_mov_b32 v0, v1 row_shr:1; v0 == {2: 101, 3: 102}.get(lane, 7)  // lane 0 is not there to read
v_readfirstlane_b32 s10, v1; s10 == 101; v_readlane_b32 s10, v1, 20; s10 == 120; v_writelane_b32 v0, s10, 9; v0 == {2: 101, 3: 102, 9: 120}.get(lane, 7)

.case gfx9
v1 = lane + 100; v0 = 7; v_mov_b32 v0, v1 row_bcast:15 row_mask:0xa; v0 == (7, 115, 7, 147)[lane >> 4]
v_mov_b32 v0, v1 row_bcast:31 row_mask:0xc; v0 == (7, 115, 131, 131)[lane >> 4]
v_mov_b32 v0, v1 wave_shr:1; v0 == (lane + 99 if lane else 7); v_mov_b32 v0, v1 wave_rol:1; v0 == 100 + (lane + 1) % 64

.case gfx1
v1 = lane + 100; v_mov_b32 v0, v1 row_share:3; v0 == 103 + (lane & 16); v_mov_b32 v0, v1 row_xmask:5; v0 == 100 + (lane ^ 5)
s10 = 0x87654321; s11 = 0x0fedcba9
v_permlane16_b32 v0, v1, s10, s11; v0 == 100 + (lane & 16) + (lane + 1) % 16
v_permlanex16_b32 v0, v1, s10, s11; v0 == 100 + (~lane & 16) + (lane + 1) % 16
v0 = 7; exec = 3; v_mov_b32 v0, v1 dpp8:[1,7,0,0,0,0,0,0]; v0 == {0: 101, 1: 0}.get(lane, 7)
v_mov_b32 v0, v1 dpp8:[1,7,0,0,0,0,0,0] fi:1; v0 == {0: 101, 1: 107}.get(lane, 7)
v_permlanex16_b32 v0, v1, s10, s11 op_sel:[1,0]; v0 == {0: 117, 1: 118}.get(lane, 7)

.case gfx950
v0 = lane; v1 = lane + 100; v_permlane32_swap_b32 v0, v1; v0 == (lane if lane < 32 else lane + 68); v1 == (lane + 32 if lane < 32 else lane + 100)

.case all
v1 = lane + 1
ds_swizzle_b32 v0, v1 offset:0x401f; v0 == (lane ^ 16) + 1
ds_swizzle_b32 v0, v1 offset:0x801b; v0 == (lane ^ 3) + 1
ds_swizzle_b32 v0, v1 offset:0xc020; v0 == (lane & 32) + (lane + 1) % 32 + 1
ds_swizzle_b32 v0, v1 offset:0xe000; v0 == (lane & 32) + int(f"{lane % 32:05b}"[::-1], 2) + 1
v2 = 4 * lane; ds_bpermute_b32 v0, v2, v1 offset:8; v0 == (lane + 2) % lanes + 1
ds_permute_b32 v0, v2, v1 offset:8; v0 == (lane - 2) % lanes + 1
v0 = 7; exec = 6; ds_bpermute_b32 v0, v2, v1 offset:4; v0 == {1: 3, 2: 0}.get(lane, 7)
