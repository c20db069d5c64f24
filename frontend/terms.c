// Turns the names, lists and subscripts in operands into terms.
#include <string.h>

#include "abi/launch.h"
#include "frontend/parser.h"

Term *new_term(Parser *parser, Token token, OperandKind kind) {
    if (parser->term_count == MAX_TERMS)
        fatal_at(parser, token, "this statement has more than the limit of %d names and numbers", MAX_TERMS);
    Term **block = &parser->term_blocks[parser->term_count / TERMS_IN_A_BLOCK];
    if (!*block)
        *block = NEW_ARRAY(&parser->scratch, Term, TERMS_IN_A_BLOCK);
    Term *term = &(*block)[parser->term_count++ % TERMS_IN_A_BLOCK];
    *term = (Term){.operand.kind = kind, .token = token};
    return term;
}

Term *append_term(Term *list, Term *item) {
    *(list->last ? &list->last->next : &list->first) = item;
    list->last = item;
    list->operand.count++;
    return list;
}

Term *unwrap_term(Term *term) {
    while (has_items(&term->operand) && term->operand.count == 1 && !term->operand.is_address)
        term = term->first;
    return term;
}

// The number of .x to .w or .r to .a, or -1.
static int component_named(Token suffix) {
    static const char letters[] = "xyzwrgba";
    const char *letter = suffix.length == 2 ? strchr(letters, suffix.text[1]) : NULL;
    return letter ? (int)(letter - letters) % 4 : -1;
}

// .b3210 or .h10
static bool read_selector(Token suffix, Operand *operand) {
    bool is_bytes = suffix.text[1] == 'b';
    unsigned digits = suffix.length - 2;
    if ((!is_bytes && suffix.text[1] != 'h') || !digits || digits > (is_bytes ? 4 : 2) ||
        strspn(suffix.text + 2, is_bytes ? "01234567" : "0123") != digits)
        return false;
    operand->selector_bits = is_bytes ? 8 : 16;
    operand->selector_length = digits;
    for (unsigned i = 0; i < digits; i++)
        operand->value = operand->value << 4 | (suffix.text[2 + i] - '0');
    return true;
}

// Each of these fills in a term, and says whether it understood the suffix.

static bool resolve_register(Parser *parser, Term *term, Symbol *symbol, uint32_t number, Token suffix) {
    Operand scalar = {.kind = OPERAND_REGISTER, .type = symbol->type};
    if (symbol->vector > 1 && !suffix.length) {
        term->operand.kind = OPERAND_VECTOR;
        for (unsigned i = 0; i < symbol->vector; i++) {
            scalar.index = use_register(parser, symbol, term->token, number, i);
            append_term(term, new_term(parser, term->token, OPERAND_REGISTER))->last->operand = scalar;
        }
        return true;
    }
    int component = symbol->vector > 1 ? component_named(suffix) : 0;
    if (component < 0 || component >= symbol->vector)
        return false;
    scalar.index = use_register(parser, symbol, term->token, number, (unsigned)component);
    term->operand = scalar;
    return symbol->vector > 1 || !suffix.length || read_selector(suffix, &term->operand);
}

// The fourth component of %tid and its like is zero.
static Operand special_component(Operand special, int component) {
    special.value = component;
    return component < 3 ? special : (Operand){.kind = OPERAND_CONSTANT};
}

static bool resolve_special(Parser *parser, Term *term, Operand special, Token suffix) {
    if (special_info[special.index].count != SPECIAL_XYZ) {
        term->operand = special;
        return !suffix.length;
    }
    if (suffix.length) {
        term->operand = special_component(special, component_named(suffix));
        return component_named(suffix) >= 0;
    }
    term->operand.kind = OPERAND_VECTOR;
    for (int i = 0; i < 4; i++)
        append_term(term, new_term(parser, term->token, OPERAND_SPECIAL))->last->operand =
            special_component(special, i);
    return true;
}

