// Links the objects of a module's units into a code object.
#pragma once

#include "driver/files.h"

// See run_lld() for what this process may do afterwards. False after errors.
bool link_code_object(Arena *arena, const Pieces *objects, Diagnostics *diagnostics, Bytes *code_object);

// Joins the text that the units gave for --emit.
bool link_text(Arena *arena, const Pieces *units, OutputKind kind, Diagnostics *diagnostics, Bytes *text);
