"""Launches kernels on the simulator through the HSA API alone, with neither the compiler nor the stub."""

import ctypes
import os
import struct
import subprocess
import tempfile
from ctypes import CFUNCTYPE, byref, c_int, c_uint32, c_uint64, c_void_p
from pathlib import Path

KERNEL_DISPATCH, BARRIER_AND = 2, 3
KERNEL_OBJECT, GROUP_SEGMENT_SIZE, PRIVATE_SEGMENT_SIZE = 22, 13, 14
QUEUE_SIZE = 64


class HsaError(Exception):
    pass


def assemble(source, arch):
    with tempfile.TemporaryDirectory() as folder:
        relocatable, linked = Path(folder, "k.o"), Path(folder, "k.hsaco")
        true16 = ["-mattr=+real-true16"] if arch.startswith(("gfx11", "gfx12")) else []
        command = ["llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", *true16, "-filetype=obj"]
        subprocess.run([*command, "-o", relocatable], input=source.encode(), check=True)
        subprocess.run(["ld.lld", "-shared", relocatable, "-o", linked], check=True)
        return linked.read_bytes()


class System:
    """The simulator's agents. Each fault or queue error is appended to `errors`."""

    def __init__(self, *archs):
        os.environ["PTX2GCN_DEVICE"] = ",".join(f"sim:{arch}" for arch in archs)
        self.library = ctypes.CDLL(os.environ["PTX2GCN_BUILD"] + "/lib/ptx2gcn/libptx2gcn-sim.so")
        self.errors = []
        self.call("init")
        self.cpu, *gpus = self.iterate("iterate_agents")
        self.host_pool = self.iterate("amd_agent_iterate_memory_pools", self.cpu)[0]
        self.on_fault = CFUNCTYPE(c_int, c_void_p, c_void_p)(lambda *_: self.errors.append("page fault") or 0)
        self.on_error = CFUNCTYPE(None, c_int, c_void_p, c_void_p)(lambda s, *_: self.errors.append(self.name(s)))
        self.call("amd_register_system_event_handler", self.on_fault, 0)
        self.devices = [Device(self, gpu) for gpu in gpus]

    def raw(self, name, *args):
        function = getattr(self.library, "hsa_" + name)
        function.restype = c_uint64
        return function(*(c_uint64(arg) if isinstance(arg, int) else arg for arg in args))

    def name(self, status):
        text = ctypes.c_char_p()
        self.call("status_string", status, byref(text))
        return text.value.decode()

    def call(self, name, *args):
        if status := self.raw(name, *args) & 0xFFFFFFFF:
            raise HsaError(self.name(status))

    def get(self, name, *args):
        result = c_uint64()
        self.call(name, *args, byref(result))
        return result.value

    def iterate(self, name, *args):
        found = []
        self.call(name, *args, CFUNCTYPE(c_int, c_uint64, c_void_p)(lambda item, _: found.append(item) or 0), 0)
        return found

    def signal(self, value=1):
        return self.get("signal_create", value, 0, 0)

    def wait(self, signal):
        """Returns at the signal's completion, or raises the error that stopped its queue."""
        while self.raw("signal_wait_scacquire", signal, 0, 0, 100_000, 0):
            if self.errors:
                raise HsaError(self.errors.pop())

    def read(self, address, size):
        data = ctypes.create_string_buffer(size)
        self.call("memory_copy", data, address, size)
        return data.raw


class Device:
    def __init__(self, system, agent):
        self.system, self.agent = system, agent
        self.pool = system.iterate("amd_agent_iterate_memory_pools", agent)[0]

    def upload(self, data, host=False, grant=True):
        address = self.system.get(
            "amd_memory_pool_allocate", self.system.host_pool if host else self.pool, len(data), 0
        )
        self.system.call("memory_copy", address, data, len(data))
        if host and grant:
            self.system.call("amd_agents_allow_access", 1, byref(c_uint64(self.agent)), 0, address)
        return address

    def load(self, image):
        reader = self.system.get("code_object_reader_create_from_memory", image, len(image))
        executable = self.system.get("executable_create_alt", 1, 0, 0)
        self.system.call("executable_load_agent_code_object", executable, self.agent, reader, 0, 0)
        self.system.call("executable_freeze", executable, 0)
        self.system.call("code_object_reader_destroy", reader)
        return executable

    def start(self, executable, name, arguments, grid=(1, 1, 1), block=(64, 1, 1), lds=0, stack=0):
        """Submits a dispatch on a queue of its own, and returns the queue and the completion signal."""
        system = self.system
        symbol = system.get(
            "executable_get_symbol_by_name", executable, f"{name}.kd".encode(), byref(c_uint64(self.agent))
        )
        kernel, fixed_lds, scratch = (
            system.get("executable_symbol_get_info", symbol, key)
            for key in (KERNEL_OBJECT, GROUP_SEGMENT_SIZE, PRIVATE_SEGMENT_SIZE)
        )
        hidden = struct.pack("<3I3H46xH54xI", *grid, *block, 3, lds).ljust(256, b"\0")
        kernargs = self.upload(arguments + bytes(-len(arguments) % 8) + hidden, host=True)
        done = system.signal()
        items = [count * size for count, size in zip(grid, block)]
        fields = (3, *block, *items, scratch + stack, fixed_lds + lds, kernel, kernargs, done)
        return self.submit(struct.pack("<5H2x5I2Q8xQ", KERNEL_DISPATCH, *fields)), done

    def submit(self, packet, written=1, doorbell_value=0):
        system = self.system
        queue = system.get(
            "queue_create", self.agent, QUEUE_SIZE, 1, system.on_error, 0, c_uint32(-1), c_uint32(-1)
        )
        ring, doorbell = struct.unpack("<8x2Q", ctypes.string_at(queue, 24))
        ctypes.memmove(ring, packet, len(packet))
        system.raw("queue_store_write_index_screlease", queue, written)
        system.raw("signal_store_screlease", doorbell, doorbell_value)
        return queue

    def run(self, *args, **options):
        queue, done = self.start(*args, **options)
        try:
            self.system.wait(done)
        finally:
            self.system.call("queue_destroy", queue)
