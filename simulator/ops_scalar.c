// Scalar integer and bit operations. Scalar floating point borrows the vector rows.
#include "simulator/bits.h"
#include "simulator/syntax.h"
#include "simulator/vector.h"

// What becomes of SCC: the expression's own `scc`, or whether the result is non-zero.
enum { OWN_SCC, NONZERO };

static const char *prepare_scalar(Instruction *instruction) {
    const Operation *row = instruction->operation;
    const Operand *next = instruction->operands, *end = next + instruction->operand_count;
    for (const Operand *operand = next; operand < end; operand++)
        if (operand->kind == OPERAND_OTHER)
            return "the simulator lacks one of these operands";
    if (row->result != TYPE_NONE)
        instruction->destination = *next++;
    for (unsigned i = 0; i < 2 && next < end; i++) {
        instruction->sources[i] = *next++;
        operand_bind_constant(&instruction->sources[i], row->sources[i]);
    }
    return NULL;
}

// A row. The expression sees a, b, the destination's old value d, and scc.
#define SCALAR(mnemonic, D, A, B, scc_rule, ...)                                                             \
    static void mnemonic(Wave *wave, const Instruction *instruction) {                                       \
        Lane##A a = (Lane##A)read_scalar(wave, &instruction->sources[0]);                                    \
        Lane##B b = (Lane##B)read_scalar(wave, &instruction->sources[1]);                                    \
        uint64_t d = read_scalar(wave, &instruction->destination);                                           \
        uint32_t scc = wave->s[SLOT_SCC];                                                                    \
        Lane##D result = (Lane##D)(__VA_ARGS__);                                                             \
        (void)a, (void)b, (void)d;                                                                           \
        if (TYPE_##D != TYPE_NONE)                                                                           \
            write_scalar(wave, &instruction->destination, (uint64_t)result);                                 \
        wave->s[SLOT_SCC] = (scc_rule) == NONZERO ? result != 0 : scc;                                       \
    }                                                                                                        \
    OPERATION(mnemonic, .prepare = prepare_scalar, .execute = (mnemonic), .result = TYPE_##D,                \
              .sources = {TYPE_##A, TYPE_##B})

// These take the exact result, and set SCC if 32 bits do not hold it.
#define CARRYING(exact) (d = (exact), scc = d >> 32 != 0, d)
#define OVERFLOWING(exact) (d = (uint64_t)(exact), scc = (int64_t)d != (int32_t)d, d)

static uint64_t quads_present(uint64_t mask) {
    uint64_t quads = 0;
    for (unsigned quad = 0; quad < 16; quad++)
        quads |= (uint64_t)((mask >> 4 * quad & 15) != 0) << quad;
    return quads;
}

static uint64_t repeat_bits(uint64_t value, unsigned times) {
    uint64_t result = 0;
    for (unsigned bit = 0; bit < 64 / times; bit++)
        result |= (value >> bit & 1) * low_mask(times) << bit * times;
    return result;
}

static uint64_t set_exec(Wave *wave, uint64_t mask, unsigned width, uint32_t *scc) {
    wave->s[SLOT_EXEC] = (uint32_t)mask;
    if (width == 64)
        wave->s[SLOT_EXEC + 1] = (uint32_t)(mask >> 32);
    *scc = (mask & low_mask(width)) != 0;
    return mask;
}

static bool ties_win(const Wave *wave) {
    return wave->processor->features & HAS_INCLUSIVE_MAX;
}

// clang-format off
SCALAR(s_add_u32, U32, U32, U32, OWN_SCC, CARRYING((uint64_t)a + b));
SCALAR(s_sub_u32, U32, U32, U32, OWN_SCC, CARRYING((uint64_t)a - b));
SCALAR(s_addc_u32, U32, U32, U32, OWN_SCC, CARRYING((uint64_t)a + b + scc));
SCALAR(s_subb_u32, U32, U32, U32, OWN_SCC, CARRYING((uint64_t)a - b - scc));
SCALAR(s_add_i32, U32, I32, I32, OWN_SCC, OVERFLOWING((int64_t)a + b));
SCALAR(s_sub_i32, U32, I32, I32, OWN_SCC, OVERFLOWING((int64_t)a - b));
SCALAR(s_add_u64, U64, U64, U64, OWN_SCC, a + b);
SCALAR(s_sub_u64, U64, U64, U64, OWN_SCC, a - b);
SCALAR(s_lshl1_add_u32, U32, U32, U32, OWN_SCC, CARRYING(((uint64_t)a << 1) + b));
SCALAR(s_lshl2_add_u32, U32, U32, U32, OWN_SCC, CARRYING(((uint64_t)a << 2) + b));
SCALAR(s_lshl3_add_u32, U32, U32, U32, OWN_SCC, CARRYING(((uint64_t)a << 3) + b));
SCALAR(s_lshl4_add_u32, U32, U32, U32, OWN_SCC, CARRYING(((uint64_t)a << 4) + b));
SCALAR(s_mul_i32, U32, U32, U32, OWN_SCC, a * b);
SCALAR(s_mul_u64, U64, U64, U64, OWN_SCC, a * b);
SCALAR(s_mul_hi_u32, U32, U32, U32, OWN_SCC, (uint64_t)a * b >> 32);
SCALAR(s_mul_hi_i32, U32, I32, I32, OWN_SCC, (int64_t)a * b >> 32);
SCALAR(s_min_u32, U32, U32, U32, OWN_SCC, scc = a < b, scc ? a : b);
SCALAR(s_min_i32, I32, I32, I32, OWN_SCC, scc = a < b, scc ? a : b);
SCALAR(s_max_u32, U32, U32, U32, OWN_SCC, scc = a > b || (a == b && ties_win(wave)), scc ? a : b);
SCALAR(s_max_i32, I32, I32, I32, OWN_SCC, scc = a > b || (a == b && ties_win(wave)), scc ? a : b);
SCALAR(s_abs_i32, U32, I32, NONE, NONZERO, a < 0 ? -(int64_t)a : a);
SCALAR(s_absdiff_i32, U32, U32, U32, NONZERO, (int32_t)(a - b) < 0 ? b - a : a - b);
SCALAR(s_sext_i32_i8, I32, U32, NONE, OWN_SCC, sign_extend(a, 8));
SCALAR(s_sext_i32_i16, I32, U32, NONE, OWN_SCC, sign_extend(a, 16));

SCALAR(s_movk_i32, I32, U32, NONE, OWN_SCC, (int16_t)a);
SCALAR(s_cmovk_i32, I32, U32, NONE, OWN_SCC, scc ? (int16_t)a : (int32_t)d);
SCALAR(s_addk_i32, U32, U32, NONE, OWN_SCC, OVERFLOWING((int64_t)(int32_t)d + (int16_t)a));
SCALAR(s_mulk_i32, U32, U32, NONE, OWN_SCC, d * (uint64_t)(int16_t)a);

#define COMPARISON(name, operator)                                                                           \
    SCALAR(s_cmp_##name##_u32, NONE, U32, U32, NONZERO, a operator b);                                       \
    SCALAR(s_cmp_##name##_i32, NONE, I32, I32, NONZERO, a operator b);                                       \
    SCALAR(s_cmpk_##name##_u32, NONE, U32, U32, NONZERO, a operator (uint16_t)b);                            \
    SCALAR(s_cmpk_##name##_i32, NONE, I32, U32, NONZERO, a operator (int16_t)b)
COMPARISON(eq, ==);
COMPARISON(lg, !=);
COMPARISON(lt, <);
COMPARISON(le, <=);
COMPARISON(gt, >);
COMPARISON(ge, >=);
SCALAR(s_cmp_eq_u64, NONE, U64, U64, NONZERO, a == b);
SCALAR(s_cmp_lg_u64, NONE, U64, U64, NONZERO, a != b);

// In the forms that write EXEC, b is its old value.
#define WITH_EXEC(width, expression) (b = (LaneU##width)wave_pair(wave, SLOT_EXEC), set_exec(wave, expression, width, &scc))
#define LOGIC_OF(name, width, expression)                                                                    \
    SCALAR(s_##name##_b##width, U##width, U##width, U##width, NONZERO, expression);                          \
    SCALAR(s_##name##_saveexec_b##width, U##width, U##width, U##width, OWN_SCC, WITH_EXEC(width, expression), b)
#define LOGIC(name, expression)                                                                              \
    LOGIC_OF(name, 32, expression);                                                                          \
    LOGIC_OF(name, 64, expression)
LOGIC(and, a & b);
LOGIC(or, a | b);
LOGIC(xor, a ^ b);
LOGIC(nand, ~(a & b));
LOGIC(nor, ~(a | b));
LOGIC(xnor, ~(a ^ b));
LOGIC(and_not1, a & ~b);
LOGIC(or_not1, a | ~b);

#define EITHER_WIDTH(width, U, I)                                                                            \
    SCALAR(s_and_not0_saveexec_b##width, U, U, U, OWN_SCC, WITH_EXEC(width, ~a & b), b);                     \
    SCALAR(s_or_not0_saveexec_b##width, U, U, U, OWN_SCC, WITH_EXEC(width, ~a | b), b);                      \
    SCALAR(s_and_not0_wrexec_b##width, U, U, U, OWN_SCC, WITH_EXEC(width, ~a & b));                          \
    SCALAR(s_and_not1_wrexec_b##width, U, U, U, OWN_SCC, WITH_EXEC(width, a & ~b));                          \
    SCALAR(s_mov_b##width, U, U, NONE, OWN_SCC, a);                                                          \
    SCALAR(s_cmov_b##width, U, U, NONE, OWN_SCC, scc ? a : d);                                               \
    SCALAR(s_cselect_b##width, U, U, U, OWN_SCC, scc ? a : b);                                               \
    SCALAR(s_not_b##width, U, U, NONE, NONZERO, ~a);                                                         \
    SCALAR(s_lshl_b##width, U, U, U32, NONZERO, a << b % (width));                                           \
    SCALAR(s_lshr_b##width, U, U, U32, NONZERO, a >> b % (width));                                           \
    SCALAR(s_ashr_i##width, I, I, U32, NONZERO, a >> b % (width));                                           \
    SCALAR(s_bfm_b##width, U, U32, U32, OWN_SCC, low_mask(a % (width)) << b % (width));                      \
    SCALAR(s_bfe_u##width, U, U, U32, NONZERO, a >> b % (width) & low_mask(b >> 16 & 127));                  \
    SCALAR(s_bfe_i##width, I, I, U32, NONZERO, sign_extend((uint64_t)(a >> b % (width)), b >> 16 & 127));    \
    SCALAR(s_bcnt0_i32_b##width, U32, U, NONE, NONZERO, (width) - __builtin_popcountll(a));                  \
    SCALAR(s_bcnt1_i32_b##width, U32, U, NONE, NONZERO, __builtin_popcountll(a));                            \
    SCALAR(s_ff0_i32_b##width, U32, U, NONE, OWN_SCC, trailing_zeros(~a));                                   \
    SCALAR(s_ctz_i32_b##width, U32, U, NONE, OWN_SCC, trailing_zeros(a));                                    \
    SCALAR(s_clz_i32_u##width, U32, U, NONE, OWN_SCC, leading_zeros(a, width));                              \
    SCALAR(s_bitset0_b##width, U, U32, NONE, OWN_SCC, d & ~(1ull << a % (width)));                           \
    SCALAR(s_bitset1_b##width, U, U32, NONE, OWN_SCC, d | 1ull << a % (width));                              \
    SCALAR(s_bitcmp0_b##width, NONE, U, U32, NONZERO, ~a >> b % (width) & 1);                                \
    SCALAR(s_bitcmp1_b##width, NONE, U, U32, NONZERO, a >> b % (width) & 1);                                 \
    SCALAR(s_quadmask_b##width, U, U, NONE, NONZERO, quads_present(a));                                      \
    SCALAR(s_wqm_b##width, U, U, NONE, NONZERO, repeat_bits(quads_present(a), 4))
EITHER_WIDTH(32, U32, I32);
EITHER_WIDTH(64, U64, I64);
SCALAR(s_cls_i32, U32, I32, NONE, OWN_SCC, leading_signs(a, 32));
SCALAR(s_cls_i32_i64, U32, I64, NONE, OWN_SCC, leading_signs(a, 64));
SCALAR(s_brev_b32, U32, U32, NONE, OWN_SCC, reverse_bits(a));
SCALAR(s_brev_b64, U64, U64, NONE, OWN_SCC, (uint64_t)reverse_bits((uint32_t)a) << 32 | reverse_bits(a >> 32));
SCALAR(s_bitreplicate_b64_b32, U64, U32, NONE, OWN_SCC, repeat_bits(a, 2));
SCALAR(s_pack_ll_b32_b16, U32, U32, U32, OWN_SCC, (a & 0xffff) | b << 16);
SCALAR(s_pack_lh_b32_b16, U32, U32, U32, OWN_SCC, (a & 0xffff) | (b & 0xffff0000));
SCALAR(s_pack_hl_b32_b16, U32, U32, U32, OWN_SCC, a >> 16 | b << 16);
SCALAR(s_pack_hh_b32_b16, U32, U32, U32, OWN_SCC, a >> 16 | (b & 0xffff0000));

SCALAR(s_getpc_b64, U64, NONE, NONE, OWN_SCC, wave->pc);
SCALAR(s_setpc_b64, NONE, U64, NONE, OWN_SCC, wave->pc = a);
SCALAR(s_swappc_b64, U64, U64, NONE, OWN_SCC, d = wave->pc, wave->pc = a, d);
SCALAR(s_call_b64, U64, U32, NONE, OWN_SCC, d = wave->pc, wave->pc += 4 * (int64_t)(int16_t)a, d);
// clang-format on

// The row's parameter says whether M0 moves the destination, rather than the source.
static void move_relative(Wave *wave, const Instruction *instruction) {
    Operand operands[] = {instruction->sources[0], instruction->destination};
    Operand *moved = &operands[instruction->operation->parameter];
    uint32_t offset = wave->s[SLOT_M0] & -(uint32_t)moved->count;
    if ((uint64_t)moved->index + offset + moved->count > wave->granted.sgprs)
        wave_fault(wave, FAULT_INSTRUCTION, NO_LANE, "the register index %u is out of range", offset);
    moved->index += offset;
    write_scalar(wave, &operands[1], read_scalar(wave, &operands[0]));
}

#define MOVE_RELATIVE(mnemonic, T, moves_destination)                                                        \
    OPERATION(mnemonic, .prepare = prepare_scalar, .execute = move_relative, .result = TYPE_##T,             \
              .sources = {TYPE_##T}, .parameter = (moves_destination))
MOVE_RELATIVE(s_movrels_b32, U32, false);
MOVE_RELATIVE(s_movrels_b64, U64, false);
MOVE_RELATIVE(s_movreld_b32, U32, true);
MOVE_RELATIVE(s_movreld_b64, U64, true);
