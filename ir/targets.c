// The table of AMD processors, and reading a target id.
#include "ir/targets.h"

#include <stdio.h>
#include <string.h>

#include "ir/arena.h"

enum {
    GCN5 = CAN_XNACK | CAN_DPP_WAVE | CAN_MEMTIME,
    DOTS = CAN_DOT4 | CAN_DOT2_F16,
    VEGA20 = GCN5 | CAN_SRAMECC | DOTS,
    CDNA1 = VEGA20 | CAN_MFMA,
    CDNA2 = CDNA1 | CAN_MFMA_F64 | CAN_PACKED_F32 | CAN_ATOMIC_ADD_F32,
    CDNA3 = CDNA2 | CAN_MFMA_WIDE,
    RDNA = CAN_DPP_ROW_SHARE | CAN_PERMLANE16 | CAN_MODE_INSTRUCTIONS | CAN_WORKGROUP_PROCESSOR,
    RDNA1 = RDNA | CAN_XNACK | CAN_MEMTIME,
    RDNA2 = RDNA | CAN_MEMTIME | DOTS,
    RDNA3 = RDNA | CAN_ATOMIC_ADD_F32 | CAN_DOT4_MIXED | CAN_DOT2_F16 | CAN_WMMA | HAS_TRANS_USE_HAZARD,
    RDNA4 = RDNA | CAN_ATOMIC_ADD_F32 | CAN_DOT4_MIXED | CAN_DOT2_F16 | CAN_WMMA_HALVED | CAN_MINIMUM,
    KIB = 1024,
};

const Processor processors[] = {
    {"gfx900", "gcn5", "gfx9-generic", 9000, 64, 64 * KIB, GCN5},
    {"gfx902", "gcn5", "gfx9-generic", 9002, 64, 64 * KIB, GCN5},
    {"gfx904", "gcn5", "gfx9-generic", 9004, 64, 64 * KIB, GCN5},
    {"gfx906", "gcn5", "gfx9-generic", 9006, 64, 64 * KIB, VEGA20},
    {"gfx908", "cdna1", NULL, 9008, 64, 64 * KIB, CDNA1},
    {"gfx909", "gcn5", "gfx9-generic", 9009, 64, 64 * KIB, GCN5},
    {"gfx90a", "cdna2", NULL, 9010, 64, 64 * KIB, CDNA2},
    {"gfx90c", "gcn5", "gfx9-generic", 9012, 64, 64 * KIB, GCN5},
    {"gfx942", "cdna3", "gfx9-4-generic", 9402, 64, 64 * KIB, CDNA3},
    {"gfx950", "cdna4", "gfx9-4-generic", 9500, 64, 160 * KIB, CDNA3 | CAN_CONVERT_BF16},
    {"gfx1010", "rdna1", "gfx10-1-generic", 10100, 32, 64 * KIB, RDNA1},
    {"gfx1011", "rdna1", "gfx10-1-generic", 10101, 32, 64 * KIB, RDNA1 | DOTS},
    {"gfx1012", "rdna1", "gfx10-1-generic", 10102, 32, 64 * KIB, RDNA1 | DOTS},
    {"gfx1013", "rdna1", "gfx10-1-generic", 10103, 32, 64 * KIB, RDNA1},
    {"gfx1030", "rdna2", "gfx10-3-generic", 10300, 32, 64 * KIB, RDNA2},
    {"gfx1031", "rdna2", "gfx10-3-generic", 10301, 32, 64 * KIB, RDNA2},
    {"gfx1032", "rdna2", "gfx10-3-generic", 10302, 32, 64 * KIB, RDNA2},
    {"gfx1033", "rdna2", "gfx10-3-generic", 10303, 32, 64 * KIB, RDNA2},
    {"gfx1034", "rdna2", "gfx10-3-generic", 10304, 32, 64 * KIB, RDNA2},
    {"gfx1035", "rdna2", "gfx10-3-generic", 10305, 32, 64 * KIB, RDNA2},
    {"gfx1036", "rdna2", "gfx10-3-generic", 10306, 32, 64 * KIB, RDNA2},
    {"gfx1100", "rdna3", "gfx11-generic", 11000, 32, 64 * KIB, RDNA3},
    {"gfx1101", "rdna3", "gfx11-generic", 11001, 32, 64 * KIB, RDNA3},
    {"gfx1102", "rdna3", "gfx11-generic", 11002, 32, 64 * KIB, RDNA3},
    {"gfx1103", "rdna3", "gfx11-generic", 11003, 32, 64 * KIB, RDNA3},
    {"gfx1150", "rdna3.5", "gfx11-generic", 11500, 32, 64 * KIB, RDNA3},
    {"gfx1151", "rdna3.5", "gfx11-generic", 11501, 32, 64 * KIB, RDNA3},
    {"gfx1152", "rdna3.5", "gfx11-generic", 11502, 32, 64 * KIB, RDNA3},
    {"gfx1153", "rdna3.5", "gfx11-generic", 11503, 32, 64 * KIB, RDNA3},
    {"gfx1200", "rdna4", "gfx12-generic", 12000, 32, 64 * KIB, RDNA4},
    {"gfx1201", "rdna4", "gfx12-generic", 12001, 32, 64 * KIB, RDNA4},
    {"gfx9-generic", NULL, NULL, 9000, 64, 64 * KIB, GCN5},
    {"gfx9-4-generic", NULL, NULL, 9402, 64, 64 * KIB, CDNA3},
    {"gfx10-1-generic", NULL, NULL, 10100, 32, 64 * KIB, RDNA1},
    {"gfx10-3-generic", NULL, NULL, 10300, 32, 64 * KIB, RDNA2},
    {"gfx11-generic", NULL, NULL, 11003, 32, 64 * KIB, RDNA3},
    {"gfx12-generic", NULL, NULL, 12000, 32, 64 * KIB, RDNA4},
};

const size_t processor_count = COUNT_OF(processors);

static bool spells(const char *text, size_t length, const char *word) {
    return strlen(word) == length && !memcmp(text, word, length);
}

static const char *parse_feature(Target *target, const char *text, size_t length) {
    if (length < 2 || !strchr("+-", text[length - 1]))
        return "a target feature must end in + or -";
    bool is_xnack = spells(text, length - 1, "xnack");
    if (!is_xnack && !spells(text, length - 1, "sramecc"))
        return "the target features are xnack and sramecc";
    if (!target_can(target, is_xnack ? CAN_XNACK : CAN_SRAMECC))
        return "the processor does not have that target feature";
    FeatureSetting *setting = is_xnack ? &target->xnack : &target->sramecc;
    if (*setting != FEATURE_ANY)
        return "a target feature is given twice";
    *setting = text[length - 1] == '+' ? FEATURE_ON : FEATURE_OFF;
    return NULL;
}

const char *target_parse(Target *target, const char *id) {
    *target = (Target){0};
    size_t length = strcspn(id, ":");
    for (size_t i = 0; i < processor_count; i++)
        if (spells(id, length, processors[i].name))
            target->processor = &processors[i];
    if (!target->processor)
        return "unknown processor";
    while (id[length]) {
        id += length + 1;
        length = strcspn(id, ":");
        const char *problem = parse_feature(target, id, length);
        if (problem)
            return problem;
    }
    static const char *const sramecc[] = {"", ":sramecc-", ":sramecc+"};
    static const char *const xnack[] = {"", ":xnack-", ":xnack+"};
    snprintf(target->id, sizeof target->id, "%s%s%s", target->processor->name, sramecc[target->sramecc],
             xnack[target->xnack]);
    return NULL;
}
