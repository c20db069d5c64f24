// Finds a matrix in the unit's layout by going back to where its values come from: another product, a load, a
// phi, or a scaling of rows. Only what has no such source is shuffled.
#include "codegen/matrix/pending.h"

enum { DEMAND_VALUES = SUM_SLOTS + 4, MAX_PHI_DEPTH = 3 };

static Value *value_at(Demand *demand, unsigned index) {
    return index < SUM_SLOTS ? &demand->sum.slots[index] : &demand->factor.tiles[index / 2 % 2][index % 2];
}

static Value first_value(const Demand *demand) {
    return demand->type ? demand->sum.slots[0] : demand->factor.tiles[0][0];
}

// ---- Loads

static bool is_loaded_within(const MatrixState *state, Value word, unsigned depth) {
    if (lookup(&state->tile_of, word))
        return true;
    for (unsigned i = 0; depth && LLVMIsAPHINode(word) && i < LLVMCountIncoming(word) && i < 2; i++)
        if (is_loaded_within(state, without_casts(LLVMGetIncomingValue(word, i)), depth - 1))
            return true;
    return false;
}

bool is_loaded(const Emitter *e, Value word) {
    return is_loaded_within(e->function.matrices, word, MAX_PHI_DEPTH);
}

static bool may_write(const Instruction *instruction) {
    const Operation *operation = instruction->operation;
    if (operation->opcode == OP_wmma)
        return has_word(operation, "store");
    return operation->opcode != OP_ldmatrix && operation->effects & WRITES;
}

static bool are_alike(const PendingLoad *a, const PendingLoad *b) {
    return a->block == b->block && a->rows.stride == b->rows.stride &&
           a->rows.transposed == b->rows.transposed && a->rows.element_bits == b->rows.element_bits &&
           (!a->rows.stride || LLVMTypeOf(a->rows.address) == LLVMTypeOf(b->rows.address));
}

// The tiles are loaded again where the last of them was, if memory is the same there.
static bool from_loads(Emitter *e, const Factor *factor, Native *native) {
    LoadedTile tiles[2][2] = {0};
    const PendingLoad *first = NULL, *last = NULL;
    for (unsigned i = 0; i < 2 && factor->tiles[i][0]; i++)
        for (unsigned k = 0; k < factor->depth; k++) {
            const PendingTile *tile = lookup(&e->function.matrices->tile_of, factor->tiles[i][k]);
            if (!tile || (first && !are_alike(first, tile->load)))
                return false;
            first = !first || tile->load->instruction < first->instruction ? tile->load : first;
            last = !last || tile->load->instruction > last->instruction ? tile->load : last;
            tiles[i][k] =
                (LoadedTile){&tile->load->rows, {tile->place.row, tile->place.offset + tile->load->offset}};
        }
    for (const Instruction *between = first->instruction; between < last->instruction; between++)
        if (may_write(between))
            return false;
    LLVMPositionBuilderBefore(e->builder, last->anchor);
    *native = load_natively(e, factor, tiles);
    return true;
}

// ---- Phis

// All lanes must come by the same edge, and be there to convert what it carries.
static bool merges_whole_waves(const Emitter *e, LLVMBasicBlockRef block) {
    uint32_t index = block_of(e, block);
    if (e->function.blocks[index] != block || !is_whole(e, index))
        return false;
    FOR_EACH (from, e->function.facts->cfg.blocks.items[index].predecessors)
        if (!is_whole(e, *from))
            return false;
    return true;
}

static bool are_phis(const Emitter *e, Demand demand) {
    if (!LLVMIsAPHINode(first_value(&demand)))
        return false;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(first_value(&demand));
    for (unsigned i = 0; i < DEMAND_VALUES; i++) {
        Value value = *value_at(&demand, i);
        if (value && (!LLVMIsAPHINode(value) || LLVMGetInstructionParent(value) != block))
            return false;
    }
    return merges_whole_waves(e, block);
}

static LLVMTypeRef part_type(Emitter *e, const Demand *demand) {
    if (demand->type)
        return LLVMVectorType(sum_type(e, (Type)demand->type), SUM_SLOTS / matrix_unit(e)->warps);
    unsigned bits = bits_of(first_value(demand));
    return LLVMVectorType(integer_type(e, bits), share_of(e, &demand->factor, bits).words);
}

