// The host's side of a context's printf ring and its table of failed assertions.
#pragma once

#include "abi/output.h"
#include "runtime_stub/device.h"

// Starts as zeros, with neither buffer.
typedef struct Output {
    PrintRing *ring;
    uint64_t ring_words, printed; // `printed` is a position
    FailedAssertions *failures;
    bool has_reported_failures;
} Output;

Status output_open_ring(Output *output, size_t bytes);
Status output_open_failures(Output *output);
void output_close(Output *output);

// The words that kernels have begun to write and the host has not printed.
uint64_t output_backlog(const Output *output);
// Prints to standard output what the device's kernels have written so far. They may still be running.
void output_print(Output *output, const Device *device);
// Gives whether any assertion failed, and the first time prints those that did to standard error.
bool output_report_failures(Output *output);
