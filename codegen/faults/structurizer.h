// Guards against faults in the passes with which LLVM 22 makes control flow structured.
#pragma once

#include <llvm/Pass.h>

// The guard that must run just before the pass of this name, if any.
llvm::Pass *structurizer_guard_before(llvm::StringRef name);
