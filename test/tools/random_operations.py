"""The straight-line operations of random kernels, each defined for every operand value.

`<a|b>` picks one alternative. `$R` is a register and `$r` a register or a constant, of these kinds:
r 32 bits, w 64 bits, h 16 bits, f f32, d f64, x f16x2, p predicate. `$k` is a constant below 32.
`%t0`, `%t1`, `%u0`, `%s0`, `%s1`, `%g0` and `%q` are temporaries. The last instruction may be given a guard.

A NaN's payload is open in PTX, so floats become bits only through `OBSERVE`. Rounding is always explicit,
so that nothing may fuse.
"""

INTEGER = [
    "<add|sub|mul.lo|mul.hi|min|max>.<u|s>32 $R, $R, $r",
    "<add|sub|mul.lo|mul.hi|min|max>.<u|s>64 $W, $W, $w",
    "<add|sub|mul.lo|mul.hi|min|max>.<u|s>16 $H, $H, $h",
    "<add|sub>.sat.s32 $R, $R, $r",
    "sub.s32 $R, $r, $R",
    "mad.<lo|hi>.<u|s>32 $R, $R, $r, $r",
    "mad.lo.<u|s>64 $W, $W, $w, $w",
    "mad.lo.<u|s>16 $H, $H, $h, $h",
    "mul.wide.<u|s>32 $W, $R, $r",
    "mad.wide.<u|s>32 $W, $R, $r, $W",
    "mul.wide.<u|s>16 $R, $H, $h",
    "mul24.<lo|hi>.<u|s>32 $R, $R, $R",
    "sad.<u|s>32 $R, $R, $r, $R",
    "<neg.s|abs.s|not.b|brev.b|popc.b|clz.b|bfind.u|bfind.s|cnot.b>32 $R, $R",
    "<neg.s|abs.s|not.b|brev.b>64 $W, $W",
    "<neg.s|not.b>16 $H, $H",
    "<popc.b|clz.b|bfind.u|bfind.s>64 $R, $W",
    "<and|or|xor>.b32 $R, $R, $r",
    "<and|or|xor>.b64 $W, $W, $w",
    "<and|or|xor>.b16 $H, $H, $h",
    "lop3.b32 $R, $R, $R, $r, <0x96|0xe8|0xca|0x1e|0x80|0x6a>",
    "<shl.b|shr.u|shr.s>32 $R, $R, <$k|$k|$r>",
    "<shl.b|shr.u|shr.s>64 $W, $W, <$k|32|47|$r>",
    "<shl.b|shr.u|shr.s>16 $H, $H, <$k|3|$r>",
    "and.b32 %t0, $R, <31|63>; <shl.b|shr.u|shr.s>32 $R, $r, %t0",
    "and.b32 %t0, $R, <63|127>; <shl.b|shr.u|shr.s>64 $W, $w, %t0",
    "shf.<l|r>.<wrap|clamp>.b32 $R, $R, $R, <$k|$r>",
    "mov.b32 %t0, $R; shl.b32 %t1, %t0, 7; shr.u32 %t0, %t0, 25; <or|xor>.b32 $R, %t0, %t1",
    "bfe.<u|s>32 $R, $R, $k, $k",
    "bfe.<u|s>64 $W, $W, <$k|40|63>, <$k|33>",
    "and.b32 %t0, $R, 63; and.b32 %t1, $R, 63; bfe.<u|s>32 $R, $R, %t0, %t1",
    "and.b32 %t0, $R, 63; bfi.b32 $R, $R, $R, <$k|%t0>, $k",
    "prmt.b32 $R, $R, $r, <0x3210|0x5410|0x7531|0x0123|0x9180|0x6420|$R>",
    "dp4a.<u|s>32.<u|s>32 $R, $R, $R, $R",
    "dp2a.<lo|hi>.<u|s>32.<u|s>32 $R, $R, $R, $R",
    "shr.u32 %t0, $R, <1|16|24>; or.b32 %t0, %t0, 2; <div|rem>.<u|s>32 $R, $R, %t0",
    "shr.u64 %u0, $W, <1|33|50>; or.b64 %u0, %u0, 2; <div|rem>.<u|s>64 $W, $W, %u0",
    "<div|rem>.<u|s>32 $R, $R, <3|7|10|64|1000>",
    "add.cc.u32 $R, $R, $r; addc.cc.u32 $R, $R, $r; addc.u32 $R, $R, 0",
    "sub.cc.u32 $R, $R, $r; subc.cc.u32 $R, $R, $r; subc.u32 $R, $R, $r",
    "mad.lo.cc.u32 $R, $R, $R, $R; madc.hi.u32 $R, $R, $R, $r",
    "add.cc.u64 $W, $W, $w; addc.u64 $W, $W, $w",
    "cvt.<u|s>64.<u|s>32 $W, $R",
    "cvt<|.sat>.<u|s>32.<u|s>64 $R, $W",
    "cvt<|.sat>.<u|s>16.<u|s>32 $H, $R",
    "cvt.<u|s>32.<u|s>16 $R, $H",
    "cvt.<u|s>32.<u|s>8 $R, $R",
    "mov.b64 $W, {$R, $R}",
    "mov.b64 {%t0, %t1}, $W; mov.b32 $R, <%t0|%t1>",
    "mov.b32 $R, {$H, $H}",
    "mov.b32 {%s0, %s1}, $R; mov.b16 $H, <%s0|%s1>",
    "mov.b32 $R, <$r|%tid.x|%tid.y|%laneid|%ctaid.x|%ntid.x|%lanemask_lt>",
    "selp.b32 $R, $r, $r, $P",
    "selp.b64 $W, $w, $w, $P",
    "selp.b16 $H, $h, $h, $P",
    "slct.b32.s32 $R, $R, $r, $R",
]

