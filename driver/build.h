// Takes programs from PTX to linked code objects, for every target.
#pragma once

#include "driver/files.h"
#include "driver/options.h"
#include "driver/program.h"

typedef struct Product {
    const Program *program;
    unsigned rank; // of the PTX that was compiled
    // For each target, a code object or the text that --emit asks for. NULL if the program could not be
    // built.
    Bytes *outputs;
} Product;

// Gives a product for each program, and reports all errors. Call it once: it ends with lld.
Product *build_programs(Arena *arena, const Options *options, const Programs *programs);
