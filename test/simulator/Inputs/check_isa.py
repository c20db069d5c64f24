"""Runs hand-written assembly on the simulator: check_isa.py FILE

A line `.case TARGETS [OPTION=NUMBER]...` starts a kernel for the processors with those prefixes, or for `all`.
Its other lines are statements separated by `;`:

    v1 = lane * 2       sets a register, a pair such as v[2:3], or exec, vcc or m0, from Python
    v0 == lane + 1      checks one; a float is compared as its bits, and `nan` matches any NaN
    anything else       is an instruction, or a label

s[90:91] points to `memory` zeroed bytes of the device's, and s[92:93] to as many of the host's.
A case with `stops=1` must fail; its error is printed for FileCheck.
"""

import math
import os
import re
import struct
import sys
from dataclasses import dataclass, field
from pathlib import Path

import hsa

TARGETS = ["gfx906", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"]
DEFAULTS = {"waves": 1, "lds": 256, "scratch": 0, "memory": 1024, "vgprs": 64, "stops": 0, "denorm": 3}
ROW = 256  # bytes for one register in the kernel's table of inputs and outputs
REGISTER = re.compile(r"(v\d+|s\d+|[vs]\[\d+:\d+\]|exec|vcc|m0) (==?) (.*)")


def half(value):
    return struct.unpack("<H", struct.pack("<e", value))[0]


NAMES = {"h": half, "pk": lambda low, high: half(low) | half(high) << 16, "inf": math.inf, "nan": math.nan}


@dataclass
class Case:
    line: int
    targets: list
    options: dict
    statements: list = field(default_factory=list)


def parse(path):
    cases = []
    for number, line in enumerate(Path(path).read_text().splitlines(), 1):
        line = line.partition("// ")[0].strip() if line != "//" else ""
        if line.startswith(".case"):
            words = line.split()[1:]
            options = {key: int(value) for key, _, value in (word.partition("=") for word in words) if value}
            targets = [target for target in TARGETS if "all" in words or target.startswith(tuple(words))]
            assert targets, line
            cases.append(Case(number, targets, DEFAULTS | options))
        elif line:
            cases[-1].statements += [(number, text.strip()) for text in line.split(";")]
    return cases


class Kernel:
    """One case for one processor: its source, its table, and what the table must hold afterwards."""

    def __init__(self, case, arch):
        self.case, self.arch, self.name = case, arch, f"line{case.line}"
        self.lanes = 64 if arch.startswith("gfx9") else 32
        self.table, self.checks, self.code = b"", [], []
        for number, text in case.statements:
            if match := REGISTER.fullmatch(text):
                self.transfer(number, *match.groups())
            else:
                self.code.append(text)

    def words_of(self, register):
        if register in ("exec", "vcc"):
            return [f"{register}_lo", f"{register}_hi"][: self.lanes // 32]
        if "[" not in register:
            return [register]
        first, last = map(int, re.findall(r"\d+", register))
        return [f"{register[0]}{index}" for index in range(first, last + 1)]

    def transfer(self, number, register, operator, expression):
        words = self.words_of(register)
        code = compile(expression, "case", "eval")
        values = [eval(code, NAMES | {"lane": lane, "lanes": self.lanes}) for lane in range(self.lanes)]
        bits = [encode(value, len(words)) for value in values]
        if operator == "==":
            self.checks.append((number, register, len(self.table), len(words), values, bits))
        for position, word in enumerate(words):
            row = [value >> 32 * position & 0xFFFFFFFF for value in bits]
            is_vector = word[1].isdigit() and word[0] == "v"
            if operator == "=" and not is_vector:
                self.code.append(f"s_mov_b32 {word}, {row[0]}")
                continue
            if operator == "=":
                self.with_all_lanes(f"global_load_dword {word}, v62, s[88:89]")
            else:
                self.code += [] if is_vector else [f"s_mov_b32 s96, {word}"]
                copy = f"v_mov_b32 v63, {word if is_vector else 's96'}"
                self.with_all_lanes(copy, "global_store_dword v62, v63, s[88:89]")
                row = [~value & 0xFFFFFFFF for value in row]
            self.table += struct.pack(f"<{self.lanes}I", *row).ljust(ROW, b"\0")

    def with_all_lanes(self, *instructions):
        """Runs them with v62 pointing to the table's next row, and leaves SCC, VCC and EXEC as they were."""
        move, mask, saved = (
            ("s_mov_b64", "exec", "s[94:95]") if self.lanes == 64 else ("s_mov_b32", "exec_lo", "s94")
        )
        self.code += [f"{move} {saved}, {mask}", f"{move} {mask}, -1", "v_mbcnt_lo_u32_b32 v62, -1, 0"]
        self.code += ["v_mbcnt_hi_u32_b32 v62, -1, v62", "v_lshlrev_b32 v62, 2, v62"]
        self.code += [f"v_or_b32 v62, {len(self.table)}, v62", *instructions, f"{move} {mask}, {saved}"]

    def source(self):
        options, arch = self.case.options, self.arch
        architected = arch.startswith(("gfx94", "gfx95", "gfx11", "gfx12"))
        directives = {
            "next_free_vgpr": options["vgprs"],
            "next_free_sgpr": 100,
            "user_sgpr_kernarg_segment_ptr": 1,
            "group_segment_fixed_size": options["lds"],
            "private_segment_fixed_size": options["scratch"],
            "float_denorm_mode_32": options["denorm"],
            "enable_private_segment" if architected else "system_sgpr_private_segment_wavefront_offset": 1,
        }
        if not architected:
            directives["user_sgpr_private_segment_buffer"] = 1
        if arch in ("gfx90a", "gfx942", "gfx950"):
            directives |= {"accum_offset": options["vgprs"], "next_free_vgpr": options["vgprs"] + 8}
        if self.lanes == 32:
            directives["wavefront_size32"] = 1
        kernargs = "s[0:1]" if architected else "s[4:5]"
        lines = [".text", f".globl {self.name}", f".protected {self.name}", ".p2align 8", f"{self.name}:"]
        lines += [f"s_load_dwordx8 s[88:95], {kernargs}, 0", *self.code, "s_endpgm"]
        lines += [".rodata", ".p2align 6", f".amdhsa_kernel {self.name}"]
        lines += [f".amdhsa_{key} {value}" for key, value in directives.items()]
        return "\n".join([*lines, ".end_amdhsa_kernel\n"])

    def run(self, device, executable):
        """Returns the failures."""
        options = self.case.options
        table = device.upload(self.table or b"\0")
        buffers = [device.upload(bytes(options["memory"]), host) for host in (False, True)]
        block = (self.lanes * options["waves"], 1, 1)
        try:
            device.run(executable, self.name, struct.pack("<3Q", table, *buffers), block=block)
        except hsa.HsaError as error:
            print(f"{self.arch}: {error}", file=sys.stderr, flush=True)
            return [] if options["stops"] else [f"{self.case.line}: stopped"]
        failures = [f"{self.case.line}: did not stop"] if options["stops"] else []
        data = device.system.read(table, len(self.table) or 1)
        for number, register, offset, count, values, bits in self.checks:
            for lane in range(self.lanes):
                words = [data[offset + ROW * position + 4 * lane :][:4] for position in range(count)]
                found = int.from_bytes(b"".join(words), "little")
                if found != bits[lane] and not (is_nan(values[lane]) and is_nan(decode(found, count))):
                    failures.append(f"{number}: {register} is {found:#x} in lane {lane}, not {bits[lane]:#x}")
                    break
        return failures


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def encode(value, words):
    if isinstance(value, float):
        return int.from_bytes(struct.pack("<f" if words == 1 else "<d", value), "little")
    return value & (1 << 32 * words) - 1


def decode(bits, words):
    return struct.unpack("<f" if words == 1 else "<d", bits.to_bytes(4 * words, "little"))[0]


def passes(path, arch, image, kernels):
    """Runs them in a new process, since HSA reports only a process's first page fault."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    device = hsa.System(arch).devices[0]
    executable = device.load(image)
    failures = [failure for kernel in kernels for failure in kernel.run(device, executable)]
    for failure in failures:
        print(f"{path}:{failure} on {arch}", file=sys.stderr, flush=True)
    os._exit(bool(failures))


def main(path):
    cases = parse(path)
    kernels = {arch: [Kernel(case, arch) for case in cases if arch in case.targets] for arch in TARGETS}
    images = {arch: hsa.assemble("".join(k.source() for k in own), arch) for arch, own in kernels.items() if own}
    runs = [(arch, [k for k in own if not k.case.options["stops"]]) for arch, own in kernels.items()]
    stopping = [k for own in kernels.values() for k in own if k.case.options["stops"]]
    runs += [(k.arch, [k]) for k in sorted(stopping, key=lambda kernel: kernel.case.line)]
    return not all([passes(path, arch, images[arch], own) for arch, own in runs if own])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
