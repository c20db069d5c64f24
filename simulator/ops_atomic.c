// Atomics on global memory and LDS. They are the host's own, so the host and other devices can take part.
#include "simulator/addressing.h"
#include "simulator/bits.h"
#include "simulator/floats.h"

// Gives the new value of memory. `kept` holds the denormal controls that apply.
typedef uint64_t Update(uint64_t old, uint64_t data, uint64_t second, unsigned kept);

typedef enum { PCIE, INTEGER, FLOAT_ADD, FLOAT_ORDER } AtomicKind;

enum { KEEP_DENORMALS = KEEP_INPUT_DENORMALS | KEEP_OUTPUT_DENORMALS };

// From each manual's chapter on floating-point atomics.
static unsigned denormals_kept(const Wave *wave, const Instruction *instruction, bool in_lds) {
    const Operation *row = instruction->operation;
    unsigned generation = wave->processor->generation;
    bool is_single = row->result == TYPE_F32;
    unsigned by_mode = wave->mode >> (is_single ? MODE_DENORM_SINGLE : MODE_DENORM_DOUBLE) & 3;
    if ((row->flags == FLOAT_ADD && row->result == TYPE_F64) ||
        (generation >= 12 && instruction->memory.space != SPACE_LDS))
        return KEEP_DENORMALS;
    if (in_lds)
        return by_mode;
    if (row->flags == FLOAT_ADD)
        return is_single ? 0 : KEEP_DENORMALS;
    return generation == 9 ? KEEP_DENORMALS : by_mode;
}

static uint64_t read_data(const Wave *wave, const Operand *operand, unsigned lane, bool wide) {
    if (operand->kind != OPERAND_VGPR)
        return 0;
    const uint32_t *row = wave_vgpr(wave, operand->index);
    return row[lane] | (wide ? (uint64_t)row[wave->lanes + lane] << 32 : 0);
}

static bool exchange(uint8_t *bytes, bool wide, bool in_lds, uint64_t expected, uint64_t desired) {
    if (in_lds) { // no other host thread has it
        if (wide)
            *(uint64_t *)bytes = desired;
        else
            *(uint32_t *)bytes = (uint32_t)desired;
        return true;
    }
    if (wide)
        return __sync_bool_compare_and_swap((uint64_t *)bytes, expected, desired);
    return __sync_bool_compare_and_swap((uint32_t *)bytes, (uint32_t)expected, (uint32_t)desired);
}

static void run_atomic(Wave *wave, const Instruction *instruction, Update *update) {
    const Operation *row = instruction->operation;
    bool wide = row->parameter == 8;
    unsigned parts = instruction->memory.parts;
    Access access = row->flags == PCIE ? ACCESS_ATOMIC : ACCESS_DEVICE_ATOMIC;
    const unsigned kept[] = {denormals_kept(wave, instruction, false),
                             denormals_kept(wave, instruction, true)};
    uint64_t olds[2][MAX_LANES] = {0};
    for (unsigned part = 0; part < parts; part++) {
        Locations locations;
        locate(wave, instruction, part, row->parameter, access, &locations);
        FOR_EACH_LANE (lane, locations.lanes) {
            uint8_t *bytes = locations.bytes[lane];
            uint64_t data = read_data(wave, &instruction->sources[1 + part], lane, wide);
            uint64_t second = read_data(wave, &instruction->sources[2], lane, wide), old, updated;
            bool in_lds = locations.lds_lanes >> lane & 1;
            do {
                old = wide ? __atomic_load_n((uint64_t *)bytes, __ATOMIC_SEQ_CST)
                           : __atomic_load_n((uint32_t *)bytes, __ATOMIC_SEQ_CST);
                updated = update(old, data, second, kept[in_lds]);
            } while (updated != old && !exchange(bytes, wide, in_lds, old, updated));
            if (updated != old)
                workgroup_note_write(wave->group);
            olds[part][lane] = old;
        }
    }
    for (unsigned part = 0; part < parts && instruction->destination.kind == OPERAND_VGPR; part++) {
        uint32_t *result = wave_vgpr(wave, instruction->destination.index + (part << wide));
        FOR_EACH_LANE (lane, wave_exec(wave)) {
            result[lane] = (uint32_t)olds[part][lane];
            if (wide)
                result[wave->lanes + lane] = (uint32_t)(olds[part][lane] >> 32);
        }
    }
}

static uint64_t input(uint64_t bits, unsigned width, unsigned kept) {
    return kept & KEEP_INPUT_DENORMALS ? bits : flush_bits(bits, width);
}

static uint64_t add_floats(uint64_t a, uint64_t b, unsigned width, unsigned kept) {
    uint32_t x = (uint32_t)input(a, width, kept), y = (uint32_t)input(b, width, kept);
    uint32_t sum = width == 16 ? half_of_float(float_of_half(x) + float_of_half(y))
                               : bits_of_float(float_of_bits(x) + float_of_bits(y));
    return kept & KEEP_OUTPUT_DENORMALS ? sum : flush_bits(sum, width);
}

