// Guards against faults in LLVM 22's passes on machine instructions.
#pragma once

#include <llvm/Pass.h>

// A new pass to run just before the one of this name, or null if that needs none.
llvm::Pass *machine_guard_before(llvm::StringRef pass);
