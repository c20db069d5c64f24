// The dense matrix instructions: MFMA on CDNA and WMMA on RDNA. Both read and write every lane, whatever EXEC
// says. The shape and the formats are read from the mnemonic.
#include "simulator/floats.h"
#include "simulator/fp8.h"
#include "simulator/syntax.h"
#include "simulator/wave.h"

#include <stdlib.h>

typedef struct Source Source;

typedef struct Format {
    const char *name;
    uint8_t bits;
    bool is_integer;
    Type constant; // how an inline constant is read, for the formats that C may have
    double (*value)(uint64_t bits, const Source *source);
    uint64_t (*round)(double value);
} Format;

struct Source {
    const Format *format;
    const Processor *processor;
    bool is_signed;
    uint8_t negate; // a bit for the even elements and one for the odd
    bool absolute;
};

typedef enum { LAYOUT_CDNA, LAYOUT_RDNA3, LAYOUT_RDNA4 } Layout;

typedef struct Product {
    Source a, b, c;
    uint8_t size, depth, blocks; // each block is size x size x depth
    uint8_t layout;
    uint8_t cbsz, abid, blgp;
    bool high_half, clamp, always_flushes;
} Product;

_Static_assert(sizeof(Product) <= sizeof((Instruction *)0)->prepared, "a product must fit its instruction");

enum { MAX_SIZE = 32, MAX_DEPTH = 64, MAX_RESULTS = 2048, DOT_LENGTH = 4 };

// ---- Formats

static double value_f64(uint64_t bits, const Source *source) {
    (void)source;
    return double_of_bits(bits);
}

static double value_f32(uint64_t bits, const Source *source) {
    (void)source;
    return float_of_bits((uint32_t)bits);
}

static double value_xf32(uint64_t bits, const Source *source) {
    return value_f32(bits & ~0x1fffull, source);
}

static double value_bf16(uint64_t bits, const Source *source) {
    return value_f32(bits << 16, source);
}

static double value_f16(uint64_t bits, const Source *source) {
    (void)source;
    return float_of_half((uint32_t)bits);
}

static double value_fp8(uint64_t bits, const Source *source) {
    return float_of_fp8((uint32_t)bits, FP8, source->processor);
}

static double value_bf8(uint64_t bits, const Source *source) {
    return float_of_fp8((uint32_t)bits, BF8, source->processor);
}

static double value_i32(uint64_t bits, const Source *source) {
    (void)source;
    return (int32_t)bits;
}

static double value_i8(uint64_t bits, const Source *source) {
    return (double)bits - (source->is_signed && bits & 0x80 ? 0x100 : 0);
}

static double value_i4(uint64_t bits, const Source *source) {
    return (double)bits - (source->is_signed && bits & 8 ? 16 : 0);
}

static uint64_t round_f32(double value) {
    return bits_of_float((float)value);
}

static uint64_t round_f16(double value) {
    return half_of_float((float)value);
}

static uint64_t round_bf16(double value) {
    return bfloat_of_float((float)value);
}

static uint64_t round_i32(double value) {
    return (uint32_t)(int64_t)value;
}

static const Format formats[] = {
    {"f64", 64, false, TYPE_F64, value_f64, bits_of_double},
    {"f32", 32, false, TYPE_F32, value_f32, round_f32},
    {"f16", 16, false, TYPE_F16, value_f16, round_f16},
    {"bf16", 16, false, TYPE_BF16, value_bf16, round_bf16},
    {"i32", 32, true, TYPE_I32, value_i32, round_i32},
    {"xf32", 32, false, TYPE_NONE, value_xf32, NULL},
    {"fp8", 8, false, TYPE_NONE, value_fp8, NULL},
    {"bf8", 8, false, TYPE_NONE, value_bf8, NULL},
    {"i8", 8, true, TYPE_NONE, value_i8, NULL},
    {"iu8", 8, true, TYPE_NONE, value_i8, NULL},
    {"iu4", 4, true, TYPE_NONE, value_i4, NULL},
};

// The format that the text starts with, or NULL.
static const Format *format_at(const char *text) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strncmp(text, formats[i].name, strlen(formats[i].name)) == 0)
            return &formats[i];
    return NULL;
}

// ---- Layouts. A lane's registers are a little-endian sequence of items.

typedef struct Place {
    unsigned lane, item;
} Place;

// In a 64-lane wave, RDNA 4 moves the upper half of what a lane would hold 32 lanes up.
static Place fold_for_wave(Place place, unsigned items, unsigned lanes) {
    return lanes == 32 ? place
                       : (Place){place.lane + place.item / (items / 2) * 32, place.item % (items / 2)};
}

// Of A[block][index][k], or of B[block][k][index].
static Place input_place(const Product *p, unsigned lanes, unsigned block, unsigned index, unsigned k) {
    if (p->layout == LAYOUT_CDNA) {
        unsigned run = p->depth * p->size * p->blocks / 64;
        return (Place){index + p->size * (block + p->blocks * (k / run)), k % run};
    }
    if (p->layout == LAYOUT_RDNA3)
        return (Place){index, k};
    unsigned items = p->depth / 2, run = p->a.format->bits == 16 ? 4 : items;
    Place place = {index + k / run % 2 * 16, k / (2 * run) * run + k % run};
    return items * p->a.format->bits == 32 ? place : fold_for_wave(place, items, lanes);
}

