// The executors of the vector ALU. They own EXEC, modifiers, DPP, sub-dword fields and the MODE register.
#include "simulator/eight.h"
#include "simulator/vector.h"

#include <stdalign.h>

typedef struct Result {
    alignas(32) uint32_t words[RESULT_WORDS];
    uint64_t lanes; // those that take it
} Result;

// Room for a 64-bit source.
typedef struct Staged {
    alignas(32) uint32_t words[2 * MAX_LANES];
} Staged;

SPECIALISED void broadcast(uint32_t *row, uint32_t value, unsigned lanes) {
    for (unsigned block = 0; block < lanes / 8; block++)
        ((Eight *)row)[block] = (Eight){0} + value;
}

SPECIALISED void copy_row(uint32_t *to, const uint32_t *from, unsigned lanes) {
    for (unsigned block = 0; block < lanes / 8; block++)
        ((Eight *)to)[block] = ((const Eight *)from)[block];
}

SPECIALISED const uint32_t *fetch(const Wave *wave, const Operand *source, Type type, Staged *staged,
                                  unsigned lanes) {
    if (source->kind == OPERAND_VGPR)
        return wave->v + (size_t)source->index * lanes;
    uint64_t value = read_scalar(wave, source);
    broadcast(staged->words, (uint32_t)value, lanes);
    if (type_bits(type) == 64)
        broadcast(staged->words + lanes, (uint32_t)(value >> 32), lanes);
    return staged->words;
}

// Applies a source's field selection, abs and neg.
SPECIALISED const uint32_t *adjust(const Operand *source, Type type, const uint32_t *words, Staged *staged,
                                   bool flush_half, unsigned lanes) {
    const Eight *from = (const Eight *)words;
    Eight *to = (Eight *)staged->words;
    if (type_bits(type) == 64) {
        copy_row(staged->words, words, lanes);
        from += lanes / 8;
        to += lanes / 8;
    }
    unsigned spare = source->bits ? 32 - source->bits : 0, above = spare - source->shift;
    for (unsigned block = 0; block < lanes / 8; block++) {
        Eight value = from[block] << above;
        value = source->sign_extend ? (Eight)((SignedEight)value >> spare) : value >> spare;
        if (source->rearrange)
            value = (value >> 16 * (source->rearrange & 1) & 0xffff) |
                    (value << 8 * (source->rearrange & 2) & 0xffff0000);
        to[block] = (value & ~source->clear) ^ source->flip;
    }
    if (source->widen_half)
        for (unsigned lane = 0; lane < lanes; lane++) {
            uint32_t half = staged->words[lane];
            staged->words[lane] = bits_of_float(float_of_half(flush_half ? flush_bits(half, 16) : half));
        }
    return staged->words;
}

// Moves a source between lanes, and drops from `written` the lanes that find nothing to read.
static const uint32_t *permute(const Wave *wave, const Dpp *dpp, Type type, const uint32_t *words,
                               Staged *staged, uint64_t *written) {
    uint64_t readable = dpp->fetch_inactive ? wave->all_lanes : wave_exec(wave), found = 0;
    for (unsigned lane = 0; lane < wave->lanes; lane++) {
        int from = dpp->source[lane]; // NOLINT(bugprone-signed-char-misuse): a number
        bool valid = from >= 0 && (readable >> from & 1);
        found |= (uint64_t)valid << lane;
        staged->words[lane] = valid ? words[from] : 0;
        if (type_bits(type) == 64)
            staged->words[wave->lanes + lane] = valid ? words[wave->lanes + from] : 0;
    }
    *written &= dpp->zero_invalid ? dpp->lanes : dpp->lanes & found;
    return staged->words;
}

// `high` is the distance to the high words of a double. Other types pass unchanged.
static void flush(uint32_t *words, Type type, unsigned high, unsigned lanes) {
    uint32_t exponent = type == TYPE_F32 ? 0x7f800000 : type == TYPE_F64 ? 0x7ff00000 : 0x7c00;
    uint32_t fraction = (exponent & -exponent) - 1;
    Eight *low = (Eight *)words, *top = (Eight *)(words + (type == TYPE_F64 ? high : 0));
    for (unsigned block = 0; block < lanes / 8; block++) {
        Eight tiny = (Eight)((top[block] & exponent) == 0);
        top[block] &= ~(tiny & fraction);
        if (type == TYPE_F64)
            low[block] &= ~tiny;
        if (type == TYPE_PACKED_F16)
            top[block] &= ~((Eight)((top[block] & exponent << 16) == 0) & fraction << 16);
    }
}

