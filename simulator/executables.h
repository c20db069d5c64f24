// Finding the kernel that a dispatch packet names.
#pragma once

#include "simulator/agents.h"

typedef struct Executable Executable;

// The kernel of a frozen executable with its descriptor at this address on this agent, or NULL.
// `holder` then keeps it alive until executable_release.
const Kernel *kernel_acquire(const Agent *agent, uint64_t address, Executable **holder);
// Returns whether that was its last holder: the program has destroyed it.
bool executable_release(Executable *executable);