static Place output_place(const Product *p, unsigned lanes, unsigned block, unsigned i, unsigned j) {
    if (p->layout == LAYOUT_RDNA4)
        return fold_for_wave((Place){j + i / 8 * 16, i % 8}, 8, lanes);
    if (p->layout == LAYOUT_RDNA3) {
        unsigned rows = lanes / 16, item = i / rows;
        return (Place){j + i % rows * 16, p->c.format->bits == 16 ? 2 * item + p->high_half : item};
    }
    unsigned height = p->c.format->bits == 64 ? 1 : 4, block_lanes = p->size * p->size / height;
    unsigned blocks_across = block_lanes < 64 ? 64 / block_lanes : 1, rows = 64 / blocks_across / p->size;
    unsigned groups = p->size / (height * rows);
    return (Place){j + p->size * (block % blocks_across + blocks_across * (i / height % rows)),
                   i % height + height * (i / (height * rows) + groups * (block / blocks_across))};
}

static unsigned permute_lane_groups(unsigned lane, unsigned blgp) {
    if (blgp >= 4)
        return lane % 16 + (blgp - 4) * 16;
    return blgp == 3 ? (lane + 16) % 64 : blgp ? lane % 32 + (blgp - 1) * 32 : lane;
}

// ---- Execution

static uint64_t read_item(const Wave *wave, const Operand *operand, unsigned bits, Place place) {
    uint64_t mask = ~0ull >> (64 - bits);
    if (operand->kind != OPERAND_VGPR)
        return operand->value & mask;
    const uint32_t *word = wave_vgpr(wave, operand->index + place.item * bits / 32) + place.lane;
    return bits == 64 ? word[0] | (uint64_t)word[wave->lanes] << 32
                      : word[0] >> place.item * bits % 32 & mask;
}

static void write_item(Wave *wave, const Operand *operand, unsigned bits, Place place, uint64_t value) {
    uint32_t *word = wave_vgpr(wave, operand->index + place.item * bits / 32) + place.lane;
    unsigned shift = place.item * bits % 32;
    word[0] = (bits == 16 ? word[0] & ~(0xffffu << shift) : 0) | (uint32_t)value << shift;
    if (bits == 64)
        word[wave->lanes] = (uint32_t)(value >> 32);
}

static double flush_value(double value, const Format *format) {
    return fabs(value) < (format->value == value_f16 ? 0x1p-14 : 0x1p-126) ? copysign(0, value) : value;
}

static double read_element(const Wave *wave, const Operand *operand, const Source *source, Place place,
                           bool flush) {
    double value = source->format->value(read_item(wave, operand, source->format->bits, place), source);
    value = flush ? flush_value(value, source->format) : value;
    value = source->absolute ? fabs(value) : value;
    return source->negate >> place.item % 2 & 1 ? -value : value;
}

// The manuals leave the order of a sum open, beyond that narrow formats go through short dot products.
static double accumulate(const Product *p, const double *a, const double *b, double sum) {
    bool rounds_each = p->a.format->value == value_f32;
    for (unsigned k = 0; k < p->depth; k++) {
        if (p->c.format->bits == 64)
            sum = fma(a[k], b[k], sum);
        else if (rounds_each)
            sum = fmaf((float)a[k], (float)b[k], (float)sum);
        else if (sum += a[k] * b[k], !p->c.format->is_integer && (k + 1) % DOT_LENGTH == 0)
            sum = (float)sum;
    }
    return p->clamp ? fmax(INT32_MIN, fmin(INT32_MAX, sum)) : sum;
}

static void check_replicated(Wave *wave, const Operand *operand) {
    for (unsigned i = 0; i < operand->count; i++)
        for (unsigned lane = 16; lane < wave->lanes; lane++)
            if (wave_vgpr(wave, operand->index + i)[lane] != wave_vgpr(wave, operand->index + i)[lane % 16])
                wave_fault(wave, FAULT_INSTRUCTION, (int)lane, "v%u must repeat its first 16 lanes",
                           operand->index + i);
}

