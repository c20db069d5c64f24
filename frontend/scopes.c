// Blocks, and the names that they declare: registers, variables and labels.
//
// Each name has a chain of symbols, innermost first. Closing a block only marks it, and look-ups step over
// the symbols of closed blocks.
#include <string.h>

#include "frontend/parser.h"

// What is declared under a name without its trailing digits: %r for %r<100> and for %r7.
typedef struct Stem {
    Symbol *ranges;
    bool has_single; // unless so, a match in a range needs no second look-up
} Stem;

static Symbol *first_open(Symbol *symbol) {
    while (symbol && symbol->scope && symbol->scope->is_closed)
        symbol = symbol->shadowed;
    return symbol;
}

static Symbol *find_local(const Parser *parser, Token name) {
    return first_open(map_get(&parser->local_symbols, name.text, name.length));
}

static uint32_t stem_length(Token name) {
    uint32_t length = name.length;
    while (name.text[length - 1] >= '0' && name.text[length - 1] <= '9')
        length--;
    return length;
}

static Stem *add_stem(Parser *parser, const char *text, size_t length) {
    void **slot = map_slot(&parser->function_scratch, &parser->stems, text, length);
    if (!*slot)
        *slot = NEW(&parser->function_scratch, Stem);
    return *slot;
}

static Symbol *find_range(const Stem *stem, Token name, uint32_t length, uint32_t *number) {
    uint64_t value = 0;
    for (uint32_t i = length; i < name.length && value <= UINT32_MAX; i++)
        value = value * 10 + (uint64_t)(name.text[i] - '0');
    Symbol *range = first_open(stem->ranges);
    while (range && value >= range->count)
        range = range->shadowed;
    *number = (uint32_t)value;
    return range;
}

Symbol *look_up(Parser *parser, Token name, uint32_t *number) {
    uint32_t length = stem_length(name);
    const Stem *stem = length < name.length ? map_get(&parser->stems, name.text, length) : NULL;
    Symbol *range = stem ? find_range(stem, name, length, number) : NULL;
    if (range && !stem->has_single)
        return range;
    Symbol *single = find_local(parser, name);
    if (range && (!single || single->scope->depth < range->scope->depth))
        return range;
    *number = 0;
    return single ? single : map_get(&parser->symbols, name.text, name.length);
}

static void report_clash(Parser *parser, Token name, const Symbol *earlier) {
    if (error_at(parser, name, "'%.*s' is already declared", SPELL(name)))
        diag_note(parser->diagnostics, (Location){parser->source, earlier->offset},
                  "the first declaration is here");
}

Symbol *declare(Parser *parser, Token name, SymbolKind kind) {
    uint32_t number;
    const Symbol *earlier = look_up(parser, name, &number);
    if (earlier && earlier->scope == parser->scope)
        report_clash(parser, name, earlier);
    Arena *arena = parser->scope ? &parser->function_scratch : &parser->scratch;
    void **slot =
        map_slot(arena, parser->scope ? &parser->local_symbols : &parser->symbols, name.text, name.length);
    Symbol *symbol = NEW(arena, Symbol);
    *symbol =
        (Symbol){.kind = kind, .offset = name.offset, .scope = parser->scope, .shadowed = first_open(*slot)};
    *slot = symbol;
    if (parser->scope && stem_length(name) < name.length)
        add_stem(parser, name.text, stem_length(name))->has_single = true;
    return symbol;
}

Symbol *declare_register(Parser *parser, Token name, Type type, uint8_t vector) {
    Symbol *symbol = declare(parser, name, SYMBOL_REGISTER);
    symbol->type = type;
    symbol->vector = vector;
    symbol->slots = NEW_ARRAY(&parser->function_scratch, uint32_t, vector);
    return symbol;
}

void declare_register_range(Parser *parser, Token stem, uint32_t count, Type type, uint8_t vector) {
    Stem *entry = add_stem(parser, stem.text, stem.length);
    Symbol *earlier = first_open(entry->ranges), *symbol = NEW(&parser->function_scratch, Symbol);
    if (earlier && earlier->scope == parser->scope) {
        report_clash(parser, stem, earlier);
        return;
    }
    *symbol = (Symbol){.kind = SYMBOL_REGISTER,
                       .offset = stem.offset,
                       .scope = parser->scope,
                       .shadowed = earlier,
                       .type = type,
                       .vector = vector,
                       .count = count};
    entry->ranges = symbol;
    size_t slots = (size_t)count * vector;
    if (slots <= parser->slot_budget) {
        parser->slot_budget -= slots;
        symbol->slots = NEW_ARRAY(&parser->function_scratch, uint32_t, slots);
    }
}

static uint32_t *sparse_slot(Parser *parser, Symbol *symbol, size_t position) {
    void **slot = map_slot(&parser->function_scratch, &symbol->sparse_slots, &position, sizeof position);
    if (!*slot)
        *slot = NEW(&parser->function_scratch, uint32_t);
    return *slot;
}

