// Reads literals, evaluates constant expressions by the manual's rules, and converts them to types.
#include <stdlib.h>
#include <string.h>

#include "frontend/parser.h"

static double double_of(const Term *term) {
    double value;
    memcpy(&value, &term->operand.value, sizeof value);
    return value;
}

static Term *set_double(Term *term, double value) {
    memcpy(&term->operand.value, &value, sizeof value);
    term->number = NUMBER_DOUBLE;
    return term;
}

static Term *set_integer(Term *term, uint64_t value, bool is_unsigned) {
    term->operand.value = (int64_t)value;
    term->number = is_unsigned ? NUMBER_UNSIGNED : NUMBER_SIGNED;
    return term;
}

static bool is_integer(const Term *term) {
    return term->operand.kind == OPERAND_CONSTANT && term->number <= NUMBER_UNSIGNED;
}

static bool is_double(const Term *term) {
    return term->operand.kind == OPERAND_CONSTANT && term->number == NUMBER_DOUBLE;
}

bool require_integer(Parser *parser, const Term *term) {
    if (!is_integer(term))
        expected_term(parser, term, "an integer constant");
    return is_integer(term);
}

// The scanner has checked the digits.
static uint64_t read_digits(Parser *parser, Token token, unsigned start, unsigned base) {
    uint64_t value = 0;
    for (const char *c = token.text + start; c < token.text + token.length && *c != 'U'; c++) {
        unsigned digit = (unsigned)(*c <= '9' ? *c - '0' : (*c | ' ') - 'a' + 10);
        if (__builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit, &value)) {
            error_at(parser, token, "this integer does not fit in 64 bits");
            return 0;
        }
    }
    return value;
}

// The lower-case letter after a leading zero, as in 0x or 0f.
static int prefix_of(Token token) {
    return token.length > 2 && token.text[0] == '0' ? token.text[1] | ' ' : 0;
}

uint64_t read_integer(Parser *parser, Token token) {
    int prefix = prefix_of(token);
    if (prefix == 'x' || prefix == 'b')
        return read_digits(parser, token, 2, prefix == 'x' ? 16 : 2);
    return read_digits(parser, token, 0, token.text[0] == '0' ? 8 : 10);
}

uint32_t read_integer32(Parser *parser, Token token) {
    uint64_t value = read_integer(parser, token);
    if (value <= UINT32_MAX)
        return (uint32_t)value;
    error_at(parser, token, "this integer does not fit in 32 bits");
    return 0;
}

Term *integer_term(Parser *parser, Token token) {
    uint64_t value = read_integer(parser, token);
    return set_integer(new_term(parser, token, OPERAND_CONSTANT), value,
                       value > INT64_MAX || token.text[token.length - 1] == 'U');
}

Term *float_term(Parser *parser, Token token) {
    Term *term = new_term(parser, token, OPERAND_CONSTANT);
    int prefix = prefix_of(token);
    if (prefix != 'f' && prefix != 'd')
        return set_double(term, strtod(token.text, NULL));
    term->operand.value = (int64_t)read_digits(parser, token, 2, 16);
    term->number = prefix == 'f' ? NUMBER_SINGLE : NUMBER_DOUBLE;
    return term;
}

Term *unary_term(Parser *parser, Token sign, Term *term) {
    char operator = sign.text[0];
    term = unwrap_term(term);
    Operand *operand = &term->operand;
    bool is_register = operand->kind == OPERAND_REGISTER || operand->kind == OPERAND_SPECIAL;
    if (is_register && operator == (operand->type == TYPE_pred ? '!' : '-') &&
        (operand->selector_bits || !operand->value)) {
        operand->negated = !operand->negated;
    } else if (is_register) {
        error_at(parser, sign, "'%c' does not apply to '%.*s', which is a .%s", operator, SPELL(term->token),
                 type_info[operand->type].name);
    } else if (operand->kind == OPERAND_CONSTANT && !is_integer(term) &&
               (operator == '-' || operator == '+')) {
        operand->value ^= operator == '+' ? 0 : is_double(term) ? INT64_MIN : INT64_C(1) << 31;
    } else if (require_integer(parser, term)) {
        uint64_t value = (uint64_t)operand->value;
        if (operator == '!' || operator == '~')
            set_integer(term, operator == '!' ? !value : ~value, operator == '~');
        else if (operator == '-')
            operand->value = (int64_t)-value;
    }
    return term;
}

Term *cast_term(Parser *parser, Token type, Term *term) {
    term = unwrap_term(term);
    if (!token_is(type, ".s64") && !token_is(type, ".u64"))
        error_at(parser, type, "a constant can be cast only to .s64 or .u64");
    else if (require_integer(parser, term))
        term->number = token_is(type, ".s64") ? NUMBER_SIGNED : NUMBER_UNSIGNED;
    return term;
}

// Sets the term to the result, if the operator is a comparison.
static bool compare(Term *term, int operator, bool less, bool equal, bool greater) {
    const struct {
        int operator;
        bool result;
    } results[] = {{'<', less},    {'>', greater},   {AT_MOST, less || equal}, {AT_LEAST, greater || equal},
                   {EQUAL, equal}, {UNEQUAL, !equal}};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (results[i].operator == operator)
            return set_integer(term, results[i].result, false);
    return false;
}

