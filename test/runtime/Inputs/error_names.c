// Prints the runtime API's name for each error code.
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void) {
    for (int code = -1; code <= cudaErrorApiFailureBase; code++)
        printf("%d %s\n", code, cudaGetErrorName((cudaError_t)code));
}
