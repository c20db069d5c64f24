"""Packs execution tests into the data that ptx2gcn-info --self-test embeds; self_test.c describes it."""

import struct
import sys
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

import check_kernel
import check_ops
import device
from values import FloatType, PairType, Tolerance, Type, expression_scope

# A sample of the rows keeps the data small and the run short.
ROWS_PER_SNIPPET = 32
WAY_COUNT = 2

Check = tuple[int, int, int, int]  # offset, mask, low, high


def float_range(kind: FloatType, want: int, tolerance: Tolerance) -> tuple[int, int, int]:
    """The mask and bounds of the bits that agree with `want`."""
    sign, size, unsigned = want & kind.sign, want & ~kind.sign, kind.sign - 1
    if size > kind.infinity:
        return unsigned, kind.infinity + 1, unsigned
    if tolerance == Tolerance():
        return kind.mask, want, want

    def agrees(magnitude: int) -> bool:
        return kind.agrees(sign | magnitude, want, tolerance)

    low = bisect_left(range(size), True, key=agrees)
    high = size + bisect_left(range(size + 1, kind.infinity + 1), True, key=lambda other: not agrees(other))
    if kind.agrees(sign ^ kind.sign, want, tolerance):  # the range takes in both zeros
        return unsigned, 0, high
    return kind.mask, sign | low, sign | high


def checks_of(offset: int, kind: Type, want: int, tolerance: Tolerance) -> Iterator[Check]:
    if isinstance(kind, PairType):
        for index, half in enumerate(kind.split(want)):
            yield from checks_of(offset + index * kind.half.width // 8, kind.half, half, tolerance)
    elif isinstance(kind, FloatType):
        yield offset, *float_range(kind, want, tolerance)
    else:
        yield offset, kind.mask, want, want


def sized(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data + b"\0"


def pack_case(title: str, launch: device.Launch, checks: Sequence[Sequence[Check]]) -> bytes:
    shape = [*[*launch.grid, 1, 1][:3], *[*launch.block, 1, 1][:3], launch.shared, len(launch.arguments)]
    parts = [sized(title.encode()), sized(launch.kernel.encode()), struct.pack("<8I", *shape)]
    for argument, own in zip(launch.arguments, checks, strict=True):
        data = argument.data if isinstance(argument, device.Buffer) else argument
        parts += [struct.pack("<I", data is not argument), sized(data)]
        parts.append(sized(b"".join(struct.pack("<4Q", *check) for check in own)))
    return b"".join(parts)


def sample_step(count: int, most: int) -> int:
    return -(-count // most)


def instruction_cases(path: Path) -> tuple[str, list[bytes]]:
    snippets, cases = check_ops.read(path), []
    for snippet in snippets:
        snippet.rows = snippet.rows[:: sample_step(len(snippet.rows), ROWS_PER_SNIPPET)]
        slots = [pair for row in snippet.rows for pair in zip(snippet.results.values(), row.results)]
        checks = [
            check
            for slot, (kind, want) in enumerate(slots * WAY_COUNT)
            if want is not None
            for check in checks_of(8 * slot, kind, want, snippet.tolerance)
        ]
        cases.append(pack_case(" ".join(snippet.code.split()), check_ops.launch(snippet), [[], checks, []]))
    return check_ops.module(snippets, WAY_COUNT), cases


def argument_checks(argument: check_kernel.Argument, scope: dict[str, object]) -> list[Check]:
    """There are none for an expectation that is a hash or a condition."""
    kind, expectation = argument.kind, argument.expectation
    if not expectation or expectation.startswith(("?", "sha256:", "such that ")) or "got_" in expectation:
        return []
    return [
        check
        for index, want in enumerate(check_kernel.evaluate(expectation, len(argument.bits), scope))
        if want is not None
        for check in checks_of(index * len(kind.pack([0])), kind, kind.encode(want), argument.tolerance)
    ]


def kernel_cases(path: Path) -> tuple[str, list[bytes]]:
    scope, cases = expression_scope(), []
    for case in check_kernel.read(path, scope):
        values = {name: check_kernel.numbers(argument, argument.bits) for name, argument in case.arguments.items()}
        checks = [argument_checks(argument, scope | values) for argument in case.arguments.values()]
        # A launch without arguments works on the module's variables, which a later one checks.
        if (any(checks) or not checks) and not case.launch().cooperative:
            cases.append(pack_case(case.kernel, case.launch(), checks))
    return path.read_text(), cases


def main() -> None:
    output, *tests = map(Path, sys.argv[1:])
    parts = []
    for path in tests:
        try:
            ptx, cases = instruction_cases(path) if path.suffix == ".ops" else kernel_cases(path)
        except device.Failure as failure:
            # A test that is being edited should not stop the build; the suite reports it.
            print(f"warning: left out of the self-test: {failure}", file=sys.stderr)
            continue
        name = f"{path.parent.name}/{path.stem}"
        parts += [sized(name.encode()), sized(ptx.encode()), struct.pack("<I", len(cases)), *cases]
    data = b"".join(parts)
    output.write_bytes(struct.pack("<I", len(data)) + zlib.compress(data))


if __name__ == "__main__":
    main()
