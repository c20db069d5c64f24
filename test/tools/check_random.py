#!/usr/bin/env python3
"""Runs random kernels, and compares targets and optimisation levels with each other or with a recording."""

import argparse
import sys
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import device
from random_ptx import COUNTERS, HEADER, OUTPUTS, Node, generate
from values import TYPES

COLUMNS = [*OUTPUTS, "counters", "memory"]
Program = tuple[str, device.Launch]
# A checksum for each of COLUMNS, or why there is none.
Outcome = list[str] | str


def checksum(data: bytes) -> str:
    return f"{zlib.crc32(data) >> 8:06x}"


def summarize(buffers: list[bytes]) -> list[str]:
    _, output, work = buffers
    word = TYPES["b32"]
    words = word.unpack(output)
    columns = [words[index : -COUNTERS : len(OUTPUTS)] for index in range(len(OUTPUTS))] + [words[-COUNTERS:]]
    return [*(checksum(word.pack(column)) for column in columns), checksum(work)]


def run(setup: device.Setup, programs: Sequence[Program]) -> list[Outcome]:
    """All in one module; after a failure, in halves."""
    try:
        texts, launches = zip(*programs)
        return [summarize(buffers) for buffers in setup.run_text(HEADER + "".join(texts), launches)]
    except device.Failure as failure:
        if len(programs) == 1:
            return [" ".join(str(failure).split("\n")[:2])]
        half = len(programs) // 2
        return run(setup, programs[:half]) + run(setup, programs[half:])


def program_of(seed: int) -> Program:
    tree, launch = generate(seed)
    return tree.text(set()), launch


def difference(got: Outcome, want: Outcome) -> str | None:
    if isinstance(got, str):
        return got
    wrong = [name for name, a, b in zip(COLUMNS, got, want) if a != b]
    return "differs in " + " ".join(wrong) if wrong and not isinstance(want, str) else None


def check_batch(setups: list[device.Setup], recorded: dict[int, list[str]], seeds: range) -> list[list[str]]:
    """Each seed's errors. A recording's first field is a checksum of the PTX that it was made from."""
    programs = [program_of(seed) for seed in seeds]
    outcomes = [run(setup, programs) for setup in setups]
    reports = []
    for seed, (text, _), results in zip(seeds, programs, zip(*outcomes)):
        want = max(results, key=results.count)
        reference = str(setups[results.index(want)])
        if seed in recorded:
            if recorded[seed][0] != checksum(text.encode()):
                reports.append([f"seed {seed}: the generator has changed since the recording"])
                continue
            reference, want = "the recording", recorded[seed][1:]
        verdicts = [(setup, difference(got, want)) for setup, got in zip(setups, results)]
        reports.append([f"seed {seed}: {setup} (against {reference}): {text}" for setup, text in verdicts if text])
    return reports


def record_batch(setup: device.Setup, seeds: range) -> list[str]:
    programs = [program_of(seed) for seed in seeds]
    return [
        f"# {seed}: {outcome}"
        if isinstance(outcome, str)
        else f"{seed} {checksum(text.encode())} {' '.join(outcome)}"
        for seed, (text, _), outcome in zip(seeds, programs, run(setup, programs))
    ]


def reduce(tree: Node, still_fails: Callable[[str], bool]) -> str:
    """Removes runs of nodes, outermost first and in ever shorter runs, while the failure stays."""
    removed: set[Node] = set()
    count = -1
    while count != len(removed):
        count, level = len(removed), list(tree.children())
        while level:
            size = max(len(level) // 2, 1)
            while size:
                level = [node for node in level if node not in removed]
                for start in range(0, len(level), size):
                    if still_fails(tree.text(removed | set(level[start : start + size]))):
                        removed.update(level[start : start + size])
                size //= 2
            level = [child for node in level if node not in removed for child in node.children()]
    return tree.text(removed)


def symptom(outcomes: list[Outcome]) -> str | None:
    """The first failure's last words, which leave out its place, or whether the results differ."""
    failures = [outcome for outcome in outcomes if isinstance(outcome, str)]
    if failures:
        return failures[0].rpartition(": ")[2]
    return "differ" if any(outcome != outcomes[0] for outcome in outcomes) else None


def reduced(seed: int, setups: list[device.Setup]) -> str:
    tree, launch = generate(seed)
    whole = [run(setup, [(tree.text(set()), launch)])[0] for setup in setups]
    failed = [setup for setup, outcome in zip(setups, whole) if isinstance(outcome, str)]
    differing = [setup for setup, outcome in zip(setups, whole) if outcome != whole[0]]
    if not failed and not differing:
        sys.exit(f"seed {seed}: every run agrees")
    witnesses = failed[:1] or [setups[0], differing[0]]

    def observe(text: str) -> str | None:
        return symptom([run(setup, [(text, launch)])[0] for setup in witnesses])

    original = observe(tree.text(set()))
    text = reduce(tree, lambda candidate: observe(candidate) == original)
    return f"// block {launch.block}; {' and '.join(map(str, witnesses))}: {original}\n{HEADER}{text}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1)
    parser.add_argument("--against", type=Path, metavar="FILE", help="what an earlier run with --nvidia printed")
    parser.add_argument("--emit", action="store_true", help="print the PTX and run nothing")
    parser.add_argument("--reduce", action="store_true", help="print a small kernel that fails as the first does")
    parser.add_argument("--batch", type=int, default=10, help="kernels in a module")
    parser.add_argument("--jobs", type=int, default=1)
    device.add_options(parser)
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    batches = [seeds[start : start + options.batch] for start in range(0, len(seeds), options.batch)]
    setups = device.setups(options, str(options.first))
    if options.emit:
        print(HEADER + "".join(program_of(seed)[0] for seed in seeds))
        return 0
    if options.reduce:
        print(reduced(options.first, setups))
        return 0

    with ProcessPoolExecutor(options.jobs) as pool:
        if options.nvidia:
            for lines in pool.map(partial(record_batch, setups[0]), batches):
                print(*lines, sep="\n", flush=True)
            return 0
        rows = [line.split() for line in options.against.read_text().splitlines()] if options.against else []
        recorded = {int(row[0]): row[1:] for row in rows if row[0] != "#" and int(row[0]) in seeds}
        failed = 0
        for reports in pool.map(partial(check_batch, setups, recorded), batches):
            for errors in filter(None, reports):
                print(*errors, sep="\n", flush=True)
                failed += 1
    print(f"{len(seeds) - failed} agree, {failed} do not; {len(recorded)} were compared with a recording")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
