// CUDA arrays, plain and mipmapped: device memory with no gaps between rows, slices or layers.
#pragma once

#include "runtime_stub/memory/memory.h"
#include "runtime_stub/memory/transfer.h"
#include "runtime_stub/textures/texel_format.h"

// The same in both APIs.
enum { ARRAY_LAYERED = 1, ARRAY_SURFACE = 2, ARRAY_CUBEMAP = 4, ARRAY_GATHER = 8 };
enum { CUBE_FACES = 6 };

// CUDA_ARRAY3D_DESCRIPTOR. A dimension that the array lacks is zero. Layers and faces count as depth.
typedef struct ArrayShape {
    size_t width, height, depth;
    TexelFormat format;
    unsigned flags;
} ArrayShape;

typedef struct Array {
    Object object;
    ArrayShape shape;
    char *base;
    Allocation *memory; // NULL for a level of a mipmap
} Array;

typedef struct Mipmap {
    Object object;
    Allocation *memory;
    unsigned level_count;
    Array *levels[MAX_MIPMAP_LEVELS];
} Mipmap;

extern const ObjectKind array_kind, mipmap_kind;

// These take a shape that has been checked. The number of levels is clamped to what the shape can have.
Status array_new(Context *context, const ArrayShape *shape, Array **array);
Status mipmap_new(Context *context, const ArrayShape *shape, unsigned level_count, Mipmap **result);

static inline bool is_volume(const ArrayShape *shape) {
    return shape->depth && !(shape->flags & (ARRAY_LAYERED | ARRAY_CUBEMAP));
}

ArrayShape shape_of_level(const ArrayShape *shape, unsigned level);
// In bytes, rows and slices.
Extent array_extent(const ArrayShape *shape);
// The part of the array that starts at `corner`, if `extent` fits there.
Status array_region(const Array *array, Extent corner, Extent extent, Pitched *region);