static bool is_claimed(const MatrixState *state, Sum sum) {
    for (unsigned i = 0; i < SUM_SLOTS; i++) {
        for (unsigned j = 0; sum.slots[i] && j < i; j++)
            if (sum.slots[j] == sum.slots[i])
                return true;
        if (sum.slots[i] && lookup(&state->sum_of, sum.slots[i]))
            return true;
    }
    return false;
}

static Native open_phi(Emitter *e, const Demand *demand) {
    MatrixState *state = e->function.matrices;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(first_value(demand));
    LLVMPositionBuilderBefore(e->builder, first_value(demand));
    Native native = {0};
    for (unsigned warp = 0; warp < matrix_unit(e)->warps; warp++)
        native.parts[warp] = LLVMBuildPhi(e->builder, part_type(e, demand), "");
    PUSH(e->arena, state->phis, (OpenPhi){*demand, native});
    if (demand->type && !is_claimed(state, demand->sum))
        add_native_sum(e, (NativeSum){demand->sum, (Type)demand->type, native, NULL, block_of(e, block)});
    return native;
}

static Value incoming_from(Value phi, LLVMBasicBlockRef from) {
    unsigned edge = 0;
    while (LLVMGetIncomingBlock(phi, edge) != from)
        edge++;
    return without_casts(LLVMGetIncomingValue(phi, edge));
}

// ---- Sums

// The native sum that holds a column of tiles, and which of its columns that is.
static const NativeSum *holder_of(const MatrixState *state, const Demand *demand, unsigned column_tile,
                                  unsigned *held_as) {
    const Value *slots = &demand->sum.slots[column_tile * 4];
    const NativeSum *holder = lookup(&state->sum_of, slots[0]);
    if (!holder || holder->type != demand->type)
        return NULL;
    *held_as = holder->stand_ins.slots[0] != slots[0];
    for (unsigned i = 0; i < 4; i++)
        if (slots[i] && slots[i] != holder->stand_ins.slots[*held_as * 4 + i])
            return NULL;
    return holder;
}

static bool from_one_sum(const MatrixState *state, const Demand *demand, Native *native) {
    unsigned held_as;
    const NativeSum *holder = holder_of(state, demand, 0, &held_as);
    if (!holder || held_as ||
        (demand->sum.slots[4] && (holder_of(state, demand, 1, &held_as) != holder || !held_as)))
        return false;
    *native = holder->native;
    return true;
}

static Native gather_sum(Emitter *e, const Demand *demand) {
    Sum elements = {0};
    for (unsigned j = 0; j < 2 && demand->sum.slots[j * 4]; j++) {
        unsigned held_as;
        const NativeSum *holder = holder_of(e->function.matrices, demand, j, &held_as);
        elements = holder ? split_native(e, holder->native, held_as, elements, j)
                          : column_to_native(e, demand->sum, (Type)demand->type, j, elements);
    }
    return join_native(e, elements, (Type)demand->type);
}

// Attention scales each row of its sums between products. Shuffling the scales is cheaper than the sums.
static bool is_scaling(const Demand *demand, Sum *scaled, Sum *scales) {
    for (unsigned side = 0; demand->type == TYPE_f32 && side < 2; side++) {
        bool by_row = true;
        for (unsigned i = 0; i < SUM_SLOTS; i++) {
            Value value = demand->sum.slots[i];
            if (value &&
                (LLVMGetInstructionOpcode(value) != LLVMFMul || bits_of(LLVMGetOperand(value, 0)) != 32))
                return false;
            scaled->slots[i] = value ? without_casts(LLVMGetOperand(value, side)) : NULL;
            scales->slots[i] = value ? without_casts(LLVMGetOperand(value, !side)) : NULL;
            by_row &= !value || scales->slots[i] == scales->slots[i & 2];
        }
        if (by_row)
            return LLVMIsAPHINode(scaled->slots[0]) || LLVMIsAFreezeInst(scaled->slots[0]);
    }
    return false;
}

static Native convert_here(Emitter *e, const Demand *demand, Value place) {
    if (!demand->type)
        return factor_to_native(e, &demand->factor);
    Sum scaled, scales;
    if (!is_scaling(demand, &scaled, &scales))
        return gather_sum(e, demand);
    Native native = native_sum(e, scaled, TYPE_f32, place);
    Native factors = gather_sum(e, &(Demand){.sum = scales, .type = TYPE_f32});
    for (unsigned warp = 0; warp < matrix_unit(e)->warps; warp++)
        native.parts[warp] = build_fmul(e, native.parts[warp], factors.parts[warp]);
    return native;
}

