"""Compares compiled.c on the simulator and on the host: check_compiled.py FILE OUTPUT PROCESSOR[:TARGET]..."""

import ctypes
import itertools
import os
import random
import struct
import subprocess
import sys

import hsa

RESULTS = 64
COUNTS = {"varying": 1 << (17 if "PTX2GCN_TEST_THOROUGH" in os.environ else 12), "uniform": 256}


def operands():
    """Pairs of words whose top bits are special as a half, a float or a double, then random ones."""
    generator = random.Random(1)
    tops = [0, 1, 0x10, 0x80, 0x400, 0x3C00, 0x3F80, 0x3FF0, 0x7C00, 0x7F80, 0x7FF0, 0x8000]
    edges = [(top << 48) + step & 2**64 - 1 for top in tops for step in (-1, 0, 1)]
    pairs = list(itertools.product(edges, edges))
    generator.shuffle(pairs)
    while len(pairs) < COUNTS["varying"]:
        pairs.append([generator.getrandbits(64) >> generator.choice([0, 0, 0, 3, 8, 12]) for _ in range(2)])
    return b"".join(struct.pack("<2Q", *pair) for pair in pairs)


def main(source, output, *targets):
    clang = ["clang", "-O2", "-ffp-contract=off", "-fno-math-errno", "-w", source]
    subprocess.run([*clang, "-shared", "-fPIC", "-march=x86-64-v3", "-lm", "-o", f"{output}.so"], check=True)
    host, data = ctypes.CDLL(f"{output}.so"), operands()
    expected = (ctypes.c_uint64 * (RESULTS * COUNTS["varying"]))()
    for index in range(COUNTS["varying"]):
        ctypes.c_uint32.in_dll(host, "host_index").value = index
        host.varying(data, expected)

    system, failed = hsa.System(*(target.partition(":")[0] for target in targets)), False
    for target, device in zip(targets, system.devices):
        options = [
            "--no-default-config",
            "--target=amdgcn-amd-amdhsa",
            f"-mcpu={target.rpartition(':')[2]}",
            "-nogpulib",
            "-nostdlib",
        ]
        subprocess.run([*clang, *options, "-o", f"{output}.hsaco"], check=True)
        with open(f"{output}.hsaco", "rb") as image:
            executable = device.load(image.read())
        for kernel, count in COUNTS.items():
            size, width = 8 * RESULTS * count, 64 if kernel == "varying" else 1
            results = device.upload(bytes(size))
            arguments = struct.pack("<2Q", device.upload(data), results)
            device.run(executable, kernel, arguments, (count // width, 1, 1), (width, 1, 1), stack=1024)
            found = system.read(results, size)
            if found != bytes(expected)[:size]:
                failed = True
                wrong = [(i, v) for i, (v,) in enumerate(struct.iter_unpack("<Q", found)) if v != expected[i]]
                for position, value in wrong[:4]:
                    x, y = struct.unpack_from("<2Q", data, position // RESULTS * 16)
                    print(f"{target} {kernel}: result {position % RESULTS} of {x:#x}, {y:#x}", end=" ")
                    print(f"is {value:#x}, not {expected[position]:#x} ({len(wrong)} wrong)")
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