static bool resolve_name(Parser *parser, Term *term, Token suffix) {
    static const OperandKind kinds[] = {[SYMBOL_VARIABLE] = OPERAND_VARIABLE,
                                        [SYMBOL_LOCAL] = OPERAND_LOCAL,
                                        [SYMBOL_FUNCTION] = OPERAND_FUNCTION};
    uint32_t number;
    Operand special;
    Symbol *symbol = look_up(parser, term->token, &number);
    term->symbol = symbol;
    if (symbol && symbol->kind == SYMBOL_REGISTER)
        return resolve_register(parser, term, symbol, number, suffix);
    if (!symbol && special_named(term->token.text, term->token.length, &special))
        return resolve_special(parser, term, special, suffix);
    if (symbol && symbol->kind < SYMBOL_LABEL)
        term->operand = (Operand){.kind = kinds[symbol->kind], .index = symbol->index};
    else if (!symbol && token_is(term->token, "WARP_SZ"))
        term->operand = (Operand){.kind = OPERAND_CONSTANT, .value = WARP_SIZE};
    else if (!symbol && suffix.length)
        expected_term(parser, term, "a register");
    return !suffix.length;
}

Term *name_term(Parser *parser, Token token) {
    uint32_t length = 1;
    while (length < token.length && token.text[length] != '.')
        length++;
    Token name = {token.text, length, token.offset};
    Token suffix = {token.text + length, token.length - length, token.offset + length};
    Term *term = new_term(parser, name, OPERAND_LABEL);
    if (!resolve_name(parser, term, suffix))
        error_at(parser, suffix, "'%.*s' has no part '%.*s'", SPELL(name), SPELL(suffix));
    return term;
}

Variable *term_variable(Parser *parser, const Term *term) {
    if (term->operand.kind == OPERAND_VARIABLE)
        return &parser->module->variables.items[term->operand.index];
    return term->operand.kind == OPERAND_LOCAL ? &parser->function.variables.items[term->operand.index]
                                               : NULL;
}

void expected_term(Parser *parser, const Term *term, const char *expected) {
    if (term->operand.kind == OPERAND_LABEL && !term->symbol)
        error_at(parser, term->token, "'%.*s' is not declared", SPELL(term->token));
    else
        error_at(parser, term->token, "expected %s, but found '%.*s'", expected, SPELL(term->token));
}

Term *element_term(Parser *parser, Term *array, Term *index) {
    const Variable *variable = term_variable(parser, array);
    index = unwrap_term(index);
    if (!variable) {
        expected_term(parser, array, "an array");
        return array;
    }
    if (index->operand.kind == OPERAND_REGISTER && !index->operand.selector_bits)
        array->index = index;
    else
        require_integer(parser, index);
    array->is_element = true;
    array->operand.value = (int64_t)((uint64_t)index->operand.value * (type_bits(variable->type) / 8));
    return array;
}

Term *apply_term(Parser *parser, Token name, Term *argument) {
    argument = unwrap_term(argument);
    if (!token_is(name, "generic"))
        error_at(parser, name, "unknown operator '%.*s'", SPELL(name));
    else if (argument->operand.kind != OPERAND_VARIABLE && argument->operand.kind != OPERAND_FUNCTION)
        expected_term(parser, argument, "a variable");
    else if (argument->mask_byte)
        error_at(parser, name, "generic() goes inside the mask");
    argument->is_generic = true;
    return argument;
}

Term *mask_term(Parser *parser, Token mask, Term *argument) {
    uint64_t bits = read_integer(parser, mask);
    unsigned byte = bits ? (unsigned)__builtin_ctzll(bits) / 8 : 0;
    argument = unwrap_term(argument);
    Operand *operand = &argument->operand;
    if (bits != UINT64_C(0xff) << 8 * byte)
        error_at(parser, mask, "a mask must take one whole byte, as 0xff00 does");
    else if ((operand->kind == OPERAND_VARIABLE || operand->kind == OPERAND_FUNCTION) && !argument->mask_byte)
        argument->mask_byte = (uint8_t)(byte + 1);
    else if (require_integer(parser, argument))
        operand->value = (int64_t)(((uint64_t)operand->value & bits) >> 8 * byte);
    return argument;
}
