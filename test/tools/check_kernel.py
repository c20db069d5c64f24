#!/usr/bin/env python3
"""Runs whole-kernel tests: PTX whose comments give launches, arguments and expected buffers.

docs/testing.md describes the format.
"""

import argparse
import hashlib
import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import device
from values import TYPES, Number, Tolerance, Type, expression_scope

DIRECTIVE = re.compile(r"\s*// (LAUNCH|ARG|EXPECT|PYTHON): ?(.*)")
ARGUMENT = re.compile(r"(\w+)\s*=\s*(\w+)(?:\[(.+?)\]|\{(.+?)\})?\s*(.*)")
EXPECTATION = re.compile(r"(\w+)\s*=\s*(.+?)(?:\s+~\s+((?:ulp|rtol|atol)=.*))?")
MAX_RECORDED_VALUES = 16


@dataclass
class Argument:
    kind: Type
    bits: list[int]
    is_buffer: bool
    line: int
    expectation: str | None = None  # None: the kernel must leave it alone
    tolerance: Tolerance = field(default_factory=Tolerance)


@dataclass
class Case:
    kernel: str
    shape: dict[str, list[int]]
    arguments: dict[str, Argument] = field(default_factory=dict)

    def launch(self) -> device.Launch:
        packed = [(argument, argument.kind.pack(argument.bits)) for argument in self.arguments.values()]
        return device.Launch(
            self.kernel,
            [device.Buffer(data) if argument.is_buffer else data for argument, data in packed],
            self.shape.get("grid", [1]),
            self.shape.get("block", [1]),
            self.shape.get("shared", [0])[0],
            bool(self.shape.get("cooperative", [0])[0]),
        )


def evaluate(expression: str, count: int, scope: dict[str, Any]) -> list[Number | None]:
    """A list gives every element at once; anything else is evaluated for each index `i`."""
    element = eval(f"lambda i: ({expression})", scope)
    first = element(0)
    if not isinstance(first, list):
        return [first, *map(element, range(1, count))]
    if len(first) != count:
        raise ValueError(f"expected {count} values, found {len(first)}")
    return first


def read_argument(text: str, line: int, scope: dict[str, Any]) -> tuple[str, Argument]:
    match = ARGUMENT.fullmatch(text)
    if not match:
        raise ValueError("expected NAME = TYPE VALUE, or NAME = TYPE[COUNT] ELEMENT")
    name, type_name, length, members, expression = match.groups()
    kind, generator = TYPES[type_name], random.Random(name)
    tools = {
        "randint": generator.randint,
        "uniform": generator.uniform,
        "choice": generator.choice,
        "random": lambda: kind.decode(generator.getrandbits(kind.width)),
        "edge": lambda: kind.decode(kind.pick(generator)),
    }
    values = evaluate(expression or "0", eval(length or members or "1", scope), scope | tools)
    return name, Argument(kind, [kind.encode(value) for value in values if value is not None], bool(length), line)


def read(path: Path, scope: dict[str, Any]) -> list[Case]:
    matches = ((n, DIRECTIVE.fullmatch(line.rstrip())) for n, line in enumerate(path.read_text().split("\n"), 1))
    directives = [(number, match[1], match[2]) for number, match in matches if match]
    exec("\n".join(text for _, word, text in directives if word == "PYTHON"), scope)
    cases: list[Case] = []
    for number, word, text in directives:
        try:
            if word == "LAUNCH":
                kernel, *settings = text.split()
                pairs = (setting.split("=") for setting in settings)
                cases.append(Case(kernel, {key: list(map(int, value.split(","))) for key, value in pairs}))
                if not cases[-1].shape.keys() <= {"grid", "block", "shared", "cooperative"}:
                    raise ValueError("a launch takes grid=, block=, shared= and cooperative=")
            elif word == "ARG":
                name, argument = read_argument(text, number, scope)
                cases[-1].arguments[name] = argument
            elif word == "EXPECT":
                match = EXPECTATION.fullmatch(text)
                if not match:
                    raise ValueError("expected NAME = ELEMENT")
                argument = cases[-1].arguments[match[1]]
                argument.line, argument.expectation = number, match[2]
                argument.tolerance = Tolerance.parse(match[3] or "")
        except (ValueError, LookupError, TypeError, NameError, SyntaxError) as error:
            raise device.Failure(f"{path}:{number}: error: {error!r}") from error
    if not cases:
        raise device.Failure(f"{path}: error: no LAUNCH line")
    return cases


def digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()[:16]


def recording(argument: Argument, data: bytes) -> str:
    values = [argument.kind.decode(bits) for bits in argument.kind.unpack(data)]
    return str(values) if len(values) <= MAX_RECORDED_VALUES else digest(data)


def numbers(argument: Argument, bits: list[int]) -> object:
    values = [argument.kind.decode(element) for element in bits]
    return values if argument.is_buffer or len(values) > 1 else values[0]


def mismatches(case: Case, results: list[bytes], scope: dict[str, Any]) -> Iterator[tuple[int, str]]:
    scope = dict(scope)
    for (name, argument), data in zip(case.arguments.items(), results):
        scope[name] = numbers(argument, argument.bits)
        scope["got_" + name] = numbers(argument, argument.kind.unpack(data))
    for (name, argument), data in zip(case.arguments.items(), results):
        kind, expectation = argument.kind, argument.expectation
        if expectation is None:
            if data != kind.pack(argument.bits):
                yield argument.line, f"{name} was overwritten, and has no EXPECT line"
        elif expectation == "?":
            yield argument.line, f"{name} has not been recorded"
        elif expectation.startswith("sha256:"):
            if digest(data) != expectation:
                yield argument.line, f"{name} has {digest(data)}, expected {expectation}"
        elif expectation.startswith("such that "):
            if not eval(expectation.removeprefix("such that "), scope):
                yield argument.line, f"{name} fails its condition; it begins {scope['got_' + name][:16]}"
        else:
            pairs = enumerate(zip(kind.unpack(data), evaluate(expectation, len(argument.bits), scope)))
            wrong = [
                f"{name}[{index}] is {kind.describe(got)}, expected {kind.describe(kind.encode(want))}"
                for index, (got, want) in pairs
                if want is not None and not kind.agrees(got, kind.encode(want), argument.tolerance)
            ]
            if wrong:
                yield argument.line, f"{'; '.join(wrong[:3])} ({len(wrong)} wrong)"


def record(path: Path, cases: list[Case], results: list[list[bytes]]) -> None:
    lines = path.read_text().split("\n")
    for case, buffers in zip(cases, results):
        for argument, data in zip(case.arguments.values(), buffers):
            if argument.expectation == "?":
                argument.expectation = recording(argument, data)
                lines[argument.line - 1] = lines[argument.line - 1].replace("?", argument.expectation, 1)
    path.write_text("\n".join(lines))


def check(path: Path, options: argparse.Namespace) -> list[str]:
    scope, errors = expression_scope(), []
    cases = [case for case in read(path, scope) if re.search(options.only, case.kernel)]
    verdicts: dict[tuple[int, tuple[bytes, ...]], list[tuple[int, str]]] = {}  # targets mostly agree
    for setup in device.setups(options, path.name):
        try:
            image = options.image.read_bytes() if options.image else setup.compile(options.ptx or path)
            results = setup.run(image, [case.launch() for case in cases])
        except device.Failure as failure:
            errors.append(f"{path}: error: {setup}: {failure}")
            continue
        if options.record:
            record(path, cases, results)
        for index, (case, buffers) in enumerate(zip(cases, results)):
            key = (index, tuple(buffers))
            if key not in verdicts:
                verdicts[key] = list(mismatches(case, buffers, scope))
            errors += [f"{path}:{line}: error: {setup}: {case.kernel}: {text}" for line, text in verdicts[key]]
    return errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the kernels that match")
    parser.add_argument("--ptx", type=Path, help="the PTX, when the file with the comments is its source")
    parser.add_argument("--image", type=Path, help="a code object or fat binary to load, compiling nothing")
    return device.check_files(parser, check)


if __name__ == "__main__":
    sys.exit(main())
