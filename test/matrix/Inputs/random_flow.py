"""Turns lines of `SEED -> HASH` into a whole-kernel test of random kernels around matrix instructions.

They test what keeps matrices in AMD's layout: products, loads, copies and changes of fragments, under branches
and loops that vary by block, by warp or by lane. Factors are -1, 0 and 1, so that every sum is exact.
"""

import random
import re
import sys
from pathlib import Path

from fragments import element_types, register_counts

PRODUCTS = [
    *["mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"] * 4,
    "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32",
    "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16",
    "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32",
    "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32",
    "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32",
    "mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.s8.s32",
    "mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32",
    "mma.sync.aligned.m16n8k64.row.col.s32.s4.u4.s32",
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64",
    "wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32",
    "wmma.mma.sync.aligned.col.row.m16n16k16.f16.f16",
    "wmma.mma.sync.aligned.row.row.m8n32k16.f32.bf16.bf16.f32",
    "wmma.mma.sync.aligned.col.col.m32n8k16.s32.s8.s8.s32",
    "wmma.mma.sync.aligned.col.row.m16n16k8.f32.tf32.tf32.f32",
    "wmma.mma.sync.aligned.row.row.m8n8k4.f64.f64.f64.f64",
]
UNIT = "randint(-1, 1)"
DATA = {
    "f16": f"f16[16384] {UNIT}",
    "bf16": f"bf16[16384] {UNIT}",
    "tf32": f"f32[8192] {UNIT}",
    "f64": f"f64[4096] {UNIT}",
    "e4m3": "u8[32768] choice([0, 0x38, 0xb8])",
}
ONE = {"f32": "0f3F800000", "f64": "0d3FF0000000000000", "s32": "1", "f16x2": "%ones"}
FRAGMENTS = {"a": 2, "b": 3, "c": 4}
WARP_BYTES = 4096  # of shared memory, and of the data that fills it
BLOCK, WARP, LANE = range(3)  # what a condition varies by

PROLOGUE = """\
    .reg .b32 %t, %lane, %warp, %key, %rows, %own, %x, %y, %z, %w, %hash, %ones, %zero, %n<64>;
    .reg .b64 %data, %out, %total, %p;
    .reg .f32 %sign<2>;
    .reg .pred %q;
    .shared .align 128 .b8 tiles[16384];
    ld.param.u64 %data, [data]; ld.param.u64 %total, [out]; ld.param.u32 %key, [key];
    mov.u32 %t, %tid.x; and.b32 %lane, %t, 31; shr.u32 %warp, %t, 5;
    mov.b32 %hash, 0; mov.b32 %zero, 0; mov.b32 %ones, 0x3c003c00;
    mad.wide.u32 %out, %t, 4, %total; mad.wide.u32 %data, %warp, 4096, %data;
    mov.u32 %rows, tiles; mad.lo.u32 %rows, %warp, 4096, %rows; mad.lo.u32 %own, %lane, 16, %rows;
    shl.b32 %x, %t, 29; and.b32 %x, %x, 0x80000000; or.b32 %sign0, %x, 0x3f800000;
    shl.b32 %x, %t, 31; or.b32 %sign1, %x, 0x3f800000;"""


