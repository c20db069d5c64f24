#!/usr/bin/env python3
"""Runs instruction tests (.ops): snippets of PTX, each with rows of operands and results.

docs/testing.md describes the format.
"""

import argparse
import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import device
from values import TYPES, Tolerance, Type, expression_scope

OPERAND = re.compile(r"\$([a-z]\d*)\b(?::(\w+))?")
RESULT_LETTERS = "dpq"
# Where operands come from. Each makes LLVM take another path: vector code, scalar code, constant folding.
WAYS = ("per-lane", "uniform", "constant")
MAX_ROWS = 256
MAX_CONSTANT_ROWS = 48
SCRATCH_BYTES = 64
SLOT = TYPES["b64"]  # every operand and result travels in 64 bits
UNWRITTEN = 0xA5A5_A5A5_A5A5_A5A5


@dataclass
class Row:
    line: int
    operands: list[int]
    results: list[int | None]  # None: any value will do
    blank: bool = False  # its results are still to be recorded


@dataclass
class Snippet:
    line: int
    code: str = ""
    operands: dict[str, Type] = field(default_factory=dict)
    results: dict[str, Type] = field(default_factory=dict)
    tolerance: Tolerance = field(default_factory=Tolerance)
    rows: list[Row] = field(default_factory=list)

    def find_registers(self) -> None:
        """Types each `$name`: as annotated, or from the opcode of the statement that first uses it."""
        stated = {name: kind for name, kind in OPERAND.findall(self.code) if kind}
        for statement in self.code.split(";"):
            words = [word for word in re.findall(r"\.(\w+)", statement) if word in TYPES]
            for name, _ in OPERAND.findall(statement):
                if name not in stated and name[0] not in "pq" and not words:
                    raise ValueError(f"${name} needs a type, as in ${name}:b32")
                if name not in stated:
                    stated[name] = "pred" if name[0] in "pq" else words[0 if name[0] == "d" else -1]
        for name in sorted(stated):
            (self.results if name[0] in RESULT_LETTERS else self.operands)[name] = TYPES[stated[name]]

    def add_row(self, line: int, operands: list[str], results: list[str]) -> None:
        blank = results == ["?"]
        if blank:
            results = ["_"] * len(self.results)
        if (len(operands), len(results)) != (len(self.operands), len(self.results)):
            raise ValueError(f"expected a row of {' '.join([*self.operands, '->', *self.results])}")
        given = [kind.parse(text) for kind, text in zip(self.operands.values(), operands)]
        wanted = [None if text == "_" else kind.parse(text) for kind, text in zip(self.results.values(), results)]
        self.rows.append(Row(line, given, wanted, blank))

    def add_computed_rows(self, line: int, count: int, expression: str) -> None:
        generator, scope = random.Random(self.code), expression_scope()
        code = compile(expression.strip() + ",", "<row>", "eval")
        for _ in range(count):
            given = [kind.pick(generator) for kind in self.operands.values()]
            scope.update({name: kind.decode(bits) for (name, kind), bits in zip(self.operands.items(), given)})
            pairs = zip(self.results.values(), eval(code, scope), strict=True)
            self.rows.append(Row(line, given, [None if x is None else kind.encode(x) for kind, x in pairs]))


def read_line(snippets: list[Snippet], number: int, text: str) -> None:
    if "->" not in text and (not snippets or snippets[-1].rows):
        snippets.append(Snippet(number))
    snippet = snippets[-1]
    if text.startswith("~"):
        snippet.tolerance = Tolerance.parse(text[1:])
    elif "->" not in text:
        snippet.code += text + "\n"
    else:
        if not snippet.rows:
            snippet.find_registers()
        left, right = text.split("->")
        if left.startswith("random"):
            snippet.add_computed_rows(number, int(left.split()[1]), right)
        else:
            snippet.add_row(number, left.split(), right.split())
        if len(snippet.rows) > MAX_ROWS:
            raise ValueError(f"a snippet takes at most {MAX_ROWS} rows")


def read(path: Path) -> list[Snippet]:
    snippets: list[Snippet] = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        text = line.strip()
        if not text.startswith("random"):  # there, // is Python's division
            text = text.partition("//")[0].strip()
        try:
            if text and not text.startswith("//"):
                read_line(snippets, number, text)
        except (ValueError, LookupError, TypeError) as error:
            raise device.Failure(f"{path}:{number}: error: {error}") from error
    if not snippets or not snippets[-1].rows:
        raise device.Failure(f"{path}: error: the file must end with a row")
    return snippets


def register_type(kind: Type) -> str:
    return "pred" if kind.width == 1 else f"b{max(kind.width, 16)}"


def evaluation(snippet: Snippet, sources: list[str], way: int) -> str:
    """The snippet in a scope of its own. `sources` set %slot to each operand; results go to row %row."""
    lines = ["{"]
    for name, kind in (snippet.operands | snippet.results).items():
        lines.append(f".reg .{register_type(kind)} %op_{name};")
    for (name, kind), source in zip(snippet.operands.items(), sources):
        narrow = f"cvt.u{max(kind.width, 16)}.u64 %op_{name}, %slot;"
        lines += [source, f"setp.ne.u64 %op_{name}, %slot, 0;" if kind.width == 1 else narrow]
    lines += ["{", OPERAND.sub(r"%op_\1", snippet.code), "}"]
    lines.append(f"mad.wide.u32 %at, %row, {8 * len(snippet.results)}, %results;")
    for column, (name, kind) in enumerate(snippet.results.items()):
        widen = f"cvt.u64.u{max(kind.width, 16)} %slot, %op_{name};"
        offset = 8 * (way * len(snippet.rows) * len(snippet.results) + column)
        lines.append(f"selp.u64 %slot, 1, 0, %op_{name};" if kind.width == 1 else widen)
        lines.append(f"st.global.b64 [%at+{offset}], %slot;")
    return "\n".join([*lines, "}"])


