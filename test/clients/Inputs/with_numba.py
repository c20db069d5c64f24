"""A tour of Numba's CUDA target, checked against NumPy."""

import math

import numpy as np
from numba import cuda, float32, guvectorize, vectorize
from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32
from numpy.testing import assert_allclose, assert_array_equal

TILE = 8
random = np.random.default_rng(1)


@cuda.jit
def matmul(a, b, c):
    a_tile, b_tile = cuda.shared.array((TILE, TILE), float32), cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
    for start in range(0, a.shape[1], TILE):
        a_tile[y, x], b_tile[y, x] = a[row, start + x], b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()
    c[row, column] = total


def test_shared_memory():
    a, b = random.integers(-9, 9, (2, 24, 24)).astype(np.float32)
    c = np.zeros_like(a)
    matmul[(3, 3), (TILE, TILE)](a, b, c)
    assert_array_equal(c, a @ b)


def test_atomics_and_warps():
    @cuda.jit
    def summarise(values, counts, largest, warp_sums):
        value = values[cuda.grid(1)]
        cuda.atomic.add(counts, int(value * 8), 1)
        cuda.atomic.max(largest, 0, value)
        for distance in (16, 8, 4, 2, 1):
            value += cuda.shfl_down_sync(0xFFFFFFFF, value, distance)
        if cuda.laneid == 0:
            warp_sums[cuda.grid(1) // 32] = value

    values, counts, largest, warp_sums = random.random(384), np.zeros(8, np.int32), np.zeros(1), np.zeros(12)
    summarise[3, 128](values, counts, largest, warp_sums)
    assert_array_equal(counts, np.bincount((values * 8).astype(int)))
    assert largest[0] == values.max()
    assert_allclose(warp_sums, values.reshape(12, 32).sum(axis=1))


def test_reduction():
    assert cuda.reduce(lambda a, b: a + b)(np.arange(5000)) == 5000 * 4999 // 2


def test_streams():
    @cuda.jit
    def double(values):
        values[cuda.grid(1)] *= 2

    first, second, done = cuda.stream(), cuda.stream(), cuda.event()
    host = cuda.pinned_array(256, np.int64)
    host[:] = np.arange(256)
    values = cuda.to_device(host, first)
    double[2, 128, first](values)
    done.record(first)
    done.wait(second)
    double[2, 128, second](values)
    values.copy_to_host(host, second)
    second.synchronize()
    assert_array_equal(host, 4 * np.arange(256))


def test_ufuncs():
    @vectorize(["float64(float64, float64)"], target="cuda")
    def wave(x, y):
        return math.exp(-x) * math.sin(y)

    @guvectorize(["void(float64[:], float64[:])"], "(n)->()", target="cuda")
    def largest(row, result):
        result[0] = row[0]
        for value in row:
            result[0] = max(result[0], value)

    x, y = random.random((2, 10, 30))
    assert_allclose(wave(x, y), np.exp(-x) * np.sin(y), rtol=1e-14)
    assert_array_equal(largest(x), x.max(axis=1))


def test_grid_sync_in_managed_memory():
    @cuda.jit
    def reverse(values):
        mirrored = values[values.size - 1 - cuda.grid(1)]
        cuda.cg.this_grid().sync()
        values[cuda.grid(1)] = mirrored

    values = cuda.managed_array(256, np.int32)
    values[:] = np.arange(256)
    reverse[4, 64](values)
    cuda.synchronize()
    assert_array_equal(values, np.arange(256)[::-1])


def test_random_numbers():
    @cuda.jit
    def draw(states, values):
        values[cuda.grid(1)] = xoroshiro128p_uniform_float32(states, cuda.grid(1))

    states, values = create_xoroshiro128p_states(32, seed=1), np.zeros(32, np.float32)
    on_host = states.copy_to_host()
    draw[1, 32](states, values)
    assert_array_equal(values, np.float32([xoroshiro128p_uniform_float32(on_host, i) for i in range(32)]))


def test_print(capfd):
    cuda.jit(lambda value: print("half of", value, "is", value / 2))[1, 1](5)
    cuda.synchronize()
    assert capfd.readouterr().out == "half of 5 is 2.500000\n"
