// What -v prints.
#pragma once

#include "driver/build.h"

// Says which PTX was taken, and what each kernel uses on each target.
void describe_product(Arena *arena, const Options *options, const Product *product);
