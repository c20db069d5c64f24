"""Prints docs/ptx-support.md from the table of instruction forms."""

from collections import defaultdict

from form_table import Row, ask, read_rows

PREAMBLE = """\
# PTX support

Any `.version` and `.target` is accepted; only a construct can be unsupported. An unsupported form is an
error, with its place and reason, when a kernel reaches it. Modifiers that fit no form below are an error
wherever they stand. [limits.md](limits.md) covers directives and sizes.

This page is made from the table in `ir/forms/`:

    ./dev exec python test/tools/form_page.py > docs/ptx-support.md
"""

NOTATION = """\
Modifiers may come in any order, but types keep theirs. `a|b` is a choice, and `{.a}` may be left out.
"""


def spell(row: Row) -> str:
    text = row.mnemonic
    for words, optional in row.groups():
        choice = "|".join(words)
        if choice != "*":
            text += f"{{.{choice}}}" if optional else f".{choice}"
    return text


def names(mnemonics: list[str]) -> str:
    return " ".join(f"`{mnemonic}`" for mnemonic in mnemonics)


def main() -> None:
    rows = read_rows()
    supported = {row.mnemonic for row in rows if not row.unsupported}
    refused = {row.mnemonic for row in rows if row.unsupported}
    mnemonics = sorted(fields[0] for fields in ask("mnemonics"))
    classes = {
        "Supported": [name for name in mnemonics if name in supported - refused],
        "Partly supported": [name for name in mnemonics if name in supported & refused],
        "Not supported": [name for name in mnemonics if name not in supported],
    }
    print(PREAMBLE, "## Instructions", "", "| Status | Count | Mnemonics |", "|---|---|---|", sep="\n")
    for status, members in classes.items():
        print(f"| {status} | {len(members)} | {names(members)} |")

    reasons: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if row.unsupported:
            reasons[row.unsupported].append(spell(row).replace("|", r"\|"))
    print("", "## Unsupported forms", "", "| Forms | Reason |", "|---|---|", sep="\n")
    for reason, spellings in reasons.items():
        print(f"| {names(spellings)} | {reason} |")

    print("", "## Supported forms", "", NOTATION, "```", sep="\n")
    in_order = sorted((row for row in rows if not row.unsupported), key=lambda row: row.mnemonic)
    print(*dict.fromkeys(map(spell, in_order)), "```", sep="\n")


if __name__ == "__main__":
    main()
