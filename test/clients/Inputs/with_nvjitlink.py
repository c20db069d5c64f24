"""nvJitLink, through which cuda.core links, gives a cubin that loads."""

import sys
from ctypes import CDLL, byref, c_char_p, c_size_t, c_void_p, create_string_buffer

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import compiler, driver

SOURCES = [
    "__device__ int triple(int); __global__ void k(int *values) { values[threadIdx.x] = triple(threadIdx.x); }",
    "__device__ int triple(int value) { return 3 * value; }",
]
INPUT_PTX = 2


def test_link(capfd):
    library, linker, size = CDLL(f"{sys.prefix}/lib/libnvJitLink.so.12"), c_void_p(), c_size_t()
    assert library.nvJitLinkCreate(byref(linker), 1, (c_char_p * 1)(b"-arch=sm_80")) == 0
    for source in SOURCES:
        text = compiler.compile(source, options=["-rdc=true"], target="ptx")
        assert library.nvJitLinkAddData(linker, INPUT_PTX, text, c_size_t(len(text)), b"part") == 0
    assert library.nvJitLinkComplete(linker) == 0
    assert library.nvJitLinkGetLinkedCubinSize(linker, byref(size)) == 0
    cubin, values = create_string_buffer(size.value), np.zeros(4, np.int32)
    assert library.nvJitLinkGetLinkedCubin(linker, cubin) == 0
    driver.module_from_buffer(cubin.raw).get_function("k")(driver.Out(values), block=(4, 1, 1))
    assert list(values) == [0, 3, 6, 9]
    assert not capfd.readouterr().err
