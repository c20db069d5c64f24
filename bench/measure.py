"""What every row shares: the settings, timing a command, and printing a result beside its target."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INPUTS = ROOT / "bench/inputs"

Command = Sequence[str | Path]


class Unavailable(Exception):
    """A row cannot be measured here."""


@dataclass(frozen=True)
class Settings:
    build: Path
    work: Path
    shared: Path
    arch: str
    archs: Sequence[str]
    extra_ptx: Sequence[Path]
    only: str
    repeat: int
    listing: bool

    @property
    def compiler(self) -> Path:
        return self.build / "bin/ptx2gcn"

    def made(self, name: str, sources: Sequence[Path], command: Callable[[Path], Command]) -> Path:
        """A file in the work folder, which `command` writes again only when a source is newer."""
        path = self.work / name
        if not path.exists() or any(source.stat().st_mtime > path.stat().st_mtime for source in sources):
            run(command(path))
        return path


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, children included
    wall: float
    peak: float  # MiB, in the largest process


def run(command: Command, environment: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(
        command, env={**os.environ, **(environment or {})}, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise Unavailable(f"{Path(command[0]).name} exited {done.returncode}: {done.stderr[:300].strip()}")
    return done.stdout


def cost(command: Command, environment: Mapping[str, str] | None = None) -> Cost:
    words = list(map(str, command))
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    start = time.perf_counter()
    child = os.posix_spawnp(words[0], words, {**os.environ, **(environment or {})}, file_actions=quiet)
    _, status, usage = os.wait4(child, 0)
    wall = time.perf_counter() - start
    if status:
        run(command, environment)  # for its message
        raise Unavailable(f"{words[0]} failed once, with status {status}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


@contextmanager
def attempt(what: str) -> Iterator[None]:
    """Says why something was not measured, and lets the rest go on."""
    try:
        yield
    except Unavailable as reason:
        print(f"{what}: NOT MEASURED: {' '.join(str(reason).splitlines()[:2])}", flush=True)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def side_by_side(repeat: int, *trials: Callable[[], Cost]) -> list[Cost]:
    """Each trial's best figures. They take turns, so that a busy spell slows them alike."""
    rounds = [[trial() for trial in trials] for _ in range(repeat)]
    return [
        Cost(min(c.cpu for c in costs), min(c.wall for c in costs), min(c.peak for c in costs))
        for costs in zip(*rounds)
    ]


def report(
    what: str, value: float, unit: str = "x", at_most: float = 0, at_least: float = 0, note: str = ""
) -> None:
    target = verdict = ""
    if at_most or at_least:
        target = f"<= {at_most:g}" if at_most else f">= {at_least:g}"
        verdict = "met" if at_least <= value <= (at_most or value) else "MISSED"
    figure = f"{value:.3g}" if value < 1000 else f"{value:.0f}"
    print(f"{what:<66} {figure:>7}{unit:<6} {target:<8} {verdict:<6} {note}".rstrip(), flush=True)


def table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *lines)]
    for first, *rest in (header, *lines):
        print("   ", first.ljust(widths[0]), *(cell.rjust(width + 1) for cell, width in zip(rest, widths[1:])))
