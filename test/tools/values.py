"""PTX's value types as tests spell them: text or numbers to bits, bits to numbers, and comparison."""

import math
import random
import struct
from collections.abc import Sequence
from dataclasses import dataclass

Number = int | float

# name: (exponent bits, mantissa bits)
FLOAT_FORMATS = {"f64": (11, 52), "f32": (8, 23), "f16": (5, 10), "bf16": (8, 7)}
# Formats that tests treat as plain bits, with the width of the register that holds them.
OPAQUE_WIDTHS = {"pred": 1, "tf32": 32, "e4m3x2": 16, "e5m2x2": 16, "u16x2": 32, "s16x2": 32}


@dataclass(frozen=True)
class Tolerance:
    """How far a floating-point result may be from the expected one."""

    ulp: float = 0
    rtol: float = 0
    atol: float = 0

    @staticmethod
    def parse(text: str) -> "Tolerance":
        """Reads words such as `ulp=2 atol=1e-6`."""
        return Tolerance(**{key: float(value) for key, value in (word.split("=") for word in text.split())})


@dataclass(frozen=True)
class Type:
    """An integer type, whose arithmetic wraps."""

    name: str
    width: int

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    def encode(self, value: Number) -> int:
        return int(value) & self.mask

    def decode(self, bits: int) -> Number:
        negative = self.name[0] == "s" and bits >> (self.width - 1)
        return bits - (1 << self.width) if negative else bits

    def parse(self, text: str) -> int:
        value = int(text, 0)
        if not -(1 << (self.width - 1)) <= value <= self.mask:
            raise ValueError(f"{text} does not fit .{self.name}")
        return value & self.mask

    def spell(self, bits: int) -> str:
        """Text that `parse` turns back into the same bits, NaN payloads apart."""
        value = self.decode(bits)
        return str(value) if abs(value) < 1024 else hex(bits)

    def describe(self, bits: int) -> str:
        return f"{bits:#x} ({self.decode(bits)})"

    def agrees(self, got: int, want: int, tolerance: Tolerance) -> bool:
        return got == want

    def edges(self) -> list[int]:
        """The values at which instructions most often go wrong."""
        top = 1 << (self.width - 1)
        near = [0, 1, 2, 7, 8, 31, 32, 33, 63, 64, 255, 256, -1, -2, top - 1, top, top + 1]
        return sorted({value & self.mask for value in near})

    def pick(self, generator: random.Random) -> int:
        """An edge value or random bits."""
        if generator.random() < 0.6:
            return generator.choice(self.edges())
        return generator.getrandbits(self.width)

    def pack(self, values: Sequence[int]) -> bytes:
        return struct.pack(f"<{len(values)}{self._code}", *values)

    def unpack(self, data: bytes) -> list[int]:
        return [bits for (bits,) in struct.iter_unpack(f"<{self._code}", data)]

    @property
    def _code(self) -> str:
        return {16: "H", 32: "I", 64: "Q"}.get(self.width, "B")


@dataclass(frozen=True)
class FloatType(Type):
    """An IEEE binary format. Any NaN agrees with any NaN; a bit type compares payloads."""

    mantissa: int

    @property
    def sign(self) -> int:
        return 1 << (self.width - 1)

    @property
    def infinity(self) -> int:
        return self.sign - (1 << self.mantissa)

    @property
    def bias(self) -> int:
        return self.infinity >> (self.mantissa + 1)

    def encode(self, value: Number) -> int:
        """Rounds to nearest, ties to even."""
        if math.isnan(value):
            return self.sign - 1
        sign = self.sign if math.copysign(1, value) < 0 else 0
        if math.isinf(value) or not value:
            return sign | (self.infinity if value else 0)
        exponent = max(math.frexp(value)[1] - 1, 1 - self.bias)
        significand = round(math.ldexp(abs(value), self.mantissa - exponent))
        return sign | min(((exponent + self.bias - 1) << self.mantissa) + significand, self.infinity)

    def decode(self, bits: int) -> float:
        sign, magnitude = -1.0 if bits & self.sign else 1.0, bits & ~self.sign
        if magnitude >= self.infinity:
            return sign * math.inf if magnitude == self.infinity else math.nan
        exponent = max(magnitude >> self.mantissa, 1)
        significand = magnitude - ((exponent - 1) << self.mantissa)
        return sign * math.ldexp(significand, exponent - self.bias - self.mantissa)

    def parse(self, text: str) -> int:
        if "0x" not in text:
            return self.encode(float(text))
        return self.encode(float.fromhex(text)) if "p" in text else super().parse(text)

    def spell(self, bits: int) -> str:
        text = repr(self.decode(bits))
        return text if len(text) <= 8 else f"{bits:#0{self.width // 4 + 2}x}"

    def agrees(self, got: int, want: int, tolerance: Tolerance) -> bool:
        a, b = self.decode(got), self.decode(want)
        if math.isnan(a) or math.isnan(b):
            return math.isnan(a) and math.isnan(b)
        if abs(got - want) <= tolerance.ulp and not (got ^ want) & self.sign:
            return True
        allowed = tolerance.atol + tolerance.rtol * abs(b)
        return 0 < allowed < math.inf and abs(a - b) <= allowed

    def edges(self) -> list[int]:
        normal = 1 << self.mantissa
        near = [0, 1, normal - 1, normal, self.infinity - 1, self.infinity, self.sign - 1]
        near += [self.encode(value) for value in (0.5, 1, 1.5, 2.5, 3)]
        return near + [bits | self.sign for bits in near]


@dataclass(frozen=True)
class PairType(Type):
    """Two floats in one register, written as bits or as `LOW|HIGH`."""

    half: FloatType

    def split(self, bits: int) -> tuple[int, int]:
        return bits & self.half.mask, bits >> self.half.width

    def parse(self, text: str) -> int:
        if "|" not in text:
            return super().parse(text)
        low, high = map(self.half.parse, text.split("|"))
        return low | high << self.half.width

    def spell(self, bits: int) -> str:
        return "|".join(map(self.half.spell, self.split(bits)))

    def describe(self, bits: int) -> str:
        return f"{bits:#x} ({self.spell(bits)})"

    def agrees(self, got: int, want: int, tolerance: Tolerance) -> bool:
        return all(self.half.agrees(a, b, tolerance) for a, b in zip(self.split(got), self.split(want)))

    def pick(self, generator: random.Random) -> int:
        return self.half.pick(generator) | self.half.pick(generator) << self.half.width


def _all_types() -> dict[str, Type]:
    types = [Type(f"{kind}{width}", width) for kind in "bus" for width in (8, 16, 32, 64)]
    types += [Type(name, width) for name, width in OPAQUE_WIDTHS.items()]
    for name, (exponent, mantissa) in FLOAT_FORMATS.items():
        scalar = FloatType(name, 1 + exponent + mantissa, mantissa)
        types.append(scalar)
        if scalar.width < 64:
            types.append(PairType(name + "x2", 2 * scalar.width, scalar))
    return {kind.name: kind for kind in types}


TYPES = _all_types()


def expression_scope() -> dict[str, object]:
    """What a test's Python expressions may use: `math`, and for each type a function such as `s32(x)`,
    which wraps or rounds to it, `f32_bits(x)` and `f32_from(bits)`."""
    scope: dict[str, object] = {name: value for name, value in vars(math).items() if name[0] != "_"}
    del scope["pow"]  # the built-in one is exact on integers
    for name, kind in TYPES.items():
        scope[name] = lambda value, kind=kind: kind.decode(kind.encode(value))
        scope[name + "_bits"] = kind.encode
        scope[name + "_from"] = kind.decode
    return scope
