// mma, mma.sp and wmma.mma: splits each into products of at most 16 rows and columns.
#include <string.h>

#include "codegen/matrix/matrix.h"

enum { D, A, B, C, METADATA, SELECTOR };

static Product begin_product(const Operation *operation) {
    const Type *types = operation->types;
    bool implies_f16 = types[2] == TYPE_none;
    return (Product){
        .operation = operation,
        .d_type = types[0],
        .a_type = implies_f16 ? TYPE_f16 : types[1],
        .b_type = implies_f16 ? TYPE_f16 : types[2],
        .c_type = types[implies_f16 ? 1 : 3],
    };
}

static void read_tiles(Emitter *e, unsigned index, const Fragment *fragment, unsigned first,
                       Value tiles[2][MAX_DEPTH]) {
    for (unsigned i = 0; i < 2 && first + i < fragment->height; i++)
        for (unsigned k = 0; k < fragment->depth; k++)
            tiles[i][k] = read_value(e, &e->operands[index].items[register_of(fragment, first + i, k)]);
}

// The register for a slot of the sum that starts at row tile `first`, or NULL.
static const Operand *sum_register(const Operand *operand, const Fragment *fragment, unsigned first,
                                   unsigned slot) {
    unsigned row_tile = first + slot / 2 % 2, column_tile = slot / 4, column = slot % 2;
    if (row_tile >= fragment->height || column_tile >= fragment->depth || column >= fragment->registers)
        return NULL;
    return &operand->items[register_of(fragment, row_tile, column_tile) + column];
}

static void emit_products(Emitter *e, Product product) {
    Shape shape = shape_of(e->op);
    Fragment fragments[] = {
        [D] = fragment_of(e->op, shape, ROLE_C, product.d_type),
        [A] = fragment_of(e->op, shape, ROLE_A, product.a_type),
        [B] = fragment_of(e->op, shape, ROLE_B, product.b_type),
        [C] = fragment_of(e->op, shape, ROLE_C, product.c_type),
    };
    product.depth = fragments[B].depth;
    fragments[A].depth /= product.metadata ? 2 : 1;
    for (unsigned i = D; i <= C; i++)
        if (!check_fragment(e, i, &fragments[i]))
            return;

    unsigned left = A, right = B;
    if (is_transposed_shape(shape)) {
        left = B, right = A;
        Type type = product.a_type;
        product.a_type = product.b_type, product.b_type = type;
    }
    read_tiles(e, right, &fragments[right], 0, product.b);
    Sum results[2];
    for (unsigned first = 0; first < fragments[C].height; first += 2) {
        read_tiles(e, left, &fragments[left], first, product.a);
        for (unsigned slot = 0; slot < SUM_SLOTS; slot++) {
            const Operand *item = sum_register(&e->operands[C], &fragments[C], first, slot);
            product.c.slots[slot] = item ? read_value(e, item) : NULL;
        }
        results[first / 2] = multiply(e, &product);
    }
    for (unsigned first = 0; first < fragments[D].height; first += 2)
        for (unsigned slot = 0; slot < SUM_SLOTS; slot++) {
            const Operand *item = sum_register(&e->operands[D], &fragments[D], first, slot);
            if (item)
                write_value(e, item, results[first / 2].slots[slot]);
        }
}

void emit_mma(Emitter *e) {
    emit_products(e, begin_product(e->op));
}

void emit_sparse_mma(Emitter *e) {
    Product product = begin_product(e->op);
    // Each register of A needs half a lane's metadata, or with narrow elements a whole lane's.
    unsigned lanes = e->operands[A].count / (element_bits_of(product.a_type) >= 16 ? 2 : 1);
    product.selector = (unsigned)e->operands[SELECTOR].value;
    product.metadata = read_operand(e, METADATA);
    if (lanes && lanes <= 4 && product.selector >= 4 / lanes)
        instruction_error(e, "the sparsity selector of '%s' must be below %u", e->op->text, 4 / lanes);
    else
        emit_products(e, product);
}

