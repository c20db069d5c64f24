"""Generates random PTX kernels whose results PTX fully defines, so that any two runs must agree.

A program is a tree of nodes, and stays well defined when any nodes are removed, which is how it is reduced.
Threads share memory only across barriers or through commuting atomics, loops are counted, and every warp
operation names exactly the lanes that reach it.
"""

import itertools
import math
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import random_operations as operations
from device import Buffer, Launch
from values import TYPES

HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"
# kind: (type, how many)
REGISTERS = {
    "r": ("b32", 6),
    "w": ("b64", 3),
    "h": ("b16", 2),
    "f": ("f32", 4),
    "d": ("f64", 2),
    "x": ("b32", 2),
    "p": ("pred", 3),
}
VARIABLES = [f"%{kind}{index}" for kind, (_, count) in REGISTERS.items() for index in range(count)]
# A thread's results. After all threads' come the counters that they share.
OUTPUTS = ["%sum", *VARIABLES]
COUNTERS = 8
BLOCKS = 2
BLOCK_SHAPES = [(64, 1), (64, 1), (96, 1), (128, 1), (16, 4), (32, 3), (48, 1), (10, 7)]
INPUT_WORDS = 256
PRIVATE_BYTES = 32  # that a thread owns in each space
MAX_DEPTH = 3
FULL_MASK = "0xffffffff"


@dataclass(eq=False)
class Node:
    """Text, with the lists of nodes nested in it."""

    parts: list["str | list[Node]"]

    def text(self, removed: "set[Node]") -> str:
        pieces = (
            part + "\n" if isinstance(part, str) else "".join(n.text(removed) for n in part if n not in removed)
            for part in self.parts
        )
        return "".join(pieces)

    def children(self) -> "Iterator[Node]":
        return (node for part in self.parts if isinstance(part, list) for node in part)


@dataclass(frozen=True)
class Context:
    """What is known of the threads that reach a place."""

    mask: str | None  # the lanes that arrive together; None where paths are too tangled to tell
    whole_block: bool = False
    depth: int = 0
    escapes: tuple[str, ...] = ()  # labels that a thread may jump to


@dataclass(frozen=True)
class Callee:
    name: str
    uses_mask: bool


