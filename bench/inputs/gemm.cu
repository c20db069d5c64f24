// C = A * B with f16 factors, in tiles of 128 by 128 by 32, for blocks of 256 threads.
//
// As CUDA it uses ldmatrix and mma. As HIP, for comparison, it uses AMD's matrix builtins and their own
// layouts; everything else is the same. In gemm_tn both factors run along k in memory; in gemm_nn, B runs
// along n.
#ifdef __HIP__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
__device__ inline void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#else
#define THREAD threadIdx.x
#define BLOCK(axis) blockIdx.axis
#endif

constexpr int TILE = 128, DEPTH = 32, THREADS = 256, PADDING = 8;

typedef unsigned short Half;
struct alignas(16) Chunk {
    unsigned words[4];
};

template <bool ALONG_K> struct Tile {
    static constexpr int ROWS = ALONG_K ? TILE : DEPTH, LENGTH = ALONG_K ? DEPTH : TILE;
    alignas(16) Half rows[ROWS][LENGTH + PADDING];

    __device__ const Half *at(int index, int k) const {
        return ALONG_K ? &rows[index][k] : &rows[k][index];
    }

    __device__ void fill(const Half *matrix, int size, int index, int k) {
        matrix += ALONG_K ? index * size + k : k * size + index;
#pragma unroll
        for (int first = 0; first < ROWS; first += THREADS * 8 / LENGTH) {
            int row = first + THREAD / (LENGTH / 8), column = THREAD % (LENGTH / 8) * 8;
            *(Chunk *)&rows[row][column] = *(const Chunk *)(matrix + row * size + column);
        }
    }
};

#ifdef __HIP__
#if defined(__GFX9__)
constexpr int LANES = 64, RUN = 4, ROW_STEP = 1, GROUP_STEP = 4;
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#elif defined(__GFX11__)
constexpr int LANES = 32, RUN = 16, ROW_STEP = 2, GROUP_STEP = 1;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#else
constexpr int LANES = 32, RUN = 8, ROW_STEP = 1, GROUP_STEP = 8;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#endif

// A wave's share of the tile is 64 rows, by as many columns as it has lanes.
struct Share {
    typedef _Float16 Factor __attribute__((ext_vector_type(RUN)));
    typedef float Sum __attribute__((ext_vector_type(256 / LANES)));
    int top = THREAD / 128 * 64, left = THREAD % 128 / LANES * LANES, lane = THREAD % 16,
        group = THREAD % LANES / 16;
    Sum sums[4][LANES / 16] = {};

    template <bool ALONG_K> __device__ Factor load(const Tile<ALONG_K> &tile, int index, int k) {
        k += group * RUN % 16;
        if (ALONG_K)
            return *(const Factor *)tile.at(index + lane, k);
        Factor factor;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            factor[i] = *(const _Float16 *)tile.at(index + lane, k + i);
        return factor;
    }

    template <bool ALONG_K> __device__ void add(const Tile<true> &a, const Tile<ALONG_K> &b, int k) {
#pragma unroll
        for (int i = 0; i < 4; i++)
#pragma unroll
            for (int j = 0; j < LANES / 16; j++)
                sums[i][j] = MULTIPLY(load(a, top + i * 16, k), load(b, left + j * 16, k), sums[i][j]);
    }

    __device__ void store(float *c, int size) {
        c += (top + group * GROUP_STEP) * size + left + lane;
#pragma unroll
        for (int i = 0; i < 4; i++)
#pragma unroll
            for (int r = 0; r < 256 / LANES; r++)
#pragma unroll
                for (int j = 0; j < LANES / 16; j++)
                    c[(i * 16 + r * ROW_STEP) * size + j * 16] = sums[i][j][r];
    }
};
#else
// A warp's share of the tile is 64 by 32.
struct Share {
    int top = THREAD / 128 * 64, left = THREAD % 128 / 32 * 32, lane = THREAD % 32;
    float sums[4][4][4] = {};

    template <bool TRANSPOSED> __device__ Chunk load(const Half *row) {
        Chunk tiles;
        unsigned *w = tiles.words, address = __cvta_generic_to_shared(row);
        if (TRANSPOSED)
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                         : "r"(address)
                         : "memory");
        else
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                         : "r"(address)
                         : "memory");
        return tiles;
    }

    __device__ void multiply(float *c, const unsigned *a, const unsigned *b) {
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
                     " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    }

    template <bool ALONG_K> __device__ void add(const Tile<true> &a, const Tile<ALONG_K> &b, int k) {
        const Half *b_row = ALONG_K ? b.at(left + lane / 16 * 8 + lane % 8, k + lane / 8 % 2 * 8)
                                    : b.at(left + lane / 16 * 8, k + lane % 16);
        Chunk columns[2];
#pragma unroll
        for (int j = 0; j < 2; j++)
            columns[j] = load<!ALONG_K>(b_row + (b.at(j * 16, 0) - b.at(0, 0)));
#pragma unroll
        for (int i = 0; i < 4; i++) {
            Chunk rows = load<false>(a.at(top + i * 16 + lane % 16, k + lane / 16 * 8));
#pragma unroll
            for (int j = 0; j < 4; j++)
                multiply(sums[i][j], rows.words, columns[j / 2].words + j % 2 * 2);
        }
    }

    __device__ void store(float *c, int size) {
        c += (top + lane / 4) * size + left + lane % 4 * 2;
#pragma unroll
        for (int i = 0; i < 8; i++)
#pragma unroll
            for (int j = 0; j < 4; j++)
                *(float2 *)(c + i * 8 * size + j * 8) = {sums[i / 2][j][i % 2 * 2],
                                                         sums[i / 2][j][i % 2 * 2 + 1]};
    }
};
#endif

template <bool ALONG_K> __device__ inline void gemm(const Half *a, const Half *b, float *c, int size) {
    __shared__ Tile<true> a_tile;
    __shared__ Tile<ALONG_K> b_tile;
    int top = BLOCK(y) * TILE, left = BLOCK(x) * TILE;
    Share share;
#pragma unroll 1
    for (int k = 0; k < size; k += DEPTH) {
        a_tile.fill(a, size, top, k);
        b_tile.fill(b, size, left, k);
        __syncthreads();
#pragma unroll
        for (int step = 0; step < DEPTH; step += 16)
            share.add(a_tile, b_tile, step);
        __syncthreads();
    }
    share.store(c + top * size + left, size);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_tn(const Half *a, const Half *b, float *c, int size) {
    gemm<true>(a, b, c, size);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_nn(const Half *a, const Half *b, float *c, int size) {
    gemm<false>(a, b, c, size);
}