// ---- m8n8k4 with f16: four products, each in lanes 4 * i to 4 * i + 3 and the quad 16 lanes above.

// A row of A, a column of B, or an index of C: the lane's own bits, plus a constant.
typedef struct Index {
    LaneBits low; // bits 0 and 1
    bool in_own_quad;
    unsigned constant;
} Index;

// Elements k and k + 1 of the row or column. If the operand is not `along_k`, lane k holds element k of four.
static Value fetch_pair(Emitter *e, unsigned operand, bool along_k, Index index, unsigned k) {
    const Operand *items = e->operands[operand].items;
    LaneBits quad = LANE_BIT(2, 2) | LANE_BIT(3, 3) | (index.in_own_quad ? LANE_BIT(4, 4) : 0) | own_warp(e);
    unsigned upper = index.constant / 4 * 16, low = index.constant % 4;
    if (along_k)
        return fetch_from(e, read_value(e, &items[k / 2]), quad | index.low, upper + low);
    Value halves[2], place = build_add_by(e, lane_bits(e, index.low), low);
    for (unsigned i = 0; i < 2; i++) {
        Value words[2];
        for (unsigned j = 0; j < 2; j++)
            words[j] = fetch_from(e, read_value(e, &items[j]), quad, upper + k + i);
        Value selector = build_add_by(e, build_mul(e, place, constant_i32(e, 0x0202)), 0x0c0c0100);
        halves[i] = call_like(e, "amdgcn.perm", VALUES(words[1], words[0], selector));
    }
    return build_or(e, halves[0], build_shl_by(e, halves[1], 16));
}

static Index row_of(Type type, unsigned element) {
    return type == TYPE_f16 ? (Index){LANE_T, true, 0} : (Index){LANE_BIT(0, 0), true, element & 2};
}

static Index column_of(Type type, unsigned element) {
    return type == TYPE_f16 ? (Index){0, false, element} : (Index){LANE_BIT(1, 1), false, element & 5};
}

// From f16's layout, where a lane has a row, to that of f32.
static Sum spread_rows(Emitter *e, Sum sum) {
    Sum spread;
    for (unsigned i = 0; i < SUM_SLOTS; i++)
        spread.slots[i] = build_select(e, lane_has_bit(e, 1), fetch_in_quad(e, sum.slots[i | 2], 1, i & 2),
                                       fetch_in_quad(e, sum.slots[i & ~2U], 1, i & 2));
    return spread;
}

void emit_quad_pair_mma(Emitter *e) {
    Product product = begin_product(e->op);
    unsigned c_step = product.c_type == TYPE_f16 ? 2 : 1, d_step = product.d_type == TYPE_f16 ? 2 : 1;
    if (!check_registers(e, D, SUM_SLOTS / d_step) || !check_registers(e, A, 2) ||
        !check_registers(e, B, 2) || !check_registers(e, C, SUM_SLOTS / c_step))
        return;
    for (unsigned i = 0; i < SUM_SLOTS; i += c_step)
        product.c.slots[i] = read_value(e, &e->operands[C].items[i / c_step]);
    Sum sum = unpack_sum(e, product.c, product.c_type);
    if (c_step != d_step)
        sum = spread_rows(e, sum);
    bool a_along_k = strstr(e->op->text, "m8n8k4.row"), b_along_k = strstr(e->op->text, ".col.f");
    for (unsigned k = 0; k < 4; k += 2)
        for (unsigned i = 0; i < SUM_SLOTS; i++)
            sum.slots[i] =
                add_dot_product(e, &product, fetch_pair(e, A, a_along_k, row_of(product.d_type, i), k),
                                fetch_pair(e, B, b_along_k, column_of(product.d_type, i), k), sum.slots[i]);
    sum = pack_sum(e, sum, product.d_type);
    for (unsigned i = 0; i < SUM_SLOTS; i += d_step)
        write_value(e, &e->operands[D].items[i / d_step], sum.slots[i]);
}
