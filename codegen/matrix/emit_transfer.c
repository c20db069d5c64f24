// ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store, in NVIDIA's layout.
#include "codegen/matrix/matrix.h"

enum { MAX_TILES = 8, MAX_WORD_ELEMENTS = 4 };

// The tiles that an instruction moves, in the order of its registers. A word of C is a pair of elements.
typedef struct Transfer {
    Rows rows;
    unsigned count, registers; // of tiles, and of each
    TilePlace places[MAX_TILES];
} Transfer;

// A word is moved whole, or if transposed, element by element.
static unsigned piece_bits(const Rows *rows) {
    return rows->transposed ? rows->element_bits : rows->word_bits;
}

static Value piece_address(Emitter *e, const Transfer *transfer, TilePlace place, unsigned piece) {
    const Rows *rows = &transfer->rows;
    unsigned pieces = rows->word_bits / piece_bits(rows);
    LaneBits row = rows->transposed ? shift_bits(LANE_T, __builtin_ctz(pieces)) : LANE_G;
    LaneBits column = shift_bits(rows->transposed ? LANE_G : LANE_T, __builtin_ctz(piece_bits(rows) / 8));
    Value address = row_address(e, rows, OWN_WARP, build_add_by(e, lane_bits(e, row), place.row + piece));
    address = build_offset(e, address, lane_bits(e, column));
    return build_offset(e, address, constant_i32(e, place.offset));
}

static Value load_tile(Emitter *e, const Transfer *transfer, TilePlace place) {
    unsigned bits = piece_bits(&transfer->rows), count = transfer->rows.word_bits / bits;
    LLVMTypeRef type = bits > 32 ? LLVMVectorType(e->i32, bits / 32) : integer_type(e, bits);
    Value pieces[MAX_WORD_ELEMENTS];
    for (unsigned i = 0; i < count; i++) {
        Value address = piece_address(e, transfer, place, i);
        pieces[i] = as_integer(e, build_load(e, type, address, row_alignment(address, bits / 8)));
    }
    return count == 1 ? pieces[0] : as_integer(e, build_vector(e, pieces, count));
}

static void load_tiles(Emitter *e, const Transfer *transfer) {
    Value words[MAX_TILES];
    for (unsigned i = 0; i < transfer->count; i++) {
        words[i] = load_tile(e, transfer, transfer->places[i]);
        // A freeze gives the word an identity that no cast looks through.
        if (transfer->registers == 1)
            words[i] = LLVMBuildFreeze(e->builder, words[i], "");
    }
    if (transfer->registers == 1)
        note_loaded_tiles(e, &transfer->rows, words, transfer->places, transfer->count);
    const Operand *results = &e->operands[0];
    for (unsigned i = 0; i < results->count; i++) {
        Value word = words[i / transfer->registers % transfer->count];
        if (transfer->registers == 2)
            word = build_extract(
                e, build_bitcast(e, word, LLVMVectorType(integer_type(e, bits_of(word) / 2), 2)), i % 2);
        write_value(e, &results->items[i], word);
    }
}

static void store_tiles(Emitter *e, const Transfer *transfer) {
    unsigned bits = piece_bits(&transfer->rows), count = transfer->rows.word_bits / bits;
    for (unsigned i = 0; i < transfer->count; i++) {
        Value items[2];
        for (unsigned j = 0; j < transfer->registers; j++)
            items[j] = read_value(e, &e->operands[1].items[i * transfer->registers + j]);
        Value word = transfer->registers == 1 ? items[0] : build_vector(e, items, 2);
        if (count > 1)
            word = build_bitcast(e, word, LLVMVectorType(integer_type(e, bits), count));
        for (unsigned j = 0; j < count; j++) {
            Value address = piece_address(e, transfer, transfer->places[i], j);
            build_store(e, count > 1 ? build_extract(e, word, j) : word, address,
                        row_alignment(address, bits / 8));
        }
    }
    // The lanes wrote each other's rows.
    build_warp_barrier(e);
}

