// Kernels of simulation and numerical analysis. The comments give launches, as in the execution tests.

// LAUNCH: mandelbrot grid=4,4 block=16,8
// ARG: out = s32[2048]
// ARG: step = f64 0.03125
// ARG: limit = s32 64
extern "C" __global__ void mandelbrot(int *out, double step, int limit) {
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y, n = 0;
    double cx = column * step - 1.6, cy = row * step, x = 0, y = 0;
    for (; n < limit && x * x + y * y < 4; n++) {
        double next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next;
    }
    out[row * 64 + column] = n;
}

// LAUNCH: lattice_boltzmann grid=2,16 block=32
// ARG: next = f32[9216]
// ARG: now = f32[9216] uniform(0.1, 0.2)
// ARG: width = s32 64
// ARG: height = s32 16
extern "C" __global__ void lattice_boltzmann(float *next, const float *now, int width, int height) {
    const int dx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    float f[9], density = 0, u = 0, v = 0;
    for (int i = 0; i < 9; i++) {
        f[i] = now[(i * height + (y - dy[i] + height) % height) * width + (x - dx[i] + width) % width];
        density += f[i], u += dx[i] * f[i], v += dy[i] * f[i];
    }
    u /= density, v /= density;
    for (int i = 0; i < 9; i++) {
        float along = 3 * (dx[i] * u + dy[i] * v), weight = i == 0 ? 4 / 9.f : i < 5 ? 1 / 9.f : 1 / 36.f;
        float rest = weight * density * (1 + along + along * along / 2 - 1.5f * (u * u + v * v));
        next[(i * height + y) * width + x] = f[i] + 1.2f * (rest - f[i]);
    }
}

// LAUNCH: lennard_jones grid=2 block=128
// ARG: forces = f32[768]
// ARG: atoms = f32[1024] i // 4 * [0.9, 0.37, 0.11, 0][i % 4] % 7
// ARG: neighbours = s32[8192] (i % 256 + randint(1, 255)) % 256
// ARG: count = s32 32
extern "C" __global__ void lennard_jones(float3 *forces, const float4 *__restrict__ atoms,
                                         const int *__restrict__ neighbours, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 own = atoms[i];
    float3 force = {0, 0, 0};
    for (int n = 0; n < count; n++) {
        float4 other = atoms[neighbours[n * 256 + i]];
        float x = own.x - other.x, y = own.y - other.y, z = own.z - other.z, square = x * x + y * y + z * z;
        if (square < 16) {
            float r2 = 1 / (square + 1), r6 = r2 * r2 * r2, size = r2 * r6 * (48 * r6 - 24);
            force.x += x * size, force.y += y * size, force.z += z * size;
        }
    }
    forces[i] = force;
}

// LAUNCH: monte_carlo grid=2 block=128
// ARG: out = f32[256]
// ARG: seed = u64 12345
// ARG: steps = s32 24
extern "C" __global__ void monte_carlo(float *out, unsigned long long seed, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long state = seed + i * 0x9e3779b97f4a7c15;
    auto draw = [&] {
        state = state * 6364136223846793005 + 1442695040888963407;
        return ((unsigned)(state >> 40) + 1) * 0x1p-24f;
    };
    float price = 100, sum = 0;
    for (int step = 0; step < steps; step++) {
        float radius = sqrtf(-2 * logf(draw()));
        sum += price *= expf(0.001f + 0.02f * radius * cospif(2 * draw()));
    }
    out[i] = fmaxf(sum / steps - 90, 0);
}

// LAUNCH: kmeans grid=4 block=128
// ARG: labels = s32[512]
// ARG: sums = f32[96]
// ARG: points = f32[4096] randint(0, 64)
// ARG: centres = f32[96] randint(0, 64)
// ARG: clusters = s32 12
// ARG: axes = s32 8
extern "C" __global__ void kmeans(int *labels, float *sums, const float *points, const float *centres,
                                  int clusters, int axes) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, label = 0;
    float nearest = INFINITY;
    for (int c = 0; c < clusters; c++) {
        float distance = 0;
        for (int a = 0; a < axes; a++) {
            float gap = points[i * axes + a] - centres[c * axes + a];
            distance += gap * gap;
        }
        if (distance < nearest)
            nearest = distance, label = c;
    }
    labels[i] = label;
    for (int a = 0; a < axes; a++)
        atomicAdd(&sums[label * axes + a], points[i * axes + a]);
}

// LAUNCH: tridiagonal grid=2 block=64
// ARG: x = f64[2048] uniform(-1, 1)
// ARG: diagonal = f64[2048] uniform(3, 4)
extern "C" __global__ void tridiagonal(double *x, const double *diagonal) {
    int system = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x;
    double upper[16], right[16];
    upper[0] = -1 / diagonal[system], right[0] = x[system] / diagonal[system];
    for (int i = 1; i < 16; i++) {
        double pivot = diagonal[i * stride + system] + upper[i - 1];
        upper[i] = -1 / pivot, right[i] = (x[i * stride + system] + right[i - 1]) / pivot;
    }
    double value = 0;
    for (int i = 15; i >= 0; i--)
        x[i * stride + system] = value = right[i] - upper[i] * value;
}

// LAUNCH: dot_product grid=4 block=256
// ARG: out = f64[4]
// ARG: a = f64[8000] uniform(0, 1)
// ARG: b = f64[8000] uniform(0, 1)
// ARG: n = u32 8000
extern "C" __global__ void dot_product(double *out, const double *a, const double *b, unsigned n) {
    __shared__ double partial[256];
    double sum = 0;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        sum += a[i] * b[i];
    partial[threadIdx.x] = sum;
    for (unsigned half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (!threadIdx.x)
        out[blockIdx.x] = partial[0];
}

// LAUNCH: haversine grid=4 block=128
// ARG: out = f64[512]
// ARG: places = f64[1024] uniform(-1, 1)
extern "C" __global__ void haversine(double *out, const double2 *places) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double2 from = places[i], to = places[i ^ 1];
    double north = sin((to.x - from.x) / 2), east = sin((to.y - from.y) / 2);
    double a = north * north + cos(from.x) * cos(to.x) * east * east;
    out[i] = 12742 * atan2(sqrt(a), sqrt(1 - a));
}