// ---- Demands

static Native satisfy(Emitter *e, const Demand *demand, Value place) {
    MatrixState *state = e->function.matrices;
    struct {
        Demand demand;
        LLVMBasicBlockRef confined_to;
    } key = {*demand, LLVMGetInstructionParent(place)};
    Native native;
    const Native *known = map_get(&state->converted, &key, sizeof key.demand);
    known = known ? known : map_get(&state->converted, &key, sizeof key);
    if (known)
        return *known;
    if (demand->type && from_one_sum(state, demand, &native))
        return native;

    size_t key_size = sizeof key.demand;
    if (are_phis(e, *demand) && (demand->type || is_loaded(e, first_value(demand)))) {
        native = open_phi(e, demand);
    } else if (demand->type || !from_loads(e, &demand->factor, &native)) {
        LLVMPositionBuilderBefore(e->builder, place);
        native = convert_here(e, demand, place);
        key_size = sizeof key;
    }
    LLVMPositionBuilderBefore(e->builder, place);
    *map_slot(e->arena, &state->converted, &key, key_size) = arena_copy(e->arena, &native, sizeof native);
    return native;
}

Native native_factor(Emitter *e, Factor factor, Value place) {
    return satisfy(e, &(Demand){.factor = factor}, place);
}

Native native_sum(Emitter *e, Sum sum, Type type, Value place) {
    return satisfy(e, &(Demand){.sum = sum, .type = type}, place);
}

void add_native_sum(Emitter *e, NativeSum sum) {
    MatrixState *state = e->function.matrices;
    NativeSum *copy = arena_copy(e->arena, &sum, sizeof sum);
    PUSH(e->arena, state->sums, copy);
    for (unsigned i = 0; i < SUM_SLOTS; i++)
        if (sum.stand_ins.slots[i])
            remember(e->arena, &state->sum_of, sum.stand_ins.slots[i], copy);
}

// A phi in `block` that takes the value and has no native sum yet.
static Value free_phi_of(const MatrixState *state, Value value, LLVMBasicBlockRef block) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        Value user = LLVMGetUser(use),
              phi = LLVMIsABitCastInst(user) ? free_phi_of(state, user, block) : LLVMIsAPHINode(user);
        if (phi && !lookup(&state->sum_of, phi) && (!block || LLVMGetInstructionParent(phi) == block))
            return phi;
    }
    return NULL;
}

// A sum that leaves a loop through a phi would otherwise be converted in each round.
static void follow_into_phis(Emitter *e, const NativeSum *sum) {
    const MatrixState *state = e->function.matrices;
    for (Value first; (first = free_phi_of(state, sum->stand_ins.slots[0], NULL));) {
        Demand demand = {.type = sum->type};
        for (unsigned i = 0; i < SUM_SLOTS; i++) {
            if (!sum->stand_ins.slots[i])
                continue;
            demand.sum.slots[i] =
                free_phi_of(state, sum->stand_ins.slots[i], LLVMGetInstructionParent(first));
            if (!demand.sum.slots[i])
                return;
        }
        if (!are_phis(e, demand) || is_claimed(state, demand.sum))
            return;
        open_phi(e, &demand);
    }
}

static void close_phi(Emitter *e, OpenPhi phi) {
    Value old = first_value(&phi.demand);
    for (unsigned edge = 0; edge < LLVMCountIncoming(old); edge++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(old, edge);
        Demand demand = phi.demand;
        for (unsigned i = 0; i < DEMAND_VALUES; i++)
            if (*value_at(&demand, i))
                *value_at(&demand, i) = incoming_from(*value_at(&demand, i), from);
        Native native = satisfy(e, &demand, LLVMGetBasicBlockTerminator(from));
        for (unsigned warp = 0; warp < matrix_unit(e)->warps; warp++)
            LLVMAddIncoming(phi.native.parts[warp], &native.parts[warp], &from, 1);
    }
}

// After all products, since what is converted at the end of a block cannot serve the block's middle.
void close_phis(Emitter *e) {
    MatrixState *state = e->function.matrices;
    for (uint32_t closed = 0, followed = 0; closed < state->phis.count || followed < state->sums.count;)
        if (closed < state->phis.count)
            close_phi(e, state->phis.items[closed++]);
        else
            follow_into_phis(e, state->sums.items[followed++]);
}
