// tex and tld4 in full, for the fetches that a kernel cannot make with one load of its own
// (codegen/textures/emit_texture.c).
//
// All lanes that call at once have the same texture and the same `how`, so the descriptor is in scalar
// registers, and a test of it is a scalar branch. A caller needs as many registers as these functions use, so
// they filter one channel at a time.
#include "codegen/services/footprint.h"
#include "codegen/services/texture_call.h"

typedef struct Request {
    uint32_t sampling;
    unsigned channels; // how many to give; for tld4, which one
    Floats at;
    uint32_t layer;
    uint32_t offset; // three signed bytes
} Request;

INLINE Texture texture_of(uint64_t handle) {
    uint32_t low = __builtin_amdgcn_readfirstlane((uint32_t)handle);
    return (Texture)((uint64_t)__builtin_amdgcn_readfirstlane((uint32_t)(handle >> 32)) << 32 | low);
}

// Where a request falls in one level.
typedef struct Place {
    Level level;
    Span x, y, z;
    int32_t face;
} Place;

INLINE bool is_seamless(const Request *request, Geometry geometry) {
    return geometry == GEOMETRY_CUBES && request->sampling & SAMPLE_SEAMLESS &&
           request->sampling & SAMPLE_LINEAR;
}

INLINE Place place_of(Texture texture, Geometry geometry, const Request *request, uint32_t level) {
    Place place = {.level = level_of(texture, geometry, level)};
    Integers offset = {(int8_t)request->offset, (int8_t)(request->offset >> 8),
                       (int8_t)(request->offset >> 16)};
    uint32_t sampling = request->sampling;
    float x = request->at.x, y = request->at.y;
    place.z.at[0] = MIN(request->layer, texture->last[2]);
    if (geometry == GEOMETRY_VOLUME)
        place.z = span_of(&place.level, sampling, 2, request->at.z, offset.z);
    if (geometry == GEOMETRY_CUBES) {
        place.face = project(onto_cube(request->at), &x, &y);
        place.z.at[0] = place.z.at[0] * CUBE_FACES + place.face;
        // Rounded down first, so that the sums are exact.
        x = __builtin_floorf(tidied(x) * 0x1p23F) * 0x1p-24F + 0.5F;
        y = __builtin_floorf(tidied(y) * 0x1p23F) * 0x1p-24F + 0.5F;
    }
    if (is_seamless(request, geometry)) {
        place.x = raw_span(&place.level, sampling, 0, x);
        place.y = raw_span(&place.level, sampling, 1, y);
    } else {
        place.x = span_of(&place.level, sampling, 0, x, offset.x);
        place.y = span_of(&place.level, sampling, 1, y, offset.y);
    }
    return place;
}

// Gives the corner that has no texel, or CORNERS.
INLINE unsigned locate_quad(Texture texture, Geometry geometry, const Request *request, const Place *place,
                            int32_t z, Quad *quad) {
    if (is_seamless(request, geometry))
        return locate_across_seams(texture, &place->level, place->x, place->y, place->face, z - place->face,
                                   quad->addresses);
    locate_corners(texture, request->sampling, &place->level, place->x, place->y, z, CORNERS,
                   quad->addresses);
    return CORNERS;
}

INLINE unsigned slices_of(Geometry geometry) {
    return geometry == GEOMETRY_VOLUME ? 2 : 1;
}

#define EACH_SLICE ROLLED for (unsigned slice = 0; slice < slices_of(geometry); slice++)

// A level's quads have weights that come to `whole`.
INLINE Quad quad_of(Texture texture, Geometry geometry, const Request *request, const Place *place,
                    int32_t whole, unsigned slice) {
    Quad quad = {0};
    int32_t far = geometry == GEOMETRY_VOLUME ? share_of(whole, place->z.weight, false) : 0;
    unsigned missing =
        locate_quad(texture, geometry, request, place, slice ? place->z.at[1] : place->z.at[0], &quad);
    weigh_corners(&quad, slice ? far : whole - far, place->x.weight, place->y.weight);
    if (missing < CORNERS)
        share_missing_corner(&quad, missing);
    if (!whole || (slice && !place->z.weight))
        quad.touched = 0;
    return quad;
}

