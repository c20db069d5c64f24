"""How many registers the operands of a matrix instruction have."""

import re

NARROW = {"b1": 1, "s4": 4, "u4": 4, "f16": 16, "bf16": 16}
BITS = NARROW | dict.fromkeys(["s8", "u8", "e4m3", "e5m2", "e3m2", "e2m3", "e2m1"], 8)
# An f64 has a register to itself, as these have.
BITS |= dict.fromkeys(["tf32", "f32", "s32", "f64"], 32)


def element_types(opcode: str) -> list[str]:
    """Of D, A, B and C for a product."""
    types = [word for word in opcode.split(".") if word in BITS]
    return [types[0], "f16", "f16", types[1]] if len(types) == 2 else types


def register_counts(opcode: str) -> list[int]:
    """For each operand in braces; none if it is not a matrix instruction."""
    if rows := re.match(r"(?:ld|st)matrix.*\.x(\d)", opcode):
        return [int(rows[1])]
    shape = re.match(r"w?mma.*\.m(\d+)n(\d+)k(\d+)", opcode)
    if not shape:
        return []
    m, n, k = map(int, shape.groups())
    types = element_types(opcode)
    copies = 4 if (m, k) == (8, 4) and "f16" in types else 1
    elements = {"d": m * n, "a": m * k // (2 if ".sp" in opcode else 1), "b": n * k, "c": m * n}
    matrices = "dabc" if len(types) == 4 else opcode.split(".")[2]
    return [
        8
        if opcode.startswith("wmma") and kind == "f16" and matrix in "ab"
        else copies * elements[matrix] * BITS[kind] // 1024
        for matrix, kind in zip(matrices, types)
    ]
