// Declares registers and variables, in the module or in a function.
#include <string.h>

#include "frontend/parser.h"

enum { MAX_VECTOR_BITS = 128 };

void begin_declaration(Parser *parser) {
    parser->declaration.variable = (Variable){0};
    parser->declaration.vector = 1;
    parser->declaration.dimension_count = 0;
}

void set_space(Parser *parser, Token space) {
    Declaration *declaration = &parser->declaration;
    Variable *variable = &declaration->variable;
    // .tex is the old spelling of .global .texref.
    Space named = SPACE_GLOBAL;
    for (Space each = SPACE_GLOBAL; each <= SPACE_REG; each++)
        if (!strncmp(space.text + 1, space_name(each), space.length - 1))
            named = each;
    if (!variable->space) {
        variable->space = named;
        declaration->space = space;
    } else if (variable->is_pointer && !variable->points_to && named < SPACE_PARAM) {
        variable->points_to = named;
    } else {
        error_at(parser, space, "the declaration already has a state space");
    }
}

void set_alignment(Parser *parser, Token alignment) {
    uint64_t value = read_integer(parser, alignment);
    if (__builtin_popcountll(value) != 1 || value > MAX_ALIGNMENT)
        error_at(parser, alignment, "an alignment must be a power of two, up to %d", MAX_ALIGNMENT);
    // After .ptr it describes the memory pointed to, which the accesses describe too.
    else if (!parser->declaration.variable.is_pointer)
        parser->declaration.variable.alignment = (uint32_t)value;
}

// The other types exist only in instructions.
static bool is_fundamental(Type type) {
    const TypeInfo *info = &type_info[type];
    return type == TYPE_pred || type == TYPE_f16x2 ||
           (info->kind != KIND_ALTERNATE && info->elements == 1 && info->bits >= 8);
}

void add_qualifier(Parser *parser, Token word) {
    Declaration *declaration = &parser->declaration;
    Variable *variable = &declaration->variable;
    Type type = type_named(word.text + 1, word.length - 1);
    if (type && variable->type)
        error_at(parser, word, "the declaration already has a type");
    else if (type && !is_fundamental(type))
        error_at(parser, word, "'%.*s' is a type for instructions; declare a .b%u", SPELL(word),
                 type_bits(type) < 8 ? 8 : type_bits(type));
    else if (type)
        variable->type = token_is(declaration->space, ".tex") ? TYPE_texref : type;
    else if (token_is(word, ".v2") || token_is(word, ".v4"))
        declaration->vector = (uint8_t)(word.text[2] - '0');
    else if (token_is(word, ".ptr") && variable->space == SPACE_PARAM)
        variable->is_pointer = true;
    else
        error_at(parser, word, "expected a type, but found '%.*s'", SPELL(word));
}

void add_variable_attribute(Parser *parser, Token word) {
    // .unified asks for one address on the host and all devices, which only matters to NVIDIA's linker.
    if (token_is(word, ".managed"))
        parser->declaration.variable.is_managed = true;
    else if (!token_is(word, ".unified"))
        error_at(parser, word, "unknown attribute '%.*s'", SPELL(word));
}

void add_dimension(Parser *parser, Token bracket, Term *size) {
    Declaration *declaration = &parser->declaration;
    size = size ? unwrap_term(size) : NULL;
    int64_t count = size && require_integer(parser, size) ? size->operand.value : 0;
    if (declaration->dimension_count == MAX_DIMENSIONS)
        error_at(parser, bracket, "the array has more than the limit of %d dimensions", MAX_DIMENSIONS);
    else if (count < 0 && size->number == NUMBER_SIGNED)
        error_at(parser, bracket, "an array's size cannot be negative");
    else if (!count && declaration->dimension_count)
        error_at(parser, bracket, "only an array's first size may be left out");
    else
        declaration->dimensions[declaration->dimension_count++] = (uint64_t)count;
    parser->term_count = 0;
}

