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
# With a preamble, lit would pass a file that has no RUN line, so that is checked here.
preamble = "grep -q 'RUN[:]' %s && rm -rf %t.cache && export XDG_CACHE_HOME=%t.cache"
config.test_format = lit.formats.ShTest(execute_external=True, preamble_commands=[preamble])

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


# Sanitised libraries need their runtime ahead of libc: programs link it, and Python preloads it.
python, sanitize_c, sanitize_link = [sys.executable], [], []
if config.sanitizers:
    runtime = Path(config.sanitizer_runtime)
    config.available_features.add("sanitized")
    if "address" in config.sanitizers:
        config.available_features.add("fuzzers")
    config.environment["ASAN_OPTIONS"] = asan = "verify_asan_link_order=0:allocator_may_return_null=1"
    config.environment["UBSAN_OPTIONS"] = "print_stacktrace=1"
    # A queue's thread ends at a fault, and a kernel's blocks poll each other in ways that TSan calls races.
    config.environment["TSAN_OPTIONS"] = "halt_on_error=1:report_thread_leaks=0"
    if "thread" in config.sanitizers:
        config.environment["PTX2GCN_SIM_THREADS"] = "1"
    preload = [f"LD_LIBRARY_PATH={runtime.parent}", f"LD_PRELOAD={runtime.name}"]
    python = ["env", *preload, f"ASAN_OPTIONS={asan}:detect_leaks=0", sys.executable]
    for flag in ("--no-as-needed", runtime, f"-rpath={runtime.parent}"):
        sanitize_link += ["-Xlinker", flag]
    sanitize_c = [f"-fsanitize={config.sanitizers}", "-shared-libsan", f"-Wl,-rpath,{runtime.parent}"]
    sanitize_c.append("-Wno-unused-command-line-argument")

cc = ["clang", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{tests.parent}", f"-isystem{cuda / 'include'}"]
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
substitutions = {
    "%check-ops": command(*python, "-S", tests / "tools/check_ops.py"),
    "%check-kernel": command(*python, "-S", tests / "tools/check_kernel.py"),
    "%check-random": command(*python, "-S", tests / "tools/check_random.py"),
    "%python": command(*python),
    "%targets": " ".join(TARGETS),
    "%arch-list": ",".join(TARGETS),
    "%nvcc": command("nvcc", "-arch=compute_80", "-cudart", "shared", *sanitize_link),
    "%clang-ptx": command(*clang_cuda, "--cuda-device-only", "-S"),
    "%clang-cuda": command(*clang_cuda, "--cuda-include-ptx=all", *sanitize_link, f"-L{cuda / 'lib'}", "-lcudart"),
    "%cc": command(*cc, *sanitize_c),
    "%link-cuda": command(libraries / "libcuda.so.1", f"-Wl,-rpath,{libraries}"),
    "%link-cudart": command(libraries / "libcudart.so.13", f"-Wl,-rpath,{libraries}"),
    "%libdir": command(libraries),
    "%build": command(build),
    "%root": command(tests.parent),
    "%toolchain": command(toolchain),
    "%cuda-home": command(cuda),
}
if "clients" in lit_config.params:
    clients = Path(lit_config.params["clients"])
    config.available_features.add("clients")
    # What `conda activate` does, as far as the clients care.
    activated = ["env", f"CONDA_PREFIX={clients}", f"PATH={clients / 'bin'}:{config.environment['PATH']}"]
    substitutions["%client"] = command(*activated, "ptx2gcn-run", "pytest", "-q", "-pno:cacheprovider", "-Wignore")
config.substitutions += [(name + r"(?![\w-])", text) for name, text in substitutions.items()]

# lit leaves its own paths unquoted. These come first, and lit then fills them in.
if " " in f"{tests}{build}":
    config.substitutions.append((r"(%[sStT])\b", r"'\1'"))
