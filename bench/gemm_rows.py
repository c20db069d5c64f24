"""Rows on the matrix units: a tiled f16 GEMM beside its portable lowering, and beside HIP with AMD's builtins."""

import random
import struct
from pathlib import Path

import corpus
from device import Buffer, Launch
from measure import INPUTS, Settings, Unavailable, attempt, report, table
from profile_kernel import compiled, profile

SOURCE = INPUTS / "gemm.cu"
SIZE, TILE, THREADS = 512, 128, 256
KERNELS = ("gemm_tn", "gemm_nn")
HAVE_MATRIX_UNITS = ("gfx90a", "gfx942", "gfx1100", "gfx1201")
FLUSHES_SUBNORMALS = "gfx90a"  # as HIP's builtin does there


def native(settings: Settings, arch: str) -> Path:
    options = ["--no-default-config", "-xhip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only"]
    options += ["--no-gpu-bundle-output", f"--offload-arch={arch}"]
    return settings.made(f"gemm.hip.{arch}.hsaco", [SOURCE], lambda out: ["clang", *options, SOURCE, "-o", out])


def launch_of(kernel: str) -> Launch:
    """Small integers, so that every order of summing gives the same bits."""
    generator = random.Random(1)
    a, b = (struct.pack(f"<{SIZE * SIZE}e", *generator.choices(range(-4, 5), k=SIZE * SIZE)) for _ in range(2))
    arguments: list[Buffer | bytes] = [
        Buffer(a),
        Buffer(b),
        Buffer(bytes(4 * SIZE * SIZE)),
        struct.pack("<i", SIZE),
    ]
    return Launch(kernel, arguments, (SIZE // TILE, SIZE // TILE), (THREADS,))


def measure_arch(settings: Settings, arch: str) -> None:
    ptx = corpus.ptx_of(settings, SOURCE)
    builds = {
        "ours": compiled(settings, arch, ptx),
        "portable": compiled(settings, arch, ptx, "--portable-matrix"),
        "HIP": native(settings, arch),
    }
    if arch == FLUSHES_SUBNORMALS:
        builds["--flush-matrix"] = compiled(settings, arch, ptx, "--flush-matrix")
    for kernel in KERNELS:
        launch = launch_of(kernel)
        runs = {name: profile(settings, arch, image, launch) for name, image in builds.items()}
        ours, portable, hip, *flushing = runs.values()
        if any(run.results[2] != hip.results[2] for run in runs.values()):
            raise Unavailable(f"the builds of {kernel} disagree")
        what = f"{arch} {kernel} {SIZE} cubed, executed instructions"
        report(f"{what}: portable / ours", portable.instructions / ours.instructions, at_least=8)
        report(f"{what}: ours / HIP", ours.instructions / hip.instructions, at_most=1.5)
        for run in flushing:
            report(f"{what}: --flush-matrix / HIP", run.instructions / hip.instructions, at_most=1.5)
        if settings.listing:
            figures = {name: (r.instructions, r.lds_instructions, r.vgprs, r.scratch) for name, r in runs.items()}
            lines = [[name, *map(str, values)] for name, values in figures.items()]
            table(["", "executed", "LDS", "VGPRs", "scratch"], lines)


def gemm(settings: Settings) -> None:
    """executed instructions of a tiled f16 GEMM, beside the portable lowering and HIP's matrix builtins"""
    for arch in settings.archs:
        if arch in HAVE_MATRIX_UNITS:
            with attempt(f"gemm on {arch}"):
                measure_arch(settings, arch)
