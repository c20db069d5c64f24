"""Prints a module with a kernel for each supported form, which spells it with each of its words.

The operands come from memory and the results go there, so that nothing is folded away. The kernels are
for compiling, not for running. The argument is how many further random spellings each form gets.
"""

import random
import re
import sys
from collections import defaultdict

from form_table import Row, ask, read_rows
from fragments import register_counts

HEADER = """\
.version 9.0
.target sm_90
.address_size 64
.func callee() { ret; }
"""

PROLOGUE = """\
    .param .align 16 .b8 argument[32];
    .reg .b64 %at, %thread;
    ld.param.u64 %at, [memory];
    cvt.u64.u32 %thread, %tid.x;
    mad.lo.u64 %at, %thread, 1024, %at;
"""

# Where an instruction takes only certain constants.
CONSTANTS = {"cp.async.c": 16, "discard": 128, "applypriority": 128, "alloca": 8}
# Without a second operation, a fourth operand is what part of the result is merged into.
MERGING_VIDEO = re.compile(r"v(add|sub|absdiff|min|max|shl|shr|set)(\.(?!add|min|max)\w+)*")
# Valid only with 32-bit addresses.
REFUSED = re.compile(r"cvta.*u32")
COORDINATES = {"1d": 1, "2d": 2, "a1d": 2}


def spellings(row: Row, extra: int) -> set[str]:
    """The least form, then enough to use each word, then random ones."""
    groups = row.groups()
    longest = max((len(words) for words, _ in groups), default=1)
    chance = random.Random(str(row))
    choices = [[words[0] for words, optional in groups if not optional]]
    choices += [[words[i % len(words)] for words, _ in groups] for i in range(longest)]
    for _ in range(extra):
        choices.append(
            [chance.choice(words) for words, optional in groups if not optional or chance.random() < 0.5]
        )
    return {text for words in choices if not REFUSED.fullmatch(text := ".".join([row.mnemonic, *words]))}


class Example:
    """One instruction in a block of its own, between its loads and its stores."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling
        self.before: list[str] = []
        self.after: list[str] = []
        self.count = 0
        self.fragments = register_counts(spelling)

    def register(self, bits: int, is_result: bool = False) -> str:
        self.count += 1
        name, place = f"%v{self.count}", f"[%at+{16 * self.count}]"
        if bits == 1:
            word = self.register(32, is_result)
            self.before.append(f".reg .pred {name};")
            if is_result:
                self.after.insert(0, f"selp.b32 {word}, 1, 0, {name};")
            else:
                self.before.append(f"setp.ne.b32 {name}, {word}, 0;")
            return name
        self.before.append(f".reg .b{bits} {name};")
        if is_result:
            self.after.append(f"st.global.b{bits} {place}, {name};")
        else:
            self.before.append(f"ld.global.b{bits} {name}, {place};")
        return name

    def vector(self, bits: int, count: int, is_result: bool = False) -> str:
        return "{" + ", ".join(self.register(bits, is_result) for _ in range(count)) + "}"

    def constant(self, type_name: str) -> str:
        value = next((value for start, value in CONSTANTS.items() if self.spelling.startswith(start)), 0)
        return "1.0" if type_name.startswith("f") else str(value)

    def address(self) -> str:
        return (
            "[argument]"
            if re.match(r"(st.*\.param|ld.*\.param::func)", self.spelling)
            else f"[{self.register(64)}]"
        )

    def operand(self, shape: str, kind: str, count: str, second: str, marks: str) -> str:
        type_name, width = kind.split(":")
        bits, is_result = int(width) or 64, "=" in marks
        if shape == "call":
            return "callee"
        if shape == "label":
            self.before.append("targets: .branchtargets next;")
            self.after.append("next:")
            return "targets" if self.spelling.startswith("brx") else "next"
        if shape == "address":
            return self.address()
        if shape == "texture":
            size = next((size for word, size in COORDINATES.items() if f".{word}." in self.spelling), 4)
            return f"[{self.register(64)}, {self.vector(bits, size)}]"
        if "#" in marks:
            return self.constant(type_name)
        if self.fragments and shape != "scalar":
            return self.vector(bits, self.fragments.pop(0), is_result)
        if shape == "packed":
            return self.vector(bits // 2, 2, is_result)
        text = (
            self.register(bits, is_result) if shape == "scalar" else self.vector(bits, int(count) or 1, is_result)
        )
        if second_bits := int(second.split(":")[1]):
            text += "|" + self.register(second_bits, True)
        return "!" + text if "!" in marks and shape == "scalar" and bits == 1 else text

    def text(self, patterns: list[str]) -> str:
        operands = [self.operand(*pattern.split(",")) for pattern in patterns]
        if len(operands) == 4 and MERGING_VIDEO.fullmatch(self.spelling):
            operands[0] += ".b1"
        lines = [" ".join(self.before), f"{self.spelling} {', '.join(operands)};", " ".join(self.after)]
        return "    { " + "\n      ".join(lines) + " }"


def main() -> None:
    rows = [row for row in read_rows() if not row.unsupported]
    extra = int(sys.argv[1])
    wanted = "".join(f"{row.number} {spelling}\n" for row in rows for spelling in sorted(spellings(row, extra)))
    examples: dict[int, list[str]] = defaultdict(list)
    for number, spelling, *patterns in ask("patterns", text=wanted):
        # Every other example leaves out what it may.
        if len(examples[int(number)]) % 2:
            patterns = [pattern for pattern in patterns if not pattern.endswith("?")]
        examples[int(number)].append(Example(spelling).text(patterns))
    print(HEADER)
    for row in rows:
        if not examples[row.number]:
            sys.exit(f"no spelling reaches {row}")
        print(
            f".entry {row.mnemonic}_{row.number}(.param .u64 memory)\n{{\n{PROLOGUE}",
            *examples[row.number],
            "}",
            sep="\n",
        )


if __name__ == "__main__":
    main()
