// Finds the one instruction that does a constant shuffle: DPP, permlane, readlane or ds_swizzle.
//
// Each works within 32 lanes or fewer, so the warps of a 64-lane wave stay apart. They are tried from the
// cheapest: DPP folds into the instruction that uses it, while ds_swizzle goes through the LDS crossbar.
// All but readlane give zero for an inactive lane, as NVIDIA's GPUs do; sums over a partial warp rely on it.
#include "codegen/threads/lanes.h"

enum {
    ROW = 16,
    DPP_ROW_ROR = 0x120,
    DPP_ROW_MIRROR = 0x140,
    DPP_ROW_HALF_MIRROR = 0x141,
    DPP_ROW_SHARE = 0x150,
    DPP_ROW_XMASK = 0x160,
    SWIZZLE_ROTATE = 0xc000,
};

typedef const uint8_t *Sources;

// If lanes at the same place in each group of `size` read the same place in the group `lane ^ flip`, packs
// those places into `selects`, each `bits` wide.
static bool repeats(Sources sources, unsigned size, unsigned flip, unsigned bits, uint64_t *selects) {
    uint32_t seen = 0;
    *selects = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        if (sources[lane] == ANY_LANE)
            continue;
        unsigned place = lane % size;
        uint64_t select = sources[lane] % size;
        if (sources[lane] / size != (lane ^ flip) / size)
            return false;
        if (seen >> place & 1 && (*selects >> place * bits) % size != select)
            return false;
        seen |= 1U << place;
        *selects |= select << place * bits;
    }
    return true;
}

// Whether each lane reads ((lane & keep) ^ flip).
static bool is_bitwise(Sources sources, unsigned keep, unsigned flip) {
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        if (sources[lane] != ANY_LANE && sources[lane] != ((lane & keep) ^ flip))
            return false;
    return true;
}

// Whether each lane reads `distance` lanes up, around its group of `size`.
static bool is_rotation(Sources sources, unsigned size, unsigned distance) {
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        if (sources[lane] != ANY_LANE && sources[lane] != lane / size * size + (lane + distance) % size)
            return false;
    return true;
}

static Value build_dpp(Emitter *e, Value value, unsigned control) {
    Value all = constant_i32(e, 0xf);
    return call_like(
        e, "amdgcn.update.dpp",
        VALUES(constant_i32(e, 0), value, constant_i32(e, control), all, all, constant_bool(e, true)));
}

static Value by_dpp(Emitter *e, Value value, Sources sources) {
    uint64_t selects;
    if (repeats(sources, 4, 0, 2, &selects))
        return build_dpp(e, value, (unsigned)selects);
    if (is_bitwise(sources, WARP_SIZE - 1, ROW - 1))
        return build_dpp(e, value, DPP_ROW_MIRROR);
    if (is_bitwise(sources, WARP_SIZE - 1, ROW / 2 - 1))
        return build_dpp(e, value, DPP_ROW_HALF_MIRROR);
    for (unsigned n = 1; n < ROW; n++)
        if (is_rotation(sources, ROW, ROW - n))
            return build_dpp(e, value, DPP_ROW_ROR + n);
    for (unsigned n = 0; n < ROW && target_can(e->target, CAN_DPP_ROW_SHARE); n++) {
        if (is_bitwise(sources, ROW, n))
            return build_dpp(e, value, DPP_ROW_SHARE + n);
        if (is_bitwise(sources, WARP_SIZE - 1, n))
            return build_dpp(e, value, DPP_ROW_XMASK + n);
    }
    // Not DPP8: LLVM 22 forgets that it reads other lanes, and sinks it into divergent branches.
    return NULL;
}

static Value by_readlane(Emitter *e, Value value, Sources sources) {
    for (unsigned lane = 0; lane < WARP_SIZE && wave_size(e) == WARP_SIZE; lane++)
        if (is_bitwise(sources, 0, lane))
            return read_wave_lane(e, value, constant_i32(e, lane));
    return NULL;
}

static Value by_permlane(Emitter *e, Value value, Sources sources) {
    for (unsigned flip = 0; flip <= ROW && target_can(e->target, CAN_PERMLANE16); flip += ROW) {
        uint64_t selects;
        if (repeats(sources, ROW, flip, 4, &selects))
            return call_like(e, flip ? "amdgcn.permlanex16" : "amdgcn.permlane16",
                             VALUES(LLVMGetPoison(e->i32), value, constant_i32(e, (uint32_t)selects),
                                    constant_i32(e, selects >> 32), constant_bool(e, false),
                                    constant_bool(e, true)));
    }
    return NULL;
}

static Value build_swizzle(Emitter *e, Value value, unsigned pattern) {
    return call_like(e, "amdgcn.ds.swizzle", VALUES(value, constant_i32(e, pattern)));
}

static Value by_swizzle(Emitter *e, Value value, Sources sources) {
    unsigned lane = 0;
    while (sources[lane] == ANY_LANE)
        lane++;
    for (unsigned keep = 0; keep < WARP_SIZE; keep++) {
        unsigned flip = sources[lane] ^ (lane & keep);
        if (is_bitwise(sources, keep, flip))
            return build_swizzle(e, value, flip << 10 | keep);
    }
    unsigned distance = (sources[lane] - lane) % WARP_SIZE;
    if (is_rotation(sources, WARP_SIZE, distance))
        return build_swizzle(e, value, SWIZZLE_ROTATE | distance << 5);
    return NULL;
}

Value shuffle_by_pattern(Emitter *e, Value value, const uint8_t sources[WARP_SIZE]) {
    if (is_bitwise(sources, WARP_SIZE - 1, 0))
        return value;
    static Value (*const ways[])(Emitter *, Value, Sources) = {by_readlane, by_dpp, by_permlane, by_swizzle};
    Value bits = as_integer(e, value);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Value result = ways[i](e, bits, sources);
        if (result)
            return build_bitcast(e, result, LLVMTypeOf(value));
    }
    return NULL;
}

Value shuffle_xor(Emitter *e, Value value, unsigned mask) {
    uint8_t sources[WARP_SIZE];
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        sources[lane] = (uint8_t)(lane ^ mask);
    return shuffle_by_pattern(e, value, sources);
}
