// Reads the GPUs from sysfs and /dev.
#include "driver/machine.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *machine_path(Arena *arena, const char *path) {
    const char *root = getenv("PTX2GCN_SYSTEM_ROOT");
    return root ? arena_format(arena, "%s%s", root, path) : path;
}

// major * 10000 + minor * 100 + stepping; 0 for a CPU.
static unsigned long node_version(const char *path) {
    static const char key[] = "gfx_target_version ";
    FILE *properties = fopen(path, "re");
    if (!properties)
        return 0;
    unsigned long version = 0;
    for (char line[256]; !version && fgets(line, sizeof line, properties);)
        if (strncmp(line, key, sizeof key - 1) == 0)
            version = strtoul(line + sizeof key - 1, NULL, 10);
    fclose(properties);
    return version;
}

Strings machine_amd_gpus(Arena *arena) {
    Strings names = {0};
    glob_t nodes;
    if (glob(machine_path(arena, "/sys/class/kfd/kfd/topology/nodes/*/properties"), 0, NULL, &nodes) != 0)
        return names;
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        unsigned long version = node_version(nodes.gl_pathv[i]);
        if (version)
            PUSH(arena, names,
                 arena_format(arena, "gfx%lu%lx%lx", version / 10000, version / 100 % 100, version % 100));
    }
    globfree(&nodes);
    return names;
}

bool machine_has_nvidia_gpu(Arena *arena) {
    // Under WSL the GPU has no device file of its own.
    return access(machine_path(arena, "/dev/nvidiactl"), F_OK) == 0 ||
           access(machine_path(arena, "/usr/lib/wsl/lib/nvidia-smi"), F_OK) == 0;
}
