// Loads a factor straight into the matrix unit's layout, in place of ldmatrix or wmma.load.
#include "codegen/matrix/unit.h"

enum { MAX_ELEMENTS = 32 };

typedef struct Loader {
    Emitter *e;
    LoadedTile (*tiles)[2];
    const Rows *rows;
    Share share;
    unsigned warp, run, run_words;
} Loader;

static bool is_candidate(const Loader *l, unsigned i, unsigned k) {
    return l->tiles[i][k].rows && (k == l->run || l->share.depth_bit >= 0);
}

// The address of a row of the lane's tile. It lacks the first tile's offset, which goes into each load.
static Value own_row_address(const Loader *l, Value row) {
    Emitter *e = l->e;
    TilePlace first = l->tiles[0][l->run].place;
    Value rows[2][2] = {0}, offsets[2][2] = {0}, addresses[2][2] = {0};
    for (unsigned n = 0; n < 4; n++)
        if (is_candidate(l, n / 2, n % 2)) {
            TilePlace place = l->tiles[n / 2][n % 2].place;
            rows[n / 2][n % 2] = constant_i32(e, place.row - first.row);
            offsets[n / 2][n % 2] = constant_i32(e, place.offset - first.offset);
        }
    Value further = for_own_tile(e, &l->share, l->run, rows);
    row = build_add_by(e, LLVMIsNull(further) ? row : build_add(e, row, further), first.row);
    for (unsigned n = 0; n < 4; n++) {
        if (!is_candidate(l, n / 2, n % 2))
            continue;
        const Rows *source = l->tiles[n / 2][n % 2].rows;
        Value *address = &addresses[n / 2][n % 2];
        for (unsigned m = 0; m < n; m++)
            if (addresses[m / 2][m % 2] && l->tiles[m / 2][m % 2].rows->address == source->address)
                *address = addresses[m / 2][m % 2];
        if (!*address)
            *address = row_address(e, source, (int)l->warp, row);
    }
    return build_offset(e, for_own_tile(e, &l->share, l->run, addresses),
                        for_own_tile(e, &l->share, l->run, offsets));
}

static Value load_at(const Loader *l, LLVMTypeRef type, Value row, LaneBits column) {
    Emitter *e = l->e;
    Value address = build_offset(e, row, lane_bits(e, column));
    address = build_offset(e, address, constant_i32(e, l->tiles[0][l->run].place.offset));
    return build_load(e, type, address, row_alignment(address, bits_of_type(type) / 8));
}

static Value load_along_row(const Loader *l, LLVMTypeRef type) {
    LaneBits column = shift_bits(l->share.first_word, __builtin_ctz(l->rows->word_bits / 8));
    return load_at(l, type, own_row_address(l, lane_bits(l->e, l->share.row)), column);
}

// Where each row has an address of its own, the lanes of a quad that share a tile each fetch a different one,
// and pass them round by DPP, which folds into the addition of the column.
static Value load_down_column(const Loader *l, LLVMTypeRef type) {
    Emitter *e = l->e;
    unsigned bits = l->rows->element_bits, per_word = l->rows->word_bits / bits,
             count = l->run_words * per_word;
    LaneBits first_row = shift_bits(l->share.first_word, __builtin_ctz(per_word));
    LaneBits column = shift_bits(l->share.row, __builtin_ctz(bits / 8));
    unsigned sharers = l->share.tile_bit == 1 || count == 2 ? 2 : 4;
    Value elements[MAX_ELEMENTS], fetched = NULL,
                                  distance = l->rows->stride ? row_distance(e, l->rows, (int)l->warp) : NULL;
    for (unsigned i = 0; i < count; i++) {
        Value row;
        if (distance) {
            row = fetched =
                i ? build_offset(e, fetched, distance) : own_row_address(l, lane_bits(e, first_row));
        } else {
            if (i % sharers == 0) {
                Value own = lane_bits(e, first_row | (sharers == 4 ? LANE_T : LANE_BIT(0, 0)));
                fetched =
                    LLVMBuildPtrToInt(e->builder, own_row_address(l, build_add_by(e, own, i)), e->i32, "");
            }
            row = build_pointer(e, fetch_in_quad(e, fetched, 4 - sharers, i % sharers), AS_LDS);
        }
        elements[i] = load_at(l, integer_type(e, bits), row, column);
    }
    return build_bitcast(e, build_vector(e, elements, count), type);
}

Native load_natively(Emitter *e, const Factor *factor, LoadedTile tiles[2][2]) {
    Loader l = {.e = e, .tiles = tiles, .rows = tiles[0][0].rows};
    l.share = share_of(e, factor, l.rows->word_bits);
    l.run_words = l.share.words < TILE_WORDS ? l.share.words : TILE_WORDS;
    LLVMTypeRef type = LLVMVectorType(integer_type(e, l.rows->word_bits), l.run_words);
    Native native = {0};
    for (l.run = 0; l.run < l.share.words / l.run_words; l.run++) {
        Native run = {0};
        for (l.warp = 0; l.warp < matrix_unit(e)->warps; l.warp++)
            run.parts[l.warp] = l.rows->transposed ? load_down_column(&l, type) : load_along_row(&l, type);
        native = join_factors(e, native, run);
    }
    return native;
}
