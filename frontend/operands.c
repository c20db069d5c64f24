// Checks terms against a form's operand patterns, by the type rules of ptxas, and makes operands of them.
#include "frontend/parser.h"

static bool is_scalar(const Term *term) {
    return !has_items(&term->operand);
}

// How many items the term has as a vector: 1 for a scalar, and 0 for anything else.
static unsigned item_count(const Term *term) {
    return term->operand.kind == OPERAND_VECTOR ? term->operand.count : is_scalar(term);
}

bool has_shape(const Pattern *pattern, Term *term) {
    if (term->operand.kind == OPERAND_PAIR && pattern->second)
        term = term->first;
    // Only its braces tell tex's optional offset from the scalar that may follow it.
    if (pattern->shape == SHAPE_VECTOR && pattern->is_optional && is_scalar(term))
        return false;
    term = unwrap_term(term);
    unsigned count = item_count(term);
    switch (pattern->shape) {
    case SHAPE_SCALAR:
        // Being a predicate counts as a shape, since it alone tells some forms apart.
        if (term->operand.kind == OPERAND_REGISTER &&
            (term->operand.type == TYPE_pred) != (pattern->type == TYPE_pred))
            return false;
        return is_scalar(term) && (!pattern->is_constant || term->operand.kind == OPERAND_CONSTANT);
    case SHAPE_VECTOR:
        return count && (!pattern->count || count == pattern->count);
    case SHAPE_PACKED:
        return (count == 2 || count == 4) && type_bits(pattern->type) / count >= 8;
    case SHAPE_ADDRESS:
        return term->is_element || (term->operand.is_address && term->operand.count == 1);
    case SHAPE_TEXTURE:
        return term->operand.is_address && (term->operand.count == 2 || term->operand.count == 3);
    case SHAPE_LABEL:
        return is_scalar(term) && term->operand.kind != OPERAND_CONSTANT &&
               term->operand.kind != OPERAND_SINK;
    case SHAPE_CALL:
        break;
    }
    return false;
}

const char *describe_shape(Parser *parser, const Pattern *pattern) {
    static const char *const descriptions[] = {
        [SHAPE_SCALAR] = "a single integer",
        [SHAPE_VECTOR] = "a vector",
        [SHAPE_PACKED] = "a vector of 2 or 4",
        [SHAPE_ADDRESS] = "an address in brackets",
        [SHAPE_TEXTURE] = "[handle, {coordinates}]",
        [SHAPE_LABEL] = "a label",
        [SHAPE_CALL] = "a function",
    };
    if (pattern->shape == SHAPE_VECTOR && pattern->count)
        return arena_format(&parser->scratch, "a vector of %u", pattern->count);
    if (pattern->is_constant)
        return "a constant";
    if (pattern->shape == SHAPE_SCALAR && pattern->type)
        return arena_format(&parser->scratch, "a single .%s", type_info[pattern->type].name);
    return descriptions[pattern->shape];
}

static bool is_integer_kind(TypeKind kind) {
    return kind == KIND_BITS || kind == KIND_UNSIGNED || kind == KIND_SIGNED;
}

// Whether a register declared as one type can hold another. In a vector, only the width counts.
static bool can_hold(Type declared, Type wanted, bool may_be_wider, bool in_vector) {
    const TypeInfo *have = &type_info[declared], *want = &type_info[wanted];
    if (declared == wanted || declared == TYPE_pred || wanted == TYPE_pred)
        return declared == wanted;
    if (have->bits != want->bits && !(may_be_wider && have->bits > want->bits))
        return false;
    if (have->kind == KIND_BITS || want->kind == KIND_BITS || (in_vector && have->bits == want->bits))
        return true;
    return is_integer_kind(want->kind) && (is_integer_kind(have->kind) || declared == TYPE_f16x2);
}

// PTX 1.x had 16-bit thread and block numbers and a 32-bit %gridid, and such reads are still valid.
static bool can_read_special(const Operand *special, const Pattern *pattern, Type wanted) {
    bool may_narrow = special_info[special->index].count == SPECIAL_XYZ || special->index == SPECIAL_gridid;
    return (wanted == TYPE_pred || is_integer_kind(type_info[wanted].kind)) &&
           can_hold(special->type, wanted, pattern->may_be_wider || (may_narrow && type_bits(wanted) >= 16),
                    false);
}

// The type of an address that the term holds.
static Type address_type(const Term *term) {
    bool is_register = term->operand.kind == OPERAND_REGISTER || term->operand.kind == OPERAND_SPECIAL;
    return is_register && type_bits(term->operand.type) <= 32 ? TYPE_u32 : TYPE_u64;
}

static void report_type(Parser *parser, const Term *term, Type wanted) {
    error_at(parser, term->token, "'%.*s' is a .%s, but a .%s is needed", SPELL(term->token),
             type_info[term->operand.type].name, type_info[wanted].name);
}