static uint64_t add_bfloats(uint32_t a, uint32_t b, unsigned kept) {
    return bfloat_of_float(float_of_bits((uint32_t)add_floats(a << 16, b << 16, 32, kept)));
}

// Flushing affects only the comparison: the result is one of the inputs as it was.
static uint64_t pick(uint64_t old, uint64_t data, bool greater, unsigned width, unsigned kept) {
    uint64_t a = input(old, width, kept), b = input(data, width, kept);
    uint64_t picked = pick_number(a, b, greater, width, true);
    return picked == a ? old : picked == b ? data : picked;
}

static uint64_t swap_if_equal(uint64_t old, uint64_t data, uint64_t compared, unsigned width, unsigned kept) {
    uint64_t a = input(old, width, kept), b = input(compared, width, kept);
    bool equal = (a == b && !is_nan(a, width)) || !magnitude(a | b, width);
    return equal ? input(data, width, kept) : a;
}

// A row. The expression sees old, data, second and kept.
#define ATOMIC(name, T, bits, kind, ...)                                                                     \
    static uint64_t update_##name(uint64_t old, uint64_t data, uint64_t second, unsigned kept) {             \
        (void)old, (void)second, (void)kept;                                                                 \
        return (uint##bits##_t)(__VA_ARGS__);                                                                \
    }                                                                                                        \
    static void atomic_##name(Wave *wave, const Instruction *instruction) {                                  \
        run_atomic(wave, instruction, update_##name);                                                        \
    }                                                                                                        \
    OPERATION(memory_##name, .prepare = prepare_atomic, .execute = atomic_##name, .result = TYPE_##T,        \
              .flags = (kind), .parameter = (bits) / 8)

// clang-format off
#define EITHER_WIDTH(bits, U, F)                                                                             \
    ATOMIC(swap_b##bits, U, bits, PCIE, data);                                                               \
    ATOMIC(cmpswap_b##bits, U, bits, PCIE, old == second ? data : old);                                      \
    ATOMIC(add_u##bits, U, bits, PCIE, old + data);                                                          \
    ATOMIC(sub_u##bits, U, bits, INTEGER, old - data);                                                       \
    ATOMIC(rsub_u##bits, U, bits, INTEGER, data - old);                                                      \
    ATOMIC(inc_u##bits, U, bits, INTEGER, old >= data ? 0 : old + 1);                                        \
    ATOMIC(dec_u##bits, U, bits, INTEGER, old == 0 || old > data ? data : old - 1);                          \
    ATOMIC(min_u##bits, U, bits, INTEGER, LESSER(old, data));                                                \
    ATOMIC(max_u##bits, U, bits, INTEGER, GREATER(old, data));                                               \
    ATOMIC(min_i##bits, U, bits, INTEGER, LESSER((int##bits##_t)old, (int##bits##_t)data));                  \
    ATOMIC(max_i##bits, U, bits, INTEGER, GREATER((int##bits##_t)old, (int##bits##_t)data));                 \
    ATOMIC(and_b##bits, U, bits, INTEGER, old & data);                                                       \
    ATOMIC(or_b##bits, U, bits, INTEGER, old | data);                                                        \
    ATOMIC(xor_b##bits, U, bits, INTEGER, old ^ data);                                                       \
    ATOMIC(mskor_b##bits, U, bits, INTEGER, (old & ~data) | second);                                         \
    ATOMIC(min_f##bits, F, bits, FLOAT_ORDER, pick(old, data, false, bits, kept));                           \
    ATOMIC(max_f##bits, F, bits, FLOAT_ORDER, pick(old, data, true, bits, kept));                            \
    ATOMIC(cmpswap_f##bits, F, bits, FLOAT_ORDER, swap_if_equal(old, data, second, bits, kept))
EITHER_WIDTH(32, U32, F32);
EITHER_WIDTH(64, U64, F64);
ATOMIC(sub_clamp_u32, U32, 32, INTEGER, old < data ? 0 : old - data);
ATOMIC(cond_sub_u32, U32, 32, INTEGER, old < data ? old : old - data);
ATOMIC(wrap_b32, U32, 32, INTEGER, old < data ? old + second : old - data);
ATOMIC(add_f32, F32, 32, FLOAT_ADD, add_floats(old, data, 32, kept));
ATOMIC(add_f64, F64, 64, FLOAT_ADD, bits_of_double(double_of_bits(old) + double_of_bits(data)));
ATOMIC(pk_add_f16, PACKED_F16, 32, FLOAT_ADD,
       add_floats(old & 0xffff, data & 0xffff, 16, kept) | add_floats(old >> 16, data >> 16, 16, kept) << 16);
ATOMIC(pk_add_bf16, PACKED_BF16, 32, FLOAT_ADD,
       add_bfloats(old, data, kept) | add_bfloats(old >> 16, data >> 16, kept) << 16);
// clang-format on
