// Guards against faults in LLVM 22's passes on IR.
#pragma once

#include "codegen/back_end.h"
#include "codegen/emitter.h"

// Just before instcombine.
void guard_converted_choices(Emitter *e);

// For the back end. Their context is the Emitter.
extern const Hook early_guards[];
