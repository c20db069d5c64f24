// AMD's matrix units, and the layouts in which they hold matrices.
//
// Each instruction gives 16 by 16 results. We have it compute the transposed product, B' times A', which puts
// the rows of C along the lanes and its columns along the registers: half of the registers for each m16n8.
#pragma once

#include "codegen/matrix/matrix.h"

typedef struct MatrixUnit {
    uint32_t capability;
    // The groups of 16 lanes among which a row's words are dealt; with 1, each group has them all.
    unsigned groups;
    unsigned warps;
    // The lane bits that number a column of B, lowest first. They are such that C's columns land in order.
    uint8_t column_bits[4], f64_column_bits[4];
} MatrixUnit;

// A vector for each warp of the wave.
typedef struct Native {
    Value parts[2];
} Native;

// Sixteen rows of A or columns of B, one or two tiles deep. The second row of tiles may be NULL.
typedef struct Factor {
    Value tiles[2][2];
    Role role;
    unsigned depth;
} Factor;

// What a lane holds of a factor.
typedef struct Share {
    unsigned tile_bit;      // the lane bit that chooses the row of tiles
    LaneBits row;           // in the tile
    unsigned first_row_bit; // the lane bit that is its lowest
    unsigned words;         // in all, in runs of at most TILE_WORDS
    LaneBits first_word;
    int depth_bit; // the lane bit that chooses the tile along k; -1 if the run's number does
} Share;

// ---- Instructions (units.c)

// NULL if the target has none, or must not use it.
const MatrixUnit *matrix_unit(const Emitter *e);
bool unit_can_multiply(const Emitter *e, const Product *product);
// The words of `first`, then those of `second`. `first` may be empty.
Native join_factors(Emitter *e, Native first, Native second);
Native multiply_natively(Emitter *e, const Product *product, Native a, Native b, Native c);

// ---- Layouts (layouts.c)

// A native sum's elements, numbered as a Sum's: their second index tells registers apart, and not rows.
Sum split_native(Emitter *e, Native native, unsigned column_tile, Sum into, unsigned as_tile);
Native join_native(Emitter *e, Sum elements, Type type);
// These two convert one column of tiles, from registers to a native sum's elements and back.
Sum column_to_native(Emitter *e, Sum sum, Type type, unsigned column_tile, Sum into);
Sum column_from_native(Emitter *e, Native native, Type type, unsigned column_tile, bool has_second_row);

Share share_of(const Emitter *e, const Factor *factor, unsigned word_bits);
// In each lane, the value for the tile that its run `run` comes from.
Value for_own_tile(Emitter *e, const Share *share, unsigned run, Value values[2][2]);
Native factor_to_native(Emitter *e, const Factor *factor);

// ---- Loads (native_loads.c)

typedef struct LoadedTile {
    const Rows *rows;
    TilePlace place;
} LoadedTile;

// Loads the factor straight into the unit's layout. The rows must differ in nothing but their addresses.
Native load_natively(Emitter *e, const Factor *factor, LoadedTile tiles[2][2]);
