"""Prints a check_isa.py case for each dense MFMA and WMMA instruction, with the layouts that AMD's matrix
instruction calculator gives. The argument is a checkout of ROCm/amd_matrix_instruction_calculator.
"""

import importlib
import itertools
import random
import re
import struct
import sys
from typing import Any
from unittest.mock import Mock

ARCHITECTURES = {
    "cdna2": ("gfx90a", "InstCalcGfx9", 64),
    "cdna3": ("gfx942", "InstCalcGfx9", 64),
    "rdna3": ("gfx1100", "InstCalcGfx11", 32),
    "rdna4": ("gfx1201", "InstCalcGfx12", 32),
}
FIRST_REGISTER = {"a": 32, "b": 40, "c": 0, "d": 0}
PLACE = re.compile(r"v\[?(?:\d+:)?(\d+)\]?(?:\.\[\d+:(\d+)\])?")


def encode(kind: str, value: int, arch: str) -> int:
    """`value` is a small integer."""
    if kind[0] == "i":
        return value % (1 << int(re.sub(r"\D", "", kind)))
    if kind.endswith("8"):
        mantissa, bias = (3, 7) if "fp8" in kind or "e4m3" in kind else (2, 15)
        bits = encode("fp32", abs(value), arch) >> 23 - mantissa
        return value and (value < 0) << 7 | bits - (127 - bias - (arch == "gfx942") << mantissa)
    code = {"fp64": "d", "fp16": "e"}.get(kind, "f")
    return int.from_bytes(struct.pack(f"<{code}", value), "little") >> (16 if kind == "bf16" else 0)


def print_case(arch: str, name: str, info: dict[str, Any], layouts: Any, lanes: int, modifiers: bool) -> None:
    chance = random.Random(name)
    size, depth, blocks = info["m"], info["k"], info["blocks"]
    cbsz = chance.randrange(blocks.bit_length()) if modifiers and info["cbsz_abid"] else 0
    abid, blgp = chance.randrange(1 << cbsz), chance.randrange(8) if modifiers and info["blgp"] else 0
    blgp *= info["out_type"] != "fp64"
    kinds = {"a": info["in_type"], "b": info["in_type_src1"], "c": info["out_type"], "d": info["out_type"]}
    registers: dict[str, dict[int, list[int]]] = {matrix: {} for matrix in kinds}
    held: dict[tuple[str, str, int], int] = {}

    def element(matrix: str, block: int, i: int, j: int, k: int, value: int | None = None) -> int:
        fields = (cbsz, abid, 0) if matrix == "a" else (0, 0, blgp if matrix == "b" else 0)
        _, place, holders = layouts._get_reg_lanes(matrix, i, j, k, block, *fields, 0)
        value = held.setdefault((matrix, place, holders[0]), chance.randint(-3, 3) if value is None else value)
        [(first, shift)] = PLACE.findall(place)
        bits, words = encode(kinds[matrix], value, arch) << int(shift or 0), 1 + (kinds[matrix] == "fp64")
        for word, lane in itertools.product(range(words), holders):
            row = registers[matrix].setdefault(int(first) + word, [0] * lanes)
            row[lane] |= bits >> 32 * word & 0xFFFFFFFF
        return value

    for block in range(blocks):
        rows = [[element("a", block, i, 0, k) for k in range(depth)] for i in range(size)]
        columns = [[element("b", block, 0, j, k) for k in range(depth)] for j in range(size)]
        for i, j in itertools.product(range(size), repeat=2):
            product = sum(a * b for a, b in zip(rows[i], columns[j]))
            element("d", block, i, j, 0, element("c", block, i, j, 0) + product)

    def operand(matrix: str) -> str:
        return f"v[{FIRST_REGISTER[matrix]}:{FIRST_REGISTER[matrix] + max(registers[matrix])}]"

    tail = f"cbsz:{cbsz} abid:{abid} blgp:{blgp}" if cbsz or blgp else "neg_lo:[1,1,0]" if "_iu" in name else ""
    print(f".case {arch}")
    for matrix in "abcd":
        if matrix == "d":
            print(name, ", ".join(map(operand, "dabc")), tail)
        for number, row in registers[matrix].items():
            print(f"v{FIRST_REGISTER[matrix] + number} {'==' if matrix == 'd' else '='} {row}[lane]")


def main() -> None:
    sys.path.insert(0, sys.argv[1])
    sys.modules["tabulate"] = Mock()  # only its printing needs this
    calculator = importlib.import_module("matrix_calculator")
    for family, (arch, class_name, lanes) in ARCHITECTURES.items():
        for name, info in calculator.dict_insts[family].items():
            for modifiers in (
                [] if info["sparse"] else [False, True] if info["blgp"] or info["cbsz_abid"] else [False]
            ):
                print_case(arch, name, info, getattr(calculator, class_name)(name, info, lanes), lanes, modifiers)


if __name__ == "__main__":
    main()
