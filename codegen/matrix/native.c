// Chooses how each product is built, and builds those that wait for the function to be complete.
#include <llvm-c/Transforms/PassBuilder.h>

#include "codegen/matrix/hooks.h"
#include "codegen/matrix/pending.h"

enum { MAX_OPERANDS = 4 * MAX_DEPTH + SUM_SLOTS };

void begin_matrices(Emitter *e) {
    if (e->function.facts->convergence && matrix_unit(e) && fill_wave(e))
        e->function.matrices = NEW(e->arena, MatrixState);
}

// An aligned instruction has all of its warp, but a 64-lane wave may lack its other warp.
static bool has_whole_wave(const Emitter *e) {
    return e->function.matrices &&
           (wave_size(e) == WARP_SIZE || (is_whole(e, e->function.block) && !e->instruction->guarded));
}

// A call that keeps track of its operands.
static Value build_anchor(Emitter *e, Value *operands, unsigned count) {
    MatrixState *state = e->function.matrices;
    LLVMTypeRef type = LLVMFunctionType(e->void_type, NULL, 0, true);
    if (!state->anchor_function)
        state->anchor_function = LLVMAddFunction(e->llvm, "", type);
    return LLVMBuildCall2(e->builder, type, state->anchor_function, operands, count, "");
}

static unsigned list_operands(Product *product, Value *operands[MAX_OPERANDS]) {
    unsigned count = 0;
    for (unsigned i = 0; i < 2; i++)
        for (unsigned k = 0; k < product->depth; k++) {
            if (product->a[i][k])
                operands[count++] = &product->a[i][k];
            if (product->b[i][k])
                operands[count++] = &product->b[i][k];
        }
    for (unsigned i = 0; i < SUM_SLOTS; i++)
        if (product->c.slots[i])
            operands[count++] = &product->c.slots[i];
    return count;
}

// The units ignore EXEC, so the branch that skips them when no lane is active must stay. LLVM drops such
// branches around short blocks, but not around assembly, which at a block's start hinders no scheduling.
static void keep_skipping_branch(Emitter *e) {
    MatrixState *state = e->function.matrices;
    LLVMBasicBlockRef block = LLVMGetInsertBlock(e->builder);
    if (state->kept_branch == block)
        return;
    state->kept_branch = block;
    LLVMPositionBuilder(e->builder, block, first_after_phis(block));
    call_assembly(e, "", "", true, e->void_type, NULL, 0);
    LLVMPositionBuilderAtEnd(e->builder, block);
}

static Sum postpone(Emitter *e, const Product *product) {
    MatrixState *state = e->function.matrices;
    PendingProduct *pending = NEW(e->arena, PendingProduct);
    *pending = (PendingProduct){.product = *product, .block = e->function.block};
    Value *places[MAX_OPERANDS], operands[MAX_OPERANDS];
    unsigned count = list_operands(&pending->product, places);
    for (unsigned i = 0; i < count; i++)
        operands[i] = *places[i];
    keep_skipping_branch(e);
    pending->anchor = build_anchor(e, operands, count);
    remember(e->arena, &state->product_of, pending->anchor, pending);
    bool packs = product->d_type == TYPE_f16;
    for (unsigned i = 0; i < SUM_SLOTS; i += 1 + packs)
        if (product->c.slots[i & ~1U]) {
            Value nothing = LLVMGetPoison(packs ? e->i32 : sum_type(e, product->d_type));
            pending->results.slots[i] = LLVMBuildFreeze(e->builder, nothing, "");
            remember(e->arena, &state->product_of, pending->results.slots[i], pending);
        }
    PUSH(e->arena, state->products, pending);
    return pending->results;
}

// The factor that starts at tile `first` along k.
static Factor factor_of(const Product *product, Role role, unsigned first, unsigned depth) {
    Factor factor = {.role = role, .depth = depth};
    for (unsigned i = 0; i < 2; i++)
        for (unsigned k = 0; k < depth; k++)
            factor.tiles[i][k] = (role == ROLE_A ? product->a : product->b)[i][first + k];
    return factor;
}

static Sum multiply_in_place(Emitter *e, const Product *product) {
    Native a = {0}, b = {0};
    for (unsigned k = 0; k < product->depth; k++) {
        Factor left = factor_of(product, ROLE_A, k, 1), right = factor_of(product, ROLE_B, k, 1);
        a = join_factors(e, a, factor_to_native(e, &left));
        b = join_factors(e, b, factor_to_native(e, &right));
    }
    unsigned column_tiles = product->b[1][0] ? 2 : 1;
    Sum elements = {0}, sum = {0};
    for (unsigned j = 0; j < column_tiles; j++)
        elements = column_to_native(e, product->c, product->c_type, j, elements);
    Native native = multiply_natively(e, product, a, b, join_native(e, elements, product->c_type));
    for (unsigned j = 0; j < column_tiles; j++) {
        Sum column = column_from_native(e, native, product->d_type, j, product->a[1][0]);
        for (unsigned i = j * 4; i < j * 4 + 4; i++)
            sum.slots[i] = column.slots[i];
    }
    return sum;
}

