// Calls the library that it is linked with or, given a path, a plug-in.
#include <dlfcn.h>

int run_library(void) __attribute__((weak));

int main(int argc, char **argv) {
    return (argc > 1 ? (int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "run_library") : run_library)();
}
