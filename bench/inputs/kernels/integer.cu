// Kernels on images, text, graphs and ciphers. The comments give launches, as in the execution tests.
#include <stdint.h>

// LAUNCH: sobel grid=4,4 block=16,8
// ARG: out = u8[2048]
// ARG: in = u8[2048] random()
// ARG: width = s32 64
// ARG: height = s32 32
extern "C" __global__ void sobel(uint8_t *out, const uint8_t *in, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    auto at = [&](int u, int v) {
        return in[min(max(y + v, 0), height - 1) * width + min(max(x + u, 0), width - 1)];
    };
    int across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    int down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    out[y * width + x] = min(abs(across) + abs(down), 255);
}

// LAUNCH: resize grid=4,4 block=16,8
// ARG: out = u8[8192]
// ARG: in = u8[8192] random()
// ARG: width = s32 64
// ARG: scale = f32 0.75
extern "C" __global__ void resize(uchar4 *out, const uchar4 *in, int width, float scale) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int u = x * scale, v = y * scale;
    float s = x * scale - u, t = y * scale - v;
    uchar4 a = in[v * width + u], b = in[v * width + u + 1], c = in[(v + 1) * width + u],
           d = in[(v + 1) * width + u + 1];
    auto mix = [&](float p, float q, float r, float w) {
        return (uint8_t)((p + s * (q - p)) * (1 - t) + (r + s * (w - r)) * t + 0.5f);
    };
    out[y * width + x] = {mix(a.x, b.x, c.x, d.x), mix(a.y, b.y, c.y, d.y), mix(a.z, b.z, c.z, d.z), 255};
}

// LAUNCH: game_of_life grid=2,4 block=32,8
// ARG: next = u8[2048]
// ARG: now = u8[2048] randint(0, 1)
extern "C" __global__ void game_of_life(uint8_t *next, const uint8_t *now) {
    __shared__ uint8_t tile[10][34];
    for (int i = threadIdx.y * 32 + threadIdx.x; i < 340; i += 256)
        tile[i / 34][i % 34] =
            now[(blockIdx.y * 8 + i / 34 + 31) % 32 * 64 + (blockIdx.x * 32 + i % 34 + 63) % 64];
    __syncthreads();
    int alive = tile[threadIdx.y + 1][threadIdx.x + 1], around = -alive;
    for (int i = 0; i < 9; i++)
        around += tile[threadIdx.y + i / 3][threadIdx.x + i % 3];
    next[(blockIdx.y * 8 + threadIdx.y) * 64 + blockIdx.x * 32 + threadIdx.x] =
        around == 3 || (alive && around == 2);
}

// LAUNCH: chacha grid=2 block=64
// ARG: out = u32[2048]
// ARG: key = u32[16] random()
extern "C" __global__ void chacha(uint32_t *out, const uint32_t *key) {
    uint32_t block = blockIdx.x * blockDim.x + threadIdx.x, x[16];
    for (int i = 0; i < 16; i++)
        x[i] = i == 12 ? block : key[i];
    auto mix = [&](int a, int b, int c, int bits) {
        x[c] ^= x[a] += x[b];
        x[c] = x[c] << bits | x[c] >> (32 - bits);
    };
    for (int round = 0; round < 10; round++)
#pragma unroll
        for (int i = 0; i < 8; i++) {
            int a = i % 4, b = 4 + (i + i / 4) % 4, c = 8 + (i + i / 4 * 2) % 4, d = 12 + (i + i / 4 * 3) % 4;
            mix(a, b, d, 16), mix(c, d, b, 12), mix(a, b, d, 8), mix(c, d, b, 7);
        }
    for (int i = 0; i < 16; i++)
        out[16 * block + i] = x[i] + key[i];
}

// LAUNCH: crc32 grid=2 block=256
// ARG: out = u32[512]
// ARG: text = u8[32768] random()
// ARG: length = s32 64
extern "C" __global__ void crc32(uint32_t *out, const uint8_t *text, int length) {
    __shared__ uint32_t table[256];
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, crc = threadIdx.x;
    for (int bit = 0; bit < 8; bit++)
        crc = crc & 1 ? 0xedb88320 ^ crc >> 1 : crc >> 1;
    table[threadIdx.x] = crc;
    __syncthreads();
    crc = ~0u;
    for (int j = 0; j < length; j++)
        crc = table[(crc ^ text[i * length + j]) & 255] ^ crc >> 8;
    out[i] = ~crc;
}

// LAUNCH: modular_power grid=2 block=64
// ARG: values = u64[128] randint(2, 2**31)
// ARG: exponent = u32 1000003
// ARG: modulus = u64 4294967291
extern "C" __global__ void modular_power(unsigned long long *values, unsigned exponent,
                                         unsigned long long modulus) {
    unsigned long long &value = values[blockIdx.x * blockDim.x + threadIdx.x], square = value, result = 1;
    for (; exponent; exponent /= 2, square = square * square % modulus)
        if (exponent & 1)
            result = result * square % modulus;
    value = result;
}

// LAUNCH: breadth_first grid=4 block=128
// ARG: depths = s32[512] choice([1, 2, 99])
// ARG: changes = u32[1]
// ARG: starts = s32[513] i * 6 + (i % 5 if i < 512 else 0)
// ARG: targets = s32[3072] randint(0, 511)
// ARG: depth = s32 2
extern "C" __global__ void breadth_first(int *depths, unsigned *changes, const int *starts,
                                         const int *targets, int depth) {
    int node = blockIdx.x * blockDim.x + threadIdx.x;
    if (depths[node] == depth)
        for (int edge = starts[node]; edge < starts[node + 1]; edge++)
            if (atomicMin(&depths[targets[edge]], depth + 1) > depth + 1)
                atomicAdd(changes, 1);
}

// LAUNCH: binary_search grid=4 block=128
// ARG: queries = s32[512] randint(0, 12000)
// ARG: sorted = s32[4000] 3 * i
// ARG: n = s32 4000
extern "C" __global__ void binary_search(int *queries, const int *__restrict__ sorted, int n) {
    int &query = queries[blockIdx.x * blockDim.x + threadIdx.x], low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < query)
            low = middle + 1;
        else
            high = middle;
    }
    query = low;
}

// LAUNCH: edit_distance grid=2 block=64
// ARG: out = s32[128]
// ARG: words = u8[3072] randint(97, 100)
// ARG: pattern = u8[24] randint(97, 100)
// ARG: length = s32 24
extern "C" __global__ void edit_distance(int *out, const char *words, const char *pattern, int length) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    short row[65];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < length; i++) {
        int corner = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = corner + (words[id * length + i] != pattern[j - 1]);
            corner = row[j];
            row[j] = min(replaced, min(corner, (int)row[j - 1]) + 1);
        }
    }
    out[id] = row[length];
}

// LAUNCH: parse_numbers grid=2 block=64
// ARG: out = s32[128]
// ARG: text = u8[4096] choice(b"0123456789 ,-x")
extern "C" __global__ void parse_numbers(int *out, const char *text) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, total = 0, value = 0, sign = 1;
    for (const char *next = text + 32 * id; next != text + 32 * id + 32; next++) {
        if (*next >= '0' && *next <= '9')
            value = (value * 10 + *next - '0') % 100000;
        else if (*next == '-' && !value)
            sign = -sign;
        else if (*next == ',' || *next == ' ')
            total += sign * value, value = 0, sign = 1;
    }
    out[id] = total;
}
