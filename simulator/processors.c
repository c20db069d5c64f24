// The table of processors, from LLVM's AMDGPUUsage and AMD's ISA manuals.
#include "simulator/processors.h"

#include <string.h>

enum {
    CDNA1 = HAS_XNACK | HAS_SRAMECC | HAS_AGPRS,
    CDNA2 = CDNA1 | HAS_FLUSHING_DOT2 | HAS_UNIFIED_AGPRS | HAS_PACKED_IDS,
    CDNA3 = CDNA2 | HAS_ARCHITECTED_SCRATCH | HAS_REMOTE_ATOMICS | HAS_INCLUSIVE_MAX,
    RDNA3 = HAS_PACKED_IDS | HAS_ARCHITECTED_SCRATCH,
    RDNA3_5 = RDNA3 | HAS_INCLUSIVE_MAX,
    RDNA4 = RDNA3_5 | HAS_REMOTE_ATOMICS,
};

static const Processor processors[] = {
    {"gfx900", 0x2c, 0x51, 9, 40, 256, HAS_XNACK, 65536},
    {"gfx902", 0x2d, 0x51, 9, 40, 256, HAS_XNACK, 65536},
    {"gfx904", 0x2e, 0x51, 9, 40, 256, HAS_XNACK, 65536},
    {"gfx906", 0x2f, 0x51, 9, 40, 256, HAS_XNACK | HAS_SRAMECC, 65536},
    {"gfx908", 0x30, 0, 9, 40, 256, CDNA1, 65536},
    {"gfx909", 0x31, 0x51, 9, 40, 256, HAS_XNACK, 65536},
    {"gfx90a", 0x3f, 0, 9, 32, 512, CDNA2 | HAS_FLUSHING_MFMA, 65536},
    {"gfx90c", 0x32, 0x51, 9, 40, 256, HAS_XNACK, 65536},
    {"gfx942", 0x4c, 0x5f, 9, 32, 512, CDNA3 | HAS_FNUZ_FP8, 65536},
    {"gfx950", 0x4f, 0x5f, 9, 32, 512, CDNA3, 163840},
    {"gfx1010", 0x33, 0x52, 10, 40, 1024, HAS_XNACK, 65536},
    {"gfx1011", 0x34, 0x52, 10, 40, 1024, HAS_XNACK, 65536},
    {"gfx1012", 0x35, 0x52, 10, 40, 1024, HAS_XNACK, 65536},
    {"gfx1013", 0x42, 0x52, 10, 40, 1024, HAS_XNACK, 65536},
    {"gfx1030", 0x36, 0x53, 10, 32, 1024, 0, 65536},
    {"gfx1031", 0x37, 0x53, 10, 32, 1024, 0, 65536},
    {"gfx1032", 0x38, 0x53, 10, 32, 1024, 0, 65536},
    {"gfx1033", 0x39, 0x53, 10, 32, 1024, 0, 65536},
    {"gfx1034", 0x3e, 0x53, 10, 32, 1024, 0, 65536},
    {"gfx1035", 0x3d, 0x53, 10, 32, 1024, 0, 65536},
    {"gfx1036", 0x45, 0x53, 10, 32, 1024, 0, 65536},
    {"gfx1100", 0x41, 0x54, 11, 32, 1536, RDNA3, 65536},
    {"gfx1101", 0x46, 0x54, 11, 32, 1536, RDNA3, 65536},
    {"gfx1102", 0x47, 0x54, 11, 32, 1024, RDNA3, 65536},
    {"gfx1103", 0x44, 0x54, 11, 32, 1024, RDNA3, 65536},
    {"gfx1150", 0x43, 0x54, 11, 32, 1024, RDNA3_5, 65536},
    {"gfx1151", 0x4a, 0x54, 11, 32, 1536, RDNA3_5, 65536},
    {"gfx1152", 0x55, 0x54, 11, 32, 1024, RDNA3_5, 65536},
    {"gfx1153", 0x58, 0x54, 11, 32, 1024, RDNA3_5, 65536},
    {"gfx1200", 0x48, 0x59, 12, 32, 1536, RDNA4, 65536},
    {"gfx1201", 0x4e, 0x59, 12, 32, 1536, RDNA4, 65536},
};

const Processor *processor_named(const char *name, size_t length) {
    for (size_t i = 0; i < sizeof processors / sizeof *processors; i++)
        if (strlen(processors[i].name) == length && memcmp(processors[i].name, name, length) == 0)
            return &processors[i];
    return NULL;
}
