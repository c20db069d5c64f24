// prmt, on AMD's v_perm_b32, whose selectors are bytes rather than nibbles.
#include "codegen/emit_integer.h"

enum { SIGN = 8, EACH_BYTE = 0x01010101 };

// The general form's selector for each value of the mode's two bits, 16 bits apiece.
static const struct {
    const char *word;
    uint64_t selectors;
} modes[] = {
    {"f4e", 0x6543543243213210}, {"b4e", 0x0123701267015670}, {"rc8", 0x3333222211110000},
    {"ecl", 0x3333322232113210}, {"ecr", 0x3210221011100000}, {"rc16", 0x3232101032321010},
};

// Compilers spell the extraction of a byte as prmt; LLVM knows more about shifts and masks. NULL if it is not
// one.
static Value extracted_byte(Emitter *e, Value a, Value b, unsigned selector) {
    unsigned byte = selector & 0xf, rest = selector >> 4;
    if (byte < 4 && LLVMIsNull(b) && (rest & 0xccc) == 0x444)
        return bit_field(e, a, byte * 8, 8, false);
    if (byte < SIGN && rest == (byte | SIGN) * 0x111)
        return bit_field(e, byte < 4 ? a : b, byte % 4 * 8, 8, true);
    return NULL;
}

static Value permute(Emitter *e, Value a, Value b, Value selector, bool may_extend) {
    selector = build_and_by(e, selector, 0xffff);
    selector = build_and_by(e, build_or(e, selector, build_shl_by(e, selector, 8)), 0x00ff00ff);
    selector = build_or(e, selector, build_shl_by(e, selector, 4));
    Value bytes = call_like(e, "amdgcn.perm", VALUES(b, a, build_and_by(e, selector, 7 * EACH_BYTE)));
    Value extended = build_and_by(e, build_lshr_by(e, selector, 3), EACH_BYTE);
    if (!may_extend || LLVMIsNull(extended))
        return bytes;
    // Selectors 12 and 13 give 0x00 and 0xff.
    Value mask = build_mul(e, extended, constant_i32(e, 0xff));
    Value signs = build_or_by(e, build_and(e, build_lshr_by(e, bytes, 7), extended), 12 * EACH_BYTE);
    Value second = build_or(e, build_and(e, signs, mask), build_and_by(e, build_not(e, mask), 0x03020100));
    return call_like(e, "amdgcn.perm", VALUES(bytes, bytes, second));
}

void emit_prmt(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2), selector = read_operand(e, 3);
    __auto_type mode = FIND_ROW(e->op, modes);
    if (mode) {
        Value shift = build_resize(e, build_shl_by(e, build_and_by(e, selector, 3), 4), 64, false);
        selector = build_resize(e, build_lshr(e, constant_i64(e, mode->selectors), shift), 32, false);
    }
    uint64_t known;
    Value result = is_constant(selector, &known) ? extracted_byte(e, a, b, known & 0xffff) : NULL;
    write_operand(e, 0, result ? result : permute(e, a, b, selector, !mode));
}
