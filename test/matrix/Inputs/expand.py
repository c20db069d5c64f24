"""Turns a list of matrix instructions and recorded hashes into a whole-kernel test.

A line is `OPCODE [SELECTOR] -> HASH`; wmma.mma stands for its loads and its store too. Five warps, each with
matrices of its own, run the instruction. All but the first then run it again, so that on a 64-lane wave the
upper warp alone, both warps and the lower warp alone are all seen. The values make every sum exact.
"""

import re
import sys
from pathlib import Path

from fragments import element_types, register_counts

THREADS = 160
SLOTS = 48  # words of output for each thread

# The ARG line of a buffer of COUNT words of each type. The low bits of a tf32 must be ignored.
SMALL = "randint(-4, 4) / 2"
DATA = {
    "f16": f"f16[2 * COUNT] {SMALL}",
    "bf16": f"bf16[2 * COUNT] {SMALL}",
    "f32": f"f32[COUNT] {SMALL}",
    "tf32": f"u32[COUNT] f32_bits(({SMALL}) or 1) | randint(0, 0x1fff)",
    "f64": "f64[COUNT // 2] uniform(-2, 2)",
    "e4m3": "u8[4 * COUNT] randint(0x28, 0x47) | choice([0, 0x80])",
    "e5m2": "u8[4 * COUNT] randint(0x34, 0x43) | choice([0, 0x80])",
    "s32": "s32[COUNT] choice([0, 0x7fffffff, 0x80000000]) + randint(-2000, 2000)",
}
RANDOM = "u32[COUNT] random()"

PROLOGUE = """{
    .reg .b32 %t, %w, %e, %s, %a<8>, %b<8>, %c<8>;
    .reg .b64 %pa, %pb, %pc, %pd, %pe, %A<8>, %B<8>, %C<8>;
    .reg .pred %first;
    mov.u32 %t, %tid.x;
    shr.u32 %w, %t, 5;
    setp.eq.u32 %first, %w, 0;"""


def registers(name, kind, count):
    return [f"%{name.upper() if kind == 'f64' else name}{i}" for i in range(count)]


def braces(names):
    return "{" + ", ".join(names) + "}"


def pointer(name, index, size):
    return [f"ld.param.u64 %p{name}, [{name}];", f"mad.wide.u32 %p{name}, {index}, {size}, %p{name};"]


def load(name, names):
    size = 8 if names[0][1].isupper() else 4
    loads = [f"ld.global.b{size * 8} {item}, [%p{name}+{i * size}];" for i, item in enumerate(names)]
    return pointer(name, "%t", len(names) * size) + loads


def dump(names):
    size = 8 if names[0][1].isupper() else 4
    stores = [f"st.global.b{size * 8} [%pd+{i * size}], {item};" for i, item in enumerate(names)]
    return [*stores, f"add.u64 %pd, %pd, {len(names) * size};"]


def data(kind, count):
    return DATA.get(kind, RANDOM).replace("COUNT", str(count))


def twice(first, second, results):
    return [first, *dump(results), "@%first bra DONE;", second, "DONE:", *dump(results)]


def mma(opcode, selector):
    d, a, b, c = kinds = element_types(opcode)
    result, left, right, addend = map(registers, "cabc", kinds, register_counts(opcode))
    arguments = {"a": data(a, THREADS * 16), "b": data(b, THREADS * 8), "c": data(c, THREADS * 8)}
    body = load("a", left) + load("b", right) + load("c", addend)
    text = f"{opcode} " + ", ".join(map(braces, (result, left, right, addend)))
    if selector:
        indices = [4, 14] if a == "tf32" else [4, 8, 9, 12, 13, 14]
        arguments["e"] = f"u32[{THREADS}] sum(choice({indices}) << 4 * j for j in range(8))"
        body += [*pointer("e", "%t", 4), "ld.global.b32 %e, [%pe];"]
        text += f", %e, {selector}"
    return arguments, body + twice(text + ";", text + ";" if c == d else "", result)


