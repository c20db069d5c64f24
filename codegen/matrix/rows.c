// The addresses of a matrix's rows, for ldmatrix, stmatrix, wmma.load and wmma.store.
#include "codegen/matrix/matrix.h"

enum { ROW_ALIGNMENT = 16 };

static bool keeps_low_word(Value value) {
    switch (LLVMGetInstructionOpcode(value)) {
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return bits_of(LLVMGetOperand(value, 0)) >= 32;
    case LLVMIntToPtr:
    case LLVMPtrToInt:
        return true;
    default:
        return false;
    }
}

static bool adds_constant(Emitter *e, Value value, uint64_t *amount) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    bool adds =
        opcode == LLVMAdd || (opcode == LLVMGetElementPtr && LLVMGetGEPSourceElementType(value) == e->i8);
    return adds && is_constant(LLVMGetOperand(value, 1), amount);
}

Value strip_offsets(Emitter *e, Value address, int32_t *offset) {
    uint64_t total = 0;
    for (uint64_t amount = 0;
         LLVMIsAInstruction(address) && (keeps_low_word(address) || adds_constant(e, address, &amount));
         amount = 0) {
        total += amount;
        address = LLVMGetOperand(address, 0);
    }
    *offset = (int32_t)total;
    return address;
}

static Value as_warp_has_it(Emitter *e, Value value, bool is_same, int warp) {
    if (is_same || warp == OWN_WARP || wave_size(e) == WARP_SIZE)
        return value;
    return read_wave_lane(e, value, constant_i32(e, warp * WARP_SIZE));
}

Value row_distance(Emitter *e, const Rows *rows, int warp) {
    Value stride = as_warp_has_it(e, rows->stride, rows->same_stride, warp);
    if (address_space_of(rows->address) != AS_LDS)
        stride = build_resize(e, stride, 64, false);
    int shift = __builtin_ctz(rows->element_bits) - 3;
    return shift < 0 ? build_lshr_by(e, stride, -shift) : build_shl_by(e, stride, shift);
}

Value row_address(Emitter *e, const Rows *rows, int warp, Value row) {
    if (rows->stride) {
        Value distance = row_distance(e, rows, warp);
        return build_offset(e, as_warp_has_it(e, rows->address, rows->same_address, warp),
                            build_mul(e, build_resize(e, row, bits_of(distance), false), distance));
    }
    Value address = rows->address;
    if (LLVMGetTypeKind(LLVMTypeOf(address)) == LLVMPointerTypeKind)
        address = pointer_bits(e, address);
    address = build_resize(e, address, 32, false);
    row = warp == OWN_WARP ? build_add(e, lane_bits(e, own_warp(e)), row)
                           : build_add_by(e, row, warp * WARP_SIZE);
    return build_pointer(e, shuffle_in_wave(e, address, build_shl_by(e, row, 2)), AS_LDS);
}

// Only in LDS does a wide access need more than a word's alignment.
unsigned row_alignment(Value pointer, unsigned size) {
    unsigned most = address_space_of(pointer) == AS_LDS ? ROW_ALIGNMENT : 4;
    return size < most ? size : most;
}