uint64_t size_limit(Space space) {
    return (uint64_t)(space == SPACE_GLOBAL ? MAX_GLOBAL_GIB : MAX_VARIABLE_GIB) << 30;
}

static void check_declaration(Parser *parser, Token name, const Variable *variable) {
    const Declaration *declaration = &parser->declaration;
    bool is_opaque = type_info[variable->type].kind == KIND_OPAQUE;
    if (!variable->type)
        error_at(parser, name, "'%.*s' has no type", SPELL(name));
    else if (variable->type == TYPE_pred && (variable->space != SPACE_REG || declaration->vector > 1))
        error_at(parser, name, "a .pred must be a scalar register");
    else if (is_opaque && variable->space != SPACE_GLOBAL && variable->space != SPACE_PARAM)
        error_at(parser, name, "a .%s must be .global or a parameter", type_info[variable->type].name);
    else if (is_opaque && (declaration->dimension_count || declaration->vector > 1 || variable->is_managed))
        error_at(parser, name, "a .%s cannot be an array, a vector or managed",
                 type_info[variable->type].name);
    else if (declaration->vector * type_bits(variable->type) > MAX_VECTOR_BITS)
        error_at(parser, name, "a vector cannot be wider than %d bits", MAX_VECTOR_BITS);
    else if (variable->space == SPACE_REG && declaration->dimension_count)
        error_at(parser, name, "a register cannot be an array");
    else if (variable->is_managed && variable->space != SPACE_GLOBAL)
        error_at(parser, name, "only a .global variable can be .managed");
}

Variable describe_variable(Parser *parser, Token name) {
    const Declaration *declaration = &parser->declaration;
    Variable variable = declaration->variable;
    check_declaration(parser, name, &variable);
    if (!variable.type)
        variable.type = TYPE_b32;
    variable.name = arena_string(parser->arena, name.text, name.length);
    variable.location = locate(parser, name);
    variable.is_array = declaration->dimension_count || declaration->vector > 1;
    variable.size = (uint64_t)(type_bits(variable.type) + 7) / 8 * declaration->vector;
    if (variable.alignment < variable.size)
        variable.alignment = (uint32_t)variable.size;
    for (unsigned i = declaration->dimension_count; i--;) {
        if (__builtin_mul_overflow(variable.size, declaration->dimensions[i], &variable.size) ||
            variable.size > size_limit(variable.space)) {
            error_at(parser, name, "'%s' is larger than the limit of %u GiB", variable.name,
                     (unsigned)(size_limit(variable.space) >> 30));
            variable.size = 1;
            break;
        }
    }
    return variable;
}

// An .extern declaration may come before or after the definition.
static bool merge_declarations(Variable *earlier, const Variable *later) {
    if ((earlier->linkage != LINKAGE_EXTERN && later->linkage != LINKAGE_EXTERN) ||
        earlier->space != later->space || (earlier->size && later->size && earlier->size != later->size))
        return false;
    uint32_t alignment = earlier->alignment > later->alignment ? earlier->alignment : later->alignment;
    if (later->linkage != LINKAGE_EXTERN)
        *earlier = *later;
    earlier->alignment = alignment;
    return true;
}

static uint32_t add_to_module(Parser *parser, Token name, const Variable *variable) {
    Module *module = parser->module;
    const Symbol *earlier = map_get(&parser->symbols, name.text, name.length);
    if (earlier && earlier->kind == SYMBOL_VARIABLE &&
        merge_declarations(&module->variables.items[earlier->index], variable))
        return earlier->index;
    uint32_t index = module->variables.count;
    PUSH(parser->arena, module->variables, *variable);
    declare(parser, name, SYMBOL_VARIABLE)->index = index;
    return index;
}

