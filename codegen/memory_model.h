// PTX's memory orderings and scopes, in AMDGPU's terms.
#pragma once

#include "codegen/emitter.h"

// Monotonic unless the operation names another.
LLVMAtomicOrdering ordering_of(const Operation *op);
// A name for sync_scope(); the device's unless the operation names another.
const char *scope_of(const Operation *op);
