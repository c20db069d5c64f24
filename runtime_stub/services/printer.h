// Decides when kernels' output is printed: when the program has waited, and else from a thread of its own.
#pragma once

#include "runtime_stub/context.h"
#include "runtime_stub/services/output.h"

void printer_add(Output *output, const Context *context);
void printer_remove(const Output *output);

// Call this at each launch that may print. Until the contexts are idle, output is then printed once it has
// waited for a while, or sooner if its ring is filling.
Status printer_watch(void);

void printer_flush(const Device *device);
// For a device that has faulted. Flushes, reports the assertions that failed, and gives whether any did.
bool printer_report_failures(const Device *device);