@dataclass
class Function:
    """Writes one function's body."""

    rng: random.Random
    prefix: str
    spaces: list[str]  # where %global_at and its like point to the thread's own memory
    callees: list[Callee]
    threads: int
    pool: list[str]
    names: Iterator[int] = field(default_factory=itertools.count)

    def operand(self, match: re.Match[str]) -> str:
        kind = match[1].lower()
        if kind == "k":
            return str(self.rng.randrange(32))
        if match[1].isupper() or self.rng.random() < 0.65:
            return f"%{kind}{self.rng.randrange(REGISTERS[kind][1])}"
        kind_type = TYPES[REGISTERS[kind][0]]
        if kind in "fd":
            usual = self.rng.random() < 0.8
            bits = kind_type.encode(self.rng.uniform(-4, 4)) if usual else self.rng.choice(kind_type.edges())
            return f"0{kind}{bits:0{kind_type.width // 4}X}"
        return hex(kind_type.pick(self.rng))

    def expand(self, template: str, **fixed: str) -> str:
        text = re.sub(r"<([^<>]*)>", lambda match: self.rng.choice(match[1].split("|")), template)
        for letter, value in fixed.items():
            text = text.replace("$" + letter, value)
        return re.sub(r"\$([rwhfdkRWHFDXP])", self.operand, text) + ";"

    def guarded(self, text: str) -> str:
        if self.rng.random() > 0.15:
            return text
        before, separator, last = text.rpartition("; ")
        guard = self.expand("@<|!>$P")[:-1]
        return text if last.startswith("testp") else f"{before}{separator}{guard} {last}"  # ptxas drops its guard

    def observe(self, register: str) -> Node:
        digest = self.expand(operations.OBSERVE[register[1]], V=register)
        return Node([digest + " shf.l.wrap.b32 %sum, %sum, %sum, 5; add.u32 %sum, %sum, %t0;"])

    def fill(self, register: str, source: str = "<%thread|%thread|%thread|%warp|%block>") -> str:
        """From the input, at a place that is the thread's own, or the warp's, or the block's."""
        index = f"mad.lo.u32 %t0, {source}, 7, {self.rng.randrange(INPUT_WORDS)}"
        load = f"and.b32 %t0, %t0, {INPUT_WORDS - 1}; mad.wide.u32 %u0, %t0, 4, %input"
        load += "; ld.global<|.nc>.u32 %t0, [%u0]"
        return self.expand(f"{index}; {load}; {operations.FILL[register[1]]}", V=register)

    def block(self, context: Context, size: int) -> list[Node]:
        choices: list[tuple[float, Callable[[Context], Node]]] = [
            (40, self.operation),
            (10, self.memory),
            (4, lambda _: Node([self.fill(self.rng.choice(VARIABLES))])),
            (1, self.table_lookup),
            (1 if "shared" in self.spaces else 0, self.count),
            (2 if self.callees else 0, self.call),
            (4 if context.escapes else 0, self.escape),
            (3 if context.mask else 0, self.shuffle),
            (3 if context.mask else 0, self.warp_operation),
            (1 if context.mask and "shared" in self.spaces else 0, self.warp_exchange),
            (2 if context.whole_block else 0, self.block_exchange),
        ]
        if context.depth < MAX_DEPTH:
            scale = 1 / (1 + context.depth)
            choices += [(6 * scale, self.branch), (4 * scale, self.loop), (scale, self.switch)]
            choices.append((scale / 2, self.two_entry_loop))
        weights, makers = zip(*choices)
        nodes = []
        for make in self.rng.choices(makers, weights, k=size):
            nodes.append(make(context))
            written = re.findall(r"[\w] (%[rwhfdxp]\d),", str(nodes[-1].parts[-1]))
            if written and self.rng.random() < 0.6:
                nodes.append(self.observe(written[-1]))
        return nodes

    def nested(self, context: Context) -> list[Node]:
        return self.block(replace(context, depth=context.depth + 1), self.rng.randint(1, 5))

    def operation(self, _: Context) -> Node:
        text = self.expand(self.rng.choice(self.pool))
        # ptxas keeps only the low half of a 16-bit shift's constant amount.
        text = re.sub(r"^(sh[lr]\.\w16 .*0x)\w+(\w{4};)", r"\1\2", text)
        return Node([self.guarded(text)])

    def memory(self, _: Context) -> Node:
        space = self.rng.choice(self.spaces)
        atomic = space in ("global", "shared") and self.rng.random() < 0.2
        alignment, template = self.rng.choice(operations.ATOMIC if atomic else operations.MEMORY)
        if self.rng.random() < 0.5:
            address = f"add.u64 %u1, %{space}_at, {self.rng.randrange(0, PRIVATE_BYTES, alignment)}"
        else:
            address = f"and.b32 %t0, $R, {PRIVATE_BYTES - alignment}; cvt.u64.u32 %u1, %t0"
            address += f"; add.u64 %u1, %{space}_at, %u1"
        suffix = "" if space == "any" else "." + space
        if suffix and self.rng.random() < 0.3:
            address, suffix = f"{address}; cvta{suffix}.u64 %u1, %u1", ""
        access = self.guarded(self.expand(template, A="%u1", S=suffix))
        retarget = []
        if self.rng.random() < 0.1 and space != "any":
            retarget = [self.expand(f"cvta.{space}.u64 %u0, %{space}_at; selp.b64 %any_at, %u0, %any_at, $P")]
        return Node([*retarget, self.expand(address), access])

    def table_lookup(self, _: Context) -> Node:
        space = self.rng.choice(["const", "global"])
        address = f"and.b32 %t0, $R, 7; mov.u64 %u0, {self.prefix}_{space}; mad.wide.u32 %u0, %t0, 4, %u0"
        return Node([self.expand(f"{address}; ld.{space}.u32 $R, [%u0]")])

    def count(self, _: Context) -> Node:
        """A counter always takes the same operation, so order does not matter."""
        counter = self.rng.randrange(COUNTERS)
        operation = ["add.u32", "xor.b32", "max.u32", "min.s32"][counter % 4]
        return Node([self.guarded(self.expand(f"red.global.{operation} [%counters+{4 * counter}], $R"))])

    def call(self, context: Context) -> Node:
        plain = [callee.name for callee in self.callees if not callee.uses_mask]
        usable = [callee.name for callee in self.callees] if context.mask else plain
        if not usable:
            return self.operation(context)
        target, prototype, choose = self.rng.choice(usable), "", ""
        if len(plain) > 1 and self.rng.random() < 0.3:
            first, second = self.rng.sample(plain, 2)
            choose = f"mov.u64 %u0, {first}; mov.u64 %u1, {second}; selp.b64 %u0, %u0, %u1, $P; "
            choose += (
                f"\nshape: .callprototype (.param .align 8 .b8 _[16]) _ ({PARAMETERS.format('_', '_', '_')});"
            )
            target, prototype = "%u0", ", shape"
        text = f"""{{ {choose}
            .param .align 8 .b8 a[24]; .param .b64 m; .param .b64 i; .param .align 8 .b8 back[16];
            st.param.b64 [a], $W; st.param.b32 [a+8], $R; st.param.f32 [a+12], $F;
            st.param.b32 [a+16], {context.mask or 0}; st.param.b32 [a+20], %sum;
            st.param.b64 [m], %any_at; st.param.b64 [i], %input;
            call (back), {target}, (a, m, i){prototype};
            ld.param.b64 $W, [back]; ld.param.b32 %sum, [back+8]; ld.param.f32 $F, [back+12]"""
        return Node([re.sub(r"\n +", "\n", self.expand(text)) + " }"])

    def escape(self, context: Context) -> Node:
        return Node([self.expand(f"@<|!>$P bra {self.rng.choice(context.escapes)}")])

    def warp_operation(self, context: Context) -> Node:
        return Node([self.expand(self.rng.choice(operations.WARP), M=str(context.mask))])

    def unless_absent(self, context: Context) -> str:
        """Keeps the value in %t1 only if lane %t0, which gave it, is in the mask."""
        test = f"shr.u32 %t0, {context.mask}, %t0; and.b32 %t0, %t0, 1; setp.ne.b32 %q, %t0, 0"
        return f"{test}; selp.b32 $R, %t1, 0, %q"

    def shuffle(self, context: Context) -> Node:
        width = self.rng.choice([32, 32, 32, 16, 8, 4])
        mode = self.rng.choice(["up", "down", "bfly", "idx"])
        distance = str(self.rng.randrange(width))
        setup = ""
        if self.rng.random() < 0.3:
            setup, distance = f"and.b32 %t2, $R, {width - 1}; ", "%t2"
        source = {
            "up": f"sub.u32 %t0, %lane, {distance}",
            "down": f"add.u32 %t0, %lane, {distance}",
            "bfly": f"xor.b32 %t0, %lane, {distance}",
            "idx": f"and.b32 %t0, %lane, {32 - width}; or.b32 %t0, %t0, {distance}",
        }[mode]
        bounds = (32 - width) << 8 | (0 if mode == "up" else 31)
        text = f"{setup}shfl.sync.{mode}.b32 %t1|%q, $R, {distance}, {bounds:#x}, {context.mask}"
        return Node(
            [self.expand(f"{text}; {source}; selp.b32 %t0, %t0, %lane, %q; {self.unless_absent(context)}")]
        )

    def exchange(self, barrier: str, partner: str) -> str:
        """Leaves in %t1 what thread %t2 of the block wrote."""
        write = "mad.wide.u32 %u0, %thread_in_block, 4, %mailbox; st.shared.u32 [%u0], $R"
        read = "mad.wide.u32 %u0, %t2, 4, %mailbox; ld.shared.u32 %t1, [%u0]"
        return f"{barrier}; {write}; {barrier}; {partner}; {read}; {barrier}"

    def warp_exchange(self, context: Context) -> Node:
        partner = "xor.b32 %t2, %thread_in_block, $k; and.b32 %t0, %t2, 31"
        text = self.exchange(f"bar.warp.sync {context.mask}", partner)
        return Node([self.expand(f"{text}; {self.unless_absent(context)}")])

    def block_exchange(self, _: Context) -> Node:
        if self.rng.random() < 0.3:
            return Node([self.expand("<bar.red.popc.u32 $R|bar.red.or.pred $P|bar.red.and.pred $P>, 0, <|!>$P")])
        text = self.exchange("bar.sync 0", f"rem.u32 %t2, $R, {self.threads}")
        return Node([self.expand(f"{text}; mov.b32 $R, %t1")])

    def split(self, context: Context, name: str) -> tuple[str, str, Context]:
        """Chooses who agrees on a condition. Gives their shared index, a mask register and the inner context."""
        scope = self.rng.choice(["%thread", "%thread", "%thread", "%warp", "%block"])
        if scope == "%block":
            return scope, "", context
        inner = replace(context, whole_block=False)
        if scope == "%warp":
            return scope, "", inner
        if context.mask and self.rng.random() < 0.5:
            return scope, f"%{name}_mask", replace(inner, mask=f"%{name}_mask")
        return scope, "", replace(inner, mask=None)

    def fresh_name(self) -> tuple[str, str]:
        name = f"L{next(self.names)}"
        return name, f".reg .b32 %{name}_mask, %{name}_left;"

    def branch(self, context: Context) -> Node:
        name, declarations = self.fresh_name()
        scope, mask, inner = self.split(context, name)
        test = (
            self.expand("mov.pred %q, $P") if scope == "%thread" else self.fill("%p0", scope).replace("%p0", "%q")
        )
        if not inner.mask:
            inner = replace(inner, escapes=(*inner.escapes, f"{name}_end"))
        vote = f" vote.sync.ballot.b32 {mask}, %q, {context.mask};" if mask else ""
        flip = f" xor.b32 {mask}, {mask}, {context.mask};" if mask else ""
        other = self.nested(inner) if self.rng.random() < 0.5 else []
        opening = f"{declarations} {test}{vote} @!%q bra {name}_else;"
        return Node([opening, self.nested(inner), f"bra {name}_end;\n{name}_else:{flip}", other, f"{name}_end:"])

    def loop(self, context: Context) -> Node:
        name, declarations = self.fresh_name()
        scope, mask, inner = self.split(context, name)
        left = f"%{name}_left"
        if scope == "%thread":
            trips = self.expand(f"and.b32 {left}, $R, 3")
        elif self.rng.random() < 0.4:
            trips = f"mov.b32 {left}, {self.rng.randint(1, 4)};"
        else:
            trips = f"add.u32 {left}, {scope}, {self.rng.randrange(4)}; and.b32 {left}, {left}, 3;"
        if not inner.mask:
            inner = replace(inner, escapes=(*inner.escapes, f"{name}_next", f"{name}_end"))
        vote = f" vote.sync.ballot.b32 {mask}, %q, {mask};" if mask else ""
        start = f" mov.b32 {mask}, {context.mask};" if mask else ""
        head = f"{declarations} {trips}{start}\n{name}_next: setp.ne.b32 %q, {left}, 0;{vote} @!%q bra {name}_end;"
        step = self.expand(f"sub.u32 {left}, {left}, 1; add.u32 $R, $R, {left}")
        body = self.nested(inner)
        if mask and self.rng.random() < 0.4:
            leave = self.expand(f"mov.pred %q, $P;{vote} @!%q bra {name}_end")
            body.insert(self.rng.randrange(len(body)), Node([leave]))
        return Node([head, step, body, f"bra {name}_next;\n{name}_end:"])

    def switch(self, context: Context) -> Node:
        name, _ = self.fresh_name()
        inner = replace(context, mask=None, whole_block=False, escapes=(*context.escapes, f"{name}_end"))
        labels = [f"{name}_case{index}" for index in range(3)]
        table = f"{name}_table: .branchtargets {', '.join(labels)}, {name}_end;"
        node = Node([table, self.expand(f"and.b32 %t0, $R, 3; brx.idx %t0, {name}_table")])
        for label in labels:
            node.parts += [f"{label}:", self.nested(inner), self.rng.choice(["", f"bra {name}_end;"])]
        node.parts.append(f"{name}_end:")
        return node

    def two_entry_loop(self, context: Context) -> Node:
        """Irreducible control flow."""
        name, declarations = self.fresh_name()
        inner = replace(context, mask=None, whole_block=False)
        left = f"%{name}_left"
        head = self.expand(f"{declarations} and.b32 {left}, $R, 3; @$P bra {name}_middle") + f"\n{name}_top:"
        again = f"sub.s32 {left}, {left}, 1; setp.gt.s32 %q, {left}, 0; @%q bra {name}_top;"
        return Node([head, self.nested(inner), f"{name}_middle:", self.nested(inner), again])

    def opening(self) -> str:
        """Declarations, and where the thread is."""
        registers = " ".join(f".reg .{name} %{kind}<{count}>;" for kind, (name, count) in REGISTERS.items())
        return f"""{{ {registers}
.reg .b32 %t<3>, %sum, %mask, %lane, %thread, %thread_in_block, %warp, %block; .reg .f32 %g0; .reg .b16 %s<2>;
.reg .b64 %u<2>, %input, %output, %counters, %mailbox, %global_at, %shared_at, %local_at, %any_at; .reg .pred %q;
.local .align 16 .b8 frame[{PRIVATE_BYTES}]; mov.u64 %local_at, frame;
mov.u32 %t0, %tid.y; mov.u32 %t1, %ntid.x; mov.u32 %t2, %tid.x; mad.lo.u32 %thread_in_block, %t0, %t1, %t2;
mov.u32 %block, %ctaid.x; mad.lo.u32 %thread, %block, {self.threads}, %thread_in_block;
mov.u32 %lane, %laneid; shr.u32 %warp, %thread_in_block, 5;"""

    def private_words(self) -> list[tuple[str, str]]:
        spaces = [space for space in self.spaces if space != "any"]
        return [(space, f"[%{space}_at+{at}]") for space in spaces for at in range(0, PRIVATE_BYTES, 4)]

    def initial_values(self) -> list[str | list[Node]]:
        """Zeroes come first, so that the reducer can drop the rest."""
        zeroes = [f"mov.{REGISTERS[v[1]][0]} {v}, {'0.0' if v[1] in 'fd' else 0};" for v in VARIABLES]
        stores = [self.expand(f"st.{space}.b32 {at}, <$R|%thread>") for space, at in self.private_words()]
        return [" ".join(zeroes), [Node([self.fill(variable)]) for variable in VARIABLES], " ".join(stores)]


