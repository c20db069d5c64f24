// Loads, stores and atomics in each address space.
// RUN: %python -S %S/Inputs/check_isa.py %s

.case all
v1 = 16 * lane; v[4:5] = 0x8182838485868788 + lane; v[6:7] = lane
global_store_dwordx4 v1, v[4:7], s[90:91]
global_load_dwordx3 v[10:12], v1, s[90:91] offset:4; v10 == 0x81828384; v[11:12] == lane
global_load_sbyte v0, v1, s[90:91] offset:5; v0 == 0x83 - 256; global_load_ushort v0, v1, s[90:91] offset:3; v0 == 0x8485
global_store_short_d16_hi v1, v5, s[90:91] offset:12; global_load_dword v0, v1, s[90:91] offset:12; v0 == 0x8182
s_add_u32 s10, s90, 32; s_addc_u32 s11, s91, 0; s_load_dwordx2 s[12:13], s[10:11], -16; s[12:13] == 0x8182838485868789

// SRAM ECC makes a d16 load write the whole register.
.case gfx9
v0 = -1; v1 = 0; global_load_short_d16_hi v0, v1, s[90:91]; v0 == 0
.case gfx1
v0 = -1; v1 = 0; global_load_short_d16_hi v0, v1, s[90:91]; v0 == 0xffff

.case all lds=2048
v1 = 4 * lane; v2 = lane; v3 = -lane
ds_write2st64_b32 v1, v2, v3 offset0:1 offset1:2; ds_read_b32 v0, v1 offset:512; v0 == -lane
v1 = 256; ds_read2_b64 v[4:7], v1 offset0:1 offset1:33; v[4:5] == 3 << 32 | 2; v6 == -2
v1 = -4; ds_read_i8 v0, v1 offset:520; v0 == -1  // the sum wraps
s_mov_b64 s[10:11], src_shared_base; v4 = 256 + 4 * lane; v_mov_b32 v5, s11; flat_load_dword v0, v[4:5]; v0 == lane

// Lanes take their turns at an atomic in order.
.case all
v1 = 0; v2 = 0; v3 = 2; ds_write_b32 v1, v2; ds_add_rtn_u32 v0, v1, v3; v0 == 2 * lane
ds_write_b32 v1, v2; ds_inc_rtn_u32 v0, v1, v3; v0 == lane % 3
ds_write_b32 v1, v2; ds_dec_rtn_u32 v0, v1, v3; v0 == -lane % 3
v3 = -lane; ds_write_b32 v1, v2; ds_min_i32 v1, v3; ds_read_b32 v0, v1; v0 == 1 - lanes
v3 = 0.5; ds_write_b32 v1, v2; ds_add_rtn_f32 v0, v1, v3; v0 == lane / 2
.case gfx9 gfx10
v1 = 0; v2 = lane; v3 = lane + 1; ds_write_b32 v1, v1; ds_cmpst_rtn_b32 v0, v1, v2, v3; v0 == lane
.case gfx11 gfx12
v1 = 0; v2 = lane; v3 = lane + 1; ds_write_b32 v1, v1; ds_cmpstore_rtn_b32 v0, v1, v3, v2; v0 == lane
.case gfx906 gfx90a gfx10 gfx11
v1 = 0; v[4:5] = lane + 1 << 32; v[6:7] = lane << 32; global_atomic_cmpswap_x2 v[2:3], v1, v[4:7], s[92:93] glc; v[2:3] == lane << 32
.case gfx942
v1 = 0; v2 = pk(1, -2); global_atomic_pk_add_f16 v0, v1, v2, s[90:91] sc0; v0 == pk(lane, -2 * lane)
.case gfx90a gfx942 gfx11
v1 = 0; v2 = 2.0**-140; global_atomic_add_f32 v1, v2, s[90:91]; global_load_dword v0, v1, s[90:91]; v0 == 0.0
.case gfx12
v1 = 0; v2 = 2.0**-140; global_atomic_add_f32 v0, v1, v2, s[90:91] th:TH_ATOMIC_RETURN; v0 == lane * 2.0**-140

// Each lane has scratch of its own, which flat addresses reach too.
.case gfx942 gfx11 gfx12 scratch=32
v1 = lane; v2 = 8; s10 = 4; scratch_store_dword v2, v1, s10 offset:4; scratch_load_dword v0, off, off offset:16; v0 == lane
s_mov_b64 s[10:11], src_private_base; v_mov_b32 v3, s11; flat_load_dword v0, v[2:3] offset:8; v0 == lane
.case gfx906 gfx90a scratch=32
s_add_u32 s0, s0, s7; s_addc_u32 s1, s1, 0
v1 = lane; v2 = 12; s10 = 4 * lanes; buffer_store_dword v1, v2, s[0:3], s10 offen; buffer_load_dword v0, off, s[0:3], 0 offset:16; v0 == lane

// A plain buffer reads 0 beyond its range.
.case all
v1 = 4 * lane; v2 = lane + 1; s_mov_b64 s[12:13], s[90:91]; s14 = 16; s15 = 0x31004000; s16 = 0
global_store_dword v1, v2, s[90:91]; buffer_load_dword v0, v1, s[12:15], s16 offen; v0 == (lane + 1 if lane < 4 else 0)
