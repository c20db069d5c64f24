"""Prints docs/runtime-api.md from the runtime stub's tables of API functions."""

import re
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]

PREAMBLE = """\
# API coverage

Every function below is exported, so programs load. One that is not supported returns CUDA's "not supported"
error and prints its name, once. A *hint* is checked, and kept if it can be read back, but changes no result.
[The runtime](runtime.md) says where behaviour differs from NVIDIA's.

A name stands for its newest revision (`_v2`...) and its per-thread twin (`_ptsz`, `_ptds`).
`ptx2gcn-info PROGRAM` lists the unsupported calls that a program imports.
This page is made from the tables in `runtime_stub/api/`:

    ./dev exec python test/tools/api_page.py > docs/runtime-api.md
"""

LIBRARIES = {
    "Runtime API": ("`libcudart.so.12`, `libcudart.so.13`", ["runtime12", "runtime", "runtime13"]),
    "Driver API": ("`libcuda.so.1`", ["driver"]),
}

# The first match counts.
TOPICS = {
    "Graphics and other APIs": "GL|VDPAU|Graphics|External|NvSci|RDMA",
    "Graphs": "Graph|Capture|Capturing|UserObject",
    "Textures, surfaces and arrays": "Tex|Surf|Array|ChannelDesc|Memcpy(Ato|.toA)",
    "Copies and sets": "Memcpy|Memset",
    "Streams and events": "Stream|Event|HostFunc",
    "Memory": "Malloc|Free|Pointer|Host(Alloc|Get|Register|Unregister)|Mem(?!Config|Per)|Ipc|Multicast",
    "Kernels and modules": "Func|Kernel|Launch|Module|Library|Link|Occupancy|Param|Symbol|^__cuda(?!GetProc)",
    "Devices and contexts": "Dev|Ctx|Thread|Init$",
    "Other": "",
}

STATES = ["Supported", "Hint", "Not supported"]


def read_rows(tables: list[str]) -> list[tuple[str, str]]:
    """Gives each function's name and implementation."""
    text = "".join((ROOT / f"runtime_stub/api/{table}.def").read_text() for table in tables)
    return re.findall(r"^API\((\w+), \w+, \w+, (\w+)\)", text, re.MULTILINE)


def read_states(tables: list[str]) -> dict[str, str]:
    states = {}
    for name, implementation in sorted(read_rows(tables)):
        state = 2 if implementation.startswith("unsupported") else implementation.startswith("hint_")
        states[re.sub(r"_v\d$", "", name)] = STATES[state]
    return dict(sorted(states.items()))


def main() -> None:
    print(PREAMBLE, "| API | Libraries | " + " | ".join(STATES) + " |", "|---" * 5 + "|", sep="\n")
    for title, (libraries, tables) in LIBRARIES.items():
        counts = Counter(read_states(tables).values())
        print("|", " | ".join([title, libraries, *(str(counts[state]) for state in STATES)]), "|")

    for title, (_, tables) in LIBRARIES.items():
        cells: dict[tuple[str, str], list[str]] = defaultdict(list)
        for name, state in read_states(tables).items():
            topic = next(topic for topic, pattern in TOPICS.items() if re.search(pattern, name))
            cells[topic, state].append(f"`{name}`")
        print("", f"## {title}", "", "| Topic | Status | Functions |", "|---|---|---|", sep="\n")
        for topic in sorted(TOPICS):
            for state in STATES:
                if cells[topic, state]:
                    print(f"| {topic} | {state} | {' '.join(cells[topic, state])} |")


if __name__ == "__main__":
    main()
