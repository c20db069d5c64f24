// Parses the operands and modifiers of a disassembled instruction.
#include "simulator/syntax.h"

#include "simulator/floats.h"
#include "simulator/wave.h"

#include <ctype.h>
#include <stdlib.h>

static const struct {
    const char *name;
    Operand operand;
} named_operands[] = {
#define SLOTS(first, length) {.kind = OPERAND_SGPR, .index = (first), .count = (length)}
#define FIXED(bits) {.kind = OPERAND_CONSTANT, .constant = CONSTANT_BITS, .value = (bits)}
    {"off", {.kind = OPERAND_OFF}},
    {"vcc", SLOTS(SLOT_VCC, 2)},
    {"vcc_lo", SLOTS(SLOT_VCC, 1)},
    {"vcc_hi", SLOTS(SLOT_VCC + 1, 1)},
    {"exec", SLOTS(SLOT_EXEC, 2)},
    {"exec_lo", SLOTS(SLOT_EXEC, 1)},
    {"exec_hi", SLOTS(SLOT_EXEC + 1, 1)},
    {"m0", SLOTS(SLOT_M0, 1)},
    {"null", SLOTS(SLOT_ZERO, 2)},
    {"src_scc", SLOTS(SLOT_SCC, 1)},
    {"flat_scratch", SLOTS(SLOT_FLAT_SCRATCH, 2)},
    {"flat_scratch_lo", SLOTS(SLOT_FLAT_SCRATCH, 1)},
    {"flat_scratch_hi", SLOTS(SLOT_FLAT_SCRATCH + 1, 1)},
    {"xnack_mask", SLOTS(SLOT_XNACK_MASK, 2)},
    {"xnack_mask_lo", SLOTS(SLOT_XNACK_MASK, 1)},
    {"xnack_mask_hi", SLOTS(SLOT_XNACK_MASK + 1, 1)},
    {"src_shared_base", FIXED(SHARED_APERTURE)},
    {"src_shared_limit", FIXED(SHARED_APERTURE | UINT32_MAX)},
    {"src_private_base", FIXED(PRIVATE_APERTURE)},
    {"src_private_limit", FIXED(PRIVATE_APERTURE | UINT32_MAX)},
};

static bool take(const char **text, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    return true;
}

// The part after the file's letter: 7, 7.h or [4:7].
static bool parse_register(const char *text, OperandKind kind, unsigned base, Operand *operand) {
    bool range = take(&text, "[");
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    unsigned long first = strtoul(text, &end, 10);
    unsigned long last = range ? strtoul(end + 1, &end, 10) : first;
    operand->kind = kind;
    operand->index = base + first;
    operand->count = last - first + 1;
    if (end[0] == '.') {
        operand->bits = 16;
        operand->shift = end[1] == 'h' ? 16 : 0;
    }
    return true;
}

static void parse_constant(const char *text, Operand *operand) {
    const char *digits = text + (*text == '-');
    operand->kind = OPERAND_CONSTANT;
    if (digits[1] == '.') {
        // Spelled out, since strtod follows the program's locale. The only other one is 1/(2 pi).
        double real = digits[0] != '0' ? digits[0] - '0' : digits[2] == '5' ? 0.5 : 0x1.45f306dc9c882p-3;
        operand->constant = CONSTANT_REAL;
        operand->value = bits_of_double(*text == '-' ? -real : real);
        return;
    }
    operand->constant = digits[1] == 'x' ? CONSTANT_LITERAL : CONSTANT_INTEGER;
    operand->value = strtoull(text, NULL, 0);
}

