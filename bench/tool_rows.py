"""Rows on start-up, the post-step, the runtime and the simulator, each through its own interface."""

import os
import struct
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import corpus
from device import TARGETS, Buffer, Launch
from measure import INPUTS, ROOT, Cost, Settings, Unavailable, cost, on_cores, report, run, side_by_side
from profile_kernel import compiled, profile

PADDING_MB = 100


def post_processed(settings: Settings, source: Path) -> tuple[Path, Path]:
    """The program as nvcc built it, and after the post-step."""
    program = corpus.program_of(settings, source)
    output = program.with_suffix(".amd")
    run([settings.compiler, f"--arch={settings.arch}", "--keep-going", program, "-o", output])
    return program, output


def startup(settings: Settings) -> None:
    """from start to the first kernel's end, beside compiling the PTX at start"""

    def start(program: Path) -> Cost:
        with tempfile.TemporaryDirectory() as empty:
            environment = {"PTX2GCN_DEVICE": f"sim:{settings.arch}", "XDG_CACHE_HOME": empty}
            return cost([settings.build / "bin/ptx2gcn-run", program, "stop-early"], environment)

    programs = post_processed(settings, INPUTS / "thrust_algorithms.cu")
    late, ahead = side_by_side(settings.repeat, *(partial(start, program) for program in programs))
    note = f"{late.wall:.2f} s / {ahead.wall * 1000:.1f} ms"
    report("first kernel of a Thrust program: sooner than a JIT", late.wall / ahead.wall, at_least=20, note=note)


def large_library(settings: Settings) -> Path:
    """One small kernel among much host data."""
    padding = settings.work / "padding.s"
    padding.write_text(f'.section .note.GNU-stack,""\n.section .rodata\n.fill {PADDING_MB * 10**6}, 1, 1\n')
    source = INPUTS / "arithmetic.cu"
    flags = ["-arch=compute_80", "-cudart", "shared", "-shared", "-Xcompiler", "-fPIC"]
    padding_object = settings.made("padding.o", [], lambda out: ["clang", "-c", padding, "-o", out])
    return settings.made("liblarge.so", [source], lambda out: ["nvcc", *flags, source, padding_object, "-o", out])


def features(settings: Settings) -> None:
    """the post-step on a 100 MB library, six targets at once, and --emit"""
    output = settings.work / "out"

    def compile_cost(source: Path, *flags: str, arch: str = settings.arch) -> Cost:
        return cost([settings.compiler, f"--arch={arch}", "-j1", "--no-cache", *flags, source, "-o", output])

    library = large_library(settings)
    copy = ["dd", f"if={library}", f"of={output}.copy", "bs=1M", "conv=fsync"]
    step, plain = side_by_side(settings.repeat, partial(compile_cost, library), partial(cost, copy))
    note = f"{step.wall:.2f} s / {plain.wall:.2f} s, {step.peak:.0f} MiB"
    report(f"post-step on a {PADDING_MB} MB library / copying it", step.wall / plain.wall, note=note)

    for name in ("arithmetic.cu", "cub_algorithms.cu"):
        source = corpus.ptx_of(settings, INPUTS / name)
        trials = {
            "six targets": partial(compile_cost, source, arch=",".join(TARGETS)),
            **{
                f"--emit={kind}": partial(compile_cost, source, f"--emit={kind}")
                for kind in ("ptx", "llvm", "asm")
            },
        }
        one, *others = side_by_side(settings.repeat, partial(compile_cost, source), *trials.values())
        for what, other in zip(trials, others):
            report(
                f"CPU time, {what} / one code object: {source.stem}",
                other.cpu / one.cpu,
                note=f"{other.cpu:.3f} s",
            )


def runtime(settings: Settings) -> None:
    """what a launch, a graph launch, a copy and printf cost the host"""
    _, program = post_processed(settings, INPUTS / "runtime_costs.cu")
    done = subprocess.run(
        [settings.build / "bin/ptx2gcn-run", program],
        env={**os.environ, "PTX2GCN_DEVICE": f"sim:{settings.arch}"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise Unavailable(f"{program.name} exited {done.returncode}: {done.stderr[-300:]}")
    for what, value, unit in (line.split("|") for line in done.stderr.splitlines() if "|" in line):
        report(what, float(value), unit if unit == "x" else f" {unit}")


def simulator(settings: Settings) -> None:
    """simulated wave instructions a second, on one core"""
    size = 384
    matrix = Buffer(struct.pack("<f", 0.5) * size**2)
    launches = {
        INPUTS / "arithmetic.cu": Launch("arithmetic", [matrix, struct.pack("<i", 10000)], [32], [256]),
        ROOT / "examples/kernels/matmul.cu": Launch(
            "matmul", [matrix, matrix, matrix, struct.pack("<i", size)], [size // 16] * 2, [16, 16]
        ),
    }
    with on_cores(1):
        for arch in settings.archs:
            for source, launch in launches.items():
                code_object = compiled(settings, arch, corpus.ptx_of(settings, source))
                runs = [profile(settings, arch, code_object, launch) for _ in range(settings.repeat)]
                rate = max(counts.instructions / counts.cpu for counts in runs) / 1e6
                report(f"simulator, {arch} {launch.kernel}: million wave instructions a second", rate, "")
