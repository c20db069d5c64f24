// The words that --arch takes.
#pragma once

#include <stdio.h>

#include "ir/arena.h"
#include "ir/targets.h"

typedef ARRAY(Target) Targets;

// Adds the targets of a comma list of target ids, families, "all" and "native", each once. Reports failure.
bool add_archs(Arena *arena, const char *list, Targets *targets);

void list_archs(FILE *stream);
