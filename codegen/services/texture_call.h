// How a kernel tells the texture functions what its instruction asks.
#pragma once

// Their argument `how` is TextureDescriptor.sampling, with a byte for the instruction's Geometry and a byte
// for the number of channels that it uses or, for tld4, the one that it gathers.
enum { HOW_GEOMETRY_SHIFT = 16, HOW_CHANNELS_SHIFT = 24 };
// With integer coordinates there is no `sampling`. They are clamped if the instruction names a level.
enum { HOW_CLAMPED = 1 };
