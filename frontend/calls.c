// Checks a call against the function or prototype that it names.
#include <inttypes.h>

#include "frontend/parser.h"

static bool is_list(const Term *term) {
    return term && term->operand.kind == OPERAND_LIST && !term->operand.is_address;
}

static Operand bind_actual(Parser *parser, Term *term, const Variable *formal, bool is_result) {
    Operand operand = term->operand;
    const Variable *variable = term_variable(parser, term);
    bool is_plain = !operand.value && !operand.negated && !operand.selector_bits && !term->is_element;
    uint64_t size = formal->size;
    if (variable && variable->space == SPACE_PARAM && is_plain) {
        size = variable->size;
        operand.type = variable->type;
    } else if (operand.kind == OPERAND_REGISTER && is_plain &&
               (operand.type == TYPE_pred) == (formal->type == TYPE_pred)) {
        size = (type_bits(operand.type) + 7) / 8;
        operand.type = formal->is_array ? operand.type : formal->type;
    } else if (!formal->is_array && operand.kind == (is_result ? OPERAND_SINK : OPERAND_CONSTANT)) {
        operand.type = formal->type;
        operand.value = is_result ? 0 : convert_constant(parser, term, formal->type, true);
    } else {
        expected_term(parser, term,
                      formal->type == TYPE_pred ? "a .pred register" : "a register or a .param variable");
    }
    if (formal->size && size != formal->size)
        error_at(parser, term->token, "'%.*s' has %" PRIu64 " bytes, but the parameter has %" PRIu64,
                 SPELL(term->token), size, formal->size);
    operand.is_result = is_result;
    return operand;
}

// `list` is NULL if the call has none. A vector register stands for its components.
static Operand bind_actuals(Parser *parser, Token call, const Term *list, const Function *callee,
                            bool is_result) {
    uint32_t first = is_result ? 0 : callee->result_count,
             wanted = is_result ? callee->result_count : callee->parameter_count;
    uint32_t count = 0;
    for (const Term *term = list ? list->first : NULL; term; term = term->next)
        count += term->operand.kind == OPERAND_VECTOR ? term->operand.count : 1;
    Operand actuals = {.kind = OPERAND_LIST,
                       .is_result = is_result,
                       .count = count,
                       .items = NEW_ARRAY(parser->arena, Operand, count)};
    // An array of unknown size, which comes last, may be left out.
    bool omits_array = !is_result && count + 1 == wanted && !callee->variables.items[first + count].size;
    if (count != wanted && !omits_array) {
        error_at(parser, list ? list->token : call, "'%s' has %u %s%s, but the call has %u", callee->name,
                 wanted, is_result ? "result" : "parameter", wanted == 1 ? "" : "s", count);
        return actuals;
    }
    uint32_t i = 0;
    for (Term *term = list ? list->first : NULL; term; term = term->next) {
        bool is_vector = term->operand.kind == OPERAND_VECTOR;
        for (Term *item = is_vector ? term->first : term; item; item = is_vector ? item->next : NULL, i++)
            actuals.items[i] =
                bind_actual(parser, unwrap_term(item), &callee->variables.items[first + i], is_result);
    }
    return actuals;
}

// The last operand of an indirect call: a prototype, a list of targets, or an array of functions.
static const Function *find_prototype(Parser *parser, const Term *term) {
    const Variable *table = term_variable(parser, term);
    if (term->symbol && term->symbol->kind == SYMBOL_PROTOTYPE)
        return term->symbol->prototype;
    if (table && table->relocations.count && table->relocations.items->target.kind == OPERAND_FUNCTION)
        return &parser->module->functions.items[table->relocations.items->target.index];
    expected_term(parser, term, "a .callprototype, .calltargets or a table of functions");
    return NULL;
}

static const Function *find_callee(Parser *parser, Term *target, const Term **rest, Operand *operand) {
    if (target->operand.kind == OPERAND_FUNCTION) {
        const Function *callee = &parser->module->functions.items[target->operand.index];
        if (callee->is_kernel)
            error_at(parser, target->token, "'%s' is a kernel, and cannot be called", callee->name);
        *operand = (Operand){.kind = OPERAND_FUNCTION, .type = TYPE_u64, .index = target->operand.index};
        return callee;
    }
    if (target->operand.kind != OPERAND_REGISTER) {
        expected_term(parser, target, "a function or a register");
        return NULL;
    }
    bind_operand(parser, &(Pattern){.type = TYPE_u64}, target, operand);
    const Term *prototype = *rest;
    if (!prototype) {
        error_at(parser, target->token, "a call through a register needs a prototype as its last operand");
        return NULL;
    }
    *rest = prototype->next;
    return find_prototype(parser, prototype);
}

void bind_call(Parser *parser, Token call, const Term *terms, Operand operands[3]) {
    Term *results = is_list(terms->first) ? terms->first : NULL;
    Term *target = results ? results->next : terms->first;
    if (!target) {
        error_at(parser, call, "the call names no function");
        return;
    }
    const Term *arguments = is_list(target->next) ? target->next : NULL;
    const Term *rest = arguments ? arguments->next : target->next;
    const Function *callee = find_callee(parser, target, &rest, &operands[CALL_TARGET]);
    if (!callee)
        return;
    if (rest)
        expected_term(parser, rest, arguments ? "the end of the call" : "arguments in parentheses");
    operands[CALL_RESULTS] = bind_actuals(parser, call, results, callee, true);
    operands[CALL_ARGUMENTS] = bind_actuals(parser, call, arguments, callee, false);
}
