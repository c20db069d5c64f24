"""Compiles PTX and launches its kernels through the CUDA driver API: ours on the simulator, or NVIDIA's."""

import argparse
import ctypes
import os
import pickle
import signal
import subprocess
import tempfile
import traceback
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

TARGETS = ("gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201")
MAIN_TARGETS = ("gfx1100", "gfx942")
DEFAULT_BUILD = Path(os.environ.get("PTX2GCN_BUILD", Path(__file__).parent / "../../build"))

_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
_JIT_OPTIMIZATION_LEVEL = 7
_DEFAULT_SHARED_LIMIT = 48 * 1024


class Failure(Exception):
    """A compilation or launch did not succeed."""


@dataclass(frozen=True)
class Buffer:
    """An argument passed as the address of a copy in device memory."""

    data: bytes


@dataclass(frozen=True)
class Launch:
    kernel: str
    arguments: Sequence[Buffer | bytes]
    grid: Sequence[int] = (1,)
    block: Sequence[int] = (1,)
    shared: int = 0
    cooperative: bool = False


class Driver:
    """A context on the first device of a `libcuda.so.1`."""

    def __init__(self, library: str) -> None:
        self.library = ctypes.CDLL(library)
        device, context = ctypes.c_int(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        status = getattr(self.library, name)(*arguments)
        if status:
            raise Failure(f"{name} returned {status}")

    def load(self, image: bytes, optimize: bool) -> ctypes.c_void_p:
        module = ctypes.c_void_p()
        option, level = ctypes.c_int(_JIT_OPTIMIZATION_LEVEL), ctypes.c_void_p(0)
        options = (0, None, None) if optimize else (1, ctypes.byref(option), ctypes.byref(level))
        self.call("cuModuleLoadDataEx", ctypes.byref(module), image, *options)
        return module

    def launch(self, module: ctypes.c_void_p, launch: Launch) -> list[bytes]:
        """Runs one kernel to its end, and gives each argument's final bytes."""
        kernel = ctypes.c_void_p()
        self.call("cuModuleGetFunction", ctypes.byref(kernel), module, launch.kernel.encode())
        if launch.shared > _DEFAULT_SHARED_LIMIT:
            self.call("cuFuncSetAttribute", kernel, _MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared)
        values = [self._upload(argument) for argument in launch.arguments]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        shape = [*[*launch.grid, 1, 1][:3], *[*launch.block, 1, 1][:3], launch.shared]
        if launch.cooperative:
            self.call("cuLaunchCooperativeKernel", kernel, *shape, None, pointers)
        else:
            self.call("cuLaunchKernel", kernel, *shape, None, pointers, None)
        self.call("cuCtxSynchronize")
        return [self._download(argument, value.raw) for argument, value in zip(launch.arguments, values)]

    def _upload(self, argument: Buffer | bytes) -> "ctypes.Array[ctypes.c_char]":
        if isinstance(argument, Buffer):
            address, size = ctypes.c_uint64(), ctypes.c_size_t(len(argument.data))
            self.call("cuMemAlloc_v2", ctypes.byref(address), size)
            self.call("cuMemcpyHtoD_v2", address, argument.data, size)
            argument = bytes(address)
        return ctypes.create_string_buffer(argument, len(argument))

    def _download(self, argument: Buffer | bytes, value: bytes) -> bytes:
        if not isinstance(argument, Buffer):
            return argument
        address = ctypes.c_uint64.from_buffer_copy(value)
        host = ctypes.create_string_buffer(len(argument.data))
        self.call("cuMemcpyDtoH_v2", host, address, ctypes.c_size_t(len(host)))
        self.call("cuMemFree_v2", address)
        return host.raw


@dataclass(frozen=True)
class Setup:
    """One way to build and run a module: a simulated processor, or "nvidia", and compiler flags."""

    target: str
    flags: tuple[str, ...] = ()
    build: Path = DEFAULT_BUILD
    timeout: int = 300

    def __str__(self) -> str:
        return " ".join([self.target, *self.flags])

    def compile(self, source: Path) -> bytes:
        if self.target == "nvidia":
            return source.read_bytes()
        command = [f"{self.build}/bin/ptx2gcn", f"--arch={self.target}", "--no-cache", "-j1", *self.flags]
        done = subprocess.run([*command, source, "-o", "-"], capture_output=True, timeout=self.timeout)
        if done.returncode:
            raise Failure(f"ptx2gcn exited {done.returncode}:\n{done.stderr.decode(errors='replace')}")
        return done.stdout

    def run_text(self, ptx: str, launches: Sequence[Launch]) -> list[list[bytes]]:
        with tempfile.NamedTemporaryFile("w", suffix=".ptx") as source:
            source.write(ptx)
            source.flush()
            return self.run(self.compile(Path(source.name)), launches)

    def run(self, image: bytes, launches: Sequence[Launch]) -> list[list[bytes]]:
        """Runs the launches in order, in a child: a process has one device setting, and its errors stick."""
        reader, writer = os.pipe()
        child = os.fork()
        if not child:
            self._serve(image, launches, writer)
        os.close(writer)
        results: list[list[bytes]] = []
        with open(reader, "rb") as pipe:
            while pipe.peek():
                results.append(pickle.load(pipe))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if results and isinstance(results[-1], Failure):
            cause = str(results.pop())
        elif status:
            cause = "timed out" if status == -signal.SIGALRM else f"the process ended with status {status}"
        else:
            return results
        raise Failure(f"{launches[min(len(results), len(launches) - 1)].kernel}: {cause}")

    def _serve(self, image: bytes, launches: Sequence[Launch], writer: int) -> NoReturn:
        with open(writer, "wb", buffering=0) as pipe:
            try:
                signal.alarm(self.timeout)
                os.environ["PTX2GCN_DEVICE"] = f"sim:{self.target}"
                folder = "" if self.target == "nvidia" else f"{self.build}/lib/ptx2gcn/"
                driver = Driver(folder + "libcuda.so.1")
                module = driver.load(image, "-O0" not in self.flags)
                for launch in launches:
                    pickle.dump(driver.launch(module, launch), pipe)
            except Failure as failure:
                pickle.dump(failure, pipe)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        ctypes.CDLL(None).fflush(None)  # what kernels printed
        os._exit(0)


def add_options(parser: argparse.ArgumentParser) -> None:
    """The options that `setups` reads."""
    parser.add_argument("--arch", metavar="LIST", help="processors, or 'all' (default: three of the six)")
    parser.add_argument("--flags", default="", help="more options for ptx2gcn")
    parser.add_argument("--no-O0", dest="unoptimized", action="store_false", help="leave out the -O0 run")
    parser.add_argument(
        "--thorough",
        action="store_true",
        default="PTX2GCN_TEST_THOROUGH" in os.environ,
        help="every processor at both levels",
    )
    parser.add_argument("--build", type=Path, default=DEFAULT_BUILD, help="a build or install tree")
    parser.add_argument("--timeout", type=int, default=300, help="seconds for one compilation or run")
    parser.add_argument("--nvidia", action="store_true", help="run on NVIDIA's driver")


def setups(options: argparse.Namespace, name: str) -> list[Setup]:
    """The main targets and one of the others, then one of those at -O0. The test's name chooses."""
    if options.nvidia:
        return [Setup("nvidia", tuple(options.flags.split()), timeout=options.timeout)]
    choice = zlib.crc32(name.encode())
    others = [target for target in TARGETS if target not in MAIN_TARGETS]
    targets = [*MAIN_TARGETS, others[choice % len(others)]]
    if options.arch and options.arch != "all":
        targets = options.arch.split(",")
    elif options.arch or options.thorough:
        targets = list(TARGETS)
    plans: list[tuple[str, tuple[str, ...]]] = [(target, ()) for target in targets]
    if options.unoptimized:
        plain = targets if options.thorough else [targets[choice // len(others) % len(targets)]]
        plans += [(target, ("-O0",)) for target in plain]
    flags = tuple(options.flags.split())
    return [Setup(target, level + flags, options.build, options.timeout) for target, level in plans]


def check_files(parser: argparse.ArgumentParser, check: Callable[[Path, argparse.Namespace], list[str]]) -> int:
    """The main function of a checker: `check` gives a file's errors."""
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--record", action="store_true", help="with --nvidia: replace each ? by the result")
    parser.add_argument("--max-errors", type=int, default=40, help="how many to print for a file")
    add_options(parser)
    options = parser.parse_args()
    if options.record and not options.nvidia:
        parser.error("--record needs --nvidia: expected values never come from the compiler under test")
    failed = False
    for path in options.files:
        try:
            errors = check(path, options)
        except Failure as failure:
            errors = [str(failure)]
        for error in errors[: options.max_errors]:
            print(error, flush=True)
        if len(errors) > options.max_errors:
            print(f"{path}: {len(errors) - options.max_errors} more errors", flush=True)
        failed |= bool(errors)
    return int(failed)