COMPARE = [
    "setp.<eq|ne|lt|le|gt|ge>.<u|s>32 $P, $R, $r",
    "setp.<lt|le|gt|ge>.<u|s>64 $P, $W, $w",
    "setp.<lt|le|gt|ge>.<u|s>16 $P, $H, $h",
    "setp.<lt|ge>.<and|or|xor>.<u|s>32 $P, $R, $R, <|!>$P",
    "and.b32 %t0, $R, <1|3|16>; setp.<eq|ne>.b32 $P, %t0, 0",
    "setp.<eq|ne|lt|le|gt|ge|ltu|geu|neu|num|nan><|.ftz>.f32 $P, $F, $f",
    "setp.<eq|lt|ge|leu|gtu>.f64 $P, $D, $d",
    "set.<lt|ge|ne>.u32.s32 $R, $R, $r",
    "testp.<finite|normal|subnormal>.f32 $P, $F",
    "<and|or|xor>.pred $P, $P, $P",
    "not.pred $P, $P",
]

FLOAT = [
    "<add|sub|mul>.rn.f32 $F, $F, $f",
    "<add|sub|mul>.<rn|rz|rm|rp><|.ftz><||.sat>.f32 $F, $F, $f",
    "fma.rn.f32 $F, $F, $f, $f",
    "fma.<rn|rz|rm|rp><|.ftz>.f32 $F, $F, $F, $f",
    "div.<rn|rn|rz|rp><||.ftz>.f32 $F, $F, $f",
    "abs.f32 %g0, $F; <sqrt|rcp>.<rn|rn|rm>.f32 $F, %g0",
    "<min|max><|.ftz><|.NaN>.f32 $F, $F, $f",
    "<neg|abs><|.ftz>.f32 $F, $F",
    "selp.f32 $F, $f, $f, $P",
    "<add|sub|mul>.<rn|rn|rz|rm|rp>.f64 $D, $D, $d",
    "fma.<rn|rn|rp>.f64 $D, $D, $d, $d",
    "<div.rn|min|max>.f64 $D, $D, $d",
    "<neg|abs|sqrt.rn>.f64 $D, $D",
    "<add|sub|mul>.rn<||.ftz><||.sat>.f16x2 $X, $X, $X",
    "fma.rn<||.relu>.f16x2 $X, $X, $X, $X",
    "<min|max>.f16x2 $X, $X, $X",
    "<neg|abs>.f16x2 $X, $X",
    "cvt.<rn|rz>.f16x2.f32 $X, $F, $F",
    "mov.b32 {%s0, %s1}, $X; cvt.f32.f16 $F, <%s0|%s1>",
    "cvt.<rn|rn|rz|rm|rp>.f32.<u|s>32 $F, $R",
    "cvt.<rn|rz>.f32.<u|s>64 $F, $W",
    "cvt.rn.f32.<u|s>16 $F, $H",
    "cvt.rn.f64.<u|s>32 $D, $R",
    "cvt.<rn|rm>.f64.<u|s>64 $D, $W",
    "cvt.<rni|rzi|rmi|rpi>.<u|s>32.f32 $R, $F",
    "cvt.<rni|rzi>.<u|s>64.f32 $W, $F",
    "cvt.<rni|rzi>.<u|s>32.f64 $R, $D",
    "cvt.<rmi|rzi>.<u|s>64.f64 $W, $D",
    "cvt.<rni|rzi|rmi|rpi|sat>.f32.f32 $F, $F",
    "cvt.<rn|rz|rm|rp>.f32.f64 $F, $D",
    "cvt.f64.f32 $D, $F",
    "mov.b32 $F, $R",
    "mov.b64 $D, $W",
    "and.b32 $X, $R, 0xcfffcfff",
]

