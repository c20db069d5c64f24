// Multiplies each element by a factor and an entry of a table, through dynamic shared memory.
__constant__ int table[4] = {1, 10, 100, 1000};

extern "C" __global__ void scale(float *values, float factor, int first) {
    extern __shared__ float staged[];
    staged[threadIdx.x] = factor * (first + blockIdx.x * blockDim.x + threadIdx.x);
    __syncthreads();
    values[blockIdx.x * blockDim.x + threadIdx.x] = staged[threadIdx.x] * table[threadIdx.x];
}