PARAMETERS = ".param .align 8 .b8 {}[24], .param .b64 {}, .param .b64 {}"


def device_function(writer: Function, callee: Callee) -> Node:
    rng, name = writer.rng, callee.name
    head = f".func (.param .align 8 .b8 result[16]) {name}({PARAMETERS.format('values', 'memory', 'input')})"
    pointers = "ld.param.b64 %any_at, [memory]; ld.param.b64 %input, [input];"
    arguments = "ld.param.b64 %w0, [values]; ld.param.b32 %r0, [values+8]; ld.param.f32 %f0, [values+12];"
    arguments += " ld.param.b32 %mask, [values+16]; ld.param.b32 %sum, [values+20];"
    context = Context("%mask", depth=1) if callee.uses_mask else Context(None, depth=1, escapes=("DONE",))
    body = writer.block(context, rng.randint(3, 10))
    if not callee.uses_mask and rng.random() < 0.25:
        # Recursion, which ends when the bits of the otherwise unused mask have been shifted out.
        again = replace(writer, callees=[callee]).call(Context("%mask"))
        guard = "shr.u32 %mask, %mask, 12; setp.eq.b32 %q, %mask, 0; @%q bra DONE;"
        body.append(Node([guard, *again.parts]))
    results = "DONE: st.param.b64 [result], %w1; st.param.b32 [result+8], %sum; st.param.f32 [result+12], %f1;"
    return Node([head, writer.opening(), pointers, *writer.initial_values(), arguments, body, results, "ret; }"])


