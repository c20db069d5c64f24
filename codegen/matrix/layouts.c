// Moves matrices between NVIDIA's layout and the matrix unit's, by shuffles.
//
// In a native sum, lane bits 0 to 3 number the row. A lane has element (tile, u, column) of each column of
// tiles. With WMMA, u and lane bit 4 make up NVIDIA's t. With MFMA, u is the warp, and lane bits 4 and 5 are
// t.
#include "codegen/matrix/unit.h"

#define ROW_IN_TILE (LANE_BIT(0, 0) | LANE_BIT(1, 1) | LANE_BIT(2, 2))

enum { ROW_TILE_BIT = 3, GROUP_BIT = 4, WARP_BIT = 5 };

static bool has_two_warps(const Emitter *e) {
    return matrix_unit(e)->warps == 2;
}

// Where an element is among the registers of its part.
static unsigned native_index(const Emitter *e, unsigned slot) {
    return has_two_warps(e) ? slot / 4 * 2 + slot % 2 : slot;
}

static unsigned native_part(const Emitter *e, unsigned slot) {
    return has_two_warps(e) ? slot / 2 % 2 : 0;
}

Sum split_native(Emitter *e, Native native, unsigned column_tile, Sum into, unsigned as_tile) {
    for (unsigned i = 0; i < 4; i++) {
        unsigned slot = column_tile * 4 + i;
        into.slots[as_tile * 4 + i] =
            build_extract(e, native.parts[native_part(e, slot)], native_index(e, slot));
    }
    return into;
}

Native join_native(Emitter *e, Sum elements, Type type) {
    Value items[2][SUM_SLOTS];
    for (unsigned slot = 0; slot < SUM_SLOTS; slot++)
        items[native_part(e, slot)][native_index(e, slot)] =
            elements.slots[slot] ? elements.slots[slot] : LLVMConstNull(sum_type(e, type));
    Native native = {0};
    for (unsigned warp = 0, warps = matrix_unit(e)->warps; warp < warps; warp++)
        native.parts[warp] = build_vector(e, items[warp], SUM_SLOTS / warps);
    return native;
}

// `first` where the lane's bit is clear. `second` may be NULL.
static Value choose(Emitter *e, unsigned bit, Value first, Value second) {
    return !second || second == first ? first : build_select(e, lane_has_bit(e, bit), second, first);
}

// An f16 pair travels packed.
Sum column_to_native(Emitter *e, Sum sum, Type type, unsigned column_tile, Sum into) {
    LaneBits source =
        shift_bits(ROW_IN_TILE, 2) |
        (has_two_warps(e) ? LANE_BIT(GROUP_BIT, 0) | LANE_BIT(WARP_BIT, 1) : LANE_BIT(GROUP_BIT, 1));
    Sum moved = {0};
    for (unsigned u = 0; u < 2; u++)
        for (unsigned column = 0; column < 2 && sum.slots[sum_slot(0, column_tile, column)]; column++) {
            Value rows[2] = {0};
            for (unsigned i = 0; i < 2 && sum.slots[sum_slot(i, column_tile, column)]; i++) {
                Value value = sum.slots[sum_slot(i, column_tile, column)];
                value = build_bitcast(e, value, type == TYPE_f16 ? e->i32 : sum_type(e, type));
                rows[i] = fetch_from(e, value, source, has_two_warps(e) ? u * WARP_SIZE : u);
            }
            moved.slots[sum_slot(u, 0, column)] = choose(e, ROW_TILE_BIT, rows[0], rows[1]);
        }
    moved = unpack_sum(e, moved, type);
    for (unsigned i = 0; i < 4; i++)
        into.slots[column_tile * 4 + i] = moved.slots[i];
    return into;
}

Sum column_from_native(Emitter *e, Native native, Type type, unsigned column_tile, bool has_second_row) {
    LaneBits source = LANE_G | (has_two_warps(e) ? shift_bits(LANE_T, GROUP_BIT) : LANE_BIT(1, GROUP_BIT));
    Sum packed = pack_sum(e, split_native(e, native, column_tile, (Sum){0}, 0), type), sum = {0};
    for (unsigned i = 0; i <= has_second_row; i++)
        for (unsigned column = 0; column < 2 && packed.slots[column]; column++) {
            Value choices[2];
            for (unsigned u = 0; u < 2; u++)
                choices[u] = fetch_from(e, packed.slots[sum_slot(u, 0, column)], source, i * TILE_ROWS);
            sum.slots[sum_slot(i, column_tile, column)] =
                choose(e, has_two_warps(e) ? WARP_BIT : 0, choices[0], choices[1]);
        }
    return sum;
}

// The groups of lanes take a row's words in turn, a run each.
Share share_of(const Emitter *e, const Factor *factor, unsigned word_bits) {
    static const uint8_t in_order[] = {0, 1, 2, 3};
    const MatrixUnit *unit = matrix_unit(e);
    const uint8_t *bits = factor->role == ROLE_A ? in_order
                          : word_bits == 64      ? unit->f64_column_bits
                                                 : unit->column_bits;
    Share share = {
        .tile_bit = bits[3],
        .row = LANE_BIT(bits[0], 0) | LANE_BIT(bits[1], 1) | LANE_BIT(bits[2], 2),
        .first_row_bit = bits[0],
        .words = factor->depth * TILE_WORDS / unit->groups,
        .depth_bit = -1,
    };
    for (unsigned i = 0; 1U << i < unit->groups; i++) {
        unsigned place = __builtin_ctz(share.words) + i;
        if (1U << place < TILE_WORDS)
            share.first_word |= LANE_BIT(GROUP_BIT + i, place);
        else
            share.depth_bit = (int)(GROUP_BIT + i);
    }
    return share;
}

Value for_own_tile(Emitter *e, const Share *share, unsigned run, Value values[2][2]) {
    Value first = choose(e, share->tile_bit, values[0][run], values[1][run]);
    if (share->depth_bit < 0 || (values[0][0] == values[0][1] && values[1][0] == values[1][1]))
        return first;
    return choose(e, share->depth_bit, first, choose(e, share->tile_bit, values[0][1], values[1][1]));
}

Native factor_to_native(Emitter *e, const Factor *factor) {
    unsigned word_bits = bits_of(factor->tiles[0][0]);
    Share share = share_of(e, factor, word_bits);
    Native native = {0};
    for (unsigned warp = 0; warp < matrix_unit(e)->warps; warp++) {
        Value words[2 * TILE_WORDS];
        for (unsigned word = 0; word < share.words; word++) {
            unsigned run = word / TILE_WORDS;
            Value choices[2][2] = {0};
            for (unsigned i = 0; i < 2 && factor->tiles[i][0]; i++)
                for (unsigned k = run; k <= run + (share.depth_bit >= 0); k++)
                    choices[i][k] = fetch_from(e, as_integer(e, factor->tiles[i][k]),
                                               shift_bits(share.row, 2) | share.first_word,
                                               warp * WARP_SIZE + word % TILE_WORDS);
            words[word] = for_own_tile(e, &share, run, choices);
        }
        native.parts[warp] = build_vector(e, words, share.words);
    }
    return native;
}
