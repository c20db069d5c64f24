// What this machine's kernel drivers say about its GPUs, without starting ROCm or CUDA.
#pragma once

#include "frontend/elf_file.h"

// A path under /dev, /sys or /etc. PTX2GCN_SYSTEM_ROOT moves them all, for tests.
const char *machine_path(Arena *arena, const char *path);

// The processors of the AMD GPUs that the amdgpu driver offers for compute, such as "gfx1100".
Strings machine_amd_gpus(Arena *arena);

bool machine_has_nvidia_gpu(Arena *arena);