def early_exit(writer: Function) -> Node:
    leave = "<@!%q bra DONE|@!%q st.global.b32 [%output], %sum; @!%q exit>"
    test = "and.b32 %t0, $R, <1|3|7>; setp.ne.b32 %q, %t0, 0; vote.sync.ballot.b32 %mask, %q, %mask"
    return Node([writer.expand(f"{test}; {leave}")])


def entry(writer: Function) -> Node:
    rng, threads = writer.rng, writer.threads
    head = f".visible .entry {writer.prefix}(.param .u64 input, .param .u64 output, .param .u64 work)"
    pointers = f""".shared .align 16 .b8 tile[{PRIVATE_BYTES * threads}]; .shared .align 4 .b32 mailbox[128];
ld.param.u64 %input, [input]; ld.param.u64 %output, [output]; ld.param.u64 %global_at, [work];
cvta.to.global.u64 %input, %input; cvta.to.global.u64 %output, %output; cvta.to.global.u64 %global_at, %global_at;
add.u64 %counters, %output, {4 * len(OUTPUTS) * threads * BLOCKS}; mov.u64 %mailbox, mailbox;
mad.wide.u32 %output, %thread, {4 * len(OUTPUTS)}, %output;
mad.wide.u32 %global_at, %thread, {PRIVATE_BYTES}, %global_at;
mov.u64 %shared_at, tile; mad.wide.u32 %shared_at, %thread_in_block, {PRIVATE_BYTES}, %shared_at;
cvta.global.u64 %any_at, %global_at; mov.b32 %sum, 0;
setp.lt.u32 %q, %warp, {threads // 32}; selp.b32 %mask, {FULL_MASK}, {(1 << threads % 32) - 1:#x}, %q;"""
    whole_warps, exits = threads % 32 == 0, rng.random() < 0.2
    context = Context(FULL_MASK if whole_warps and not exits else "%mask", whole_block=not exits)
    if rng.random() < 0.25:  # as in most real kernels, no thread ever waits for another
        context = Context(None, escapes=("DONE",) if exits else ())
    body = writer.block(context, rng.randint(8, 40))
    for _ in range(rng.randint(1, 2) if exits and context.mask else 0):
        body.insert(rng.randrange(len(body)), early_exit(writer))
    digests = [
        Node([f"ld.{space}.b32 %t0, {at}; mad.lo.u32 %sum, %sum, 33, %t0;"])
        for space, at in writer.private_words()
    ]
    results = [
        Node(
            [
                writer.expand(
                    f"{operations.OBSERVE[v[1]]}; st.global.b32 [%output+{4 * OUTPUTS.index(v)}], %t0", V=v
                )
            ]
        )
        for v in VARIABLES
    ]
    closing = "st.global.b32 [%output], %sum; ret; }"
    start = [head, writer.opening(), pointers, *writer.initial_values()]
    return Node([*start, body, "DONE:", digests, results, closing])