// The denormal controls for a type; both are set for those that never flush.
static unsigned denormals_kept(const Wave *wave, const Operation *row, Type type) {
    if (type != TYPE_F16 && type != TYPE_PACKED_F16 && type != TYPE_F32 && type != TYPE_F64)
        return KEEP_INPUT_DENORMALS | KEEP_OUTPUT_DENORMALS;
    unsigned kept = wave->mode >> (type == TYPE_F32 ? MODE_DENORM_SINGLE : MODE_DENORM_DOUBLE) & 3;
    return (row->flags & FLUSHES ? 0 : kept) | (row->flags & KEEPS_INPUTS ? KEEP_INPUT_DENORMALS : 0);
}

static double scale_and_clamp(double value, double scale, bool clamp, bool clamp_nan) {
    if (scale != 1)
        value = value * scale + 0.0; // omod turns -0 into +0
    if (!clamp || (isnan(value) && !clamp_nan))
        return value;
    return value > 1 ? 1 : value > 0 ? value : 0;
}

static void modify_output(const Wave *wave, const Instruction *instruction, uint32_t *words) {
    const VectorFields *vector = &instruction->vector;
    Type type = instruction->operation->result;
    bool flushes = !(denormals_kept(wave, instruction->operation, type) & KEEP_OUTPUT_DENORMALS);
    bool scales = vector->output_scale && flushes && !(wave->mode & MODE_IEEE);
    bool clamp = vector->clamp,
         clamp_nan = (wave->mode & MODE_DX10_CLAMP) || wave->processor->generation >= 12;
    double scale = scales ? ldexp(1, vector->output_scale) : 1;
    for (unsigned lane = 0; (scales || clamp) && lane < wave->lanes; lane++) {
        if (type == TYPE_F64) {
            double value = load_F64(words, lane, RESULT_HIGH);
            store_F64(words, lane, scale_and_clamp(value, scale, clamp, clamp_nan), 0);
        } else if (type == TYPE_F32) {
            store_F32(words, lane,
                      (float)scale_and_clamp(float_of_bits(words[lane]), scale, clamp, clamp_nan), 0);
        } else {
            double low = scale_and_clamp(float_of_half(words[lane]), scale, clamp, clamp_nan);
            double high = scale_and_clamp(float_of_half(words[lane] >> 16), scale, clamp, clamp_nan);
            words[lane] = half_of_float((float)low) | half_of_float((float)high) << 16;
        }
    }
    if (flushes)
        flush(words, type, RESULT_HIGH, wave->lanes);
}

static unsigned host_rounding(const Wave *wave, const Operation *row) {
    static const unsigned modes[] = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN, _MM_ROUND_TOWARD_ZERO};
    bool is_double = row->result == TYPE_F64 || row->result == TYPE_F16 || row->result == TYPE_PACKED_F16;
    if ((row->flags & ROUNDS_NEAREST) || (!is_double && row->result != TYPE_F32))
        return _MM_ROUND_NEAREST;
    return modes[wave->mode >> (is_double ? MODE_ROUND_DOUBLE : MODE_ROUND_SINGLE) & 3];
}

// The host's MXCSR. Flushing must be left to it, since IEEE 754 can call a result an underflow although it
// would round up to the least normal number.
static unsigned host_control(const Wave *wave, const Operation *row) {
    bool flushes = row->result == TYPE_F32 && !(wave->mode >> MODE_DENORM_SINGLE & KEEP_OUTPUT_DENORMALS);
    return _MM_MASK_MASK | host_rounding(wave, row) | (flushes ? _MM_FLUSH_ZERO_ON : 0);
}

