// Chooses the form that an instruction's words and operands fit, and adds it to the function.
#include <string.h>

#include "frontend/parser.h"

// No form has as many operands, or as long a name.
enum { MAX_OPERANDS = 32, MAX_OPERATION_LENGTH = 256 };

Token join_modifier(Parser *parser, Token operation, Token modifier) {
    if (operation.length > MAX_OPERATION_LENGTH)
        return operation;
    if (operation.text + operation.length != modifier.text)
        operation.text =
            arena_format(&parser->function_scratch, "%.*s%.*s", SPELL(operation), SPELL(modifier));
    operation.length += modifier.length;
    return operation;
}

static const Candidate *find_candidates(Parser *parser, Token operation) {
    const Candidate *candidates = map_get(&parser->operations, operation.text, operation.length);
    if (candidates)
        return candidates;
    const char *problem;
    size_t offset;
    candidates = match_operation(
        parser->arena, arena_string(&parser->scratch, operation.text, operation.length), &problem, &offset);
    if (candidates && candidates->operation.effects & INTERNAL) {
        problem = arena_format(&parser->scratch, "unknown instruction '%s'",
                               mnemonics[candidates->operation.opcode].name);
    } else if (candidates && parser->maps_f64 && strstr(candidates->operation.text, ".f64")) {
        problem = "f64 is not supported with the option 'map_f64_to_f32'; build for sm_13 or later";
    } else if (candidates) {
        *map_slot(&parser->scratch, &parser->operations, operation.text, operation.length) =
            (void *)candidates;
        return candidates;
    }
    // The offset is of no use if the modifiers stood apart and were joined.
    if (operation.text == parser->source->text + operation.offset)
        operation.offset += (uint32_t)offset;
    error_at(parser, operation, "%s", problem);
    return NULL;
}

// Gives each pattern from `position` on its term, or NULL; `spare` of the optional ones are to be left out.
static bool assign(const Candidate *candidate, unsigned position, Term *term, unsigned spare,
                   Term **assigned) {
    for (; position < candidate->pattern_count; position++) {
        const Pattern *pattern = &candidate->patterns[position];
        bool fits = term && has_shape(pattern, term);
        assigned[position] = term;
        if (pattern->is_optional && spare) {
            if (fits && assign(candidate, position + 1, term->next, spare, assigned))
                return true;
            assigned[position] = NULL;
            spare--;
        } else if (fits) {
            term = term->next;
        } else {
            return false;
        }
    }
    return true;
}

static bool takes_count(const Candidate *candidate, unsigned count) {
    return count >= candidate->required_count && count <= candidate->pattern_count;
}

// Blames the operand where the form that fits longest stops fitting, or else the number of operands.
static void explain_operands(Parser *parser, Token operation, const Candidate *candidates,
                             const Term *terms) {
    unsigned count = terms->operand.count, least = MAX_OPERANDS, most = 0, furthest = 0;
    const Pattern *wanted = NULL;
    const Term *culprit = NULL;
    for (const Candidate *candidate = candidates; candidate; candidate = candidate->next) {
        least = candidate->required_count < least ? candidate->required_count : least;
        most = candidate->pattern_count > most ? candidate->pattern_count : most;
        if (!takes_count(candidate, count))
            continue;
        unsigned position = 0;
        Term *term = terms->first;
        for (; term && has_shape(&candidate->patterns[position], term); term = term->next)
            position++;
        if (term && (!culprit || position > furthest)) {
            furthest = position;
            wanted = &candidate->patterns[position];
            culprit = term;
        }
    }
    if (culprit && culprit->operand.kind == OPERAND_LABEL && !culprit->symbol)
        expected_term(parser, culprit, "an operand");
    else if (culprit)
        error_at(parser, culprit->token, "operand %u of '%.*s' must be %s", furthest + 1, SPELL(operation),
                 describe_shape(parser, wanted));
    else if (least == most)
        error_at(parser, operation, "'%.*s' takes %u operand%s, but has %u", SPELL(operation), most,
                 most == 1 ? "" : "s", count);
    else if (count < least || count > most)
        error_at(parser, operation, "'%.*s' takes %u to %u operands, but has %u", SPELL(operation), least,
                 most, count);
    else
        error_at(parser, operation, "no form of '%.*s' takes these %u operands", SPELL(operation), count);
}

// An instruction that names a state space can address only variables in it.
static void check_address(Parser *parser, const Operation *operation, Term *address) {
    const Term *base = address->is_element ? address : unwrap_term(address->first);
    const Variable *variable = term_variable(parser, base);
    if (!variable)
        return;
    if (operation->space && operation->space != variable->space)
        error_at(parser, base->token, "'%s' cannot address '%s', which is .%s", operation->text,
                 variable->name, space_name(variable->space));
    else if (operation->opcode == OP_st && parser->function.is_kernel &&
             base->operand.kind == OPERAND_LOCAL && base->operand.index < parser->function.parameter_count)
        error_at(parser, base->token, "a kernel's parameter cannot be written");
}

