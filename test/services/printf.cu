// printf's conversions and results, and strings from every space.
// RUN: %S/Inputs/check.sh %s %t %nvcc
// RUN: FLAGS=-O0 %S/Inputs/check.sh %s %t %nvcc -G
#include <cstdio>

#pragma nv_diag_suppress 181, 224, 225, 226, 269

#define SHOW(...) printf(" => %d\n", printf(__VA_ARGS__))

__global__ void conversions(double zero) {
    SHOW("plain");
    SHOW("100%% of %d%%", 7);
    SHOW("%d %i %u %o %x %X", -1, -2, -3, 8, 0xabc, 0xabc);
    SHOW("[%5d] [%-5d] [%05d] [%+d] [% d] [%.3d] [%#o] [%#x]", 1, 2, 3, 4, 5, 6, 8, 255);
    SHOW("%hd %hu %hx %d", 70000, -1, 0x12345, 4);
    SHOW("%d %ld %d %lld %lu %llx", 1, -2L, 3, -1LL << 40, ~0UL, 1ULL << 63);
    SHOW("%c%c [%3c] [%-3c]", 'a', 256 + 'b', 'c', 'd');
    SHOW("%p %p [%8p]", (void *)0x123456789abc, (void *)0, (void *)16);
    SHOW("%f %e %E %g %G %a %A %lf", 1.5f, 1.5, 1.5, 1e-10, 1e-10, 1.5, 1.5, 0.1);
    SHOW("[%10.3f] [%-10.0e] [%+g] [%#g] [%08.2f] %.17g", 3.14159, 12345.0, 2.0, 2.0, -1.5, 0.1);
    SHOW("%f %f %f", 1 / zero, -1 / zero, -zero);
    SHOW("[%*d] [%-*d] [%*d] [%*.2f] [%*s]", 4, 1, 4, 2, -4, 3, 7, 1.0, 4, "ab");
    SHOW("[%s] [%5s] [%-5s] [%.2s] [%.0s] [%s] [%s]", "abc", "abc", "abc", "abc", "abc", "", "100%d");
    const char *null = zero ? "" : nullptr;
    SHOW("%s|%d", null, 7);
    SHOW("%10s|%.3s|%d", null, null, 7);
    SHOW(null);
    SHOW("%F|%d", 1.5, 7);
    SHOW("%y|%d", 1, 7);
    SHOW("%5%|%d", 1, 7);
    SHOW("tail %");
    SHOW("%d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d", 1,
         2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
         29, 30, 31, 32);
}

__device__ char in_global[] = "global";
__constant__ char in_constant[] = "constant";

__global__ void spaces(const char *in_managed, char digit) {
    __shared__ char in_shared[8];
    char in_local[] = "local?", format[] = "format %d from local memory\n";
    memcpy(in_shared, "shared", sizeof "shared");
    in_local[5] = digit;
    printf("%s %s %s %s %s\n", in_global, in_constant, in_shared, in_local, in_managed);
    format[8] = digit == '1' ? 'x' : 'd';
    printf(format, 255);
}

// Each lane has a format and a string of another length.
__global__ void lanes() {
    const char *formats[] = {"%d: %s\n", "lane %d says [%12s]\n", "%#x%.3s\n"};
    if (threadIdx.x % 5)
        printf(formats[threadIdx.x % 3], threadIdx.x, "abcdefghijklmnop" + threadIdx.x % 17);
}

int main() {
    char *managed;
    cudaMallocManaged(&managed, 8);
    strcpy(managed, "managed");
    conversions<<<1, 1>>>(0);
    spaces<<<1, 1>>>(managed, '1');
    lanes<<<1, 20>>>();
    return cudaDeviceSynchronize();
}
