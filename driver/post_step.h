// The post-step: compiles the PTX in an executable or shared library, and stores the result in it.
#pragma once

#include "driver/inputs.h"
#include "driver/options.h"

// Gives the new file in `output`, and uses up `input`. Reports failure.
bool post_step(Arena *arena, const Options *options, Input *input, Pieces *output);
