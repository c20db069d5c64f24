// What the two halves of the printer share: print_module.c prints declarations, and print_body.c code.
#pragma once

#include "ir/ir.h"

typedef struct Printer {
    FILE *stream;
    const Module *module;
    Map symbols; // the names of the module's variables and functions

    // Of the function being printed. Scopes are flat in the IR, so what the source told apart by its
    // blocks needs names of its own.
    const Function *function;
    Arena arena;
    Map taken;
    const char **register_names, **variable_names, **label_names;
    Indices used_registers; // in the order of first use, without the parameters
    SourceLine line;
} Printer;

static inline void put(const Printer *printer, const char *text) {
    fputs_unlocked(text, printer->stream);
}

// Names the function's variables, labels and registers. Free `arena` when it is printed.
void begin_printing_function(Printer *printer, const Function *function);
void print_body(Printer *printer);

void print_operand(const Printer *printer, const Operand *operand);
// From the state space to the size of the array.
void print_declaration(const Printer *printer, const Variable *variable, const char *name);
