// Multiplies matrices on any target: each lane fetches the rows and columns that meet in its elements of C.
#include "codegen/matrix/matrix.h"

typedef struct Words {
    Value items[2];
    unsigned count;
} Words;

static Words widen(Emitter *e, Type type, Value word) {
    Words words;
    words.count = widen_words(e, type, word, words.items);
    return words;
}

// Word `word` of the lane's row of A, counting through the tiles. Widening comes first, since LLVM then does
// it once for all four words of the tile.
static Words fetch_row_word(Emitter *e, const Product *product, unsigned row_tile, unsigned word) {
    Words words = widen(e, product->a_type, product->a[row_tile][word / TILE_WORDS]);
    for (unsigned i = 0; i < words.count; i++)
        words.items[i] = fetch_in_quad(e, words.items[i], 0, word % TILE_WORDS);
    return words;
}

// The same of column 2 * t + `column` of B, from the tile that has it.
static Value fetch_column_word(Emitter *e, Value tile, unsigned column, unsigned word) {
    return fetch_from(e, tile, shift_bits(LANE_T, 3) | own_warp(e), column * TILE_WORDS + word % TILE_WORDS);
}

// A word of a sparse A stands for two words of B. Gives v_perm_b32's selector for the bytes that it meets.
static Value sparse_selector(Emitter *e, const Product *product, unsigned row_tile, unsigned word) {
    unsigned tiles = product->depth / 2, tile = word / TILE_WORDS, place = word % TILE_WORDS;
    if (element_bits_of(product->a_type) >= 16) {
        // A lane describes both rows of a tile, with two indices of 16-bit halves for each word.
        Value metadata = fetch_in_quad(e, product->metadata, 0, (product->selector * tiles + tile) % 4);
        Value indices = build_lshr_by(e, metadata, row_tile * 16 + place * 4);
        Value spread =
            build_or(e, build_and_by(e, indices, 3), build_shl_by(e, build_and_by(e, indices, 12), 14));
        return build_add_by(e, build_mul(e, spread, constant_i32(e, 0x0202)), 0x01000100);
    }
    // A lane describes one row of a tile, with four indices of bytes for each word.
    Value metadata =
        fetch_in_quad(e, product->metadata, 0, ((product->selector * tiles + tile) * 2 + row_tile) % 4);
    Value indices = build_and_by(e, build_lshr_by(e, metadata, place * 8), 0xff);
    indices = build_or(e, indices, build_shl_by(e, indices, 12));
    indices = build_or(e, indices, build_shl_by(e, indices, 6));
    return build_or_by(e, build_and_by(e, indices, 0x03030303), 0x04040000);
}

static void add_words(Emitter *e, const Product *product, Words a, Words b, Value *sum) {
    for (unsigned i = 0; i < a.count; i++)
        *sum = add_dot_product(e, product, a.items[i], b.items[i], *sum);
}

static void add_step(Emitter *e, const Product *product, unsigned word, Sum *sum) {
    unsigned row_tiles = product->a[1][0] ? 2 : 1, column_tiles = product->b[1][0] ? 2 : 1;
    Words rows[2];
    Value selectors[2];
    for (unsigned i = 0; i < row_tiles; i++) {
        rows[i] = fetch_row_word(e, product, i, word);
        selectors[i] = product->metadata ? sparse_selector(e, product, i, word) : NULL;
    }
    for (unsigned j = 0; j < column_tiles; j++)
        for (unsigned column = 0; column < 2; column++) {
            if (!product->metadata) {
                Words b = widen(e, product->b_type, product->b[j][word / TILE_WORDS]);
                for (unsigned i = 0; i < b.count; i++)
                    b.items[i] = fetch_column_word(e, b.items[i], column, word);
                for (unsigned i = 0; i < row_tiles; i++)
                    add_words(e, product, rows[i], b, &sum->slots[sum_slot(i, j, column)]);
                continue;
            }
            Value tile = product->b[j][2 * word / TILE_WORDS];
            Value low = fetch_column_word(e, tile, column, 2 * word);
            Value high = fetch_column_word(e, tile, column, 2 * word + 1);
            for (unsigned i = 0; i < row_tiles; i++) {
                Value chosen = call_like(e, "amdgcn.perm", VALUES(high, low, selectors[i]));
                add_words(e, product, rows[i], widen(e, product->b_type, chosen),
                          &sum->slots[sum_slot(i, j, column)]);
            }
        }
}

// f64 is summed in the order of k, as on NVIDIA's GPUs. .satfinite clamps once, after the whole sum.
Sum multiply_portably(Emitter *e, const Product *product) {
    Sum addend = unpack_sum(e, product->c, product->c_type), sum = addend;
    bool saturates = HAS(product->operation, satfinite);
    for (unsigned i = 0; saturates && i < SUM_SLOTS; i++)
        sum.slots[i] = addend.slots[i] ? constant_i32(e, 0) : NULL;
    for (unsigned word = 0; word < product->depth * TILE_WORDS / (product->metadata ? 2 : 1); word++)
        add_step(e, product, word, &sum);
    for (unsigned i = 0; saturates && i < SUM_SLOTS; i++)
        if (sum.slots[i])
            sum.slots[i] = call_like(e, "sadd.sat", VALUES(sum.slots[i], addend.slots[i]));
    return pack_sum(e, sum, product->d_type);
}
