// Guards against faults in LLVM 22's passes on IR.
#pragma once

#include "codegen/emitter.h"
#include "codegen/pipeline/back_end.h"

// Just before instcombine.
void guard_conversions(Emitter *e);

// For the back end. Their context is the Emitter.
extern const Hook ir_pass_guards[];