// A volume's two quads would take too many registers to keep for all channels.
INLINE Quad level_quad(Texture texture, Geometry geometry, const Request *request, Place *place,
                       unsigned slice) {
    if (geometry == GEOMETRY_VOLUME) {
    UNROLLED for (unsigned i = 0; i < 2; i++) {
            FORGET(place->x.at[i]);
            FORGET(place->y.at[i]);
        }
        FORGET(place->z.weight);
    }
    return quad_of(texture, geometry, request, place, WEIGHT_ONE, slice);
}

// From the last to the first, so that each is pushed in front of those after it.
#define EACH_CHANNEL ROLLED for (unsigned channel = request->channels; channel--;)

INLINE uint32_t filter_in_level(Texture texture, Geometry geometry, const Request *request, Place *place,
                                unsigned channel) {
    Blend blend = EMPTY_BLEND;
    EACH_SLICE {
        Quad quad = level_quad(texture, geometry, request, place, slice);
        blend_quad(&blend, texture, &quad, channel, !slice);
    }
    return finish_blend(&blend, texture, channel);
}

INLINE Words nearest_texel(Texture texture, const Request *request, const Place *place) {
    uint64_t address;
    locate_corners(texture, request->sampling, &place->level, place->x, place->y, place->z.at[0], 1,
                   &address);
    return unfiltered(texture, request->channels, address);
}

INLINE Words sample_level(Texture texture, Geometry geometry, const Request *request, uint32_t level) {
    Place place = place_of(texture, geometry, request, level);
    if (!(request->sampling & SAMPLE_LINEAR))
        return nearest_texel(texture, request, &place);
    Words result = 0;
    EACH_CHANNEL result = pushed(filter_in_level(texture, geometry, request, &place, channel), result);
    return result;
}

INLINE uint32_t filter_between_levels(Texture texture, Geometry geometry, const Request *request,
                                      int32_t detail, unsigned channel) {
    Blend blend = EMPTY_BLEND;
    ROLLED for (unsigned step = 0; step < 2 * slices_of(geometry); step++) {
        Request again = *request;
        FORGET(again.at);
        FORGET(again.offset);
        FORGET(detail);
        again.sampling = hidden(again.sampling);
        texture = afresh(texture);
        unsigned is_coarse = step / slices_of(geometry);
        int32_t weight = detail & (WEIGHT_ONE - 1);
        Place place = place_of(texture, geometry, &again,
                               MIN((detail >> WEIGHT_BITS) + is_coarse, texture->last_level));
        Quad quad = quad_of(texture, geometry, &again, &place, is_coarse ? weight : WEIGHT_ONE - weight,
                            step % slices_of(geometry));
        blend_quad(&blend, texture, &quad, channel, !step);
    }
    return finish_blend(&blend, texture, channel);
}

// The quick ways give the same as the above, with fewer tests: see QUICK_POINT.

INLINE Place quick_place(Texture texture, Geometry geometry, const Request *request, uint32_t filter) {
    static const uint32_t ways[] = {ADDRESS_CLAMP * EVERY_AXIS,
                                    ADDRESS_BORDER * EVERY_AXIS,
                                    ADDRESS_CLAMP * EVERY_AXIS | SAMPLE_NORMALISED,
                                    ADDRESS_BORDER * EVERY_AXIS | SAMPLE_NORMALISED,
                                    ADDRESS_WRAP * EVERY_AXIS | SAMPLE_NORMALISED,
                                    ADDRESS_MIRROR * EVERY_AXIS | SAMPLE_NORMALISED};
    Place place = {.level = first_level(texture), .z.at[0] = MIN(request->layer, texture->last[2])};
    uint32_t way = request->sampling & (SAMPLE_NORMALISED | (SAMPLE_LINEAR - 1));
    UNROLLED for (unsigned i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (hidden(way) != ways[i])
            continue;
        place.x = near_span(place.level, ways[i] | filter, 0, request->at.x);
        place.y = near_span(place.level, ways[i] | filter, 1, request->at.y);
        if (geometry == GEOMETRY_VOLUME)
            place.z = near_span(place.level, ways[i] | filter, 2, request->at.z);
    }
    return place;
}

INLINE Words filter_bytes(Texture texture, Geometry geometry, const Request *request, Place *place) {
    TwoWords sums = 0;
    EACH_SLICE {
        Quad quad = level_quad(texture, geometry, request, place, slice);
        blend_bytes(&sums, texture, &quad);
    }
    return finish_bytes(sums, request->channels);
}

