#!/usr/bin/env python3
"""Checks small kernels of random control flow against Python, thread by thread.

They are mostly branches: nested loops with several exits and latches, switches, early returns and now and then
a jump into a loop, under conditions of which some are the same in all lanes.
"""

import argparse
import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

import device
from random_ptx import HEADER
from values import TYPES

THREADS, KERNELS, MASK = 64, 20, 2**32 - 1
VALUES = ["r0", "r1", "r2", "r3"]
OUTPUTS = [*VALUES, "mark", "flags"]
PLACEHOLDER = re.compile(r"\b[DABPQKC]\b")
# (PTX, Python). D is written, A and B are read, P and Q are predicates, K is a constant and C a counter.
STATEMENTS = [
    ("add.u32 %D, %A, %B", "D = A + B & MASK"),
    ("sub.u32 %D, %D, 1", "D = D - 1 & MASK"),
    ("mad.lo.u32 %D, %A, 3, K", "D = A * 3 + K & MASK"),
    ("mov.u32 %D, %A", "D = A"),
    ("mov.u32 %D, K", "D = K"),
    ("selp.u32 %D, %A, %B, %P", "D = A if P else B"),
    ("and.b32 %t, %A, 31; mad.wide.u32 %w, %t, 4, %table; ld.global.u32 %D, [%w]", "D = table[A & 31]"),
    (
        "and.b32 %t, %A, 15; mad.wide.u32 %w, %t, 8, %table; ld.global.v2.u32 {%t, %D}, [%w]",
        "D = table[A % 16 * 2 + 1]",
    ),
    ("mov.b64 %pair, {%A, %B}", "pair = A | B << 32"),
    ("mov.b64 {%t, %D}, %pair", "D = pair >> 32"),
    ("cvt.u32.u64 %D, %pair", "D = pair & MASK"),
    ("st.global.u32 [%out+16], %A", "mark = A"),
    ("@%P st.global.u32 [%out+16], %A", "mark = A if P else mark"),
    ("xor.pred %P, %P, %Q", "P = P != Q"),
    ("mov.pred %P, %Q", "P = Q"),
]
TESTS = [
    ("and.b32 %t, %A, 1; setp.ne.b32 %P, %t, 0", "P = A & 1 != 0"),
    ("and.b32 %t, %A, 6; setp.eq.b32 %P, %t, 0", "P = A & 6 == 0"),
    ("setp.lt.u32 %P, %A, %B", "P = A < B"),
    ("setp.eq.u32 %P, %A, 0", "P = A == 0"),
    ("not.pred %P, %Q", "P = not Q"),
]


@dataclass
class Program:
    """The same blocks in both languages. In Python, `at` is the block to run next."""

    rng: random.Random
    ptx: list[str] = field(default_factory=list)
    python: list[list[str]] = field(default_factory=list)

    def add(self, row: tuple[str, str], **fixed: str) -> None:
        names = {letter: self.rng.choice(VALUES) for letter in "DAB"}
        names |= (
            {letter: f"p{self.rng.randrange(3)}" for letter in "PQ"} | {"K": str(self.rng.randrange(8))} | fixed
        )
        ptx, python = (PLACEHOLDER.sub(lambda match: names[match[0]], text) for text in row)
        self.ptx.append(ptx + ";")
        self.python[-1].append(python)

    def branch(self, targets: list[int]) -> None:
        chance, predicate = self.rng.random(), f"p{self.rng.randrange(3)}"
        if chance < 0.08:
            cases, table = self.rng.choices(targets, k=4), f"table{len(self.ptx)}"
            self.ptx.append(f"{table}: .branchtargets {', '.join(f'b{case}' for case in cases)};")
            self.add((f"and.b32 %t, %A, 3; brx.idx %t, {table}", f"at = {cases}[A & 3]; continue"))
        elif chance < 0.9:
            if chance < 0.7:
                self.add(self.rng.choice(TESTS), P=predicate)
            target = self.rng.choice(targets)
            self.add((f"@%P bra b{target}", f"if P: at = {target}; continue"), P=predicate)
        if 0.08 <= chance < 0.2 or chance > 0.95:
            target = self.rng.choice(targets)
            self.add((f"bra b{target}", f"at = {target}; continue"))

    def count_down(self, counter: str, done: int) -> None:
        test = f"setp.eq.u32 %q, %C, 0; @%q bra b{done}; sub.u32 %C, %C, 1", f"if not C: at = {done}; continue"
        self.add(test, C=counter)
        self.python[-1].append(f"{counter} -= 1")
        if self.rng.random() < 0.4:
            self.add(("add.u32 %D, %A, %C", "D = A + C & MASK"), C=counter)


def nested_loops(rng: random.Random, blocks: range) -> Iterator[range]:
    if len(blocks) >= 2:
        first, last = sorted(rng.choices(blocks, k=2))
        yield range(first, last + 1)
        yield from nested_loops(rng, rng.choice([range(first + 1, last + 1), range(last + 1, blocks.stop)]))