// A generic address of shared memory ends in its LDS address.
static bool describe_rows(Emitter *e, unsigned address, Transfer *transfer) {
    *transfer = (Transfer){
        .rows = {.element_bits = 16, .word_bits = 32, .transposed = HAS(e->op, trans)},
        .count = has_word(e->op, "x4")   ? 4
                 : has_word(e->op, "x2") ? 2
                                         : 1,
        .registers = 1,
    };
    int32_t offset;
    transfer->rows.address = strip_offsets(e, read_address(e, &e->operands[address], e->op->space), &offset);
    for (unsigned i = 0; i < transfer->count; i++)
        transfer->places[i] = (TilePlace){i * TILE_ROWS, offset};
    return check_registers(e, !address, transfer->count);
}

void emit_ldmatrix(Emitter *e) {
    Transfer transfer;
    if (describe_rows(e, 1, &transfer))
        load_tiles(e, &transfer);
}

void emit_stmatrix(Emitter *e) {
    Transfer transfer;
    if (describe_rows(e, 0, &transfer))
        store_tiles(e, &transfer);
}

// Lane 4 * g + t gets column g of rows 2 * t and 2 * t + 1.
void emit_movmatrix(Emitter *e) {
    LaneBits source = shift_bits(LANE_T, 3) | LANE_BIT(3, 0) | LANE_BIT(4, 1) | own_warp(e);
    Value tile = read_operand(e, 1), low = fetch_from(e, tile, source, 0),
          high = fetch_from(e, tile, source, TILE_WORDS);
    Value selector =
        build_select(e, lane_has_bit(e, 2), constant_i32(e, 0x07060302), constant_i32(e, 0x05040100));
    write_operand(e, 0, call_like(e, "amdgcn.perm", VALUES(high, low, selector)));
}

static bool is_same_in_wave(const Emitter *e, const Operand *operand) {
    const bool *varies = e->function.facts->varies;
    return operand->kind == OPERAND_REGISTER ? varies && !varies[operand->index]
                                             : operand->kind != OPERAND_SPECIAL;
}

static bool describe_matrix(Emitter *e, unsigned address, Transfer *transfer) {
    Role role = has_word(e->op, "a") ? ROLE_A : has_word(e->op, "b") ? ROLE_B : ROLE_C;
    Shape shape = shape_of(e->op);
    Fragment fragment = fragment_of(e->op, shape, role, e->op->types[0]);
    bool words_run_down = role == ROLE_B || (role == ROLE_C && is_transposed_shape(shape));
    unsigned bits = type_bits(e->op->types[0]), word_bits = role == ROLE_C ? 2 * bits : bits == 64 ? 64 : 32;
    unsigned tile_length = TILE_WORDS * word_bits / bits;
    bool transposed = has_word(e->op, "row") == words_run_down;
    unsigned default_stride = transposed ? fragment.height * TILE_ROWS : fragment.depth * tile_length;
    *transfer = (Transfer){
        .rows = {.address = read_address(e, &e->operands[address], e->op->space),
                 .stride = has_operand(e, 2) ? read_operand(e, 2) : constant_i32(e, default_stride),
                 .element_bits = bits,
                 .word_bits = word_bits,
                 .transposed = transposed,
                 .same_address = is_same_in_wave(e, &e->operands[address]),
                 .same_stride = !has_operand(e, 2) || is_same_in_wave(e, &e->operands[2])},
        .count = fragment.height * fragment.depth,
        .registers = fragment.registers,
    };
    for (unsigned i = 0; i < fragment.height; i++)
        for (unsigned j = 0; j < fragment.depth; j++) {
            unsigned across = i * TILE_ROWS, along = j * tile_length;
            transfer->places[register_of(&fragment, i, j) / fragment.registers] =
                transposed ? (TilePlace){along, across * bits / 8} : (TilePlace){across, along * bits / 8};
        }
    return check_fragment(e, !address, &fragment);
}

void emit_wmma_load(Emitter *e) {
    Transfer transfer;
    if (describe_matrix(e, 1, &transfer))
        load_tiles(e, &transfer);
}

void emit_wmma_store(Emitter *e) {
    Transfer transfer;
    if (describe_matrix(e, 0, &transfer))
        store_tiles(e, &transfer);
}
