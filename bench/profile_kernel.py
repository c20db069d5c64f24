"""Runs one launch on the simulator, and gathers its counts and its kernel's resources."""

import json
import math
import os
import re
import resource
import tempfile
from dataclasses import dataclass
from pathlib import Path

from device import Failure, Launch, Setup
from measure import Settings, Unavailable, run


@dataclass(frozen=True)
class ComputeUnit:
    """What limits occupancy, for the four SIMDs of a CU or a workgroup processor."""

    wave_size: int
    max_waves: int
    vgprs: int
    vgpr_granule: int
    lds: int


SIMDS = 4
COMPUTE_UNITS = {
    "gfx906": ComputeUnit(64, 10, 256, 4, 65536),
    "gfx90a": ComputeUnit(64, 8, 512, 8, 65536),
    "gfx942": ComputeUnit(64, 8, 512, 8, 65536),
    "gfx1030": ComputeUnit(32, 16, 1024, 16, 131072),
    "gfx1100": ComputeUnit(32, 16, 1536, 24, 131072),
    "gfx1201": ComputeUnit(32, 16, 1536, 24, 131072),
}


@dataclass(frozen=True)
class Profile:
    results: list[bytes]
    cpu: float  # seconds, the start of the process included
    instructions: int
    lds_instructions: int
    memory_instructions: int
    vgprs: int
    scratch: int
    waves: float  # per SIMD


def metadata(code_object: Path, kernel: str) -> dict[str, str]:
    notes = run(["llvm-readelf", "--notes", code_object])
    for entry in notes.split("\n  - "):
        fields = dict(re.findall(r"^(?:    )?\.(\w+): +(\S+)$", entry, re.MULTILINE))
        if fields.get("name", "").strip("'") == kernel:
            return fields
    raise Unavailable(f"{code_object} has no metadata for {kernel}")


def waves_per_simd(unit: ComputeUnit, vgprs: int, lds: int, threads: int) -> float:
    allocated = math.ceil(max(vgprs, 1) / unit.vgpr_granule) * unit.vgpr_granule
    by_lds = unit.lds // lds * math.ceil(threads / unit.wave_size) / SIMDS if lds else math.inf
    return min(unit.max_waves, unit.vgprs // allocated, by_lds)


def compiled(settings: Settings, arch: str, ptx: Path, *flags: str) -> Path:
    output = settings.work / f"{ptx.stem}{''.join(flags)}.{arch}.hsaco"
    run([settings.compiler, f"--arch={arch}", "--no-cache", *flags, ptx, "-o", output])
    return output


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def profile(settings: Settings, arch: str, code_object: Path, launch: Launch) -> Profile:
    with tempfile.NamedTemporaryFile("r") as log:
        os.environ["PTX2GCN_SIM_STATS"] = log.name
        before = children_cpu()
        try:
            [results] = Setup(arch, build=settings.build).run(code_object.read_bytes(), [launch])
        except Failure as failure:
            raise Unavailable(str(failure)) from failure
        finally:
            del os.environ["PTX2GCN_SIM_STATS"]
        cpu = children_cpu() - before
        # The stub may have chosen a variant of the kernel, whose name is longer.
        [counts] = [line for line in map(json.loads, log) if launch.kernel in line["kernel"]]
    fields = metadata(code_object, counts["kernel"])
    vgprs, lds = int(fields["vgpr_count"]), int(fields["group_segment_fixed_size"]) + launch.shared
    return Profile(
        results,
        cpu,
        counts["instructions"],
        counts["lds"],
        counts["memory"],
        vgprs,
        int(fields["private_segment_fixed_size"]),
        waves_per_simd(COMPUTE_UNITS[arch], vgprs, lds, math.prod(launch.block)),
    )
