// A chain of library calls on each element: sin times sin, then cos, then pow.
extern "C" __global__ void vector_chain(const float *a, const float *b, float *result, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        float x = cosf(sinf(a[i]) * sinf(b[i]));
        result[i] = powf(x, x);
    }
}