uint32_t use_register(Parser *parser, Symbol *symbol, Token name, uint32_t number, unsigned component) {
    size_t position = (size_t)number * symbol->vector + component;
    uint32_t *slot = symbol->slots ? &symbol->slots[position] : sparse_slot(parser, symbol, position);
    if (!*slot) {
        if (parser->function.registers.count >= MAX_REGISTERS)
            fatal_at(parser, name, "'%s' uses more than the limit of %d registers", parser->function.name,
                     MAX_REGISTERS);
        const char *text = symbol->vector > 1 ? arena_format(parser->arena, "%.*s_%u", SPELL(name), component)
                                              : arena_string(parser->arena, name.text, name.length);
        *slot = add_register(&parser->scratch, &parser->function, text, symbol->type) + 1;
    }
    return *slot - 1;
}

uint32_t count_names(Parser *parser, Token count) {
    uint32_t value = read_integer32(parser, count);
    if (value > parser->name_budget) {
        error_at(parser, count, "too many numbered variables or labels for a file of this size");
        return 0;
    }
    parser->name_budget -= value;
    return value;
}

Token numbered_name(Parser *parser, Token stem, uint32_t number) {
    if (stem.length > MAX_STEM_LENGTH)
        fatal_at(parser, stem, "this numbered name is longer than the limit of %d characters",
                 MAX_STEM_LENGTH);
    const char *text = arena_format(&parser->scratch, "%.*s%u", SPELL(stem), number);
    return (Token){text, (uint32_t)strlen(text), stem.offset};
}

void open_scope(Parser *parser, Token brace) {
    Scope *outer = parser->scope, *scope = NEW(&parser->function_scratch, Scope);
    *scope = (Scope){
        .outer = outer, .depth = outer ? outer->depth + 1 : 1, .first_reference = parser->references.count};
    if (scope->depth > MAX_BLOCK_DEPTH)
        fatal_at(parser, brace, "blocks are nested deeper than the limit of %d", MAX_BLOCK_DEPTH);
    parser->scope = scope;
}

// Resolves the uses of the block's own labels, and leaves the rest to the blocks around it.
static void resolve_labels(Parser *parser, const Scope *scope) {
    uint32_t kept = scope->first_reference;
    for (uint32_t i = kept; i < parser->references.count; i++) {
        Reference reference = parser->references.items[i];
        const Symbol *symbol = find_local(parser, reference.name);
        if (symbol && symbol->scope == scope && symbol->kind == SYMBOL_LABEL) {
            reference.operand->index = symbol->index;
        } else if (scope->outer) {
            parser->references.items[kept++] = reference;
        } else {
            error_at(parser, reference.name, "unknown label '%.*s'", SPELL(reference.name));
            end_statement(parser);
        }
    }
    parser->references.count = kept;
}

void close_scope(Parser *parser) {
    Scope *scope = parser->scope;
    if (scope->has_labels || !scope->outer)
        resolve_labels(parser, scope);
    scope->is_closed = true;
    parser->scope = scope->outer;
    if (!scope->outer) {
        parser->local_symbols = parser->stems = (Map){0};
        arena_free(&parser->function_scratch);
    }
}

void define_label(Parser *parser, Token name) {
    Operand *label = NEW(parser->arena, Operand);
    label->kind = OPERAND_LABEL;
    label->index =
        add_label(parser->arena, &parser->function, arena_string(parser->arena, name.text, name.length));
    declare(parser, name, SYMBOL_LABEL)->index = label->index;
    parser->scope->has_labels = true;
    PUSH(&parser->scratch, parser->function.body,
         (Instruction){.operands = label, .operand_count = 1, .location = locate(parser, name)});
}

void refer_to_label(Parser *parser, Operand *operand, Token name) {
    *operand = (Operand){.kind = OPERAND_LABEL};
    PUSH(&parser->scratch, parser->references, (Reference){operand, name});
}

void add_branch_targets(Parser *parser, Token name, const Token *count) {
    if (!count) {
        PUSH(&parser->scratch, parser->targets, name);
        return;
    }
    for (uint32_t i = 0, end = count_names(parser, *count); i < end; i++)
        PUSH(&parser->scratch, parser->targets, numbered_name(parser, name, i));
}

void define_branch_targets(Parser *parser, Token name) {
    uint32_t count = parser->targets.count;
    if (!count)
        error_at(parser, name, "'%.*s' lists no labels", SPELL(name));
    Operand *labels = NEW_ARRAY(parser->arena, Operand, count);
    for (uint32_t i = 0; i < count; i++)
        refer_to_label(parser, &labels[i], parser->targets.items[i]);
    declare(parser, name, SYMBOL_BRANCH_TARGETS)->targets =
        (Operand){.kind = OPERAND_LIST, .count = count, .items = labels};
}
