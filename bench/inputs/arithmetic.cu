// Keeps the simulator's vector unit busy, with floating-point and integer work and almost no memory traffic.
extern "C" __global__ void arithmetic(float *results, int rounds) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x, hash = index;
    float x = index, y = 1;
#pragma unroll 4
    for (int round = 0; round < rounds; round++) {
        x = x * 0.5f + y;
        y = y * 0.25f + 1;
        hash = (hash ^ (hash >> 7)) + round;
    }
    results[index] = x + hash;
}
