"""The scenarios of system.test: system.py SCENARIO PROCESSOR CODE_OBJECT"""

import ctypes
import mmap
import struct
import sys
from pathlib import Path

import hsa

scenario, arch, image = sys.argv[1], sys.argv[2], Path(sys.argv[3]).read_bytes()
system = hsa.System(arch, arch)
device, peer = system.devices


def words(address, count):
    return list(struct.unpack(f"<{count}I", system.read(address, 4 * count)))


def run(kernel, count, *values, **options):
    buffer = device.upload(bytes(4 * count))
    device.run(device.load(image), kernel, struct.pack(f"<Q{len(values)}I", buffer, *values), **options)
    return words(buffer, count)


def state():
    assert run("identify", 12 * 105, grid=(2, 3, 2), block=(7, 5, 3)) == [1] * 12 * 105
    *reversed_ids, unwritten = run("reverse", 257, block=(256, 1, 1))
    assert reversed_ids == list(range(255, -1, -1)) and unwritten != 0
    assert 0 not in words(system.get("amd_memory_pool_allocate", device.pool, 64, 0), 16)


def resident():
    """As many blocks as the device claims to hold can wait for each other."""
    units, waves, lanes = (system.get("agent_get_info", device.agent, key) for key in (0xA002, 0xA00A, 6))
    blocks = units * waves // (256 // lanes)
    assert run("meet", 1, blocks, grid=(blocks, 1, 1), block=(256, 1, 1)) == [blocks]


def concurrent():
    """Two queues of one device and one of another wait for each other and for the host."""
    count = system.get("amd_memory_pool_allocate", system.host_pool, 4, 0)
    system.call("amd_agents_allow_access", 2, (ctypes.c_uint64 * 2)(device.agent, peer.agent), 0, count)
    word = ctypes.c_uint32.from_address(count)
    word.value = 0
    started = [
        each.start(each.load(image), "meet", struct.pack("<QI", count, 4)) for each in (device, device, peer)
    ]
    while word.value < 3:
        system.raw("signal_wait_scacquire", started[0][1], 0, 0, 100_000, 0)
    assert all(system.raw("signal_load_scacquire", done) for _, done in started)
    word.value = 4
    for _, done in started:
        system.wait(done)


def order():
    print(run("race", 17, grid=(4, 1, 1), block=(256, 1, 1))[1:])


def touch():
    ctypes.string_at(device.upload(b"1234"), 4)


def ungranted():
    device.run(device.load(image), "race", struct.pack("<Q", device.upload(bytes(64), host=True, grant=False)))


def foreign():
    device.run(device.load(image), "race", struct.pack("<Q", peer.upload(bytes(64))))


def pageable():
    done, source = system.signal(), ctypes.create_string_buffer(4)
    system.call("amd_memory_async_copy", device.upload(b"1234"), device.agent, source, system.cpu, 4, 0, 0, done)
    system.wait(done)


def refused(expected, action, *args):
    try:
        action(*args)
    except hsa.HsaError as error:
        assert str(error) == "HSA_STATUS_" + expected, error
    else:
        raise AssertionError(args)


def packets():
    def barrier(header=0, reserved=0, written=1, doorbell_value=0):
        done = system.signal()
        packet = struct.pack("<2H52xQ", hsa.BARRIER_AND | header, reserved, done)
        device.submit(packet, written, doorbell_value)
        system.wait(done)

    barrier(2 << 9 | 2 << 11, 0, hsa.QUEUE_SIZE, hsa.QUEUE_SIZE - 1)
    for args in [(3 << 9,), (3 << 11,), (1 << 13,), (0, 1), (0, 0, 1, 1), (0, 0, 100, hsa.QUEUE_SIZE), (4,)]:
        refused("ERROR_INVALID_PACKET_FORMAT", barrier, *args)


def arguments():
    for size, scratch, status in [
        (96, 0, "INVALID_ARGUMENT"),
        (1 << 18, 0, "OUT_OF_RESOURCES"),
        (64, 262129, "OUT_OF_RESOURCES"),
    ]:
        refused("ERROR_" + status, system.get, "queue_create", device.agent, size, 1, 0, 0, scratch, 0)
    twice = (ctypes.c_uint64 * 2)(device.agent, device.agent)
    refused("ERROR_INVALID_ARGUMENT", system.get, "signal_create", 1, 2, twice)
    word, absent = device.upload(b"1234"), ctypes.byref(ctypes.c_uint64(0))
    copy = (word, device.agent, word, device.agent, 4, 1, absent, system.signal())
    refused("ERROR_INVALID_SIGNAL", system.call, "amd_memory_async_copy", *copy)

    page = mmap.mmap(-1, mmap.PAGESIZE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    lock = ("amd_memory_lock_to_pool", address + 8, 8, 0, 0, system.host_pool, 0)
    assert system.get(*lock) % mmap.PAGESIZE == 8
    ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), mmap.PAGESIZE, mmap.PROT_READ)
    refused("ERROR", system.get, *lock)


def consumer():
    system.wait(system.get("signal_create", 0, 1, ctypes.byref(ctypes.c_uint64(device.agent))))


def destroyed():
    count, executable = device.upload(bytes(4), host=True), device.load(image)
    word = ctypes.c_uint32.from_address(count)
    _, done = device.start(executable, "meet", struct.pack("<QI", count, 2))
    while not word.value:
        system.raw("signal_wait_scacquire", done, 0, 0, 100_000, 0)
    system.call("executable_destroy", executable)
    word.value = 2
    system.wait(done)


def load():
    device.load(image)


def truncated():
    for size in range(1, len(image) - 64, 97):
        try:
            device.load(image[:size])
        except hsa.HsaError as error:
            assert str(error) == "HSA_STATUS_ERROR_INVALID_CODE_OBJECT"
        else:
            raise AssertionError(size)


try:
    globals()[scenario]()
except hsa.HsaError as error:
    sys.exit(str(error))
