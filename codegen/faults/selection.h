// Guards against faults in LLVM 22's instruction selection: combinations of instructions that it gets wrong.
#pragma once

#include "codegen/pipeline/rewrite.h"

// The last of the late rewrites.
void guard_selection(Rewriter *rewriter);