static void bind_branch_targets(Parser *parser, const Term *term, Operand *operand) {
    if (!term->symbol || term->symbol->kind != SYMBOL_BRANCH_TARGETS) {
        expected_term(parser, term, "a list of .branchtargets");
    } else if (term->symbol->targets.count > parser->branch_budget) {
        error_at(parser, term->token, "too many branch targets for a file of this size");
    } else {
        *operand = term->symbol->targets;
        parser->branch_budget -= operand->count;
    }
}

static void bind_operands(Parser *parser, const Candidate *candidate, Term *const *assigned,
                          Operand *operands) {
    const Operation *operation = &candidate->operation;
    bool has_address = false;
    for (unsigned i = 0; i < candidate->pattern_count; i++) {
        const Pattern *pattern = &candidate->patterns[i];
        if (!assigned[i])
            continue;
        if (pattern->shape == SHAPE_LABEL && operation->opcode == OP_brx)
            bind_branch_targets(parser, assigned[i], &operands[i]);
        else
            bind_operand(parser, pattern, assigned[i], &operands[i]);
        if (pattern->shape == SHAPE_ADDRESS && !has_address)
            check_address(parser, operation, assigned[i]);
        has_address |= pattern->shape == SHAPE_ADDRESS;
    }
}

static Operand *take_form(Parser *parser, Instruction *instruction, const Candidate *candidate,
                          unsigned count) {
    instruction->operation = &candidate->operation;
    instruction->operand_count = (uint8_t)count;
    instruction->operands = NEW_ARRAY(parser->arena, Operand, count);
    return instruction->operands;
}

// False if the operands do not have the candidate's number and shapes.
static bool try_candidate(Parser *parser, Instruction *instruction, Token operation,
                          const Candidate *candidate, const Term *terms) {
    unsigned count = terms->operand.count;
    Term *assigned[MAX_OPERANDS];
    if (candidate->operation.form->unsupported) {
        if (count > MAX_OPERANDS)
            return false;
        Operand *operand = take_form(parser, instruction, candidate, count);
        for (Term *term = terms->first; term; term = term->next)
            *operand++ = bind_as_written(parser, term);
    } else if (candidate->operation.opcode == OP_call) {
        bind_call(parser, operation, terms, take_form(parser, instruction, candidate, 3));
    } else {
        if (!takes_count(candidate, count) ||
            !assign(candidate, 0, terms->first, candidate->pattern_count - count, assigned))
            return false;
        bind_operands(parser, candidate, assigned,
                      take_form(parser, instruction, candidate, candidate->pattern_count));
    }
    return true;
}

void add_instruction(Parser *parser, const Term *guard, Token operation, Term *operands) {
    Instruction instruction = {.location = locate(parser, operation), .line = parser->line};
    if (guard) {
        Operand predicate = guard->operand;
        instruction.guarded = true;
        instruction.guard_negated = predicate.negated;
        predicate.negated = false;
        if (predicate.type != TYPE_pred)
            expected_term(parser, guard, "a .pred register");
        else if (predicate.kind == OPERAND_SPECIAL)
            predicate = add_step(parser, guard->token, "mov.pred", TYPE_pred, &predicate, 1);
        instruction.guard = predicate.index;
    }
    const Candidate *candidates = find_candidates(parser, operation);
    if (parser->statement_failed)
        return;
    for (const Candidate *candidate = candidates; candidate; candidate = candidate->next) {
        if (try_candidate(parser, &instruction, operation, candidate, operands)) {
            PUSH(&parser->scratch, parser->function.body, instruction);
            return;
        }
    }
    explain_operands(parser, operation, candidates, operands);
}

Operand add_step(Parser *parser, Token token, const char *operation, Type type, const Operand *sources,
                 unsigned count) {
    Operand result = {.kind = OPERAND_REGISTER,
                      .type = type,
                      .index = add_register(&parser->scratch, &parser->function, "%step", type)};
    Instruction instruction = {.location = locate(parser, token), .line = parser->line};
    const Candidate *candidate =
        find_candidates(parser, (Token){operation, (uint32_t)strlen(operation), token.offset});
    if (!candidate)
        return result;
    Operand *operands = take_form(parser, &instruction, candidate, candidate->pattern_count);
    operands[0] = result;
    operands[0].is_result = true;
    memcpy(operands + 1, sources, count * sizeof *sources);
    PUSH(&parser->scratch, parser->function.body, instruction);
    return result;
}
