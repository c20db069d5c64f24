// Lays out a variable's initialiser, value by value as it is read.
#include <stdlib.h>
#include <string.h>

#include "frontend/parser.h"
#include "ir/samplers.h"

static Variable *initialised(const Parser *parser) {
    return &parser->module->variables.items[parser->initialiser.variable];
}

void begin_initialiser(Parser *parser, Token name) {
    Declaration *declaration = &parser->declaration;
    Initialiser *initialiser = &parser->initialiser;
    initialiser->variable = declare_initialised(parser, name);
    initialiser->size = initialiser->starts[0] = initialiser->counts[0] = initialiser->depth = 0;
    if (parser->statement_failed)
        return;
    if (declaration->vector > 1)
        declaration->dimensions[declaration->dimension_count++] = declaration->vector;
    uint64_t stride = type_bits(initialised(parser)->type) / 8;
    for (unsigned depth = declaration->dimension_count; depth; depth--) {
        initialiser->strides[depth] = stride;
        stride *= declaration->dimensions[depth - 1];
    }
}

// Makes room for the next item of the innermost list, and gives its offset.
static uint64_t next_item(Parser *parser, Token token) {
    Initialiser *initialiser = &parser->initialiser;
    unsigned depth = initialiser->depth;
    uint64_t position = initialiser->counts[depth]++, stride = initialiser->strides[depth];
    if (!depth)
        return 0;
    uint64_t bound = parser->declaration.dimensions[depth - 1],
             limit = size_limit(initialised(parser)->space);
    if (position >= (bound ? bound : limit / stride))
        error_at(parser, token, "'%s' has no room for this value", initialised(parser)->name);
    return initialiser->starts[depth] + position * stride;
}

// A sampler's initialiser is a list of named properties.
static bool is_sampler(const Parser *parser) {
    return !parser->statement_failed && initialised(parser)->type == TYPE_samplerref;
}

void open_initialiser_list(Parser *parser, Token brace) {
    Initialiser *initialiser = &parser->initialiser;
    if (is_sampler(parser) && !initialiser->depth) {
        initialiser->depth++;
        return;
    }
    if (is_sampler(parser))
        error_at(parser, brace, "expected a property, but found '{'");
    else if (initialiser->depth == parser->declaration.dimension_count)
        error_at(parser, brace, "expected a value, but found '{'");
    if (parser->statement_failed)
        return;
    uint64_t start = next_item(parser, brace);
    initialiser->depth++;
    initialiser->starts[initialiser->depth] = start;
    initialiser->counts[initialiser->depth] = 0;
}

void close_initialiser_list(Parser *parser) {
    if (!parser->statement_failed)
        parser->initialiser.depth--;
}

// The bytes from `offset` to `end`, zeroed like any gap before them.
static uint8_t *extend(Parser *parser, Token token, uint64_t offset, uint64_t end) {
    Initialiser *initialiser = &parser->initialiser;
    if (initialiser->module_total + end > (uint64_t)MAX_INITIALISED_MIB << 20)
        fatal_at(parser, token, "the module has more than the limit of %d MiB of initialised data",
                 MAX_INITIALISED_MIB);
    if (end > initialiser->capacity) {
        initialiser->capacity = 2 * end;
        uint8_t *grown = realloc(initialiser->bytes, initialiser->capacity);
        if (!grown)
            internal_error("out of memory");
        initialiser->bytes = grown;
    }
    memset(initialiser->bytes + initialiser->size, 0, end - initialiser->size);
    initialiser->size = end;
    return initialiser->bytes + offset;
}

static void add_relocation(Parser *parser, const Term *value, uint64_t offset) {
    Variable *variable = initialised(parser);
    const Variable *target = term_variable(parser, value);
    const TypeInfo *type = &type_info[variable->type];
    if (target && target->space != SPACE_GLOBAL && target->space != SPACE_CONST)
        error_at(parser, value->token, "the address of a .%s variable is not a constant",
                 space_name(target->space));
    else if (value->index)
        require_integer(parser, value->index);
    else if (type->kind > KIND_SIGNED || (!value->mask_byte && type->bits != 32 && type->bits != 64))
        error_at(parser, value->token, "an address cannot be a .%s", type->name);
    Relocation relocation = {
        .offset = offset,
        .size = value->mask_byte ? 1 : type->bits / 8,
        .byte = value->mask_byte ? value->mask_byte - 1 : 0,
        .is_generic = value->is_generic,
        .target = value->operand,
    };
    relocation.target.type = TYPE_u64;
    PUSH(parser->arena, variable->relocations, relocation);
}

static void store_value(Parser *parser, const Term *value) {
    if (parser->initialiser.depth < parser->declaration.dimension_count) {
        expected_term(parser, value, "'{'");
        return;
    }
    uint64_t offset = next_item(parser, value->token);
    if (parser->statement_failed)
        return;
    Type type = initialised(parser)->type;
    size_t size = type_bits(type) / 8;
    uint8_t *bytes = extend(parser, value->token, offset, offset + size);
    if (value->operand.kind == OPERAND_CONSTANT) {
        int64_t bits = convert_constant(parser, value, type, true);
        memcpy(bytes, &bits, size < sizeof bits ? size : sizeof bits);
    } else if (value->operand.kind == OPERAND_FUNCTION || term_variable(parser, value)) {
        add_relocation(parser, value, offset);
    } else {
        expected_term(parser, value, "a constant or an address");
    }
}

void add_initial_value(Parser *parser, Term *value) {
    if (is_sampler(parser))
        expected_term(parser, value, "a property");
    else if (!parser->statement_failed)
        store_value(parser, unwrap_term(value));
    parser->term_count = 0;
}

static void store_property(Parser *parser, Token name, Token value) {
    const SamplerProperty *property = sampler_properties;
    while (property < sampler_properties + SAMPLER_PROPERTIES && !token_is(name, property->name))
        property++;
    if (property == sampler_properties + SAMPLER_PROPERTIES) {
        error_at(parser, name, "a sampler has no property '%.*s'", SPELL(name));
        return;
    }
    if (!parser->initialiser.size)
        extend(parser, name, 0, SAMPLER_PROPERTIES);
    for (unsigned number = 0; number < MAX_SAMPLER_VALUES; number++) {
        if (property->values[number] && token_is(value, property->values[number])) {
            parser->initialiser.bytes[property - sampler_properties] = (uint8_t)number;
            return;
        }
    }
    error_at(parser, value, "'%.*s' is not supported as a sampler's %s", SPELL(value), property->name);
}

void add_initial_property(Parser *parser, Token name, Term *value) {
    if (is_sampler(parser))
        store_property(parser, name, value->token);
    else
        error_at(parser, name, "expected a value, but found a named property");
    parser->term_count = 0;
}

void end_initialiser(Parser *parser, Token name) {
    if (parser->statement_failed)
        return;
    Initialiser *initialiser = &parser->initialiser;
    Variable *variable = initialised(parser);
    if (!variable->size)
        variable->size = initialiser->counts[1] * initialiser->strides[1];
    if (!variable->size)
        error_at(parser, name, "'%s' needs a size, since it is not .extern", variable->name);
    variable->initial = arena_copy(parser->arena, initialiser->bytes, initialiser->size);
    variable->initial_size = initialiser->size;
    initialiser->module_total += initialiser->size;
}