class Kernel:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.product = self.chance.choice(PRODUCTS)
        self.sum_type, self.factor_type, *_ = element_types(self.product)
        self.bits = 64 if self.sum_type == "f64" else 32
        self.arithmetic = "f16x2" if self.sum_type == "f16" else self.sum_type
        self.sizes = dict(zip("abc", register_counts(self.product)[1:]))
        self.widest = self.chance.choice([BLOCK, WARP])  # of the conditions around matrix instructions
        self.lines, self.labels, self.loops = [], 0, []

    def emit(self, *lines):
        self.lines += lines

    def label(self):
        self.labels += 1
        return f"L{self.labels}"

    def fragment(self, role, number=None):
        number = self.chance.randrange(FRAGMENTS[role]) if number is None else number
        return [f"%{role}{number}_{i}" for i in range(self.sizes[role])]

    def offset(self, limit, step):
        return self.chance.randrange(0, limit, step)

    def varying_number(self, by):
        """Leaves 0 to 3 in %x."""
        source = ["%key", "%warp", "%t"][by]
        counter = self.loops[-1][0] if self.loops else "%zero"
        self.emit(f"add.u32 %x, {source}, {counter}; mul.lo.u32 %x, %x, {self.chance.getrandbits(32)};")
        self.emit(f"add.u32 %x, %x, {self.chance.getrandbits(32)}; shr.u32 %x, %x, 30;")

    def condition(self, by, quarters=2):
        self.varying_number(by)
        self.emit(f"setp.lt.u32 %q, %x, {quarters};")

    def guard(self):
        if self.chance.random() > 0.08:
            return ""
        self.condition(self.chance.randint(BLOCK, self.widest))
        return "@%q "

    # Statements for the whole warp.

    def multiply(self):
        a = self.fragment("a")
        for number in self.chance.sample(range(FRAGMENTS["c"]), self.chance.choice([1, 2, 2, 4])):
            d = self.fragment("c", number)
            c = d if self.chance.random() < 0.8 else self.fragment("c")
            self.emit(f"{self.guard()}{self.product} {', '.join(map(braces, (d, a, self.fragment('b'), c)))};")

    def load(self, role=None, number=None):
        guard = "" if role else self.guard()
        role = role or self.chance.choice("ab")
        names = self.fragment(role, number)
        if self.product.startswith("wmma"):
            _, _, _, _, a_order, b_order, shape, *_ = self.product.split(".")
            space, base = self.chance.choice([("global", "%data"), ("shared", "%rows")])
            opcode = f"wmma.load.{role}.sync.aligned.{a_order if role == 'a' else b_order}.{shape}.{space}"
            self.emit(
                f"{guard}{opcode}.{self.factor_type} {braces(names)}, [{base}+{self.offset(1024, 128)}], 32;"
            )
        elif self.bits == 64 or self.chance.random() < 0.15:
            self.emit(*(f"{guard}ld.shared.b{self.bits} {x}, [%own+{self.offset(2048, 8)}];" for x in names))
        else:
            self.load_matrices(names, guard)

    def load_matrices(self, names, guard):
        count = self.chance.choice([n for n in (1, 2, 2, 4, 4, 4) if n <= len(names)])
        transposed = ".trans" if self.factor_type != "tf32" and self.chance.random() < 0.4 else ""
        if self.chance.random() < 0.2:
            self.chance.shuffle(names)
        for first in range(0, len(names), count):
            self.emit(f"xor.b32 %y, %own, {self.offset(128, 16)};")
            operands = f"{braces(names[first : first + count])}, [%y+{self.offset(2048, 16)}]"
            self.emit(f"{guard}ldmatrix.sync.aligned.m8n8.x{count}{transposed}.shared.b16 {operands};")
            if self.chance.random() < 0.1:
                self.overwrite()

    def overwrite(self, offsets=None):
        self.emit("bar.warp.sync -1;", "mad.wide.u32 %p, %lane, 16, %data;")
        for offset in offsets or [self.offset(2048, 512)]:
            self.emit(f"ld.global.v4.b32 {{%x, %y, %z, %w}}, [%p+{self.offset(8192, 16)}];")
            self.emit(f"st.shared.v4.b32 [%own+{offset}], {{%x, %y, %z, %w}};")
        self.emit("bar.warp.sync -1;")

    def copy_factor(self):
        role = self.chance.choice("ab")
        self.emit(*(f"mov.b{self.bits} {x}, {y};" for x, y in zip(self.fragment(role), self.fragment(role))))

    def vote(self):
        self.condition(LANE)
        self.emit("vote.sync.ballot.b32 %x, %q, -1; shfl.sync.bfly.b32 %hash, %hash, 5, 31, -1;")
        self.emit("add.u32 %hash, %hash, %x;")

    # Statements for any lanes.

    def copy_sum(self):
        source = self.fragment("c") if self.chance.random() < 0.7 else [0] * self.sizes["c"]
        self.emit(*(f"mov.b{self.bits} {x}, {y};" for x, y in zip(self.fragment("c"), source)))

    def change(self):
        name = self.chance.choice(self.fragment("c"))
        self.emit(f"add.{self.arithmetic} {name}, {name}, {ONE[self.arithmetic]};")

    def scale(self):
        if self.sum_type == "f32":
            self.emit(*(f"mul.rn.f32 {x}, {x}, %sign{i // 2 % 2};" for i, x in enumerate(self.fragment("c"))))

    def observe(self, number=None):
        for name in self.fragment("c", number):
            # The addition makes zeros alike.
            self.emit(f"add.{self.arithmetic} %v, {name}, {ONE[self.arithmetic]};")
            self.emit("mov.b64 {%y, %x}, %v;" if self.bits == 64 else "mov.b32 %x, %v;")
            self.emit("shf.l.wrap.b32 %hash, %hash, %hash, 7; mad.lo.u32 %hash, %hash, 33, %x;")
        self.emit("st.global.u32 [%out+4], %hash;")

    def count(self):
        self.emit("red.global.add.u32 [%total], %t;")

    # Control flow.

    def branch(self, by, depth):
        otherwise, end = self.label(), self.label()
        self.condition(by)
        self.emit(f"@%q bra {otherwise};")
        self.statements(by == LANE, depth)
        self.emit(f"bra {end};", f"{otherwise}:")
        if self.chance.random() < 0.4:
            self.statements(by == LANE, depth)
        self.emit(f"{end}:")

    def loop(self, by, depth):
        top, end, counter = self.label(), self.label(), f"%n{len(self.loops)}"
        self.varying_number(by)
        self.emit(f"mov.u32 {counter}, %x;")
        if self.chance.random() < 0.5:
            self.emit(f"setp.eq.u32 %q, {counter}, 0; @%q bra {end};")
        self.emit(f"{top}:")
        self.loops.append((counter, end))
        self.statements(by == LANE, depth)
        self.loops.pop()
        self.emit(f"sub.u32 {counter}, {counter}, 1; setp.gt.s32 %q, {counter}, 0; @%q bra {top};", f"{end}:")

    def leave(self):
        self.condition(self.chance.randint(BLOCK, self.widest), 1)
        self.emit(f"@%q bra {self.chance.choice(self.loops)[1]};" if self.loops else "@%q ret;")

    def statements(self, lanes_part, depth):
        choices = [self.copy_sum, self.change, self.scale, self.observe, self.count]
        if not lanes_part:
            choices += [self.multiply] * 7 + [self.load] * 5
            choices += [self.overwrite, self.copy_factor, self.vote, self.leave]
        for _ in range(self.chance.randint(2, 3 + depth)):
            if depth and self.chance.random() < 0.35:
                by = LANE if lanes_part else self.chance.choice([BLOCK, BLOCK, self.widest, self.widest, LANE])
                self.chance.choice([self.branch, self.loop, self.loop])(by, depth - 1)
            else:
                self.chance.choice(choices)()

    def body(self):
        self.emit(f".reg .b{self.bits} %v;")
        self.overwrite(range(0, WARP_BYTES, 512))
        for role, count in FRAGMENTS.items():
            for number in range(count):
                self.emit(f".reg .b{self.bits} %{role}{number}_<8>;")
                if role == "c":
                    self.emit(*(f"mov.b{self.bits} {name}, 0;" for name in self.fragment(role, number)))
                else:
                    self.load(role, number)
        self.statements(False, 3)
        self.multiply()
        if self.chance.random() < 0.3:
            self.condition(LANE)
            self.emit("@%q ret;")
        for number in range(FRAGMENTS["c"]):
            self.observe(number)
        return "\n    ".join([PROLOGUE, *self.lines, "ret;"])


def braces(names):
    return "{" + ", ".join(names) + "}"


def print_kernel(seed, digest):
    kernel = Kernel(seed)
    threads = kernel.chance.choice([32, 64, 96, 96, 128])
    bound = kernel.chance.choice(["", f".maxntid {threads}", f".reqntid {threads}"])
    print(f"// LAUNCH: flow{seed} block={threads}")
    print(f"// ARG: data = {DATA.get(kernel.factor_type, 'u32[8192] random()')}")
    print(f"// ARG: out = u32[{threads + 1}]\n// ARG: key = u32 {seed}\n// EXPECT: out = {digest}")
    print(f".visible .entry flow{seed}(.param .u64 data, .param .u64 out, .param .u32 key) {bound}")
    print("{", kernel.body(), "}", sep="\n")


print(".version 8.8\n.target sm_89\n.address_size 64")
for row in re.finditer(r"^(\d+) -> (\S+)", Path(sys.argv[1]).read_text(), re.MULTILINE):
    print_kernel(int(row[1]), row[2])
