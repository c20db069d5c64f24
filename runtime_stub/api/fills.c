// Sets of one, two and three dimensions.
#include "runtime_stub/api/copies.h"

static Status describe_region_fill(Command *command, Pitched to, Extent extent, unsigned value,
                                   unsigned element_size) {
    static const uint32_t repeats[] = {[1] = 0x01010101, [2] = 0x00010001, [4] = 1};
    REQUIRE(element_size < COUNT_OF(repeats) && repeats[element_size] &&
                !__builtin_mul_overflow(extent.width, element_size, &extent.width),
            ERROR_INVALID_VALUE);
    bool has_rows = extent.height > 1 || extent.depth > 1;
    REQUIRE((uintptr_t)to.pointer % element_size == 0 &&
                (!has_rows || (to.row_pitch >= extent.width && to.row_pitch % element_size == 0)),
            ERROR_INVALID_VALUE);
    TRY(region_check(to, extent, true));
    uint32_t element = value & UINT32_MAX >> (32 - 8 * element_size);
    *command = (Command){COMMAND_FILL, .fill = {to, extent, element * repeats[element_size], element_size}};
    return SUCCESS;
}

Status describe_fill(Command *command, const FillParameters *fill) {
    REQUIRE(fill, ERROR_INVALID_VALUE);
    return describe_region_fill(command, (Pitched){fill->to, fill->pitch, 0},
                                (Extent){fill->width, fill->height, 1}, fill->value, fill->element_size);
}

static Status submit_fill(FillParameters fill, Handle stream) {
    Command command;
    TRY(describe_fill(&command, &fill));
    return submit_transfer(&command, stream);
}

// The value is passed in a whole register whatever its type, so the runtime API's sets are those of 8 bits.
#define FILLS(bits)                                                                                          \
    Status cuMemsetD2D##bits##Async(char *to, size_t pitch, unsigned value, size_t width, size_t height,     \
                                    Handle stream) {                                                         \
        return submit_fill((FillParameters){to, pitch, value, (bits) / 8, width, height}, stream);           \
    }                                                                                                        \
    Status cuMemsetD2D##bits(char *to, size_t pitch, unsigned value, size_t width, size_t height) {          \
        return cuMemsetD2D##bits##Async(to, pitch, value, width, height, SYNCHRONOUSLY);                     \
    }                                                                                                        \
    Status cuMemsetD##bits##Async(char *to, unsigned value, size_t count, Handle stream) {                   \
        return cuMemsetD2D##bits##Async(to, 0, value, count, 1, stream);                                     \
    }                                                                                                        \
    Status cuMemsetD##bits(char *to, unsigned value, size_t count) {                                         \
        return cuMemsetD##bits##Async(to, value, count, SYNCHRONOUSLY);                                      \
    }
FILLS(8)
FILLS(16)
FILLS(32)

Status cudaMemset3DAsync(PitchedPointer to, unsigned value, Extent extent, Handle stream) {
    REQUIRE(extent.depth <= 1 || extent.height <= to.height, ERROR_INVALID_VALUE);
    Command command;
    TRY(describe_region_fill(&command, (Pitched){to.pointer, to.pitch, to.pitch * to.height}, extent, value,
                             1));
    return submit_transfer(&command, stream);
}

Status cudaMemset3D(PitchedPointer to, unsigned value, Extent extent) {
    return cudaMemset3DAsync(to, value, extent, SYNCHRONOUSLY);
}