static void execute_product(Wave *wave, const Instruction *instruction) {
    Product product, *p = &product;
    memcpy(p, instruction->prepared, sizeof *p);
    const Operand *d = &instruction->operands[0], *a = d + 1, *b = d + 2, *c = d + 3;
    if (p->layout == LAYOUT_RDNA3) {
        check_replicated(wave, a);
        check_replicated(wave, b);
    }
    bool flush = p->always_flushes || (p->a.format->value == value_f32 &&
                                       !(wave->mode >> MODE_DENORM_SINGLE & KEEP_INPUT_DENORMALS));

    // D may overlap the sources, so nothing is written until all is read.
    struct {
        Place place;
        double value;
    } results[MAX_RESULTS], *end = results;
    for (unsigned block = 0; block < p->blocks; block++) {
        double rows[MAX_SIZE][MAX_DEPTH], columns[MAX_SIZE][MAX_DEPTH];
        unsigned a_block = (block >> p->cbsz << p->cbsz) + p->abid;
        for (unsigned i = 0; i < p->size; i++)
            for (unsigned k = 0; k < p->depth; k++) {
                rows[i][k] = read_element(wave, a, &p->a, input_place(p, wave->lanes, a_block, i, k), flush);
                Place place = input_place(p, wave->lanes, block, i, k);
                place.lane = permute_lane_groups(place.lane, p->blgp);
                columns[i][k] = read_element(wave, b, &p->b, place, flush);
            }
        for (unsigned i = 0; i < p->size; i++)
            for (unsigned j = 0; j < p->size; j++, end++) {
                end->place = output_place(p, wave->lanes, block, i, j);
                double addend = read_element(wave, c, &p->c, end->place, p->always_flushes);
                end->value = accumulate(p, rows[i], columns[j], addend);
            }
    }
    while (end-- != results) {
        double value = p->always_flushes ? flush_value(end->value, p->c.format) : end->value;
        write_item(wave, d, p->c.format->bits, end->place, p->c.format->round(value));
    }
}

// ---- Decoding

// v_mfma_f32_16x16x4f16, v_mfma_f32_16x16x4_4b_f16 or v_wmma_f32_16x16x16_fp8_bf8.
static void read_mnemonic(Product *p, const char *name) {
    name += strlen("v_mfma_");
    p->c.format = format_at(name);
    char *rest;
    p->size = strtoul(strchr(name, '_') + 1, &rest, 10);
    p->depth = strtoul(strchr(rest + 1, 'x') + 1, &rest, 10);
    while (!(p->a.format = format_at(rest)))
        rest++;
    rest = strchr(rest, '_');
    p->b.format = rest && format_at(rest + 1) ? format_at(rest + 1) : p->a.format;
}

static const char *prepare_mfma(Product *p, const Instruction *instruction) {
    unsigned results = instruction->operands[0].count * 64 * 32 / p->c.format->bits;
    p->blocks = results / (p->size * p->size);
    p->a.is_signed = p->b.is_signed = true;
    p->always_flushes = p->a.format->bits == 16 && instruction->processor->features & HAS_FLUSHING_MFMA;
    if (p->c.format->bits == 64) {
        unsigned negate = modifier_bits(instruction, "neg", 0);
        Source *sources[] = {&p->a, &p->b, &p->c};
        for (unsigned i = 0; i < 3; i++)
            sources[i]->negate = (negate >> i & 1) * 3;
        return NULL;
    }
    p->cbsz = modifier_number(instruction, "cbsz", 0);
    p->abid = modifier_number(instruction, "abid", 0);
    p->blgp = modifier_number(instruction, "blgp", 0);
    return 1u << p->cbsz > p->blocks || p->abid >> p->cbsz ? "cbsz and abid name a block that is absent"
                                                           : NULL;
}

static const char *prepare_wmma(Product *p, const Instruction *instruction) {
    unsigned low = modifier_bits(instruction, "neg_lo", 0), high = modifier_bits(instruction, "neg_hi", 0);
    p->layout = instruction->processor->generation == 11 ? LAYOUT_RDNA3 : LAYOUT_RDNA4;
    p->blocks = 1;
    p->high_half = modifier_bits(instruction, "op_sel", 0) >> 2 & 1;
    if (p->a.format->is_integer) {
        p->a.is_signed = low & 1;
        p->b.is_signed = low >> 1 & 1;
        p->clamp = modifier_text(instruction, "clamp") != NULL;
        return low >> 2 || high ? "an integer product has no such negation" : NULL;
    }
    p->a.negate = (low & 1) | (high & 1) << 1;
    p->b.negate = (low >> 1 & 1) | (high & 2);
    p->c.negate = (low >> 2 & 1) * 3;
    p->c.absolute = high >> 2 & 1;
    return NULL;
}

static const char *prepare_product(Instruction *instruction) {
    Operand *operands = instruction->operands;
    if (operands[1].kind != OPERAND_VGPR || operands[2].kind != OPERAND_VGPR ||
        (operands[3].kind != OPERAND_VGPR && operands[3].kind != OPERAND_CONSTANT))
        return "A and B must be vector registers, and C vector registers or a constant";
    Product product = {.a.processor = instruction->processor, .b.processor = instruction->processor};
    read_mnemonic(&product, instruction->operation->name);
    operand_bind_constant(&operands[3], product.c.format->constant);
    const char *refusal =
        (mnemonic_starts(instruction, "v_mfma") ? prepare_mfma : prepare_wmma)(&product, instruction);
    memcpy(instruction->prepared, &product, sizeof product);
    return refusal;
}

#define PRODUCT(mnemonic) OPERATION(mnemonic, .prepare = prepare_product, .execute = execute_product);
#include "simulator/ops_matrix.def"