static Operand constant(Type type, int64_t value) {
    return (Operand){.kind = OPERAND_CONSTANT, .type = type, .value = value};
}

// The address of name[register+n], in a new register.
static Operand element_address(Parser *parser, const Term *term) {
    Operand base = term->operand, index = term->index->operand;
    Type type = index.type;
    index.type = address_type(term->index);
    if (!can_hold(type, index.type, false, false) || index.negated)
        report_type(parser, term->index, index.type);
    index.value = 0;
    base.type = TYPE_u64;
    base = add_step(parser, term->token, "mov.u64", TYPE_u64, &base, 1);
    Operand sources[] = {index, constant(index.type, type_bits(term_variable(parser, term)->type) / 8), base};
    return add_step(parser, term->token, index.type == TYPE_u32 ? "mad.wide.u32" : "mad.lo.u64", TYPE_u64,
                    sources, 3);
}

// register+n outside brackets, in a new register.
static Operand offset_register(Parser *parser, const Term *term) {
    Type type = type_of(KIND_UNSIGNED, type_bits(term->operand.type));
    if (type_bits(type) < 16 || !is_integer_kind(type_info[term->operand.type].kind)) {
        error_at(parser, term->token, "a .%s cannot have an offset", type_info[term->operand.type].name);
        return term->operand;
    }
    Term offset = {.operand = constant(type, term->operand.value)};
    Operand sources[] = {{.kind = OPERAND_REGISTER, .type = type, .index = term->operand.index},
                         constant(type, convert_constant(parser, &offset, type, false))};
    const char *add = arena_format(&parser->function_scratch, "add.%s", type_info[type].name);
    return add_step(parser, term->token, add, type_of(KIND_BITS, type_bits(type)), sources, 2);
}

// Applies what is written around a register that the form itself does not.
static Operand adorned_register(Parser *parser, const Pattern *pattern, const Term *term) {
    Operand operand = term->operand;
    bool has_offset = operand.kind == OPERAND_REGISTER && operand.value && !operand.selector_bits;
    if (operand.selector_bits && !pattern->may_select)
        error_at(parser, term->token, "this operand cannot have a selector");
    if (pattern->is_result && (operand.negated || has_offset))
        error_at(parser, term->token, "a result must be a plain register");
    if (has_offset)
        return offset_register(parser, term);
    if (!operand.negated || (operand.type == TYPE_pred ? pattern->may_invert : pattern->may_negate))
        return operand;
    if (operand.type != TYPE_pred)
        error_at(parser, term->token, "this operand cannot be negated");
    operand.negated = false;
    return add_step(parser, term->token, "not.pred", TYPE_pred, &operand, 1);
}

static Operand symbol_address(Parser *parser, const Term *term, Type type) {
    if (term->is_generic || term->mask_byte)
        error_at(parser, term->token, "generic() and masks belong in initialisers; use cvta");
    else if (!is_integer_kind(type_info[type].kind) ||
             (type_bits(type) != 64 && (type_bits(type) != 32 || term->index)))
        error_at(parser, term->token, "the address of '%.*s' cannot be a .%s", SPELL(term->token),
                 type_info[type].name);
    return term->index ? element_address(parser, term) : term->operand;
}

static Operand bind_scalar(Parser *parser, const Pattern *pattern, Term *term, Type type, bool in_vector) {
    term = unwrap_term(term);
    Operand operand = term->operand;
    type = type ? type : address_type(term);
    if (pattern->is_result && operand.kind != OPERAND_REGISTER && operand.kind != OPERAND_SINK)
        expected_term(parser, term, "a register to write");
    switch (operand.kind) {
    case OPERAND_REGISTER:
    case OPERAND_SPECIAL:
        if (operand.kind == OPERAND_SPECIAL ? !can_read_special(&operand, pattern, type)
                                            : !can_hold(operand.type, type, pattern->may_be_wider, in_vector))
            report_type(parser, term, type);
        if (operand.negated || operand.value || operand.selector_bits)
            operand = adorned_register(parser, pattern, term);
        break;
    case OPERAND_CONSTANT:
        operand.value = convert_constant(parser, term, type, false);
        break;
    case OPERAND_VARIABLE:
    case OPERAND_LOCAL:
    case OPERAND_FUNCTION:
        operand = symbol_address(parser, term, type);
        break;
    default:
        // A store of 256 bits may leave gaps.
        if (operand.kind != OPERAND_SINK ||
            !(pattern->is_result || (pattern->may_be_wider && pattern->count * type_bits(type) == 256)))
            expected_term(parser, term, "a register or a constant");
    }
    operand.type = type;
    operand.is_result = pattern->is_result;
    return operand;
}