// `general` adds DPP, output modifiers and the modes other than MODE_PLAIN.
SPECIALISED void compute_as(const Wave *wave, const Instruction *instruction, Result *result, unsigned lanes,
                            bool general) {
    const Operation *row = instruction->operation;
    const VectorFields *vector = &instruction->vector;
    Staged staged[3], permuted, flags;
    const uint32_t *sources[3] = {0};
    result->lanes = lanes == 32 ? wave->s[SLOT_EXEC] : wave_pair(wave, SLOT_EXEC);
    for (unsigned i = 0; i < instruction->source_count; i++) {
        const Operand *source = &instruction->sources[i];
        Type type = row->sources[i];
        const uint32_t *words = fetch(wave, source, type, &staged[i], lanes);
        if (general && i == 0 && vector->has_dpp)
            words = permute(wave, &vector->dpp, type, words, &permuted, &result->lanes);
        bool flushes = general && !(denormals_kept(wave, row, type) & KEEP_INPUT_DENORMALS);
        bool flush_half = general && !(wave->mode >> MODE_DENORM_DOUBLE & KEEP_INPUT_DENORMALS);
        if (source->adjusted || flushes)
            words = adjust(source, type, words, &staged[i], flush_half, lanes);
        if (flushes)
            flush(staged[i].words, type, lanes, lanes);
        sources[i] = words;
    }
    if (row->flags & READS_MASK) {
        uint64_t mask = read_scalar(wave, &vector->mask_in);
        for (unsigned block = 0; block < lanes / 8; block++)
            ((Eight *)flags.words)[block] = spread(mask, block) >> 31;
    }

    LaneContext context = {lanes, wave->mode, vector->parameter, flags.words, wave->processor};
    unsigned control = general ? host_control(wave, row) : _MM_MASK_MASK;
    if (control != _MM_MASK_MASK)
        _mm_setcsr(control);
    vector->lanes(result->words, sources[0], sources[1], sources[2], &context);
    if (control != _MM_MASK_MASK)
        _mm_setcsr(_MM_MASK_MASK);
    if (general)
        modify_output(wave, instruction, result->words);
}

static void compute_general(const Wave *wave, const Instruction *instruction, Result *result) {
    compute_as(wave, instruction, result, wave->lanes == 32 ? 32 : 64, true);
}

SPECIALISED void compute(const Wave *wave, const Instruction *instruction, Result *result, unsigned lanes) {
    if (instruction->vector.unusual || ((wave->mode ^ MODE_PLAIN) & instruction->vector.mode_bits))
        compute_general(wave, instruction, result);
    else
        compute_as(wave, instruction, result, lanes, false);
}

SPECIALISED void write_row(uint32_t *row, const uint32_t *words, uint64_t written, unsigned lanes) {
    if (written == UINT64_MAX >> (64 - lanes)) {
        copy_row(row, words, lanes);
        return;
    }
    for (unsigned block = 0; block < lanes / 8; block++) {
        Eight *old = (Eight *)row + block, mask = spread(written, block);
        *old = (((const Eight *)words)[block] & mask) | (*old & ~mask);
    }
}

// Moves a result into the destination's field, and fills the rest of the word.
SPECIALISED void place_field(const Instruction *instruction, uint32_t *words, const uint32_t *old,
                             unsigned lanes) {
    unsigned spare = 32 - instruction->destination.bits, shift = instruction->destination.shift;
    UnusedBits unused = instruction->vector.unused_bits;
    uint32_t kept = unused == UNUSED_PRESERVE ? ~(UINT32_MAX >> spare << shift) : 0;
    for (unsigned block = 0; block < lanes / 8; block++) {
        Eight value = ((Eight *)words)[block] << spare;
        value = unused == UNUSED_SIGN ? (Eight)((SignedEight)value >> spare) : value >> spare;
        ((Eight *)words)[block] = value << shift | (((const Eight *)old)[block] & kept);
    }
}

SPECIALISED void commit(Wave *wave, const Instruction *instruction, Result *result, unsigned lanes) {
    const Operand *destination = &instruction->destination;
    if (destination->kind == OPERAND_VGPR) {
        uint32_t *row = wave->v + (size_t)destination->index * lanes;
        if (destination->bits)
            place_field(instruction, result->words, row, lanes);
        write_row(row, result->words, result->lanes, lanes);
        if (destination->count == 2)
            write_row(row + lanes, result->words + RESULT_HIGH, result->lanes, lanes);
    }
    const VectorFields *vector = &instruction->vector;
    if (vector->mask_out.kind == OPERAND_OFF && !vector->writes_exec)
        return;
    uint64_t mask = 0;
    for (unsigned block = 0; block < lanes / 8; block++) {
        Eight flags = ((Eight *)(result->words + RESULT_FLAGS))[block] << 31;
        mask |= gather_bits(flags) << (8 * block);
    }
    if (vector->mask_out.kind == OPERAND_SGPR)
        write_scalar(wave, &vector->mask_out, mask & result->lanes);
    if (vector->writes_exec)
        wave_set_exec(wave, mask & result->lanes);
}

static void execute_vector32(Wave *wave, const Instruction *instruction) {
    Result result;
    compute(wave, instruction, &result, 32);
    commit(wave, instruction, &result, 32);
}

