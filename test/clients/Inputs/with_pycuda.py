"""A tour of PyCUDA, checked against NumPy."""

import sys

import numpy as np
import pycuda.autoinit  # noqa: F401
from numpy.testing import assert_allclose, assert_array_equal
from pycuda import cumath, driver, gpuarray
from pycuda.compiler import DynamicSourceModule, SourceModule
from pycuda.elementwise import ElementwiseKernel
from pycuda.scan import InclusiveScanKernel

REVERSE = """
__constant__ int offset;
__global__ void reverse(int *values) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x] + offset;
}
"""


def test_source_module():
    module, values = SourceModule(REVERSE), np.arange(100, dtype=np.int32)
    driver.memcpy_htod(module.get_global("offset")[0], np.int32([7]))
    module.get_function("reverse")(driver.InOut(values), block=(100, 1, 1), shared=400)
    assert_array_equal(values, np.arange(100)[::-1] + 7)


def test_linked_module_on_a_stream():
    module = DynamicSourceModule(REVERSE, cuda_libdir=f"{sys.prefix}/lib")
    reverse, stream = module.get_function("reverse").prepare("P"), driver.Stream()
    host = driver.pagelocked_empty(64, np.int32)
    host[:] = np.arange(64)
    values = gpuarray.to_gpu_async(host, stream=stream)
    reverse.prepared_async_call((1, 1), (64, 1, 1), stream, values.gpudata, shared_size=256)
    values.get_async(stream, host)
    stream.synchronize()
    assert_array_equal(host, np.arange(64)[::-1])


def test_arrays():
    x = np.linspace(0, 3, 1000)
    on_device = gpuarray.to_gpu(x)
    assert_allclose(cumath.cos(on_device).get(), np.cos(x), rtol=1e-14)
    assert_allclose(gpuarray.dot(on_device, on_device).get(), x @ x)
    assert_array_equal(on_device.reshape(25, 40)[2:9, 5:30].get(), x.reshape(25, 40)[2:9, 5:30])


def test_elementwise_and_scan():
    values = gpuarray.empty(3000, np.int32)
    ElementwiseKernel("int *values, int modulus", "values[i] = i * i % modulus")(values, 17)
    InclusiveScanKernel(np.int32, "a + b")(values)
    assert_array_equal(values.get(), np.cumsum(np.arange(3000) ** 2 % 17))