static Operand new_items(Parser *parser, OperandKind kind, Type type, unsigned count) {
    return (Operand){
        .kind = kind, .type = type, .count = count, .items = NEW_ARRAY(parser->arena, Operand, count)};
}

static Operand bind_vector(Parser *parser, const Pattern *pattern, Term *term) {
    term = unwrap_term(term);
    unsigned count = item_count(term);
    Type type =
        pattern->shape == SHAPE_PACKED ? type_of(KIND_BITS, type_bits(pattern->type) / count) : pattern->type;
    Operand vector = new_items(parser, OPERAND_VECTOR, type, count);
    vector.is_result = pattern->is_result;
    Term *item = is_scalar(term) ? term : term->first;
    for (unsigned i = 0; i < count; i++, item = item->next) {
        // Among floating-point coordinates, a layer or sample is an integer.
        const Term *value = unwrap_term(item);
        bool is_layer = pattern->shape == SHAPE_TEXTURE && type_is_float(type) &&
                        value->operand.kind == OPERAND_CONSTANT && value->number <= NUMBER_UNSIGNED;
        vector.items[i] = bind_scalar(parser, pattern, item, is_layer ? TYPE_u32 : type, true);
    }
    return vector;
}

static Operand bind_address(Parser *parser, Term *term) {
    term = unwrap_term(term);
    if (!term->is_element)
        term = unwrap_term(term->first);
    Operand address = term->operand;
    Type type = address_type(term);
    if (address.kind == OPERAND_REGISTER && !address.negated && !address.selector_bits) {
        if (!can_hold(address.type, type, false, false))
            error_at(parser, term->token, "'%.*s' is a .%s, but an address is a 32- or 64-bit integer",
                     SPELL(term->token), type_info[address.type].name);
    } else if (term_variable(parser, term)) {
        address = symbol_address(parser, term, type);
    } else if (address.kind != OPERAND_CONSTANT || term->number > NUMBER_UNSIGNED) {
        expected_term(parser, term, "a register, a variable or a number as the address");
    }
    address.type = type;
    address.is_address = true;
    return address;
}

static Operand bind_texture(Parser *parser, const Pattern *pattern, Term *term) {
    term = unwrap_term(term);
    Operand list = new_items(parser, OPERAND_LIST, pattern->type, term->operand.count), *operand = list.items;
    list.is_address = true;
    for (Term *item = term->first; item->next; item = item->next)
        *operand++ = bind_scalar(parser, &(Pattern){0}, item, TYPE_u64, false);
    if (item_count(unwrap_term(term->last)))
        *operand = bind_vector(parser, pattern, term->last);
    else
        expected_term(parser, term->last, "coordinates");
    return list;
}

static Operand bind_value(Parser *parser, const Pattern *pattern, Term *term) {
    return pattern->shape == SHAPE_SCALAR ? bind_scalar(parser, pattern, term, pattern->type, false)
                                          : bind_vector(parser, pattern, term);
}

void bind_operand(Parser *parser, const Pattern *pattern, Term *term, Operand *operand) {
    if (term->operand.kind == OPERAND_PAIR) {
        *operand = new_items(parser, OPERAND_PAIR, pattern->type, 2);
        operand->is_result = true;
        operand->items[0] = bind_value(parser, pattern, term->first);
        operand->items[1] =
            bind_scalar(parser, &(Pattern){.is_result = true}, term->last, pattern->second, false);
    } else if (pattern->shape == SHAPE_ADDRESS) {
        *operand = bind_address(parser, term);
    } else if (pattern->shape == SHAPE_TEXTURE) {
        *operand = bind_texture(parser, pattern, term);
    } else if (pattern->shape == SHAPE_LABEL) {
        refer_to_label(parser, operand, unwrap_term(term)->token);
    } else {
        *operand = bind_value(parser, pattern, term);
    }
}

Operand bind_as_written(Parser *parser, Term *term) {
    static const Type number_types[] = {[NUMBER_SIGNED] = TYPE_s64,
                                        [NUMBER_UNSIGNED] = TYPE_u64,
                                        [NUMBER_DOUBLE] = TYPE_f64,
                                        [NUMBER_SINGLE] = TYPE_f32};
    Operand operand = term->operand;
    if (operand.kind == OPERAND_LABEL)
        expected_term(parser, term, "a register or a constant");
    if (operand.kind == OPERAND_CONSTANT)
        operand.type = number_types[term->number];
    if (term->is_element) {
        operand = bind_address(parser, term);
    } else if (has_items(&operand)) {
        Operand *item = operand.items = NEW_ARRAY(parser->arena, Operand, operand.count);
        for (Term *each = term->first; each; each = each->next)
            *item++ = bind_as_written(parser, each);
    }
    return operand;
}
