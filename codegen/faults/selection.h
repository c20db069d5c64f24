// Guards against faults in LLVM 22's instruction selection: combinations of instructions that it gets wrong.
#pragma once

#include "codegen/pipeline/rewrite.h"

// The last of the late rewrites.
// A hook, for when instructions have sunk to their last blocks.
void guard_selection(void *context, Value function);
