// Pairs products that have the same A and eight columns each, since a matrix unit computes sixteen.
#include <string.h>

#include "codegen/matrix/pending.h"

typedef struct Partners {
    const Operation *operation;
    Value a[2][MAX_DEPTH];
} Partners;

// The latest product that still lacks a partner.
typedef struct Single {
    PendingProduct *product;
    uint32_t position;
} Single;

static void note_use(MatrixState *state, Value value, LLVMBasicBlockRef block, uint32_t position) {
    PendingProduct *source = value ? lookup(&state->product_of, without_casts(value)) : NULL;
    if (source && LLVMGetInstructionParent(source->anchor) == block && position > source->first_use)
        source->first_use = position;
}

static void note_operands(MatrixState *state, const Product *product, LLVMBasicBlockRef block,
                          uint32_t position) {
    for (unsigned i = 0; i < 2; i++)
        for (unsigned k = 0; k < product->depth; k++) {
            note_use(state, product->a[i][k], block, position);
            note_use(state, product->b[i][k], block, position);
        }
    for (unsigned i = 0; i < SUM_SLOTS; i++)
        note_use(state, product->c.slots[i], block, position);
}

// A product may move down to its partner if nothing needs its results before. Gives where it then is.
static uint32_t find_partner(Emitter *e, Map *singles, PendingProduct *pending, uint32_t position) {
    if (pending->product.b[1][0])
        return position;
    Partners key = {.operation = pending->product.operation};
    memcpy(key.a, pending->product.a, sizeof key.a);
    void **slot = map_slot(e->arena, singles, &key, sizeof key);
    Single *single = *slot;
    if (!single || single->position <= pending->first_use) {
        *slot = arena_copy(e->arena, &(Single){pending, position}, sizeof(Single));
        return position;
    }
    *slot = NULL;
    pending->later = single->product;
    single->product->earlier = pending;
    return single->position;
}

// Backwards, so that each product's users have their final places.
static void pair_in_block(Emitter *e, LLVMBasicBlockRef block) {
    MatrixState *state = e->function.matrices;
    Map singles = {0};
    uint32_t position = 0;
    for (Value user = LLVMGetLastInstruction(block); user && !LLVMIsAPHINode(user);
         user = LLVMGetPreviousInstruction(user)) {
        position++;
        PendingProduct *pending = LLVMIsACallInst(user) ? lookup(&state->product_of, user) : NULL;
        if (pending)
            note_operands(state, &pending->product, block, find_partner(e, &singles, pending, position));
        else if (!LLVMIsABitCastInst(user))
            for (int i = LLVMGetNumOperands(user); i--;)
                note_use(state, LLVMGetOperand(user, i), block, position);
    }
}

void pair_products(Emitter *e) {
    LLVMBasicBlockRef done = NULL;
    FOR_EACH (pending, e->function.matrices->products)
        if (LLVMGetInstructionParent((*pending)->anchor) != done)
            pair_in_block(e, done = LLVMGetInstructionParent((*pending)->anchor));
}

// Kernels walk their tiles back and forth. A pair keeps the order that its sums, or else its columns, had
// before.
static bool is_reversed(Emitter *e, const Product *first, const Product *second) {
    MatrixState *state = e->function.matrices;
    const NativeSum *sum = lookup(&state->sum_of, first->c.slots[0]);
    if (sum && sum == lookup(&state->sum_of, second->c.slots[0]))
        return sum->stand_ins.slots[0] == second->c.slots[0];
    const Value forwards[] = {first->b[0][0], second->b[0][0]}, backwards[] = {forwards[1], forwards[0]};
    if (forwards[0] != forwards[1] && map_get(&state->paired_columns, backwards, sizeof backwards))
        return true;
    *map_slot(e->arena, &state->paired_columns, forwards, sizeof forwards) = state;
    return false;
}

Product joined_product(Emitter *e, const PendingProduct *pending, Sum *results) {
    const PendingProduct *first = pending->earlier, *second = pending;
    if (!first) {
        *results = pending->results;
        return pending->product;
    }
    if (is_reversed(e, &first->product, &second->product))
        first = pending, second = pending->earlier;
    Product product = first->product;
    *results = first->results;
    memcpy(product.b[1], second->product.b[0], sizeof product.b[1]);
    for (unsigned i = 0; i < SUM_SLOTS / 2; i++) {
        product.c.slots[SUM_SLOTS / 2 + i] = second->product.c.slots[i];
        results->slots[SUM_SLOTS / 2 + i] = second->results.slots[i];
    }
    return product;
}