def generate(seed: int) -> tuple[Node, Launch]:
    """A kernel with its functions and tables, all named after the seed, so that many fit in one module."""
    rng, prefix = random.Random(seed), f"seed{seed}"
    shape = rng.choice(BLOCK_SHAPES)
    threads = math.prod(shape)
    pool = operations.INTEGER + operations.COMPARE + (operations.FLOAT if rng.random() < 0.6 else [])
    if rng.random() < 0.5:  # a few operations, which then meet each other more often
        pool = rng.sample(pool, 12) + rng.sample(operations.COMPARE, 2)
    program = Node([])
    for space in ("const", "global"):
        words = ", ".join(hex(rng.getrandbits(32)) for _ in range(8))
        program.parts.append(f".{space} .align 4 .b32 {prefix}_{space}[8] = {{{words}}};")
    callees: list[Callee] = []
    for index in range(rng.choice([0, 0, 0, 1, 2, 3])):
        callee = Callee(f"{prefix}_function{index}", uses_mask=rng.random() < 0.3)
        writer = Function(rng, prefix, ["local", "any"], callees[-1:], threads, pool)
        program.parts.append([device_function(writer, callee)])
        callees.append(callee)
    program.parts += entry(
        Function(rng, prefix, ["global", "shared", "local", "any"], callees, threads, pool)
    ).parts
    word = TYPES["b32"]
    words_in = [word.pick(rng) if rng.random() < 0.15 else rng.getrandbits(32) for _ in range(INPUT_WORDS)]
    sizes = 4 * (len(OUTPUTS) * threads * BLOCKS + COUNTERS), PRIVATE_BYTES * threads * BLOCKS
    buffers = [Buffer(word.pack(words_in)), *(Buffer(bytes(size)) for size in sizes)]
    return program, Launch(prefix, buffers, [BLOCKS], shape)
