// Operations that move data between lanes or between registers.
#include "simulator/bits.h"
#include "simulator/syntax.h"
#include "simulator/vector.h"

static const char *prepare_lanes(Instruction *instruction) {
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind == OPERAND_OTHER)
            return "the simulator lacks one of these operands";
        operand_bind_constant(&instruction->operands[i], TYPE_U32);
    }
    instruction->prepared[0] = modifier_bits(instruction, "op_sel", 0);
    instruction->prepared[1] = modifier_number(instruction, "offset", 0);
    return NULL;
}

static uint32_t read_lane(const Wave *wave, const Operand *operand, unsigned lane) {
    return operand->kind == OPERAND_VGPR ? wave_vgpr(wave, operand->index)[lane]
                                         : (uint32_t)read_scalar(wave, operand);
}

static unsigned selected_lane(const Wave *wave, const Instruction *instruction) {
    return read_scalar(wave, &instruction->operands[2]) & (wave->lanes - 1);
}

static void read_first_lane(Wave *wave, const Instruction *instruction) {
    unsigned lane = wave_exec(wave) ? trailing_zeros(wave_exec(wave)) : 0;
    write_scalar(wave, &instruction->operands[0], read_lane(wave, &instruction->operands[1], lane));
}

static void read_any_lane(Wave *wave, const Instruction *instruction) {
    unsigned lane = selected_lane(wave, instruction);
    write_scalar(wave, &instruction->operands[0], read_lane(wave, &instruction->operands[1], lane));
}

static void write_any_lane(Wave *wave, const Instruction *instruction) {
    wave_vgpr(wave, instruction->operands[0].index)[selected_lane(wave, instruction)] =
        (uint32_t)read_scalar(wave, &instruction->operands[1]);
}

OPERATION(v_readfirstlane_b32, .prepare = prepare_lanes, .execute = read_first_lane);
OPERATION(v_readlane_b32, .prepare = prepare_lanes, .execute = read_any_lane);
OPERATION(v_writelane_b32, .prepare = prepare_lanes, .execute = write_any_lane);

// Each active lane takes `source` from lane from[lane]. One that is not `readable` gives 0 if `zero`, and
// otherwise leaves the destination alone.
static void gather(Wave *wave, const Instruction *instruction, const Operand *source, const uint8_t *from,
                   uint64_t readable, bool zero) {
    uint32_t values[MAX_LANES], *destination = wave_vgpr(wave, instruction->operands[0].index);
    memcpy(values, wave_vgpr(wave, source->index), wave->lanes * sizeof *values);
    FOR_EACH_LANE (lane, wave_exec(wave)) {
        if (readable >> from[lane] & 1)
            destination[lane] = values[from[lane]];
        else if (zero)
            destination[lane] = 0;
    }
}

// The row's parameter is what is XORed into the lane number to find the row of 16.
static void permute_rows(Wave *wave, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    bool per_lane = instruction->operand_count == 3;
    uint64_t selectors = (uint32_t)read_scalar(wave, &operands[2]) | read_scalar(wave, &operands[3]) << 32;
    uint8_t from[MAX_LANES] = {0};
    for (unsigned lane = 0; lane < wave->lanes; lane++) {
        uint64_t selector = per_lane ? read_lane(wave, &operands[2], lane) : selectors >> 4 * (lane & 15);
        from[lane] = ((lane ^ instruction->operation->parameter) & ~15u) | (selector & 15);
    }
    bool fetch_inactive = instruction->prepared[0] & 1, bound_control = instruction->prepared[0] & 2;
    gather(wave, instruction, &operands[1], from, fetch_inactive ? UINT64_MAX : wave_exec(wave),
           bound_control);
}

static void exchange_halves(Wave *wave, const Instruction *instruction) {
    uint8_t from[MAX_LANES];
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        from[lane] = lane ^ 32;
    if (wave->lanes == 64)
        gather(wave, instruction, &instruction->operands[1], from, UINT64_MAX, false);
}

// Swaps each upper row of the first register with the row below it in the second.
static void swap_rows(Wave *wave, const Instruction *instruction) {
    uint32_t *first = wave_vgpr(wave, instruction->operands[0].index);
    uint32_t *second = wave_vgpr(wave, instruction->operands[1].index);
    unsigned row = instruction->operation->parameter;
    for (unsigned upper = row; upper < wave->lanes; upper = (upper + 1) | row) {
        uint32_t from_first = first[upper], from_second = second[upper - row];
        if (wave_exec(wave) >> upper & 1)
            first[upper] = from_second;
        if (wave_exec(wave) >> (upper - row) & 1)
            second[upper - row] = from_first;
    }
}

OPERATION(v_permlane16_b32, .prepare = prepare_lanes, .execute = permute_rows);
OPERATION(v_permlane16_var_b32, .prepare = prepare_lanes, .execute = permute_rows);
OPERATION(v_permlanex16_b32, .prepare = prepare_lanes, .execute = permute_rows, .parameter = 16);
OPERATION(v_permlanex16_var_b32, .prepare = prepare_lanes, .execute = permute_rows, .parameter = 16);
OPERATION(v_permlane64_b32, .prepare = prepare_lanes, .execute = exchange_halves);
OPERATION(v_permlane16_swap_b32, .prepare = prepare_lanes, .execute = swap_rows, .parameter = 16);
OPERATION(v_permlane32_swap_b32, .prepare = prepare_lanes, .execute = swap_rows, .parameter = 32);

