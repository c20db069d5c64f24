// Tells what each input file is, and finds the PTX modules in it.
#pragma once

#include "driver/files.h"
#include "driver/program.h"

typedef struct Input {
    InputFile file;
    bool is_linked; // an executable or a shared library
    ElfFile elf;    // if it is an ELF file
    Containers modules;
} Input;

// Fills in the rest from `file`. Gives NULL, or why the file is no use.
const char *identify_input(Arena *arena, Input *input);

// For a module with no PTX: the cause, and the flag that adds it.
const char *missing_ptx_message(Arena *arena, const Container *module);

// What a linked file registers with the runtime: each module with PTX by itself, but the -rdc ones together.
Programs programs_of(Arena *arena, const Input *input);
