"""Lists the supported forms that no test uses, and fails if there are any.

A .ptx or .ops file counts for the rows that its instructions take. Any other file under test/ counts for
each row that an operation spelt in it matches, since its PTX exists only when the test runs.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from form_table import ROOT, Row, ask, read_rows

TESTS = ROOT / "test"
# These test the front end, whatever the instruction.
IGNORED = {"errors", "syntax", "fuzz", "forms", "tools"}


def rows_parsed(files: list[Path]) -> set[int]:
    with tempfile.TemporaryDirectory() as folder:
        modules = [path for path in files if path.suffix == ".ptx"]
        for number, path in enumerate(path for path in files if path.suffix == ".ops"):
            modules.append(Path(folder, f"{number}.ptx"))
            with modules[-1].open("w") as module:
                subprocess.run(
                    [sys.executable, TESTS / "tools/check_ops.py", "--emit", path], stdout=module, check=True
                )
        return {int(fields[0]) for fields in ask("used", *map(str, modules))}


def rows_spelt(files: list[Path], rows: list[Row]) -> set[int]:
    texts = (path.read_text(errors="replace") for path in files if path.suffix not in (".ptx", ".ops"))
    spellings = {spelling for text in texts for spelling in re.findall(r"\b[a-z0-9]+(?:\.\w+(?:::\w+)*)*", text)}
    wanted = (
        f"{row.number} {text}\n" for text in spellings for row in rows if text.partition(".")[0] == row.mnemonic
    )
    return {int(fields[0]) for fields in ask("patterns", text="".join(wanted))}


def main() -> None:
    rows = [row for row in read_rows() if not row.unsupported]
    files = [
        path for path in TESTS.glob("*/**/*") if path.is_file() and path.relative_to(TESTS).parts[0] not in IGNORED
    ]
    reached = rows_parsed(files)
    reached |= rows_spelt(files, [row for row in rows if row.number not in reached])
    missing = [f"no test uses {row}" for row in rows if row.number not in reached]
    sys.exit("\n".join(missing) or None)


if __name__ == "__main__":
    main()
