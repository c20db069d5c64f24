"""Calls every function of passes/libdevice.def in two builds, with libdevice linked and without, and compares."""

import argparse
import math
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

import device

LANES, PER_KERNEL = 64, 25
SLOT = 32  # bytes for each argument and result of each lane
TYPES = {"v": "void", "i": "int", "l": "long", "f": "float", "d": "double", "p": "void *"}
CODES = {"i": "i", "l": "q", "f": "f", "d": "d"}
ULPS = 16  # the sum of both libraries' error bounds is below this
# Near their zeros, only the absolute error of these is bounded.
OSCILLATING = re.compile(r"__nv_([jy][01n]|lgamma)f?$")
COUNTED = re.compile(r"__nv_([jy]n|r?norm)f?$")
SCALING = re.compile(r"__nv_(powi|ldexp|scalbn)f?$")
EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.5, 100.0, 1e-40, 1e30, math.inf, -math.inf, math.nan]


def table(root):
    """(name, signature, whether it must be exact)"""
    macros = [
        "-DPTX(name,signature,text)=@name signature 1",
        "-DLIBRARY(name,signature,function)=@name signature 0",
    ]
    text = subprocess.check_output(["clang", "-E", "-P", "-xc", *macros, root / "passes/libdevice.def"], text=True)
    rows = re.findall(r'@(\w+) ([a-z" ]+) (\d)', text)
    return [(name, re.sub('[" ]', "", signature), exact == "1") for name, signature, exact in rows]


def source(groups):
    text = ""
    for number, group in enumerate(groups):
        calls = ""
        for position, (name, signature, _) in enumerate(group):
            result, *parameters = (TYPES[letter] for letter in signature)
            text += f'extern "C" __attribute__((device)) {result} {name}({", ".join(parameters)});\n'
            slots = [f"(slots + {SLOT * (5 * LANES * position + index)})" for index in range(5)]
            values = [
                slot if letter == "p" else f"*({TYPES[letter]} *){slot}" for letter, slot in zip(signature, slots)
            ]
            calls += f"{'' if result == 'void' else values[0] + ' = '}{name}({', '.join(values[1:])});\n"
        text += f'extern "C" __attribute__((global)) void k{number}(char *slots) {{\n'
        text += f"slots += {5 * SLOT} * __nvvm_read_ptx_sreg_tid_x();\n{calls}}}\n"
    return text


def real_code(signature):
    return "d" if "d" in signature else "f"


def argument(name, signature, letter, lane, chance):
    if letter in "il":
        bits = 32 if letter == "i" else 64
        value = chance.choice([0, 1, -1, -(1 << bits - 1), chance.getrandbits(bits - 1), -chance.getrandbits(20)])
        value = chance.randint(1, 4) if "norm" in name else chance.randint(0, 20) if COUNTED.match(name) else value
        return struct.pack(CODES[letter], chance.randint(-15, 15) if SCALING.match(name) else value)
    count = 4 if letter == "p" else 1
    scale = chance.choice([1, 1, 10, 30])
    values = [chance.choice(EDGES) if lane % 2 else chance.uniform(-scale, scale) for _ in range(count)]
    values[0] = EDGES[lane // 2] if lane % 2 and lane // 2 < len(EDGES) else values[0]
    return struct.pack(f"{count}{CODES.get(letter, real_code(signature))}", *values)


def inputs(group):
    chance, data = random.Random(group[0][0]), b""
    for name, signature, _ in group:
        for lane in range(LANES):
            slots = [b"", *(argument(name, signature, letter, lane, chance) for letter in signature[1:])]
            data += b"".join(slot.ljust(SLOT, b"\0") for slot in slots).ljust(5 * SLOT, b"\0")
    return data


def values(name, signature, record):
    pointee = "i" if re.search("frexp|remquo", name) else real_code(signature)
    codes = [pointee if letter == "p" else CODES.get(letter, "i") for letter in signature]
    return [struct.unpack_from(code, record, SLOT * index)[0] for index, code in enumerate(codes)]


def agree(name, signature, exact, ours, theirs):
    if isinstance(ours, int) or (ours == 0 and theirs == 0 and not OSCILLATING.match(name)):
        return repr(ours) == repr(theirs)
    if exact or not (math.isfinite(ours) and math.isfinite(theirs)):
        return repr(ours) == repr(theirs)
    unit, least = (2**-52, 2**-1074) if "d" in signature else (2**-23, 2**-149)
    if OSCILLATING.match(name):
        least = 5e-13 if "d" in signature else 2e-7
    return abs(ours - theirs) <= ULPS * max(abs(theirs) * unit, least)


def differences(group, ours, theirs):
    for index in range(len(group) * LANES):
        name, signature, exact = group[index // LANES]
        got, wanted = (values(name, signature, data[5 * SLOT * index :][: 5 * SLOT]) for data in (ours, theirs))
        # There libdevice gives NaN for the true 0, and the wrong infinity.
        if re.match("__nv_[jy]n", name) and abs(wanted[2]) < 1e-38:
            continue
        if not all(agree(name, signature, exact, *pair) for pair in zip(got, wanted)):
            yield f"{name}: result and arguments are {got}, and with libdevice {wanted}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("libdevice")
    device.add_options(parser)
    options = parser.parse_args()
    functions = table(options.root)
    symbols = subprocess.check_output(["llvm-nm", "--defined-only", options.libdevice], text=True)
    assert {name for name, *_ in functions} == set(re.findall(r" (__nv_\w+)", symbols))

    groups = [functions[first : first + PER_KERNEL] for first in range(0, len(functions), PER_KERNEL)]
    launches = [
        device.Launch(f"k{n}", [device.Buffer(inputs(group))], block=[LANES]) for n, group in enumerate(groups)
    ]
    clang = (
        "clang++ -xcuda -nocudainc -nocudalib --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx87 -O1"
    )
    clang = [*clang.split(), "-Wno-unknown-cuda-version", "-S", "-", "-o", "-"]
    linking = [
        "-Xclang",
        "-mlink-builtin-bitcode",
        "-Xclang",
        options.libdevice,
        "-mllvm",
        "-nvvm-reflect-add=__CUDA_PREC_SQRT=1",
    ]
    bare, linked = (
        subprocess.check_output(clang + more, input=source(groups), text=True) for more in ([], linking)
    )
    assert len(re.findall(r"^\.extern \.func", bare, re.MULTILINE)) == len(functions)

    expected = device.Setup(device.MAIN_TARGETS[0], build=options.build).run_text(linked, launches)
    failed = False
    for setup in device.setups(options, "libdevice"):
        for group, (ours,), (theirs,) in zip(groups, setup.run_text(bare, launches), expected, strict=True):
            for difference in differences(group, ours, theirs):
                print(f"{setup}: {difference}")
                failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