def wmma(opcode):
    shape, orders = re.search(r"m\d+n\d+k\d+", opcode)[0], re.findall(r"row|col", opcode)
    d, a, b, c = kinds = element_types(opcode)
    result, *inputs = map(registers, "cabc", kinds, register_counts(opcode))
    arguments, body, fragments = {}, [], []
    for name, kind, order, names in zip("abc", (a, b, c), [*orders, orders[1]], inputs):
        fragments.append(braces(names))
        arguments[name] = data(kind, THREADS // 32 * 64 + 1536)
        stride = {"b1": ", 256", "s4": ", 64", "u4": ", 64"}.get(kind, "" if order == "row" else ", 48")
        body += pointer(name, "%w", 256)
        body.append(f"wmma.load.{name}.sync.aligned.{order}.{shape}.{kind} {braces(names)}, [%p{name}]{stride};")
        body += dump(names)
    text = f"{opcode} {braces(result)}, {', '.join(fragments)};"
    body += twice(text, text if c == d else "", result)
    body += ["ld.param.u64 %pd, [d];", "mad.wide.u32 %pd, %w, 4096, %pd;", "mov.u32 %s, 32;"]
    store = f"wmma.store.d.sync.aligned.{orders[0]}.{shape}.global.{d}"
    return arguments, [*body, f"{store} [%pd+{THREADS * SLOTS * 4}], {braces(result)}, %s;"]


def transfer(opcode):
    """ldmatrix, stmatrix and movmatrix. Each thread names a row of 16 bytes, in a shuffled order."""
    count = re.search(r"\.x(\d)", opcode)
    names = registers("a", "b32", 4)
    body = [f".shared .align 16 .b8 rows[{THREADS * 16}];", *load("a", names), "mov.u32 %e, rows;"]
    body += ["mul.lo.u32 %s, %t, 13;", "and.b32 %s, %s, 31;", "mad.lo.u32 %s, %w, 32, %s;"]
    body += [
        "mad.lo.u32 %s, %s, 16, %e;",
        "mad.lo.u32 %e, %t, 16, %e;",
        f"st.shared.v4.b32 [%e], {braces(names)};",
    ]
    address = "[%s]"
    if "shared" not in opcode:
        body += ["cvt.u64.u32 %pb, %s;", "cvta.shared.u64 %pb, %pb;"]
        address = "[%pb]"
    if not count:
        text = f"{opcode} %a0, %a0;"
    elif opcode.startswith("ld"):
        text = f"{opcode} {braces(names[: int(count[1])])}, {address};"
    else:
        text = f"{opcode} {address}, {braces(names[: int(count[1])])}; bar.warp.sync -1;"
        text += f" ld.shared.v4.b32 {braces(names)}, [%e]; bar.warp.sync -1;"
    return {"a": data("b32", THREADS * 4)}, [*body, "bar.sync 0;", *twice(text, text, names)]


def kernel(opcode, selector, digest):
    if opcode.startswith("mma"):
        arguments, body = mma(opcode, selector)
    else:
        arguments, body = wmma(opcode) if opcode.startswith("wmma") else transfer(opcode)
    arguments["d"] = f"u32[{THREADS * SLOTS + THREADS // 32 * 1024}]"
    name = re.sub(r"\W+", "_", opcode.replace(".sync.aligned", "")) + (selector or "")
    print(f"// LAUNCH: {name} block={THREADS}")
    print(*(f"// ARG: {key} = {value}" for key, value in arguments.items()), f"// EXPECT: d = {digest}", sep="\n")
    print(f".visible .entry {name}({', '.join(f'.param .u64 {key}' for key in arguments)})")
    print(PROLOGUE, *pointer("d", "%t", SLOTS * 4), *body, "ret;\n}", sep="\n    ")


print(".version 8.8\n.target sm_90\n.address_size 64")
for row in re.finditer(r"^(\w\S+) +(\d)? *-> (\S+)", Path(sys.argv[1]).read_text(), re.MULTILINE):
    kernel(*row.groups())
