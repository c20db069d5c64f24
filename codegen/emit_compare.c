// Comparison and selection: setp, set, selp and slct.
#include "codegen/emit_integer.h"
#include "codegen/floats/floats.h"

static const struct {
    const char *word;
    LLVMRealPredicate real;
    LLVMIntPredicate of_unsigned, of_signed;
} relations[] = {
    {"eq", LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ},
    {"ne", LLVMRealONE, LLVMIntNE, LLVMIntNE},
    {"lt", LLVMRealOLT, LLVMIntULT, LLVMIntSLT},
    {"ge", LLVMRealOGE, LLVMIntUGE, LLVMIntSGE},
    {"gt", LLVMRealOGT, LLVMIntUGT, LLVMIntSGT},
    {"le", LLVMRealOLE, LLVMIntULE, LLVMIntSLE},
    {"lo", .of_unsigned = LLVMIntULT},
    {"ls", .of_unsigned = LLVMIntULE},
    {"hi", .of_unsigned = LLVMIntUGT},
    {"hs", .of_unsigned = LLVMIntUGE},
    {"equ", .real = LLVMRealUEQ},
    {"neu", .real = LLVMRealUNE},
    {"ltu", .real = LLVMRealULT},
    {"leu", .real = LLVMRealULE},
    {"gtu", .real = LLVMRealUGT},
    {"geu", .real = LLVMRealUGE},
    {"num", .real = LLVMRealORD},
    {"nan", .real = LLVMRealUNO},
};

LLVMIntPredicate integer_relation(const Operation *operation, bool is_signed) {
    return is_signed ? FIND_ROW(operation, relations)->of_signed
                     : FIND_ROW(operation, relations)->of_unsigned;
}

// Of operands 1 and 2: a predicate, or a vector of two.
static Value compare(Emitter *e) {
    Type type = e->operands[1].type;
    Value a = read_float(e, 1), b = read_float(e, 2);
    if (type_is_float(type) || is_bfloat(type))
        return float_compare(e, FIND_ROW(e->op, relations)->real, a, b, HAS(e->op, ftz));
    return build_icmp(e, integer_relation(e->op, type_is_signed(type)), a, b);
}

static Value combine(Emitter *e, Value holds) {
    if (!has_operand(e, 3))
        return holds;
    return (HAS(e->op, and)  ? build_and
            : HAS(e->op, or) ? build_or
                             : build_xor)(e, holds, read_operand(e, 3));
}

void emit_setp(Emitter *e) {
    Value holds = compare(e), first = combine(e, element_of(e, holds, 0));
    const Operand *other = second_result(&e->operands[0]);
    if (other->kind == OPERAND_REGISTER)
        write_value(e, other,
                    combine(e, element_count(holds) == 2 ? build_extract(e, holds, 1) : build_not(e, holds)));
    write_value(e, first_result(&e->operands[0]), first);
}

static uint32_t bits_of_true(Type type) {
    Type element = type_info[type].element;
    return element == TYPE_f32    ? 0x3f800000
           : element == TYPE_f16  ? 0x3c00
           : element == TYPE_bf16 ? 0x3f80
                                  : ~0u;
}

void emit_set(Emitter *e) {
    Type type = e->op->types[0];
    Value holds = compare(e), results[2] = {0};
    unsigned count = element_count(holds);
    LLVMTypeRef part = integer_type(e, type_bits(type) / count);
    for (unsigned i = 0; i < count; i++)
        results[i] = build_select(e, combine(e, element_of(e, holds, i)),
                                  constant_of(part, bits_of_true(type)), constant_of(part, 0));
    write_operand(e, 0, join_elements(e, results, count));
}

void emit_selp(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2);
    write_operand(e, 0, build_select(e, read_operand(e, 3), a, b));
}

void emit_slct(Emitter *e) {
    Value a = read_operand(e, 1), b = read_operand(e, 2), c = read_operand(e, 3);
    Value first = e->op->types[1] == TYPE_f32
                      ? float_compare(e, LLVMRealOGE, c, constant_float_like(c, 0), HAS(e->op, ftz))
                      : build_icmp_with(e, LLVMIntSGE, c, 0);
    write_operand(e, 0, build_select(e, first, a, b));
}
