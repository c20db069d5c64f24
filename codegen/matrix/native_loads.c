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

// Walks down the rows of a run, `step` at a time, from a first row that may differ between lanes.
typedef struct Walk {
    LaneBits first_row;
    unsigned step, count;
    Value fetched;
} Walk;

// Where each row has an address of its own, lanes of a quad that want the same rows each fetch a different
// one, and pass them round by DPP, which folds into the addition of the column.
static Value walk_to_row(const Loader *l, Walk *walk, unsigned index) {
    Emitter *e = l->e;
    if (l->rows->stride) {
        Value distance = row_distance(e, l->rows, (int)l->warp);
        distance = build_mul(e, distance, constant_like(distance, walk->step));
        return walk->fetched = index ? build_offset(e, walk->fetched, distance)
                                     : own_row_address(l, lane_bits(e, walk->first_row));
    }
    unsigned sharing_bits = 0, sharers = 1;
    LaneBits own_row = walk->first_row;
    for (unsigned bit = 0; bit < 2 && sharers < walk->count; bit++)
        if (bit != l->share.tile_bit && (walk->step == 1 || bit != l->share.first_row_bit)) {
            own_row |= LANE_BIT(bit, __builtin_ctz(sharers * walk->step));
            sharing_bits |= 1U << bit;
            sharers *= 2;
        }
    unsigned sharer = index % sharers;
    if (!sharer) {
        Value address = own_row_address(l, build_add_by(e, lane_bits(e, own_row), index * walk->step));
        walk->fetched = LLVMBuildPtrToInt(e->builder, address, e->i32, "");
    }
    unsigned source = sharer * (sharing_bits == 2 ? 2 : 1);
    return build_pointer(e, fetch_in_quad(e, walk->fetched, 3 ^ sharing_bits, source), AS_LDS);
}

static Value load_down_column(const Loader *l, LLVMTypeRef type) {
    Emitter *e = l->e;
    unsigned bits = l->rows->element_bits, per_word = l->rows->word_bits / bits;
    Walk walk = {shift_bits(l->share.first_word, __builtin_ctz(per_word)), 1, l->run_words * per_word, NULL};
    LaneBits column = shift_bits(l->share.row, __builtin_ctz(bits / 8));
    Value elements[MAX_ELEMENTS];
    for (unsigned i = 0; i < walk.count; i++)
        elements[i] = load_at(l, integer_type(e, bits), walk_to_row(l, &walk, i), column);
    return build_bitcast(e, build_vector(e, elements, walk.count), type);
}

// For 16-bit elements: two lanes with neighbouring columns each load both from a row of their own, and swap
// halves. That takes half the loads.
static Value load_down_column_pair(const Loader *l, LLVMTypeRef type) {
    Emitter *e = l->e;
    unsigned bit = l->share.first_row_bit;
    Walk walk = {shift_bits(l->share.first_word, 1) | LANE_BIT(bit, 0), 2, l->run_words, NULL};
    LaneBits column = shift_bits(l->share.row ^ LANE_BIT(bit, 0), 1);
    Value selector =
        build_select(e, lane_has_bit(e, bit), constant_i32(e, 0x03020706), constant_i32(e, 0x05040100));
    Value words[TILE_WORDS];
    for (unsigned i = 0; i < walk.count; i++) {
        Value own = load_at(l, e->i32, walk_to_row(l, &walk, i), column);
        words[i] = call_like(e, "amdgcn.perm", VALUES(shuffle_xor(e, own, 1U << bit), own, selector));
    }
    return build_bitcast(e, build_vector(e, words, walk.count), type);
}

static Value load_run(const Loader *l, LLVMTypeRef type) {
    if (!l->rows->transposed)
        return load_along_row(l, type);
    return l->rows->element_bits == 16 ? load_down_column_pair(l, type) : load_down_column(l, type);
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
            run.parts[l.warp] = load_run(&l, type);
        native = join_factors(e, native, run);
    }
    return native;
}
