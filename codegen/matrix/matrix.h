// What the files of this folder share. docs/matrix.md describes the whole.
//
// NVIDIA's fragments are made of tiles. A tile of A or B is one register: lane 4 * g + t holds word t of row
// g of A, or of column g of B, where a word is the elements along k that fill the register. A tile of C is 8
// by 8: the same lane holds columns 2 * t and 2 * t + 1 of row g.
#pragma once

#include "codegen/threads/lanes.h"

enum { TILE_ROWS = 8, TILE_WORDS = 4, MAX_DEPTH = 4, SUM_SLOTS = 8 };

// ---- Fragments (fragments.c)

typedef struct Shape {
    unsigned m, n, k;
} Shape;

typedef enum Role { ROLE_A, ROLE_B, ROLE_C } Role;

// An operand's tiles. Those of C count along n where the others count along k.
typedef struct Fragment {
    unsigned height, depth;
    unsigned registers; // of a tile
    unsigned band;      // how many tiles along the height come before the next along the depth
    unsigned copies;    // of the whole
} Fragment;

Shape shape_of(const Operation *operation);
unsigned element_bits_of(Type type);
// wmma's m8n32k16 holds the transposed matrices as m32n8k16 would, with A and B changing places.
bool is_transposed_shape(Shape shape);
Fragment fragment_of(const Operation *operation, Shape shape, Role role, Type type);
// The first register of a tile.
unsigned register_of(const Fragment *fragment, unsigned height, unsigned depth);
// An error unless operand `index` has that many registers.
bool check_registers(Emitter *e, unsigned index, unsigned count);
bool check_fragment(Emitter *e, unsigned index, const Fragment *fragment);

// Bits of the lane's number in its wave, rearranged. Byte i of a LaneBits says where bit i comes from.
typedef uint64_t LaneBits;
#define LANE_BIT(from, to) ((LaneBits)((from) + 1) << 8 * (to))
#define LANE_G (LANE_BIT(2, 0) | LANE_BIT(3, 1) | LANE_BIT(4, 2))
#define LANE_T (LANE_BIT(0, 0) | LANE_BIT(1, 1))

static inline LaneBits shift_bits(LaneBits bits, unsigned by) {
    return bits << 8 * by;
}

Value lane_bits(Emitter *e, LaneBits bits);
Value lane_has_bit(Emitter *e, unsigned bit);
// The bit that tells the warps of a wave apart, in its place; none if a wave is one warp.
LaneBits own_warp(const Emitter *e);
// A value of 32 or 64 bits from lane `bits + offset` of the wave.
Value fetch_from(Emitter *e, Value value, LaneBits bits, unsigned offset);
// From the lane that `keep` and then `offset` make of the lane's number. They must stay within a quad.
Value fetch_in_quad(Emitter *e, Value value, unsigned keep, unsigned offset);

// ---- Products

// Up to 16 by 16 of C, as registers. Slots that a smaller shape leaves out are NULL, as are the odd ones for
// f16, whose pairs are packed.
typedef struct Sum {
    Value slots[SUM_SLOTS];
} Sum;

static inline unsigned sum_slot(unsigned row_tile, unsigned column_tile, unsigned column) {
    return column_tile * 4 + row_tile * 2 + column;
}

typedef struct Product {
    const Operation *operation;
    Type a_type, b_type, c_type, d_type;
    unsigned depth;                         // of B, in tiles
    Value a[2][MAX_DEPTH], b[2][MAX_DEPTH]; // the second row of each may be NULL
    Sum c;
    Value metadata; // of a sparse product, whose A is half as deep; else NULL
    unsigned selector;
} Product;

// ---- Elements (elements.c)

// What a format is multiplied as where the hardware lacks it: bytes for nibbles, f16 for smaller floats.
Type widened_type(Type type);
// Turns i32 words, or a vector of them, into words of widened_type(). Gives how many each became: 1 or 2.
unsigned widen_words(Emitter *e, Type type, Value words, Value widened[2]);
// What a sum is computed in.
LLVMTypeRef sum_type(Emitter *e, Type type);
// From registers to one value of sum_type() for each element, and back.
Sum unpack_sum(Emitter *e, Sum sum, Type type);
Sum pack_sum(Emitter *e, Sum sum, Type type);
// Adds the products of two words of a widened type to `sum`.
Value add_dot_product(Emitter *e, const Product *product, Value a, Value b, Value sum);

// ---- The portable lowering (portable.c)

Sum multiply_portably(Emitter *e, const Product *product);

// ---- Memory (rows.c)

// Where a matrix's rows are.
typedef struct Rows {
    Value address; // a pointer to the first; or without a stride, the i32 LDS address of row i in lane i
    Value stride;  // an i32, in elements
    unsigned element_bits, word_bits;
    bool transposed;                // the elements of a word are in successive rows
    bool same_address, same_stride; // in all lanes of the wave
} Rows;

typedef struct TilePlace {
    unsigned row, offset; // of its first element; the offset is in bytes
} TilePlace;

enum { OWN_WARP = -1 };

// Takes constant offsets out of an LDS address, so that accesses near each other share their shuffles.
Value strip_offsets(Emitter *e, Value address, int32_t *offset);
// The distance between rows, in bytes, and a row's address, as one warp of the wave has them.
Value row_distance(Emitter *e, const Rows *rows, int warp);
Value row_address(Emitter *e, const Rows *rows, int warp, Value row);
// `size` divides the pointer's offset in its row.
unsigned row_alignment(Value pointer, unsigned size);

// ---- Matrix units (native.c)

// Builds the product with the target's matrix unit, if it can, and otherwise portably.
Sum multiply(Emitter *e, const Product *product);
// Notes that the current instruction loaded `words`, so that a product may load them in its own layout.
void note_loaded_tiles(Emitter *e, const Rows *rows, const Value *words, const TilePlace *places,
                       unsigned count);
