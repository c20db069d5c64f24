// clang's code for each processor must give the bits that its code for the host does.
// RUN: %python -S %S/Inputs/check_compiled.py %s %t %targets gfx900 gfx950:gfx9-4-generic gfx1151:gfx11-generic

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef _Float16 f16;
typedef f16 f16x2 __attribute__((ext_vector_type(2)));
typedef short i16x2 __attribute__((ext_vector_type(2)));
typedef u32 u32x16 __attribute__((ext_vector_type(16)));

enum { RESULTS = 64 };

#define AS(Type, value) __builtin_bit_cast(Type, value)
// Any NaN is as good as another.
#define FLOAT(Bits, value)                                                                                   \
    ({                                                                                                       \
        __auto_type number = (value);                                                                        \
        number != number ? 1 : AS(Bits, number);                                                             \
    })
#define H(value) FLOAT(u16, (f16)(value))
#define F(value) FLOAT(u32, (float)(value))
#define D(value) FLOAT(u64, (double)(value))

__attribute__((noinline)) static u32 recurse(u32 depth, u32 seed) {
    volatile u8 local[7];
    for (u32 i = 0; i < 7; i++)
        local[i] = seed >> i;
    return depth ? recurse(depth - 1, seed * 31 + 1) * 3 + local[seed % 7] : seed;
}

static u32 doubled(u32 value) {
    return 2 * value;
}

static u32 inverted(u32 value) {
    return ~value;
}

static u32 (*const volatile functions[])(u32) = {doubled, inverted};

__attribute__((always_inline)) static void integers(u64 x, u64 y, u64 *out) {
    u32 a = x >> 32, b = y >> 32;
    u32x16 vector = (u32x16){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16} * a;
    vector[b % 16] = 0;
    *out++ = vector[(b >> 4) % 16];
    *out++ = x * y + (u64)((unsigned __int128)x * y >> 64);
    *out++ = x / (y >> (b & 31) | 1) ^ (long)x % (long)(y >> 9 | 1);
    *out++ = a / (b | 1) ^ (int)a % (int)(b >> 7 | 1);
    *out++ = (u16)x / (u16)(y | 1) + (signed char)x * (short)b;
    *out++ = __builtin_rotateleft32(a, b) ^ __builtin_rotateright64(x, b) ^ (long)y >> (a & 63);
    *out++ = __builtin_popcountl(x) + 100 * __builtin_clzl(y | 1) + 10000 * __builtin_ctz(a | 1u << 31);
    *out++ = __builtin_bitreverse64(x) ^ __builtin_bswap32(b);
    *out++ = (u32)__builtin_elementwise_add_sat((int)a, (int)b) ^ __builtin_elementwise_sub_sat(x, y);
    *out++ = AS(u32, __builtin_elementwise_max(AS(i16x2, a), AS(i16x2, b).yx) >> (AS(i16x2, b) & 15));
    *out++ = (x < y) + 2 * ((long)x < (long)y) + 4 * ((short)x < (short)y) + 8 * ((u8)a == (u8)b);
    *out++ = recurse(b % 4, a) + functions[a & 1](b);
}

__attribute__((always_inline)) static void floats(u64 x, u64 y, u64 *out) {
    double p = AS(double, x), q = AS(double, y);
    float a = AS(float, (u32)(x >> 32)), b = AS(float, (u32)(y >> 32));
    f16x2 pair = AS(f16x2, (u32)(x >> 32)), other = AS(f16x2, (u32)(y >> 32));
    f16 g = pair.y, h = other.y;
    *out++ = D(p / q);
    *out++ = F(a / b);
    *out++ = H(g / h);
    *out++ = D(__builtin_sqrt(p));
    *out++ = F(__builtin_sqrtf(a));
    *out++ = H(__builtin_sqrtf16(g));
    *out++ = D(__builtin_fma(p, q, -p));
    *out++ = F(__builtin_fmaf(a, -b, __builtin_fabsf(a)));
    *out++ = F(__builtin_fmaf(g, h, b));
    *out++ = H((pair * other.yx).x) | H((pair - other).y) << 16;
    *out++ = D(__builtin_rint(p) - __builtin_floor(q));
    *out++ = F(__builtin_roundf(a) + __builtin_ceilf(b));
    *out++ = D(__builtin_ldexp(p, (int)(y % 4400) - 2200));
    *out++ = F(__builtin_ldexpf(a, (int)(y % 600) - 300));
    *out++ = F(p);
    *out++ = H(a) | H((short)x) << 16;
    *out++ = F(x >> (y & 63)) | (u64)F((int)y) << 32;
    *out++ = D((long)x);
    *out++ = __builtin_fabs(p) < 0x1p63 ? (long)p : 0;
    *out++ = a > -1 && a < 0x1p64f ? (u64)a : 0;
    *out++ = (a < b) + 2 * !(p >= q) + 4 * (g != h) + 8 * __builtin_isnormal(a) + 16 * __builtin_isinf(p);
}

#ifdef __AMDGCN__
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected")))
#define INDEX(uniform) (uniform ? __builtin_amdgcn_workgroup_id_x() : __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x())
#else
#define KERNEL
#define INDEX(uniform) host_index
u32 host_index;
#endif

// The second has one case a workgroup, so that clang picks scalar instructions.
#define DEFINE(name, uniform)                                                                                \
    KERNEL void name(const u64 *restrict in, u64 *restrict out) {                                            \
        u32 i = INDEX(uniform);                                                                              \
        integers(in[2 * i], in[2 * i + 1], out + i * RESULTS);                                               \
        floats(in[2 * i], in[2 * i + 1], out + i * RESULTS + RESULTS / 2);                                   \
    }
DEFINE(varying, 0)
DEFINE(uniform, 1)
