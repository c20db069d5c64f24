// Opens, runs and closes each plug-in in turn, many times.
#include <dlfcn.h>

int main(int argc, char **argv) {
    for (int round = 0; round < 20; round++) {
        void *plugin = dlopen(argv[1 + round % (argc - 1)], RTLD_NOW);
        if (((int (*)(void))dlsym(plugin, "run_library"))() || dlclose(plugin))
            return 1;
    }
}
