// The 8-bit floating-point formats: FP8 is E4M3 and BF8 is E5M2, each in the processor's own dialect.
#pragma once

#include "simulator/processors.h"

typedef enum { BF8 = 2, FP8 = 3 } Fp8Format; // the width of the mantissa

// Takes the low 8 bits.
float float_of_fp8(uint32_t bits, Fp8Format format, const Processor *processor);
// Rounds to nearest even. What overflows becomes the greatest number if `saturate`, else infinity or NaN.
uint32_t fp8_of_float(float value, Fp8Format format, const Processor *processor, bool saturate);