static unsigned swizzled_lane(unsigned pattern, unsigned lane) {
    unsigned mask = pattern & 31, middle = pattern >> 5 & 31, own = lane & 31, half = lane & 32;
    if (pattern >= 0xe000) // FFT
        return half | reverse_bits(own) >> 27 >> __builtin_popcount(mask) | (own & mask);
    if (pattern >= 0xc000) // rotate
        return half | (own & mask) | ((pattern & 0x400 ? own - middle : own + middle) & ~mask & 31);
    if (pattern & 0x8000) // within groups of four
        return (lane & ~3u) | (pattern >> 2 * (lane & 3) & 3);
    return half | (((own & mask) | middle) ^ (pattern >> 10 & 31));
}

static void swizzle(Wave *wave, const Instruction *instruction) {
    uint8_t from[MAX_LANES] = {0};
    for (unsigned lane = 0; lane < wave->lanes; lane++)
        from[lane] = swizzled_lane(instruction->word & 0xffff, lane);
    gather(wave, instruction, &instruction->operands[1], from, wave_exec(wave), true);
}

// RDNA 1 to 3 permute each half of a 64-lane wave apart.
static unsigned addressed_lane(const Wave *wave, const Instruction *instruction, unsigned lane) {
    unsigned generation = wave->processor->generation;
    unsigned reach = generation == 10 || generation == 11 ? 31 : wave->lanes - 1;
    uint64_t address = read_lane(wave, &instruction->operands[1], lane) + instruction->prepared[1];
    return (lane & ~reach) | (address / 4 & reach);
}

static void permute_backward(Wave *wave, const Instruction *instruction) {
    uint8_t from[MAX_LANES] = {0};
    for (unsigned lane = 0; lane < wave->lanes; lane++)
        from[lane] = addressed_lane(wave, instruction, lane);
    uint64_t readable = instruction->operation->parameter ? UINT64_MAX : wave_exec(wave);
    gather(wave, instruction, &instruction->operands[2], from, readable, true);
}

static void permute_forward(Wave *wave, const Instruction *instruction) {
    uint32_t values[MAX_LANES] = {0};
    FOR_EACH_LANE (lane, wave_exec(wave))
        values[addressed_lane(wave, instruction, lane)] = read_lane(wave, &instruction->operands[2], lane);
    FOR_EACH_LANE (lane, wave_exec(wave))
        wave_vgpr(wave, instruction->operands[0].index)[lane] = values[lane];
}

OPERATION(ds_swizzle_b32, .prepare = prepare_lanes, .execute = swizzle);
OPERATION(ds_bpermute_b32, .prepare = prepare_lanes, .execute = permute_backward);
OPERATION(ds_bpermute_fi_b32, .prepare = prepare_lanes, .execute = permute_backward, .parameter = true);
OPERATION(ds_permute_b32, .prepare = prepare_lanes, .execute = permute_forward);

static void swap_registers(Wave *wave, const Instruction *instruction) {
    const Operand *first = &instruction->operands[0], *second = &instruction->operands[1];
    uint32_t field = (uint32_t)low_mask(instruction->operation->parameter);
    FOR_EACH_LANE (lane, wave_exec(wave)) {
        uint32_t *a = wave_vgpr(wave, first->index) + lane, *b = wave_vgpr(wave, second->index) + lane;
        uint32_t difference = (*a >> first->shift ^ *b >> second->shift) & field;
        *a ^= difference << first->shift;
        *b ^= difference << second->shift;
    }
}

OPERATION(v_swap_b16, .prepare = prepare_lanes, .execute = swap_registers, .parameter = 16);
OPERATION(v_swap_b32, .prepare = prepare_lanes, .execute = swap_registers, .parameter = 32);

enum { RELATIVE_SOURCE = 1, RELATIVE_DESTINATION = 2, SEPARATE_OFFSETS = 4 };

static void move_relative(Wave *wave, const Instruction *instruction) {
    uint32_t m0 = wave->s[SLOT_M0], which = instruction->vector.parameter;
    uint32_t source = which & SEPARATE_OFFSETS ? m0 & 0x3ff : which & RELATIVE_SOURCE ? m0 : 0;
    uint32_t destination = which & SEPARATE_OFFSETS       ? m0 >> 16 & 0x3ff
                           : which & RELATIVE_DESTINATION ? m0
                                                          : 0;
    execute_indexed(wave, instruction, (uint32_t[]){source, 0, 0, destination});
}

static const char *prepare_relative(Instruction *instruction) {
    const char *refusal = prepare_vector(instruction);
    instruction->execute = move_relative;
    return refusal;
}

LANE_FUNCTION(copy_word, U32, U32, NONE, NONE, PLAIN, a)
#define MOVE_RELATIVE(mnemonic, which)                                                                       \
    VECTOR_ROW(mnemonic, U32, U32, NONE, NONE, PLAIN, .prepare = prepare_relative, .lanes = copy_word,       \
               .parameter = (which))
MOVE_RELATIVE(v_movrels_b32, RELATIVE_SOURCE);
MOVE_RELATIVE(v_movreld_b32, RELATIVE_DESTINATION);
MOVE_RELATIVE(v_movrelsd_b32, RELATIVE_SOURCE | RELATIVE_DESTINATION);
MOVE_RELATIVE(v_movrelsd_2_b32, SEPARATE_OFFSETS);
