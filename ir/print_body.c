// Prints a function's registers, variables and instructions as PTX.
#include <inttypes.h>
#include <string.h>

#include "ir/printer.h"

enum { REGISTERS_IN_A_LINE = 12 };

// A name that hides nothing: no other name of the function or the module, and nothing predefined.
static const char *choose_name(Printer *printer, const char *wanted) {
    const char *name;
    do
        name = claim_unreserved_name(&printer->arena, &printer->taken, wanted);
    while (map_get(&printer->symbols, name, strlen(name)));
    return name;
}

static void name_register(Printer *printer, uint32_t index) {
    if (printer->register_names[index])
        return;
    printer->register_names[index] = choose_name(printer, printer->function->registers.items[index].name);
    PUSH(&printer->arena, printer->used_registers, index);
}

static void name_operand(Operand *operand, void *printer) {
    if (operand->kind == OPERAND_REGISTER)
        name_register(printer, operand->index);
}

void begin_printing_function(Printer *printer, const Function *function) {
    *printer = (Printer){.stream = printer->stream,
                         .module = printer->module,
                         .symbols = printer->symbols,
                         .function = function};
    printer->register_names = NEW_ARRAY(&printer->arena, const char *, function->registers.count);
    printer->variable_names = NEW_ARRAY(&printer->arena, const char *, function->variables.count);
    printer->label_names = NEW_ARRAY(&printer->arena, const char *, function->labels.count);
    for (uint32_t i = 0; i < function->variables.count; i++) {
        const Variable *variable = &function->variables.items[i];
        printer->variable_names[i] = choose_name(printer, variable->name);
        if (variable->space == SPACE_REG && function->is_defined)
            printer->register_names[variable->reg] = printer->variable_names[i];
    }
    for (uint32_t i = 0; i < function->labels.count; i++)
        printer->label_names[i] = choose_name(printer, function->labels.items[i]);
    FOR_EACH (instruction, function->body) {
        if (instruction->guarded)
            name_register(printer, instruction->guard);
        visit_operands(instruction, name_operand, printer);
    }
}

static void print_constant(FILE *stream, const Operand *constant) {
    if (constant->type == TYPE_f32)
        fprintf(stream, "0f%08" PRIX32, (uint32_t)constant->value);
    else if (constant->type == TYPE_f64)
        fprintf(stream, "0d%016" PRIX64, (uint64_t)constant->value);
    else if (type_is_signed(constant->type))
        fprintf(stream, "%" PRId64, constant->value);
    else
        fprintf(stream, "%" PRIu64, (uint64_t)constant->value);
}

static void print_special(FILE *stream, const Operand *special) {
    const SpecialInfo *info = &special_info[special->index];
    if (special->index == SPECIAL_pm_64)
        fprintf(stream, "%%pm%" PRId64 "_64", special->value);
    else if (info->count == SPECIAL_XYZ)
        fprintf(stream, "%%%s.%c", info->name, "xyz"[special->value]);
    else if (info->count > 1)
        fprintf(stream, "%%%s%" PRId64, info->name, special->value);
    else
        fprintf(stream, "%%%s", info->name);
}

static void print_items(const Printer *printer, const Operand *list, const char *open, const char *separator,
                        const char *close) {
    put(printer, open);
    for (uint32_t i = 0; i < list->count; i++) {
        put(printer, i ? separator : "");
        print_operand(printer, &list->items[i]);
    }
    put(printer, close);
}

// A register or symbol, then its offset or selector.
static void print_named(const Printer *printer, const Operand *operand, const char *name) {
    put(printer, name);
    if (operand->selector_bits)
        fprintf(printer->stream, ".%c%0*" PRIx64, operand->selector_bits == 8 ? 'b' : 'h',
                operand->selector_length, (uint64_t)operand->value);
    else if (operand->value)
        fprintf(printer->stream, "+%" PRId64, operand->value);
}

void print_operand(const Printer *printer, const Operand *operand) {
    if (operand->negated)
        put(printer, operand->type == TYPE_pred ? "!" : "-");
    if (operand->is_address)
        put(printer, "[");
    switch (operand->kind) {
    case OPERAND_ABSENT:
        break;
    case OPERAND_SINK:
        put(printer, "_");
        break;
    case OPERAND_REGISTER:
        print_named(printer, operand, printer->register_names[operand->index]);
        break;
    case OPERAND_CONSTANT:
        print_constant(printer->stream, operand);
        break;
    case OPERAND_SPECIAL:
        print_special(printer->stream, operand);
        break;
    case OPERAND_VARIABLE:
        print_named(printer, operand, printer->module->variables.items[operand->index].name);
        break;
    case OPERAND_LOCAL:
        print_named(printer, operand, printer->variable_names[operand->index]);
        break;
    case OPERAND_FUNCTION:
        put(printer, printer->module->functions.items[operand->index].name);
        break;
    case OPERAND_LABEL:
        put(printer, printer->label_names[operand->index]);
        break;
    case OPERAND_VECTOR:
        print_items(printer, operand, "{", ", ", "}");
        break;
    case OPERAND_PAIR:
        print_items(printer, operand, "", "|", "");
        break;
    case OPERAND_LIST:
        print_items(printer, operand, operand->is_address ? "" : "(", ", ", operand->is_address ? "" : ")");
        break;
    }
    if (operand->is_address)
        put(printer, "]");
}

