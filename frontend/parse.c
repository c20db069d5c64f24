// Runs the parser over a source, reports its errors, and reads the directives that describe the module.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/parser.h"

// Small sources may still declare this many names in bulk.
enum { BASE_BUDGET = 1 << 16 };

bool token_is(Token token, const char *text) {
    return token.length == strlen(text) && !memcmp(token.text, text, token.length);
}

__attribute__((format(printf, 3, 0))) static void report(Parser *parser, Token token, const char *format,
                                                         va_list arguments) {
    diag_error(parser->diagnostics, locate(parser, token), "%s",
               arena_vformat(&parser->scratch, format, arguments));
    parser->statement_failed = true;
    parser->errors++;
}

bool error_at(Parser *parser, Token token, const char *format, ...) {
    if (parser->statement_failed)
        return false;
    if (parser->errors == MAX_ERRORS)
        fatal_at(parser, token, "too many errors; stopping here");
    va_list arguments;
    va_start(arguments, format);
    report(parser, token, format, arguments);
    va_end(arguments);
    return true;
}

void fatal_at(Parser *parser, Token token, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(parser, token, format, arguments);
    va_end(arguments);
    longjmp(parser->stop, 1);
}

void set_version(Parser *parser, Token version) {
    char *dot;
    unsigned long major = strtoul(version.text, &dot, 10);
    if (major > 999 || dot == version.text || *dot != '.' || dot + 2 != version.text + version.length ||
        !isdigit((unsigned char)dot[1]))
        fatal_at(parser, version, "expected a version such as 8.8, but found '%.*s'", SPELL(version));
    parser->module->version = (unsigned)major * 10 + (unsigned)(dot[1] - '0');
}

void add_target(Parser *parser, Token target) {
    Module *module = parser->module;
    parser->maps_f64 |= token_is(target, "map_f64_to_f32");
    // The other options say nothing that the instructions do not.
    const char *number = memchr(target.text, '_', target.length);
    bool is_architecture = number && isdigit((unsigned char)number[1]);
    if (is_architecture)
        module->sm = (unsigned)strtoul(number + 1, NULL, 10);
    if (is_architecture || !module->target)
        module->target = arena_string(parser->arena, target.text, target.length);
}

void set_address_size(Parser *parser, Token size) {
    uint64_t bits = read_integer(parser, size);
    if (bits == 32)
        fatal_at(parser, size, "32-bit addresses are not supported; build with -m64");
    if (bits != 64)
        fatal_at(parser, size, "the address size must be 64");
}

// The text between the quotes, with C's escapes.
static const char *read_string(Parser *parser, Token string) {
    char *text = arena_alloc(parser->arena, string.length), *out = text;
    for (const char *c = string.text + 1; c < string.text + string.length - 1;) {
        unsigned value = 0, digits = 0;
        if (*c == '\\')
            for (c++; digits < 3 && *c >= '0' && *c <= '7'; digits++)
                value = value * 8 + (unsigned)(*c++ - '0');
        *out++ = (char)(digits ? value : (unsigned char)*c++);
    }
    return text;
}

void add_file(Parser *parser, Token number, const Token *directory, Token path) {
    SourceFile file = {read_integer32(parser, number), read_string(parser, path)};
    if (directory && file.path[0] != '/')
        file.path = arena_format(parser->arena, "%s/%s", read_string(parser, *directory), file.path);
    PUSH(parser->arena, parser->module->files, file);
}

void set_line(Parser *parser, Token file, Token line, Token column) {
    parser->line = (SourceLine){read_integer32(parser, file), read_integer32(parser, line),
                                read_integer32(parser, column)};
}

static void parse_text(Parser *parser) {
    if (setjmp(parser->stop))
        return;
    const char *text = parser->source->text;
    size_t end = parser->source->size;
    if (end > MAX_PTX_SIZE)
        fatal_at(parser, (Token){0}, "the PTX is larger than the limit of %d MiB", MAX_PTX_SIZE >> 20);
    // PTX from NVRTC or a container keeps its terminator, and may be padded with more.
    while (end && (!text[end - 1] || isspace((unsigned char)text[end - 1])))
        end--;
    const char *nul = memchr(text, '\0', end);
    if (nul)
        fatal_at(parser, (Token){.offset = (uint32_t)(nul - text)}, "found a NUL byte; this is not PTX text");
    size_t start = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
    if (start == end)
        fatal_at(parser, (Token){0}, "the file is empty");

    open_scanner(parser, start, end);
    run_grammar(parser);
    if (parser->errors)
        return;
    name_hoisted_variables(parser);
    resolve_aliases(parser);
    mark_address_taken(parser->module);
}

Module *parse_ptx(Arena *arena, const Source *source, Diagnostics *diagnostics) {
    Parser parser = {
        .arena = arena,
        .source = source,
        .diagnostics = diagnostics,
        .module = NEW(arena, Module),

        .slot_budget = BASE_BUDGET + source->size,
        .branch_budget = BASE_BUDGET + source->size,
        .name_budget = BASE_BUDGET + source->size / 8,
    };

    parser.module->arena = arena;
    parse_text(&parser);
    close_scanner(&parser);

    free(parser.initialiser.bytes);
    arena_free(&parser.scratch);
    arena_free(&parser.function_scratch);
    return parser.errors ? NULL : parser.module;
}
