// Formats what a kernel passed to printf.
#pragma once

#include <stdio.h>

// `record` is what follows the header of a record in the PrintRing. It may be malformed, but a NUL must
// follow its `size` bytes.
void print_formatted(FILE *out, const char *record, size_t size);
