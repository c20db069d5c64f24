// Which of a program's CUDA calls our runtime answers with "not supported".
#pragma once

#include "frontend/elf_file.h"

Strings unsupported_calls(Arena *arena, const ElfFile *file);
