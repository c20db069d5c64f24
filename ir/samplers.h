// The properties that a .samplerref's initialiser may set. Variable.initial has a byte for each.
#pragma once

enum { SAMPLER_ADDRESS_MODES, SAMPLER_FILTER = 3, SAMPLER_UNNORMALISED, SAMPLER_PROPERTIES };
enum { MAX_SAMPLER_VALUES = 5 };

typedef struct SamplerProperty {
    const char *name;
    const char *values[MAX_SAMPLER_VALUES]; // by number; NULL for one that is not supported
} SamplerProperty;

#define ADDRESS_MODE_NAMES {"wrap", "mirror", NULL, "clamp_to_edge", "clamp_to_border"}

static const SamplerProperty sampler_properties[SAMPLER_PROPERTIES] = {
    {"addr_mode_0", ADDRESS_MODE_NAMES},       {"addr_mode_1", ADDRESS_MODE_NAMES},
    {"addr_mode_2", ADDRESS_MODE_NAMES},       {"filter_mode", {"nearest", "linear"}},
    {"force_unnormalized_coords", {"0", "1"}},
};
