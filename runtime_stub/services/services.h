// What kernels need from the host beyond their arguments: the fields of the LaunchBlock, and their upkeep.
#pragma once

#include "abi/launch.h"
#include "runtime_stub/context.h"

// Readies the services that a kernel uses and fills in their fields. It may wait, and may submit to
// `queue`.
Status services_prepare(Context *context, Queue *queue, uint32_t used, bool is_cooperative,
                        LaunchBlock *block);

// Called after each wait that the program can observe, with the wait's result; gives the result for the
// program.
Status services_synchronized(Device *device, Status status);

// The device's fault, as the program should see it.
Status device_status(Device *device);

// Gives the error for a limit that can no longer change, or may round `value` to what will be used.
Status services_set_limit(Context *context, Limit limit, size_t value);

// Called when a context is destroyed or reset, after its work has finished.
void services_release(Context *context);
