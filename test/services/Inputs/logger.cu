// The other file of calls.cu.
#include <cstdio>
#include <new>

__device__ int log_copy(const char *text, int number) {
    char *copy = new char[16];
    for (int i = 0; (copy[i] = text[i]); i++) {
    }
    int result = printf("a copy of %s %d\n", copy, number);
    delete[] copy;
    return result;
}