def kernel(snippet: Snippet, way_count: int) -> str:
    """One block, with a thread for each row."""
    locate = f"mad.wide.u32 %at, %row, {8 * len(snippet.operands)}, %operands;"
    loads = [f"ld.global.nc.b64 %slot, [%at+{8 * column}];" for column in range(len(snippet.operands))]
    lines = [
        f".visible .entry line_{snippet.line}(.param .u64 operands, .param .u64 results, .param .u64 scratch)",
        "{\n.reg .b64 %operands, %results, %scratch, %at, %slot;\n.reg .b32 %row;\n.reg .pred %more;",
    ]
    for name in ("operands", "results", "scratch"):
        lines += [f"ld.param.u64 %{name}, [{name}];", f"cvta.to.global.u64 %{name}, %{name};"]
    lines += ["mov.u32 %row, %tid.x;", f"mad.wide.u32 %scratch, %row, {SCRATCH_BYTES}, %scratch;"]
    lines += [locate, evaluation(snippet, loads, 0)]
    if way_count > 1:
        lines += ['mov.u32 %row, 0;\nNEXT_ROW:\n.pragma "nounroll";', locate, evaluation(snippet, loads, 1)]
        lines += [f"add.u32 %row, %row, 1;\nsetp.lt.u32 %more, %row, {len(snippet.rows)};\n@%more bra NEXT_ROW;"]
        for index, row in enumerate(snippet.rows[:MAX_CONSTANT_ROWS]):
            constants = [f"mov.b64 %slot, {bits:#x};" for bits in row.operands]
            lines += [f"mov.u32 %row, {index};", evaluation(snippet, constants, 2)]
    return "\n".join([*lines, "ret;\n}\n"])


def module(snippets: list[Snippet], way_count: int) -> str:
    kernels = [kernel(snippet, way_count) for snippet in snippets]
    return "\n".join([".version 8.8\n.target sm_90\n.address_size 64\n", *kernels])


def launch(snippet: Snippet) -> device.Launch:
    count = len(snippet.rows)
    operands = SLOT.pack([bits for row in snippet.rows for bits in row.operands] or [0])
    results = SLOT.pack([UNWRITTEN] * (len(WAYS) * count * len(snippet.results)))
    buffers = [device.Buffer(data) for data in (operands, results, bytes(SCRATCH_BYTES * count))]
    return device.Launch(f"line_{snippet.line}", buffers, block=[count])


def outcomes(snippet: Snippet, data: bytes, way_count: int) -> Iterator[tuple[str, Row, list[int]]]:
    slots, width = SLOT.unpack(data), len(snippet.results)
    for way, name in enumerate(WAYS[:way_count]):
        for index, row in enumerate(snippet.rows[: MAX_CONSTANT_ROWS if name == "constant" else None]):
            start = (way * len(snippet.rows) + index) * width
            yield name, row, [bits & kind.mask for bits, kind in zip(slots[start:], snippet.results.values())]


def mismatches(snippet: Snippet, row: Row, got: list[int]) -> Iterator[str]:
    for (name, kind), bits, want in zip(snippet.results.items(), got, row.results):
        if want is not None and not kind.agrees(bits, want, snippet.tolerance):
            operands = " ".join(t.spell(value) for t, value in zip(snippet.operands.values(), row.operands))
            yield (
                f"{' '.join(snippet.code.split())} on {operands}: "
                f"${name} is {kind.describe(bits)}, expected {kind.describe(want)}"
            )


def check(path: Path, options: argparse.Namespace) -> list[str]:
    snippets = [snippet for snippet in read(path) if re.search(options.only, snippet.code)]
    if options.emit:
        print(module(snippets, len(WAYS)))
        return []
    lines = path.read_text().split("\n")
    errors: list[str] = []
    for setup in device.setups(options, path.name):
        way_count = 1 if "-O0" in setup.flags and not options.thorough else len(WAYS)
        try:
            results = setup.run_text(module(snippets, way_count), [launch(snippet) for snippet in snippets])
        except device.Failure as failure:
            return [*errors, f"{path}: error: {setup}: {failure}"]
        for snippet, (_, data, _) in zip(snippets, results):
            for way, row, got in outcomes(snippet, data, way_count):
                if row.blank and options.record:
                    text = " ".join(kind.spell(bits) for kind, bits in zip(snippet.results.values(), got))
                    lines[row.line - 1] = lines[row.line - 1].replace("?", text, 1)
                    row.results, row.blank = list(got), False
                place = f"{path}:{row.line}: error: {setup}, {way}"
                errors += [f"{place}: {text}" for text in mismatches(snippet, row, got)]
    if options.record:
        path.write_text("\n".join(lines))
    blanks = [row for snippet in snippets for row in snippet.rows if row.blank]
    return errors + [f"{path}:{row.line}: error: no result has been recorded" for row in blanks]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the snippets that match")
    parser.add_argument("--emit", action="store_true", help="print the generated PTX and run nothing")
    return device.check_files(parser, check)


if __name__ == "__main__":
    sys.exit(main())
