// The processors that can be simulated, and what sets them apart.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HAS_XNACK = 1 << 0,
    HAS_SRAMECC = 1 << 1,
    HAS_AGPRS = 1 << 2,
    HAS_UNIFIED_AGPRS = 1 << 3,       // one file, split where the kernel descriptor says
    HAS_PACKED_IDS = 1 << 4,          // the three work-item ids arrive in v0
    HAS_ARCHITECTED_SCRATCH = 1 << 5, // the hardware sets FLAT_SCRATCH
    HAS_FNUZ_FP8 = 1 << 6,            // 8-bit floats have no infinity or -0, and a bias one higher
    HAS_REMOTE_ATOMICS = 1 << 7,      // all atomics work on host memory, not only those that PCIe has
    HAS_FLUSHING_MFMA = 1 << 8,       // MFMA on 16-bit floats flushes all denormals
    HAS_FLUSHING_DOT2 = 1 << 9,       // as does v_dot2_f32_f16
    HAS_INCLUSIVE_MAX = 1 << 10,      // s_max sets SCC for equal operands too
};

typedef struct Processor {
    const char *name;
    uint8_t machine;         // EF_AMDGPU_MACH
    uint8_t generic_machine; // that of the generic target which covers it, or 0
    uint8_t generation;      // 9 to 12
    uint8_t waves_per_unit;  // resident on one compute unit
    uint16_t vgpr_file;      // registers in a SIMD, at the native wave size
    uint16_t features;
    uint32_t lds_size;
} Processor;

// Few, so that programs which size their grids by the machine stay quick.
enum { COMPUTE_UNITS = 8 };

const Processor *processor_named(const char *name, size_t length);

static inline unsigned processor_native_lanes(const Processor *processor) {
    return processor->generation == 9 ? 64 : 32;
}