// MFMA reads and writes all 64 lanes, whichever are active, so it is only for when both warps are here.
static Sum multiply_if_whole(Emitter *e, const Product *product) {
    Value is_whole_wave = build_icmp_with(e, LLVMIntEQ, wave_ballot(e, constant_bool(e, true)), UINT64_MAX);
    Conditional conditional = begin_if(e, is_whole_wave);
    Sum native = multiply_in_place(e, product);
    begin_else(e, &conditional);
    Sum sum = multiply_portably(e, product);
    end_if_with(e, &conditional, sum.slots, native.slots, SUM_SLOTS);
    return sum;
}

Sum multiply(Emitter *e, const Product *product) {
    if (!unit_can_multiply(e, product))
        return multiply_portably(e, product);
    return has_whole_wave(e) ? postpone(e, product) : multiply_if_whole(e, product);
}

void note_loaded_tiles(Emitter *e, const Rows *rows, const Value *words, const TilePlace *places,
                       unsigned count) {
    MatrixState *state = e->function.matrices;
    if (!has_whole_wave(e) || e->instruction->guarded)
        return;
    PendingLoad *load = NEW(e->arena, PendingLoad);
    *load = (PendingLoad){.rows = *rows, .instruction = e->instruction, .block = e->function.block};
    load->anchor = build_anchor(e, (Value[]){rows->address, rows->stride}, rows->stride ? 2 : 1);
    PUSH(e->arena, state->loads, load);
    for (unsigned i = 0; i < count; i++)
        remember(e->arena, &state->tile_of, words[i],
                 arena_copy(e->arena, &(PendingTile){load, places[i]}, sizeof(PendingTile)));
}

static void promote_registers(Emitter *e) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    if (LLVMRunPassesOnFunction(e->function.value, "mem2reg", NULL, options))
        internal_error("LLVM refused to run mem2reg");
    LLVMDisposePassBuilderOptions(options);
}

// The anchors then hold nothing, so that they count as no use of a stand-in.
static void take_operands(Emitter *e) {
    MatrixState *state = e->function.matrices;
    FOR_EACH (pending, state->products) {
        Value *places[MAX_OPERANDS];
        for (unsigned i = list_operands(&(*pending)->product, places); i--;) {
            *places[i] = without_casts(LLVMGetOperand((*pending)->anchor, i));
            LLVMSetOperand((*pending)->anchor, i,
                           LLVMGetPoison(LLVMTypeOf(LLVMGetOperand((*pending)->anchor, i))));
        }
    }
    FOR_EACH (entry, state->loads) {
        PendingLoad *load = *entry;
        load->rows.address = LLVMGetOperand(load->anchor, 0);
        if (load->rows.stride)
            load->rows.stride = LLVMGetOperand(load->anchor, 1);
        else
            load->rows.address = strip_offsets(e, load->rows.address, &load->offset);
    }
}

// Two tiles at once make loads wider, but shuffles more.
static void build_product(Emitter *e, const PendingProduct *pending) {
    Sum results;
    Product product = joined_product(e, pending, &results);
    bool is_deep = product.depth > 1 && product.a_type != TYPE_f64 && is_loaded(e, product.a[0][0]) &&
                   is_loaded(e, product.b[0][0]);
    unsigned depth = is_deep ? 2 : 1;
    LLVMPositionBuilderBefore(e->builder, pending->anchor);
    Native a = {0}, b = {0};
    for (unsigned k = 0; k < product.depth; k += depth) {
        a = join_factors(e, a, native_factor(e, factor_of(&product, ROLE_A, k, depth), pending->anchor));
        b = join_factors(e, b, native_factor(e, factor_of(&product, ROLE_B, k, depth), pending->anchor));
    }
    Native native =
        multiply_natively(e, &product, a, b, native_sum(e, product.c, product.c_type, pending->anchor));
    add_native_sum(e, (NativeSum){results, product.d_type, native, pending->anchor, pending->block});
}

void finish_matrices(Emitter *e) {
    MatrixState *state = e->function.matrices;
    if (!state || !state->anchor_function)
        return;
    if (state->products.count) {
        promote_registers(e);
        take_operands(e);
        map_blocks(e);
        pair_products(e);
        FOR_EACH (pending, state->products)
            if (!(*pending)->later)
                build_product(e, *pending);
        close_phis(e);
        replace_stand_ins(e);
    }
    for (LLVMUseRef use; (use = LLVMGetFirstUse(state->anchor_function));)
        LLVMInstructionEraseFromParent(LLVMGetUser(use));
    LLVMDeleteFunction(state->anchor_function);
}