static void execute_vector64(Wave *wave, const Instruction *instruction) {
    Result result;
    compute(wave, instruction, &result, 64);
    commit(wave, instruction, &result, 64);
}

// Most instructions only fill a VGPR from `count` 32-bit sources, which they take as they stand.
SPECIALISED void run_plain(Wave *wave, const Instruction *instruction, unsigned count, unsigned lanes) {
    const VectorFields *vector = &instruction->vector;
    if ((wave->mode ^ MODE_PLAIN) & vector->mode_bits) {
        (lanes == 32 ? execute_vector32 : execute_vector64)(wave, instruction);
        return;
    }
    Result result;
    Staged staged[3];
    const uint32_t *sources[3] = {0};
#pragma GCC unroll 3
    for (unsigned i = 0; i < count; i++)
        sources[i] = fetch(wave, &instruction->sources[i], TYPE_U32, &staged[i], lanes);
    LaneContext context = {lanes, wave->mode, vector->parameter, NULL, wave->processor};
    vector->lanes(result.words, sources[0], sources[1], sources[2], &context);
    write_row(wave->v + (size_t)instruction->destination.index * lanes, result.words,
              lanes == 32 ? wave->s[SLOT_EXEC] : wave_pair(wave, SLOT_EXEC), lanes);
}

#define PLAIN_EXECUTOR(count, lanes)                                                                         \
    static void plain_##count##_##lanes(Wave *wave, const Instruction *instruction) {                        \
        run_plain(wave, instruction, count, lanes);                                                          \
    }
PLAIN_EXECUTOR(1, 32)
PLAIN_EXECUTOR(2, 32)
PLAIN_EXECUTOR(3, 32)
PLAIN_EXECUTOR(1, 64)
PLAIN_EXECUTOR(2, 64)
PLAIN_EXECUTOR(3, 64)

Executor *vector_executor(const Instruction *instruction) {
    static Executor *const executors[2][4] = {{execute_vector32, plain_1_32, plain_2_32, plain_3_32},
                                              {execute_vector64, plain_1_64, plain_2_64, plain_3_64}};
    const Operation *row = instruction->operation;
    const Operand *destination = &instruction->destination;
    bool is_plain = !instruction->vector.unusual && !(row->flags & (READS_MASK | WRITES_MASK)) &&
                    destination->kind == OPERAND_VGPR && destination->count == 1 && !destination->bits;
    for (unsigned i = 0; i < instruction->source_count; i++)
        is_plain &= !instruction->sources[i].adjusted && type_bits(row->sources[i]) < 64;
    return executors[instruction->lanes == 64][is_plain ? instruction->source_count : 0];
}

// Both halves read their sources before either writes.
SPECIALISED void run_halves(Wave *wave, const Instruction *instruction, unsigned lanes) {
    Result results[2];
    for (unsigned part = 0; part < 2; part++)
        compute(wave, &instruction->halves[part], &results[part], lanes);
    for (unsigned part = 0; part < 2; part++)
        commit(wave, &instruction->halves[part], &results[part], lanes);
}

void execute_halves(Wave *wave, const Instruction *instruction) {
    if (wave->lanes == 32)
        run_halves(wave, instruction, 32);
    else
        run_halves(wave, instruction, 64);
}

void execute_scalar_float(Wave *wave, const Instruction *instruction) {
    Result result;
    compute_general(wave, instruction, &result);
    if (instruction->operation->result == TYPE_MASK)
        wave->s[SLOT_SCC] = result.words[RESULT_FLAGS];
    else
        write_scalar(wave, &instruction->destination, result.words[RESULT_LOW]);
}

void execute_indexed(Wave *wave, const Instruction *instruction, const uint32_t offsets[4]) {
    Instruction moved = *instruction;
    Operand *operands[] = {&moved.sources[0], &moved.sources[1], &moved.sources[2], &moved.destination};
    for (unsigned i = 0; i < 4; i++) {
        if (operands[i]->kind != OPERAND_VGPR)
            continue;
        if (offsets[i] >= (uint32_t)(FIRST_AGPR - operands[i]->index % FIRST_AGPR))
            wave_fault(wave, FAULT_INSTRUCTION, NO_LANE, "the register index %u is out of range", offsets[i]);
        operands[i]->index += offsets[i];
        note_register(&moved.needs, operands[i]);
    }
    wave_check_registers(wave, moved.needs);
    (wave->lanes == 32 ? execute_vector32 : execute_vector64)(wave, &moved);
}
