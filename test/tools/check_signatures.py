"""Checks each implementation in the runtime stub's tables against the prototype in NVIDIA's headers.

The stub calls them all through one untyped pointer, so the compiler cannot. Both sides are lowered to LLVM IR,
whose parameters are what the ABI passes. An implementation may leave out its last parameters.

usage: check_signatures.py CUDA_INCLUDE_FOLDER MAJOR_VERSION
"""

import re
import subprocess
import sys

from api_page import ROOT, read_rows

CLANG = ["clang", "-w", "-D_GNU_SOURCE", f"-I{ROOT}", "-xc", "-o-"]
TO_IR = ["-S", "-emit-llvm"]

# Without the first line, macros would hide each function's older revisions.
HEADERS = """
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cuda_runtime_api.h>
"""


def clang(*arguments: str, source: str = "") -> str:
    return subprocess.run([*CLANG, *arguments], input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def passed_as(parameter: str) -> str:
    if "byval" in parameter:
        return "on the stack"
    kind = parameter.split()[0]
    return {"ptr": "i64", "i8": "i32", "i16": "i32"}.get(kind, kind)


def signatures(ir: str) -> dict[str, list[str]]:
    functions = re.findall(r"^(?:define|declare) (?!internal).*@(\w+)\((.*)\)", ir, re.MULTILINE)
    return {name: [passed_as(item) for item in parameters.split(", ") if item] for name, parameters in functions}


def main() -> int:
    include, major = f"-isystem{sys.argv[1]}", sys.argv[2]
    declared = set(re.findall(r"\b(cu\w+)\s*\(", clang(include, "-E", "-", source=HEADERS)))
    rows = read_rows(["driver", "runtime", f"runtime{major}"])
    rows = [(name, function) for name, function in rows if name in declared and function != "unsupported"]
    uses = "void *uses[] = {" + ", ".join(name for name, _ in rows) + "};"
    theirs = signatures(clang(include, *TO_IR, "-", source=HEADERS + uses))
    ours: dict[str, list[str]] = {}
    for source in ROOT.glob("runtime_stub/api/*.c"):
        if source.stem not in ("dispatch", "facade"):
            ours |= signatures(clang(*TO_IR, str(source)))

    wrong = 0
    for name, implementation in rows:
        found = ours[implementation]
        if found != theirs[name][: len(found)]:
            print(f"{name} passes {theirs[name]}, but {implementation} takes {found}")
            wrong += 1
    print(f"{len(rows) - wrong} signatures agree")
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main())
