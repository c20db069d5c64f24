// Passes that keep LLVM 22's back end clear of faults that no earlier rewrite can reach.
#pragma once

#include <llvm/Pass.h>

// The guard that must run just before the pass of this name, if any.
llvm::Pass *guard_before(llvm::StringRef name);
