// Looks up built-in functions, and writes the PTX of those that need a definition.
#include "passes/built_ins.h"

#include <stdlib.h>
#include <string.h>

#include "abi/launch.h"

#define ROW(name, ...) {#name, __VA_ARGS__},
#define SERVICE(name, signature, function, service) ROW(name, signature, #function, NULL, SERVICE_##service)
#define LIBRARY(name, signature, function) ROW(name, signature, #function, NULL, 0)
#define PTX(name, signature, instructions) ROW(name, signature, NULL, instructions, 0)

static const BuiltIn built_ins[] = {
#include "passes/built_ins.def"
#include "passes/libdevice.def"
};

static const char parameter_names[] = "abce";

const BuiltIn *find_built_in(const Function *function) {
    if (function->is_defined || function->is_imported || function->is_alias || function->is_kernel)
        return NULL;
    size_t length = strcspn(function->name, "$");
    bool is_direct = !strcmp(function->name + length, DIRECT_SUFFIX);
    for (size_t i = 0; (is_direct || !function->name[length]) && i < COUNT_OF(built_ins); i++)
        if (!strncmp(built_ins[i].name, function->name, length) && !built_ins[i].name[length])
            return is_direct && built_ins[i].instructions ? NULL : &built_ins[i];
    return NULL;
}

bool fits_built_in(const Function *function, const BuiltIn *built_in) {
    bool has_result = *built_in->signature != 'v';
    const char *letters = built_in->signature + !has_result;
    if (function->result_count != has_result || function->parameter_count != strlen(built_in->signature) - 1)
        return false;
    for (size_t i = 0; letters[i]; i++)
        if (variable_size(&function->variables.items[i]) * 8 != signature_bits(letters[i]))
            return false;
    return true;
}

static void write_heading(FILE *text, const char *linkage, const BuiltIn *built_in, const char *suffix) {
    const char *signature = built_in->signature;
    fprintf(text, "%s .func ", linkage);
    if (*signature != 'v')
        fprintf(text, "(.param .b%u result) ", signature_bits(*signature));
    fprintf(text, "%s%s(", built_in->name, suffix);
    for (int i = 0; signature[i + 1]; i++)
        fprintf(text, "%s.param .b%u p%d", i ? ", " : "", signature_bits(signature[i + 1]), i);
    fputs(")", text);
}

static void write_direct_call(FILE *text, const BuiltIn *built_in) {
    fprintf(text, "call %s%s" DIRECT_SUFFIX ", (", *built_in->signature == 'v' ? "" : "(d), ",
            built_in->name);
    for (int i = 0; built_in->signature[i + 1]; i++)
        fprintf(text, "%s%c", i ? ", " : "", parameter_names[i]);
    fputs(");", text);
}

static void write_definition(FILE *text, const BuiltIn *built_in) {
    if (!built_in->instructions) {
        write_heading(text, ".extern", built_in, DIRECT_SUFFIX);
        fputs(";\n", text);
    }
    write_heading(text, ".weak", built_in, "");
    fputs(" {\n", text);
    unsigned result_bits = signature_bits(*built_in->signature);
    if (result_bits)
        fprintf(text, ".reg .b%u d;\n", result_bits);
    for (int i = 0; built_in->signature[i + 1]; i++) {
        unsigned bits = signature_bits(built_in->signature[i + 1]);
        char name = parameter_names[i];
        fprintf(text, ".reg .b%u %c; ld.param.b%u %c, [p%d];\n", bits, name, bits, name, i);
    }
    if (built_in->instructions)
        fputs(built_in->instructions, text);
    else
        write_direct_call(text, built_in);
    if (result_bits)
        fprintf(text, "\nst.param.b%u [result], d;", result_bits);
    fputs("\nret;\n}\n", text);
}

const char *built_in_definitions(Arena *arena, const Module *module) {
    char *buffer;
    size_t size;
    FILE *text = open_memstream(&buffer, &size);
    fprintf(text, ".version %u.%u\n.target sm_%u\n", module->version / 10, module->version % 10, module->sm);
    bool is_needed = false;
    FOR_EACH (function, module->functions) {
        const BuiltIn *built_in = find_built_in(function);
        if (built_in && (built_in->instructions || function->is_address_taken) &&
            fits_built_in(function, built_in)) {
            write_definition(text, built_in);
            is_needed = true;
        }
    }
    fclose(text);
    const char *definitions = is_needed ? arena_string(arena, buffer, size) : NULL;
    free(buffer);
    return definitions;
}
