// Products that wait for the function to be complete.
//
// Whether two products can be paired, and whether a matrix can stay in the unit's layout, depends on where
// values come from and go. So a product leaves a stand-in for each result, and a call that holds its
// operands. Once LLVM has promoted the registers to values, each product is built where its call is.
#pragma once

#include "codegen/matrix/unit.h"

typedef struct PendingProduct {
    Product product;
    Sum results;
    Value anchor;
    uint32_t block;
    // From pair_products(). A pair is built at its later product.
    struct PendingProduct *earlier, *later;
    uint32_t first_use; // how far it is from the end of its LLVM block
} PendingProduct;

typedef struct PendingLoad {
    Rows rows;
    int32_t offset; // of rows.address from what the anchor holds
    Value anchor;
    const Instruction *instruction;
    uint32_t block;
} PendingLoad;

typedef struct PendingTile {
    PendingLoad *load;
    TilePlace place;
} PendingTile;

// A sum that exists in the unit's layout, and the values that stand for it in NVIDIA's.
typedef struct NativeSum {
    Sum stand_ins;
    Type type;
    Native native;
    Value place; // an instruction before which `native` is ready; NULL if it is a phi
    uint32_t block;
} NativeSum;

// What is wanted in the unit's layout. Without padding, since it is a key.
typedef struct Demand {
    Sum sum;
    Factor factor;
    uint64_t type; // of a sum; TYPE_none for a factor
} Demand;

typedef struct OpenPhi {
    Demand demand;
    Native native;
} OpenPhi;

typedef struct MatrixState {
    ARRAY(PendingProduct *) products; // each after those that dominate it
    ARRAY(PendingLoad *) loads;
    Map product_of; // by result, and by anchor
    Map tile_of;    // a PendingTile, by loaded word
    Value anchor_function;
    LLVMBasicBlockRef kept_branch;

    Map block_of; // the index in the Cfg, by LLVM block
    Map paired_columns;
    ARRAY(NativeSum *) sums;
    Map sum_of;    // by stand-in
    Map converted; // a Native, by Demand and the LLVM block that it is confined to
    ARRAY(OpenPhi) phis;
    ARRAY(Value) replaced;
} MatrixState;

static inline void *lookup(const Map *map, const void *key) {
    return map_get(map, (const void *)&key, sizeof key);
}

static inline void remember(Arena *arena, Map *map, const void *key, void *value) {
    *map_slot(arena, map, (const void *)&key, sizeof key) = value;
}

static inline Value without_casts(Value value) {
    while (value && LLVMIsABitCastInst(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

static inline bool is_whole(const Emitter *e, uint32_t block) {
    return e->function.facts->convergence[block] != LANES_PARTED;
}

// ---- Pairing (pairs.c)

void pair_products(Emitter *e);
// The whole of what is built at a product's anchor.
Product joined_product(Emitter *e, const PendingProduct *pending, Sum *results);

// ---- Keeping matrices in the unit's layout (demands.c)

// Whether the word comes, on some path, straight from a load.
bool is_loaded(const Emitter *e, Value word);
// These two build what they need at the builder's place or earlier, and leave it where it was.
Native native_factor(Emitter *e, Factor factor, Value place);
Native native_sum(Emitter *e, Sum sum, Type type, Value place);
void add_native_sum(Emitter *e, NativeSum sum);
// Carries the native sums into the phis that take them, and gives the new phis their operands.
void close_phis(Emitter *e);

// ---- Back to NVIDIA's layout (stand_ins.c)

void map_blocks(Emitter *e);
uint32_t block_of(const Emitter *e, LLVMBasicBlockRef block);
// NULL if there is none yet.
Value first_after_phis(LLVMBasicBlockRef block);
void replace_stand_ins(Emitter *e);

// ---- Mirrors (mirrors.c)

// Whether the wave has all its lanes wherever they have not parted. May wake some.
bool fill_wave(Emitter *e);
