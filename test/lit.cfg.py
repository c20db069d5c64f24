"""The lit suite: which files are tests, their environment, and the substitutions of docs/testing.md."""

import os
import shlex
import sys
from pathlib import Path

import lit.formats

tests = Path(__file__).parent
sys.path.insert(0, str(tests / "tools"))
from device import TARGETS

build, toolchain = Path(config.build_dir), Path(config.toolchain)
libraries = build / "lib/ptx2gcn"
cuda = toolchain / "targets/x86_64-linux"

config.name = "ptx2gcn"
config.suffixes = [".ptx", ".cu", ".c", ".s", ".test", ".ll", ".ops", ".hip"]
config.excludes = ["Inputs", "tools"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")
# RUN lines are bash. Each test starts with an empty compilation cache of its own.
config.test_format = lit.formats.ShTest(
    execute_external=True, preamble_commands=["rm -rf %t.cache; export XDG_CACHE_HOME=%t.cache"]
)

tool_folders = [build / "bin", toolchain / "bin", toolchain / "libexec/llvm"]
config.environment["PATH"] = os.pathsep.join([*map(str, tool_folders), config.environment["PATH"]])
config.environment["PTX2GCN_BUILD"] = str(build)
config.environment["PTX2GCN_DEVICE"] = "sim:gfx1100"
config.environment["PYTHONPATH"] = str(tests / "tools")
config.environment["PYTHONPYCACHEPREFIX"] = str(build / "pycache")
if "thorough" in lit_config.params:
    config.environment["PTX2GCN_TEST_THOROUGH"] = "1"
    config.available_features.add("thorough")


def command(*words):
    return shlex.join(map(str, words))


clang_cuda = [
    "clang++",
    "-xcuda",
    f"--cuda-path={cuda}",
    f"-I{tests.parent / 'cmake/clang-cuda'}",
    f"-isystem{cuda / 'include/cccl'}",
    "--cuda-gpu-arch=sm_80",
    "-Wno-unknown-cuda-version",
    "-O2",
]
python = [sys.executable, "-S"]
substitutions = {
    "%check-ops": command(*python, tests / "tools/check_ops.py"),
    "%check-kernel": command(*python, tests / "tools/check_kernel.py"),
    "%python": command(sys.executable),
    "%targets": " ".join(TARGETS),
    "%arch-list": ",".join(TARGETS),
    "%nvcc": command("nvcc", "-arch=compute_80", "-cudart", "shared"),
    "%clang-ptx": command(*clang_cuda, "--cuda-device-only", "-S"),
    "%clang-cuda": command(*clang_cuda, "--cuda-include-ptx=all", f"-L{cuda / 'lib'}", "-lcudart"),
    "%cc": command(
        "clang", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{tests.parent}", f"-isystem{cuda / 'include'}"
    ),
    "%link-cuda": command(libraries / "libcuda.so.1", f"-Wl,-rpath,{libraries}"),
    "%link-cudart": command(libraries / "libcudart.so.13", f"-Wl,-rpath,{libraries}"),
    "%libdir": command(libraries),
    "%build": command(build),
    "%root": command(tests.parent),
    "%toolchain": command(toolchain),
    "%cuda-home": command(cuda),
}
config.substitutions += [(name + r"(?![\w-])", text) for name, text in substitutions.items()]