// The formal parameters that a call's results or arguments imply.
static void print_formals(const Printer *printer, const Operand *list) {
    put(printer, "(");
    for (uint32_t i = 0; i < list->count; i++) {
        const Operand *item = &list->items[i];
        put(printer, i ? ", " : "");
        if (item->kind == OPERAND_LOCAL)
            print_declaration(printer, &printer->function->variables.items[item->index], "_");
        else
            fprintf(printer->stream, ".reg .%s _", type_info[item->type].name);
    }
    put(printer, ")");
}

// Prints the directive that an indirect call or branch names, and gives its label; else NULL.
static const char *print_targets(Printer *printer, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    const Operation *operation = instruction->operation;
    const char *name = NULL;
    if (operation->opcode == OP_brx && !operation->form->unsupported) {
        name = choose_name(printer, "$targets");
        fprintf(printer->stream, "%s:", name);
        print_items(printer, &operands[1], " .branchtargets ", ", ", ";\n");
    } else if (operation->opcode == OP_call && operands[CALL_TARGET].kind == OPERAND_REGISTER) {
        name = choose_name(printer, "$prototype");
        fprintf(printer->stream, "%s: .callprototype ", name);
        if (operands[CALL_RESULTS].count)
            print_formals(printer, &operands[CALL_RESULTS]);
        put(printer, " _ ");
        print_formals(printer, &operands[CALL_ARGUMENTS]);
        put(printer, ";\n");
    }
    return name;
}

static void print_instruction(Printer *printer, const Instruction *instruction) {
    Opcode opcode = instruction->operation->opcode;
    const char *targets = print_targets(printer, instruction);
    SourceLine line = instruction->line;
    if (memcmp(&line, &printer->line, sizeof line) != 0)
        fprintf(printer->stream, "    .loc %u %u %u\n", line.file, line.line, line.column);
    printer->line = line;

    put(printer, "    ");
    if (instruction->guarded)
        fprintf(printer->stream, "@%s%s ", instruction->guard_negated ? "!" : "",
                printer->register_names[instruction->guard]);
    put(printer, instruction->operation->text);
    const char *separator = " ";
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const Operand *operand = &instruction->operands[i];
        if (operand->kind == OPERAND_ABSENT || (opcode == OP_brx && targets && i == 1) ||
            (opcode == OP_call && i == CALL_RESULTS && !operand->count))
            continue;
        put(printer, separator);
        print_operand(printer, operand);
        separator = ", ";
    }
    if (targets)
        fprintf(printer->stream, ", %s", targets);
    put(printer, ";\n");
}

static void print_registers(const Printer *printer) {
    const Register *registers = printer->function->registers.items;
    uint32_t remaining[TYPE_COUNT] = {0};
    FOR_EACH (index, printer->used_registers)
        remaining[registers[*index].type]++;
    for (Type type = 0; type < TYPE_COUNT; type++) {
        unsigned printed = 0;
        for (const uint32_t *index = printer->used_registers.items; remaining[type]; index++) {
            if (registers[*index].type != type)
                continue;
            if (printed++ % REGISTERS_IN_A_LINE == 0)
                fprintf(printer->stream, "    .reg .%s ", type_info[type].name);
            put(printer, printer->register_names[*index]);
            put(printer, --remaining[type] && printed % REGISTERS_IN_A_LINE ? ", " : ";\n");
        }
    }
}

void print_body(Printer *printer) {
    const Function *function = printer->function;
    put(printer, "\n{\n");
    print_registers(printer);
    for (uint32_t i = function->result_count + function->parameter_count; i < function->variables.count;
         i++) {
        put(printer, "    ");
        print_declaration(printer, &function->variables.items[i], printer->variable_names[i]);
        put(printer, ";\n");
    }
    FOR_EACH (instruction, function->body) {
        if (instruction->operation)
            print_instruction(printer, instruction);
        else
            fprintf(printer->stream, "%s:\n", printer->label_names[instruction->operands->index]);
    }
    put(printer, "}\n");
}