INLINE uint32_t filter_singles(Texture texture, Geometry geometry, const Request *request, Place *place,
                               unsigned channel) {
    Blend blend = EMPTY_BLEND;
    EACH_SLICE {
        Quad quad = level_quad(texture, geometry, request, place, slice);
        uint32_t raw[CORNERS];
        load_corners(32, quad.addresses, channel * sizeof(float), raw);
        blend_floats(&blend, texture, 32, &quad, raw, !slice);
    }
    return finish_floats(&blend, 32);
}

INLINE Words sample_quickly(Texture texture, Geometry geometry, const Request *request, uint32_t ways) {
    if (ways & QUICK_POINT) {
        Place place = quick_place(texture, geometry, request, 0);
        return nearest_texel(texture, request, &place);
    }
    Place place = quick_place(texture, geometry, request, SAMPLE_LINEAR);
    if (ways & QUICK_BYTES)
        return filter_bytes(texture, geometry, request, &place);
    Words result = 0;
    EACH_CHANNEL result = pushed(filter_singles(texture, geometry, request, &place, channel), result);
    return result;
}

// `detail` is a level with WEIGHT_BITS of fraction.
INLINE Words sample(Texture texture, Geometry geometry, Request *request, int32_t detail) {
    request->channels = MIN(request->channels, texture->channels);
    if (geometry != GEOMETRY_CUBES && texture->quick && request->sampling & HOW_PLAIN)
        return sample_quickly(texture, geometry, request, texture->quick);
    detail = MAX(MIN(detail, texture->greatest_level), texture->least_level);
    if (!(request->sampling & SAMPLE_BETWEEN_LEVELS))
        return sample_level(texture, geometry, request, (detail + WEIGHT_ONE / 2) >> WEIGHT_BITS);
    Words result = 0;
    EACH_CHANNEL result = pushed(filter_between_levels(texture, geometry, request, detail, channel), result);
    return result;
}

// Each texel goes through the filter alone, which shows in subnormals, NaNs and signed bytes.
INLINE Words gather(Texture texture, Geometry geometry, Request *request) {
    unsigned channel = request->channels;
    if (channel >= texture->channels)
        return 0;
    request->sampling |= SAMPLE_LINEAR;
    Place place = place_of(texture, geometry, request, 0);
    Quad quad = {0};
    unsigned missing = locate_quad(texture, geometry, request, &place, place.z.at[0], &quad);
    Words corners = 0;
    ROLLED for (unsigned corner = 0; corner < CORNERS; corner++) {
        EACH_CORNER quad.weights[i] = i == corner ? WEIGHT_ONE : 0;
        quad.touched = 1 << corner;
        if (missing < CORNERS)
            share_missing_corner(&quad, missing);
        Blend blend = EMPTY_BLEND;
        blend_quad(&blend, texture, &quad, channel, true);
        corners = pushed(finish_blend(&blend, texture, channel), corners);
    }
    return corners.yxzw; // anticlockwise from the start of the second row
}

// A fetch gives zeros unless the texture has the instruction's geometry.
INLINE bool has_geometry(Texture texture, uint32_t how) {
    return texture->geometry == (how >> HOW_GEOMETRY_SHIFT & 0xf);
}

#define SAMPLER(name, result)                                                                                \
    Words name(uint64_t handle, uint32_t how, float x, float y, float z, uint32_t layer, uint32_t offset,    \
               __attribute__((unused)) int32_t detail) {                                                     \
        Texture texture = texture_of(handle);                                                                \
        how = __builtin_amdgcn_readfirstlane(how);                                                           \
        Request request = {how, how >> HOW_CHANNELS_SHIFT, {x, y, z}, layer, offset};                        \
        return has_geometry(texture, how) ? result : 0;                                                      \
    }
SAMPLER(sample_planes, sample(texture, GEOMETRY_PLANES, &request, detail))
SAMPLER(sample_volume, sample(texture, GEOMETRY_VOLUME, &request, detail))
SAMPLER(sample_cubes, sample(texture, GEOMETRY_CUBES, &request, detail))
SAMPLER(gather_planes, gather(texture, GEOMETRY_PLANES, &request))
SAMPLER(gather_cubes, gather(texture, GEOMETRY_CUBES, &request))

