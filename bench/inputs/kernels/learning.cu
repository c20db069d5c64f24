// Kernels of neural networks. The comments give launches, as in the execution tests.
#include <cuda_fp16.h>

__device__ float warp_sum(float value) {
    for (int mask = 16; mask; mask /= 2)
        value += __shfl_xor_sync(~0u, value, mask);
    return value;
}

// LAUNCH: saxpy grid=8 block=256
// ARG: y = f32[2000] uniform(-1, 1)
// ARG: x = f32[2000] uniform(-1, 1)
// ARG: a = f32 1.5
// ARG: n = s32 2000
extern "C" __global__ void saxpy(float *y, const float *x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

// LAUNCH: bias_gelu grid=4 block=128
// ARG: data = f32[8192] uniform(-4, 4)
// ARG: bias = f32[96] uniform(-1, 1)
// ARG: width = s32 96
// ARG: n = u64 8192
extern "C" __global__ void bias_gelu(float *data, const float *__restrict__ bias, int width, size_t n) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
        float x = data[i] + bias[i % width];
        data[i] = 0.5f * x * (1.0f + tanhf(0.79788456f * (x + 0.044715f * x * x * x)));
    }
}

// LAUNCH: rms_norm grid=8 block=128
// ARG: out = f32[8192]
// ARG: in = f32[8192] uniform(-2, 2)
// ARG: weights = f32[1024] uniform(0, 2)
// ARG: quads = s32 256
extern "C" __global__ void rms_norm(float4 *out, const float4 *in, const float4 *weights, int quads) {
    __shared__ float partial[32];
    in += blockIdx.x * quads, out += blockIdx.x * quads;
    float sum = 0;
    for (int i = threadIdx.x; i < quads; i += blockDim.x)
        sum += in[i].x * in[i].x + in[i].y * in[i].y + in[i].z * in[i].z + in[i].w * in[i].w;
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    sum = warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : 0);
    float scale = rsqrtf(sum / (4 * quads) + 1e-6f);
    for (int i = threadIdx.x; i < quads; i += blockDim.x) {
        float4 v = in[i], w = weights[i];
        out[i] = {v.x * w.x * scale, v.y * w.y * scale, v.z * w.z * scale, v.w * w.w * scale};
    }
}

// LAUNCH: adam grid=8 block=256
// ARG: weights = f32[2048] uniform(-1, 1)
// ARG: mean = f32[2048] uniform(-1, 1)
// ARG: variance = f32[2048] uniform(0, 1)
// ARG: gradient = f32[2048] uniform(-1, 1)
// ARG: step = s32 7
extern "C" __global__ void adam(float *weights, float *mean, float *variance, const float *gradient,
                                int step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float g = gradient[i], m = mean[i] = 0.9f * mean[i] + 0.1f * g;
    float v = variance[i] = 0.999f * variance[i] + 0.001f * g * g;
    weights[i] -= 0.01f * (m / (1 - powf(0.9f, step))) / (sqrtf(v / (1 - powf(0.999f, step))) + 1e-8f);
}

// LAUNCH: lstm_cell grid=2,4 block=128
// ARG: cell = f32[1024] uniform(-1, 1)
// ARG: hidden = f32[1024]
// ARG: gates = f32[4096] uniform(-3, 3)
// ARG: size = s32 256
extern "C" __global__ void lstm_cell(float *cell, float *hidden, const float *gates, int size) {
    int unit = blockIdx.x * blockDim.x + threadIdx.x, at = blockIdx.y * size + unit;
    auto sigmoid = [&](int gate) { return 1 / (1 + expf(-gates[(4 * blockIdx.y + gate) * size + unit])); };
    float c = sigmoid(1) * cell[at] + sigmoid(0) * tanhf(gates[(4 * blockIdx.y + 2) * size + unit]);
    cell[at] = c;
    hidden[at] = sigmoid(3) * tanhf(c);
}

// LAUNCH: attention grid=2 block=64
// ARG: out = f32[2048]
// ARG: q = f32[2048] uniform(-1, 1)
// ARG: k = f32[2048] uniform(-1, 1)
// ARG: v = f32[2048] uniform(-1, 1)
// ARG: length = s32 128
extern "C" __global__ void attention(float *out, const float *q, const float *k, const float *v, int length) {
    const int D = 16;
    __shared__ float keys[64][D], values[64][D];
    int row = blockIdx.x * 64 + threadIdx.x;
    float query[D], sum[D] = {}, top = -1e30f, total = 0;
    for (int d = 0; d < D; d++)
        query[d] = q[row * D + d];
    for (int first = 0; first < length; first += 64) {
        __syncthreads();
        for (int d = 0; d < D; d++) {
            keys[threadIdx.x][d] = k[(first + threadIdx.x) * D + d];
            values[threadIdx.x][d] = v[(first + threadIdx.x) * D + d];
        }
        __syncthreads();
        for (int j = 0; j < 64; j++) {
            float score = 0;
            for (int d = 0; d < D; d++)
                score += query[d] * keys[j][d];
            float next = fmaxf(top, score), decay = __expf(top - next), weight = __expf(score - next);
            top = next, total = total * decay + weight;
            for (int d = 0; d < D; d++)
                sum[d] = sum[d] * decay + weight * values[j][d];
        }
    }
    for (int d = 0; d < D; d++)
        out[row * D + d] = sum[d] / total;
}

// LAUNCH: gemv_4bit grid=4 block=32,4
// ARG: out = f32[16]
// ARG: weights = u32[2048] random()
// ARG: scales = f16[512] uniform(0, 0.1)
// ARG: x = f16[1024] uniform(-1, 1)
// ARG: words = s32 128
extern "C" __global__ void gemv_4bit(float *out, const unsigned *weights, const __half *scales,
                                     const __half2 *x, int words) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int i = threadIdx.x; i < words; i += 32) {
        unsigned word = weights[row * words + i];
        float part = 0;
        for (int j = 0; j < 4; j++, word >>= 8) {
            float2 pair = __half22float2(x[4 * i + j]);
            part += pair.x * ((int)(word & 15) - 8) + pair.y * ((int)(word >> 4 & 15) - 8);
        }
        sum += part * __half2float(scales[(row * words + i) / 4]);
    }
    sum = warp_sum(sum);
    if (!threadIdx.x)
        out[row] = sum;
}

// LAUNCH: max_pool grid=6 block=192
// ARG: out = f32[1152]
// ARG: in = f32[4608] uniform(-1, 1)
// ARG: width = s32 24
// ARG: height = s32 24
// ARG: window = s32 3
extern "C" __global__ void max_pool(float *out, const float *in, int width, int height, int window) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int x = i % (width / 2) * 2, y = i / (width / 2) % (height / 2) * 2,
        plane = i / (width / 2) / (height / 2);
    float best = -INFINITY;
    for (int v = y; v < min(y + window, height); v++)
        for (int u = x; u < min(x + window, width); u++)
            best = fmaxf(best, in[(plane * height + v) * width + u]);
    out[i] = best;
}
