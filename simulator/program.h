// Machine code, decoded once for each address that a wave reaches.
#pragma once

#include "simulator/instruction.h"

#include <stdatomic.h>

typedef struct Program {
    const Processor *processor;
    unsigned lanes;
    uint64_t address, size; // on the device
    uint64_t file_address;  // of the same bytes in the code object
    const uint8_t *code;
    _Atomic(Instruction *) *decoded; // by word
} Program;

// Completes a program whose other fields are set. Returns false when out of memory.
bool program_init(Program *program);
void program_release(Program *program);

// Decodes what `decoded` lacks. An instruction that cannot be simulated has a `refusal`, and stops the wave
// that runs it. Returns NULL when out of memory.
const Instruction *program_decode(const Program *program, uint64_t offset);