def generate(rng: random.Random) -> Program:
    """Every loop's header uses up a counter, so all loops end."""
    program, count = Program(rng), rng.randint(4, 14)
    loops = list(nested_loops(rng, range(1, count)))[:3]
    tangled = rng.random() < 0.15
    for block in range(count):
        program.ptx.append(f"b{block}:")
        program.python.append([f"at = {block + 1}"])
        around = [loop for loop in loops if block in loop]
        for number, loop in enumerate(loops):
            if block == loop.start:
                program.count_down(f"c{number}", loop.stop)
            if block == 0 or (block == loop.start - 1 and rng.random() < 0.5):
                program.add(("and.b32 %C, %A, 3", "C = A & 3"), C=f"c{number}")
        for _ in range(rng.randrange(4)):
            program.add(rng.choice(STATEMENTS))
        closed = [loop for loop in loops if block not in loop and not tangled]
        ahead = [to for to in range(block + 1, count + 1) if all(to not in loop[1:] for loop in closed)]
        program.branch([*ahead, *ahead[:3], *(loop.start for loop in around)])
        if around and block == around[-1][-1]:
            program.add((f"bra b{around[-1].start}", f"at = {around[-1].start}; continue"))
    return program


def kernel(name: str, program: Program, uniform: list[bool]) -> str:
    starts = [f"ld.global.u32 %r{n}, [{'%table' if same else '%own'}+{4 * n}];" for n, same in enumerate(uniform)]
    return f"""
.entry {name}(.param .u64 table, .param .u64 out) {{
.reg .b32 %r<4>, %c<3>, %t; .reg .b64 %table, %own, %out, %w, %pair; .reg .pred %p<3>, %q;
ld.param.u64 %table, [table]; ld.param.u64 %out, [out]; mov.u32 %t, %tid.x;
mad.wide.u32 %own, %t, 4, %table; mad.wide.u32 %out, %t, {4 * len(OUTPUTS)}, %out;
{" ".join(starts)} mov.b64 %pair, 0;
{" ".join(f"setp.lt.u32 %p{n}, %r{n}, 8;" for n in range(3))}
{chr(10).join(program.ptx)}
b{len(program.python)}: {" ".join(f"st.global.u32 [%out+{4 * n}], %r{n};" for n in range(4))}
selp.u32 %t, 1, 0, %p0; @%p1 or.b32 %t, %t, 2; st.global.u32 [%out+20], %t;
}}
"""


def expected(program: Program, uniform: list[bool], table: list[int]) -> list[int]:
    lines = ["def run(r0, r1, r2, r3):", " at = pair = mark = 0; p0, p1, p2 = r0 < 8, r1 < 8, r2 < 8"]
    lines.append(f" while at < {len(program.python)}:")
    for number, block in enumerate(program.python):
        lines += [f"  if at == {number}:", *(f"   {line}" for line in block)]
    scope: dict[str, object] = {"table": table, "MASK": MASK}
    exec("\n".join([*lines, " return r0, r1, r2, r3, mark, p0 + 2 * p1"]), scope)
    starts = ([table[n + (0 if same else thread)] for n, same in enumerate(uniform)] for thread in range(THREADS))
    return [value for start in starts for value in eval(f"run(*{start})", scope)]


def case(seed: int) -> tuple[str, device.Launch, bytes]:
    rng, word = random.Random(seed), TYPES["b32"]
    program, uniform = generate(rng), [rng.random() < 0.4 for _ in VALUES]
    table = [rng.randrange(16) for _ in range(THREADS + len(VALUES))]
    want = word.pack(expected(program, uniform, table))
    launch = device.Launch(
        f"seed{seed}", [device.Buffer(word.pack(table)), device.Buffer(bytes(len(want)))], block=[THREADS]
    )
    return kernel(launch.kernel, program, uniform), launch, want


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("--emit", action="store_true", help="print the PTX and run nothing")
    device.add_options(parser)
    options = parser.parse_args()
    seeds, errors = range(options.first, options.first + options.count), 0
    for start in range(0, len(seeds), KERNELS):
        texts, launches, wanted = zip(*map(case, seeds[start : start + KERNELS]))
        if options.emit:
            print(HEADER + "".join(texts))
            continue
        for setup in device.setups(options, str(seeds[start])):
            try:
                results = setup.run_text(HEADER + "".join(texts), launches)
                wrong = [launch.kernel for launch, got, want in zip(launches, results, wanted) if got[1] != want]
            except device.Failure as failure:
                wrong = [str(failure)]
            errors += len(wrong)
            for what in wrong:
                print(f"{setup}: {what}", flush=True)
    if not options.emit:
        print(f"{len(seeds)} kernels, {errors} wrong")
    return int(errors > 0)


if __name__ == "__main__":
    sys.exit(main())
