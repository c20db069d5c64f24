// Converts between floats and the 8-bit formats.
#include "simulator/fp8.h"

#include <math.h>

static int bias_of(Fp8Format format, bool fnuz) {
    return (format == FP8 ? 7 : 15) + fnuz;
}

static uint32_t greatest_code(Fp8Format format, bool fnuz) {
    return fnuz ? 0x7f : format == FP8 ? 0x7e : 0x7b;
}

float float_of_fp8(uint32_t bits, Fp8Format format, const Processor *processor) {
    bool fnuz = processor->features & HAS_FNUZ_FP8;
    uint32_t code = bits & 0x7f, exponent = code >> format, one = 1u << format;
    float size;
    if (fnuz && (bits & 0xff) == 0x80)
        size = NAN;
    else if (code > greatest_code(format, fnuz))
        size = code == 0x7c ? INFINITY : NAN;
    else
        size = ldexpf((float)((code & (one - 1)) | (exponent ? one : 0)),
                      (int)(exponent ? exponent : 1) - bias_of(format, fnuz) - (int)format);
    return bits & 0x80 ? -size : size;
}

uint32_t fp8_of_float(float value, Fp8Format format, const Processor *processor, bool saturate) {
    bool fnuz = processor->features & HAS_FNUZ_FP8;
    uint32_t sign = signbit(value) ? 0x80 : 0, greatest = greatest_code(format, fnuz);
    if (isnan(value))
        return fnuz ? 0x80 : sign | 0x7f;
    float size = fminf(fabsf(value), 0x1p20f);
    int least = 1 - bias_of(format, fnuz), exponent = size < ldexpf(1, least) ? least : ilogbf(size);
    // A mantissa that rounds up to 2 carries into the exponent.
    uint32_t code =
        ((uint32_t)(exponent - least) << format) + (uint32_t)rintf(ldexpf(size, (int)format - exponent));
    if (code > greatest)
        return saturate ? sign | greatest : fnuz ? 0x80 : sign | (greatest + 1);
    return fnuz && !code ? 0 : sign | code;
}
