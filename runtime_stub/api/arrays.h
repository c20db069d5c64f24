// What the API functions for arrays, their copies and textures share.
#pragma once

#include "runtime_stub/api/copies.h"
#include "runtime_stub/textures/array.h"

// CUDA_ARRAY_DESCRIPTOR.
typedef struct FlatShape {
    size_t width, height;
    TexelFormat format;
} FlatShape;

// Where a side is an array, the runtime API counts its x, and the copy's width, in texels. This makes them
// bytes.
Status count_in_bytes(RuntimeCopy3D *copy);
