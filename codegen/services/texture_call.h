// How a kernel tells the texture functions what its instruction asks.
#pragma once

// Their argument `how` is TextureDescriptor.sampling with these.
enum {
    HOW_GEOMETRY_SHIFT = 16, // four bits: the instruction's Geometry
    HOW_PLAIN = 1 << 20,     // it has neither offsets nor a sampler
    HOW_CLAMPED = 1 << 21,   // it has integer coordinates, and names a level
    HOW_CHANNELS_SHIFT = 24, // how many it uses or, for tld4, the one that it gathers
};
