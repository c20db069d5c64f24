// Writes fat binaries, which are clang offload bundles.
#pragma once

#include "driver/archs.h"
#include "driver/files.h"

// Each code object starts at a multiple of this from the bundle's start.
enum { BUNDLE_ALIGNMENT = 256 };

// `code_objects` has one for each target.
Pieces make_bundle(Arena *arena, const Targets *targets, const Bytes *code_objects);