# On one address. `$A` is the address, `$S` its state space or nothing; the number is the alignment.
MEMORY = [
    (1, "ld$S.<u|s>8 <$R|$H|$W>, [$A]"),
    (1, "st$S.u8 [$A], <$R|$H>"),
    (2, "ld$S.<u|s>16 <$R|$H|$W>, [$A]"),
    (2, "st$S.u16 [$A], <$R|$H>"),
    (4, "ld$S.b32 <$R|$R|$F>, [$A]"),
    (4, "ld$S.<u|s>32 $W, [$A]"),
    (4, "st$S.b32 [$A], $r"),
    (4, "ld$S.v2.u16 {%s0, %s1}, [$A]; sub.u16 $H, %s0, %s1"),
    (8, "ld$S.b64 <$W|$W|$D>, [$A]"),
    (8, "st$S.b64 [$A], $W"),
    (8, "st$S.v2.b32 [$A], {$R, $R}"),
    (8, "ld$S.u32 %t0, [$A]; ld$S.u32 %t1, [$A+4]; sub.u32 $R, %t0, %t1"),
    (16, "ld$S.v4.b32 {%r3, %r0, %r5, %r2}, [$A]"),
    (16, "st$S.v4.b32 [$A], {$R, $R, $R, $R}"),
    (16, "st$S.v2.b64 [$A], {$W, $W}"),
]

ATOMIC = [
    (4, "atom$S.<add.u|min.s|max.u|and.b|or.b|xor.b|exch.b|inc.u|dec.u>32 $R, [$A], $r"),
    (4, "ld$S.u32 %t0, [$A]; atom$S.cas.b32 $R, [$A], <%t0|$R>, $R"),
    (8, "atom$S.<add.u|max.s|xor.b|exch.b>64 $W, [$A], $W"),
    (4, "red$S.<add.u|xor.b>32 [$A], $R"),
    (4, "ld.volatile$S.u32 $R, [$A]"),
]

# `$M` is the mask of the lanes that run it together.
WARP = [
    "vote.sync.ballot.b32 $R, <|!>$P, $M",
    "vote.sync.<all|any|uni>.pred $P, <|!>$P, $M",
    "and.b32 %t0, $R, 3; match.any.sync.b32 $R, %t0, $M",
    "and.b64 %u0, $W, 0x100000001; match.any.sync.b64 $R, %u0, $M",
    "selp.b32 %t0, 1, 2, $P; match.all.sync.b32 $R|$P, %t0, $M",
    "redux.sync.<add.u|min.u|max.s|min.s|and.b|or.b|xor.b>32 $R, $R, $M",
    "bfind.u32 %t0, $M; shfl.sync.idx.b32 $R, $R, %t0, 31, $M",
]

# Each leaves in %t0 a digest of register `$V`, the same for every NaN.
OBSERVE = {
    "r": "mov.b32 %t0, $V",
    "w": "mov.b64 {%t0, %t1}, $V; mad.lo.u32 %t0, %t1, 0x9e3779b1, %t0",
    "h": "cvt.u32.u16 %t0, $V",
    "p": "selp.b32 %t0, 1, 0, $V",
    "f": "setp.nan.f32 %q, $V, $V; mov.b32 %t0, $V; selp.b32 %t0, -1, %t0, %q",
    "d": "setp.nan.f64 %q, $V, $V; mov.b64 {%t0, %t1}, $V; mad.lo.u32 %t0, %t1, 0x9e3779b1, %t0;"
    " selp.b32 %t0, -1, %t0, %q",
    "x": "mov.b32 {%s0, %s1}, $V; setp.nan.f16 %q, %s0, %s0; selp.b16 %s0, -1, %s0, %q;"
    " setp.nan.f16 %q, %s1, %s1; selp.b16 %s1, -1, %s1, %q; mov.b32 %t0, {%s0, %s1}",
}

# Each sets register `$V` from the word in %t0.
FILL = {
    "r": "<mov.b32 $V, %t0|mov.b32 $V, %t0|shr.u32 $V, %t0, 24|shr.s32 $V, %t0, 20>",
    "w": "mul.wide.<u|s>32 $V, %t0, <0x9e3779b1|12>",
    "h": "cvt.u16.u32 $V, %t0",
    "p": "and.b32 %t0, %t0, <4|0x100>; setp.ne.b32 $V, %t0, 0",
    "f": "cvt.rn.f32.s32 %g0, %t0; mul.rn.f32 $V, %g0, <0f32000000|0f32000000|0f00000001>",
    "d": "cvt.rn.f64.s32 $V, %t0; mul.rn.f64 $V, $V, 0d3E45555555555555",
    "x": "and.b32 $V, %t0, 0xcfffcfff",
}