// Integer coordinates know no address mode, filter or border: a texel that is not there is zeros,
// unless `how` says to clamp.
Words fetch_texel(uint64_t handle, uint32_t how, int32_t x, int32_t y, int32_t z, uint32_t number) {
    Texture texture = texture_of(handle);
    how = __builtin_amdgcn_readfirstlane(how);
    if (!has_geometry(texture, how) || number > texture->last_level)
        return 0;
    Level level = level_of(texture, texture->geometry, number);
    Integers given = {x, y, z}, at = CLAMP(given, (Integers)0, level.size - 1);
    if (at.x < 0 || (!(how & HOW_CLAMPED) && __builtin_reduce_or(at ^ given)))
        return 0;
    return unfiltered(texture, MIN(how >> HOW_CHANNELS_SHIFT, texture->channels),
                      texel_address(texture, &level, at.x, at.y, at.z));
}

// The texture unit's estimate of a vector's length.
INLINE float rough_length(Floats vector) {
    Floats size = __builtin_elementwise_abs(vector);
    return MAX(MAX(size.x, size.y), size.z) + __builtin_amdgcn_fmed3f(size.x, size.y, size.z) * (11.0F / 32) +
           MIN(MIN(size.x, size.y), size.z) * 0.25F;
}

// Keeps ten bits of each.
INLINE Floats first_bits(Floats vector) {
    UNROLLED for (unsigned i = 0; i < 3; i++) vector[i] =
        float_from_bits(FLOAT_BITS(tidied(vector[i])) & ~0x3fffU);
    return vector;
}

// A level of detail, from gradients. The longest of a pixel's sides and scaled diagonals decides.
int32_t gradient_level(uint64_t handle, uint32_t geometry, Floats at, Floats across, Floats down) {
    Texture texture = (Texture)handle;
    Floats size = (Floats){texture->last[0], texture->last[1], texture->last[2]} + 1;
    // For these two, NVIDIA works out the neighbouring pixels' coordinates, and the hardware their
    // differences.
    if (geometry == GEOMETRY_VOLUME) {
        across = at + across - at;
        down = at + down - at;
    } else if (geometry == GEOMETRY_CUBES) {
        across = onto_cube(at + across) - onto_cube(at);
        down = onto_cube(at + down) - onto_cube(at);
        size = size.x / 2;
    }
    across = first_bits(across) * size;
    down = first_bits(down) * size;
    float length = MAX(MAX(rough_length(across), rough_length(down)),
                       MAX(rough_length(across + down), rough_length(across - down)) * (11.0F / 16));
    // The logarithm is of the middle of the range that eight bits of the length leave.
    float cut = float_from_bits((FLOAT_BITS(MIN(tidied(length), 0x1p64F)) & 0x7fff8000) | 0x4000);
    float level = __builtin_amdgcn_logf(cut) * WEIGHT_ONE + 0.5F;
    bool is_power_of_two = !(FLOAT_BITS(cut) & 0x7f8000);
    return (int32_t)__builtin_floorf(MAX(level, -64.0F * WEIGHT_ONE)) - is_power_of_two + texture->level_bias;
}

// sust.p, whose address is that of a texel.
void store_texel(uint64_t handle, uint64_t address, Words values) {
    Texture surface = (Texture)handle;
    unsigned bits = surface->channel_bits, shift = surface->texel_shift;
    uint64_t packed = 0;
    Words rest = values;
    ROLLED for (unsigned channel = 0; bits < 32 && channel < surface->channels; channel++) {
        packed |= (uint64_t)encode_channel(rest.x, surface->channel_type, bits_of_channel(bits, channel))
                  << channel * bits;
        rest = rest.yzww;
    }
    if (bits < 32)
        values.xy = __builtin_bit_cast(TwoWords, packed);
    if (shift == 0)
        *(GLOBAL uint8_t *)address = (uint8_t)values.x;
    else if (shift == 1)
        *(GLOBAL uint16_t *)address = (uint16_t)values.x;
    else if (shift == 2)
        *(GLOBAL uint32_t *)address = values.x;
    else if (shift == 3)
        *(GLOBAL TwoWords *)address = values.xy;
    else
        *(GLOBAL Words *)address = values;
}
