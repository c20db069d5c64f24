// Guards against faults in the passes that LLVM 22's back end runs on IR.
#pragma once

#include "codegen/back_end.h"

// Their context is the Emitter.
extern const Hook early_guards[];