static Operand parse_operand(const char *text) {
    Operand operand = {.kind = OPERAND_OTHER};
    bool negate = take(&text, "neg(") || (!isdigit((unsigned char)text[1]) && take(&text, "-"));
    bool absolute = take(&text, "|") || take(&text, "abs(");
    bool sign_extend = take(&text, "sext(");
    take(&text, "lit(");
    size_t length = strcspn(text, ",|) ");
    if (isdigit((unsigned char)*text) || *text == '-') {
        parse_constant(text, &operand);
    } else if (!(*text == 'v' && parse_register(text + 1, OPERAND_VGPR, 0, &operand)) &&
               !(*text == 'a' && parse_register(text + 1, OPERAND_VGPR, FIRST_AGPR, &operand)) &&
               !(*text == 's' && parse_register(text + 1, OPERAND_SGPR, 0, &operand)) &&
               !(strncmp(text, "ttmp", 4) == 0 &&
                 parse_register(text + 4, OPERAND_SGPR, SLOT_TTMP, &operand))) {
        for (size_t i = 0; i < sizeof named_operands / sizeof *named_operands; i++)
            if (strncmp(named_operands[i].name, text, length) == 0 && !named_operands[i].name[length])
                operand = named_operands[i].operand;
    }
    operand.negate = negate;
    operand.absolute = absolute;
    operand.sign_extend = sign_extend;
    return operand;
}

void parse_operands(Instruction *instruction) {
    const char *text = instruction->text + strcspn(instruction->text, " ");
    bool more = take(&text, " ");
    while (more && *text && instruction->operand_count < MAX_OPERANDS) {
        Operand *operand = &instruction->operands[instruction->operand_count++];
        *operand = parse_operand(text);
        note_register(&instruction->needs, operand);
        for (int depth = 0; *text && (depth || (*text != ',' && *text != ' ')); text++)
            depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        more = take(&text, ", ");
    }
    instruction->modifiers = text;
}

static uint64_t real_constant_bits(double real, Type type) {
    switch (type) {
    case TYPE_F16:
    case TYPE_PACKED_F16:
        return half_of_float((float)real);
    case TYPE_BF16:
    case TYPE_PACKED_BF16:
        return bits_of_float((float)real) >> 16;
    default: // 16-bit integer operations see the low half of the single-precision pattern
        return type_bits(type) == 64 ? bits_of_double(real) : bits_of_float((float)real);
    }
}

void operand_bind_constant(Operand *operand, Type type) {
    if (operand->kind != OPERAND_CONSTANT)
        return;
    if (operand->constant == CONSTANT_REAL)
        operand->value = real_constant_bits(double_of_bits(operand->value), type);
    else if (operand->constant == CONSTANT_LITERAL && type == TYPE_F64 && operand->value <= UINT32_MAX)
        operand->value <<= 32;
    else if (operand->constant == CONSTANT_LITERAL && type == TYPE_I64)
        operand->value = (uint64_t)(int32_t)operand->value;
    operand->constant = CONSTANT_BITS;
}

bool mnemonic_has(const Instruction *instruction, const char *part) {
    return memmem(instruction->text, strcspn(instruction->text, " "), part, strlen(part)) != NULL;
}

bool mnemonic_starts(const Instruction *instruction, const char *prefix) {
    return strncmp(instruction->text, prefix, strlen(prefix)) == 0;
}

const char *modifier_text(const Instruction *instruction, const char *name) {
    for (const char *text = strchr(instruction->modifiers, ' '); text; text = strchr(text, ' ')) {
        text++;
        if (take(&text, name) && (take(&text, ":") || *text == ' ' || !*text))
            return text;
    }
    return NULL;
}

int64_t modifier_number(const Instruction *instruction, const char *name, int64_t absent) {
    const char *text = modifier_text(instruction, name);
    return text ? strtoll(text, NULL, 0) : absent;
}

unsigned modifier_list(const Instruction *instruction, const char *name, uint8_t elements[8]) {
    const char *text = modifier_text(instruction, name);
    unsigned count = 0;
    for (; text && count < 8 && (*text == '[' || *text == ','); text += 2)
        elements[count++] = text[1] - '0';
    return count;
}

unsigned modifier_bits(const Instruction *instruction, const char *name, unsigned absent) {
    uint8_t elements[8];
    unsigned count = modifier_list(instruction, name, elements), bits = 0;
    for (unsigned i = 0; i < count; i++)
        bits |= (unsigned)elements[i] << i;
    return count ? bits : absent;
}