static Term *combine_doubles(Parser *parser, int operator, Term *left, const Term *right) {
    double a = double_of(left), b = double_of(right);
    switch (operator) {
    case '+':
        return set_double(left, a + b);
    case '-':
        return set_double(left, a - b);
    case '*':
        return set_double(left, a * b);
    case '/':
        return set_double(left, a / b);
    default:
        if (!compare(left, operator, a < b, a == b, b < a))
            require_integer(parser, left);
        return left;
    }
}

static Term *combine_integers(Parser *parser, int operator, Term *left, const Term *right) {
    uint64_t a = (uint64_t)left->operand.value, b = (uint64_t)right->operand.value;
    bool left_unsigned = left->number == NUMBER_UNSIGNED,
         is_unsigned = left_unsigned || right->number == NUMBER_UNSIGNED;
    if (!b && (operator == '/' || operator == '%')) {
        error_at(parser, right->token, "division by zero");
        return left;
    }
    switch (operator) {
    case '+':
        return set_integer(left, a + b, is_unsigned);
    case '-':
        return set_integer(left, a - b, is_unsigned);
    case '*':
        return set_integer(left, a * b, is_unsigned);
    case '/':
        // The least integer over -1 wraps.
        return set_integer(left,
                           is_unsigned       ? a / b
                           : b == UINT64_MAX ? -a
                                             : (uint64_t)((int64_t)a / (int64_t)b),
                           is_unsigned);
    case '%':
        return set_integer(left, a % b, true);
    case '&':
        return set_integer(left, a & b, is_unsigned);
    case '|':
        return set_integer(left, a | b, is_unsigned);
    case '^':
        return set_integer(left, a ^ b, is_unsigned);
    // ptxas takes the count modulo 64.
    case SHIFT_LEFT:
        return set_integer(left, a << b % 64, left_unsigned);
    case SHIFT_RIGHT:
        return set_integer(left, left_unsigned ? a >> b % 64 : (uint64_t)((int64_t)a >> b % 64),
                           left_unsigned);
    case BOTH:
        return set_integer(left, a && b, false);
    case EITHER:
        return set_integer(left, a || b, false);
    default: {
        bool less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
        compare(left, operator, less, a == b, !less && a != b);
        return left;
    }
    }
}

static bool takes_offset(const Term *term) {
    const Operand *operand = &term->operand;
    if (operand->kind == OPERAND_REGISTER)
        return !operand->negated && !operand->selector_bits;
    return (operand->kind == OPERAND_VARIABLE || operand->kind == OPERAND_LOCAL) && !term->mask_byte;
}

Term *binary_term(Parser *parser, int operator, Term *left, Term *right) {
    OperandKind first = left->operand.kind;
    if (operator == '|' && (first == OPERAND_REGISTER || first == OPERAND_SINK || first == OPERAND_VECTOR))
        return append_term(append_term(new_term(parser, left->token, OPERAND_PAIR), left), right);
    left = unwrap_term(left);
    right = unwrap_term(right);
    if (is_double(left) && is_double(right))
        return combine_doubles(parser, operator, left, right);
    bool is_offset = takes_offset(left) && (operator == '+' || operator == '-');
    if ((is_offset || require_integer(parser, left)) && require_integer(parser, right))
        combine_integers(parser, operator, left, right);
    return left;
}

Term *choice_term(Parser *parser, Term *condition, Term *chosen, Term *otherwise) {
    condition = unwrap_term(condition);
    chosen = unwrap_term(chosen);
    otherwise = unwrap_term(otherwise);
    require_integer(parser, condition);
    Term *result = condition->operand.value ? chosen : otherwise;
    if (!(is_double(chosen) && is_double(otherwise)) && require_integer(parser, chosen) &&
        require_integer(parser, otherwise) && chosen->number != otherwise->number)
        result->number = NUMBER_UNSIGNED;
    return result;
}

static int64_t narrow(int64_t value, Type type) {
    unsigned unused = type_bits(type) < 64 ? 64 - type_bits(type) : 0;
    uint64_t raised = (uint64_t)value << unused;
    return type_is_signed(type) ? (int64_t)raised >> unused : (int64_t)(raised >> unused);
}

int64_t convert_constant(Parser *parser, const Term *term, Type type, bool loose) {
    const TypeInfo *info = &type_info[type];
    int64_t value = term->operand.value;
    if (is_integer(term)) {
        if (type == TYPE_pred)
            return value != 0;
        if (info->kind <= KIND_SIGNED && info->elements == 1)
            return narrow(value, type);
    } else if (term->number == NUMBER_SINGLE) {
        // ptxas does not widen a 0f constant: an .f64 gets its 32 bits as they are.
        if (type == TYPE_f32 || type == TYPE_b32 || type == TYPE_f64 || (loose && type == TYPE_b64))
            return value;
    } else if (type == TYPE_f64 || type == TYPE_b64) {
        return value;
    } else if (type == TYPE_f32 || (loose && type == TYPE_b32)) {
        float single = (float)double_of(term);
        uint32_t bits;
        memcpy(&bits, &single, sizeof bits);
        return bits;
    }
    error_at(parser, term->token, "%s constant cannot be a .%s",
             is_integer(term) ? "an integer" : "this floating-point", info->name);
    return 0;
}
