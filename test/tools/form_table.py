"""Reads the table of instruction forms from the build's ptx-forms."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Row:
    number: int
    mnemonic: str
    words: str
    operands: str
    unsupported: str

    def groups(self) -> list[tuple[list[str], bool]]:
        """Each group's alternatives, and whether it is optional."""
        return [(group.rstrip("?").split("|"), group.endswith("?")) for group in self.words.split()]

    def __str__(self) -> str:
        return f'{self.mnemonic} "{self.words}" "{self.operands}"'


def ask(*arguments: str, text: str = "") -> list[list[str]]:
    tool = Path(os.environ.get("PTX2GCN_BUILD", ROOT / "build")) / "bin/ptx-forms"
    result = subprocess.run([tool, *arguments], input=text, stdout=subprocess.PIPE, text=True, check=True)
    return [line.split("\t") for line in result.stdout.splitlines()]


def read_rows() -> list[Row]:
    return [Row(int(number), *fields) for number, *fields in ask("rows")]