// A function's own .shared, .global or .const variable lives in the module.
static uint32_t hoist(Parser *parser, Token name, const Variable *variable) {
    uint32_t index = parser->module->variables.count;
    if (variable->linkage == LINKAGE_INTERNAL) {
        PUSH(parser->arena, parser->module->variables, *variable);
        PUSH(&parser->scratch, parser->hoisted_variables, index);
    } else {
        Scope *scope = parser->scope;
        parser->scope = NULL;
        index = add_to_module(parser, name, variable);
        parser->scope = scope;
    }
    declare(parser, name, SYMBOL_VARIABLE)->index = index;
    return index;
}

static uint32_t add_variable(Parser *parser, Token name, Variable *variable) {
    variable->linkage = parser->linkage;
    if (variable->linkage == LINKAGE_COMMON && variable->space != SPACE_GLOBAL)
        error_at(parser, name, "only a .global variable can be .common");
    if (variable->space < SPACE_LOCAL)
        return parser->scope ? hoist(parser, name, variable) : add_to_module(parser, name, variable);

    if (!parser->scope) {
        error_at(parser, name, "a .%s variable must be declared in a function", space_name(variable->space));
        return 0;
    }
    if (variable->linkage != LINKAGE_INTERNAL)
        error_at(parser, name, "a .%s variable cannot be linked", space_name(variable->space));
    if (variable->space == SPACE_REG) {
        declare_register(parser, name, variable->type, parser->declaration.vector);
    } else {
        declare(parser, name, SYMBOL_LOCAL)->index = parser->function.variables.count;
        PUSH(parser->arena, parser->function.variables, *variable);
    }
    return 0;
}

void declare_variable(Parser *parser, Token name) {
    Variable variable = describe_variable(parser, name);
    if (!variable.size && parser->linkage != LINKAGE_EXTERN)
        error_at(parser, name, "'%s' needs a size, since it is not .extern", variable.name);
    add_variable(parser, name, &variable);
}

uint32_t declare_initialised(Parser *parser, Token name) {
    Variable variable = describe_variable(parser, name);
    if (variable.space != SPACE_GLOBAL && variable.space != SPACE_CONST)
        error_at(parser, name, "a .%s variable cannot have an initialiser", space_name(variable.space));
    else if (parser->linkage == LINKAGE_EXTERN)
        error_at(parser, name, "an .extern variable cannot have an initialiser");
    else if (variable.type == TYPE_texref || variable.type == TYPE_surfref)
        error_at(parser, name, "setting a .%s's properties in PTX is not supported; set them from the host",
                 type_info[variable.type].name);
    return add_variable(parser, name, &variable);
}

void declare_range(Parser *parser, Token stem, Token count) {
    Declaration *declaration = &parser->declaration;
    declaration->dimension_count = 0;
    if (declaration->variable.space == SPACE_REG && parser->scope && parser->linkage == LINKAGE_INTERNAL) {
        Type type = describe_variable(parser, stem).type;
        declare_register_range(parser, stem, read_integer32(parser, count), type, declaration->vector);
        return;
    }
    for (uint32_t i = 0, end = count_names(parser, count); i < end; i++)
        declare_variable(parser, numbered_name(parser, stem, i));
}

void name_hoisted_variables(Parser *parser) {
    if (!parser->hoisted_variables.count)
        return;
    Module *module = parser->module;
    bool *is_hoisted = NEW_ARRAY(&parser->scratch, bool, module->variables.count);
    FOR_EACH (index, parser->hoisted_variables)
        is_hoisted[*index] = true;
    Map taken = {0};
    FOR_EACH (function, module->functions)
        claim_name(&parser->scratch, &taken, function->name);
    for (uint32_t i = 0; i < module->variables.count; i++)
        if (!is_hoisted[i])
            claim_name(&parser->scratch, &taken, module->variables.items[i].name);
    FOR_EACH (index, parser->hoisted_variables) {
        Variable *variable = &module->variables.items[*index];
        const char *name = claim_unreserved_name(&parser->scratch, &taken, variable->name);
        variable->name = arena_string(parser->arena, name, strlen(name));
    }
}
