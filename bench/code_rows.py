"""Rows on the quality of the code, in simulated counts, beside the same source built as native HIP."""

from pathlib import Path
from statistics import geometric_mean

import corpus
from measure import Settings, Unavailable, attempt, report, table
from profile_kernel import Profile, compiled, profile

COLUMNS = {
    "instructions": "executed",
    "lds_instructions": "LDS",
    "memory_instructions": "memory",
    "vgprs": "VGPRs",
    "scratch": "scratch",
    "waves": "waves",
}


def native_hip(settings: Settings, arch: str, source: Path) -> Path | None:
    """None when the source uses what HIP lacks, such as CUB or inline PTX."""
    name, script = f"{source.stem}.hip.{arch}.hsaco", settings.shared / "baseline/native-hip"
    refusal = settings.work / f"{name}.refused"
    if refusal.exists() and refusal.stat().st_mtime > source.stat().st_mtime:
        return None
    try:
        return settings.made(name, [source], lambda out: ["python", script, arch, source, out])
    except Unavailable as reason:
        refusal.write_text(str(reason))
        return None


def measure_pair(settings: Settings, arch: str, app: corpus.App, native: Path) -> tuple[Profile, Profile]:
    ours = profile(settings, arch, compiled(settings, arch, app.ptx), app.launch)
    theirs = profile(settings, arch, native, app.launch)
    if wrong := app.mismatch(ours.results, theirs.results):
        raise Unavailable(f"wrong result: {wrong}")
    return ours, theirs


def summarize(arch: str, pairs: dict[str, tuple[Profile, Profile]]) -> None:
    ratios = {name: we.instructions / hip.instructions for name, (we, hip) in pairs.items()}
    worst = max(ratios, key=lambda name: ratios[name])
    what = f"{arch} executed instructions / native HIP"
    report(f"{what}: {len(pairs)} kernels, geometric mean", geometric_mean(ratios.values()), at_most=0.95)
    report(f"{what}: worst", ratios[worst], at_most=1.25, note=worst)
    for column in ("lds_instructions", "memory_instructions", "vgprs"):
        figures = [(getattr(we, column), getattr(hip, column)) for we, hip in pairs.values()]
        mean = geometric_mean([max(we, 1) / max(hip, 1) for we, hip in figures if we or hip] or [1])
        report(f"{arch} {column.replace('_', ' ')} / native HIP: geometric mean", mean)
    shares = [
        ("no more scratch", 100, [name for name, (we, hip) in pairs.items() if we.scratch > hip.scratch]),
        ("no fewer waves per SIMD", 90, [name for name, (we, hip) in pairs.items() if we.waves < hip.waves]),
    ]
    for claim, target, losers in shares:
        share = 100 - 100 * len(losers) / len(pairs)
        report(f"{arch} kernels with {claim} than native HIP", share, "%", at_least=target, note=" ".join(losers))


def beside_native(settings: Settings, apps: list[corpus.App]) -> None:
    for arch in settings.archs:
        pairs = {}
        for app in apps:
            with attempt(f"{app.name} on {arch}"):
                if native := native_hip(settings, arch, app.source):
                    pairs[app.name] = measure_pair(settings, arch, app, native)
        if pairs:
            summarize(arch, pairs)
        if settings.listing:
            lines = [
                [name, f"{we.instructions / hip.instructions:.2f}"]
                + [f"{getattr(we, column):.10g}/{getattr(hip, column):.10g}" for column in COLUMNS]
                for name, (we, hip) in pairs.items()
            ]
            table([f"{arch}: ours/native", "ratio", *COLUMNS.values()], lines)


def code(settings: Settings) -> None:
    """executed instructions, registers, scratch and occupancy of the apps kernels, beside native HIP"""
    beside_native(settings, corpus.apps(settings))


def more_code(settings: Settings) -> None:
    """the same for the kernels in bench/inputs/kernels"""
    beside_native(settings, corpus.own_kernels(settings))
