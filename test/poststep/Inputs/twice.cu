__device__ int factor = 2;

__device__ int twice(int value) {
    return 2 * value;
}
