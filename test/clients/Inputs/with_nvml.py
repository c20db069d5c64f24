"""What a monitor asks of NVML, on two devices, compared with what CUDA says."""

import pynvml as nvml
import pytest
from pycuda import driver


@pytest.fixture(autouse=True)
def started():
    nvml.nvmlInit()
    driver.init()
    yield
    nvml.nvmlShutdown()


def test_versions():
    assert nvml.nvmlSystemGetCudaDriverVersion() == driver.get_driver_version()
    assert nvml.nvmlSystemGetNVMLVersion().endswith(nvml.nvmlSystemGetDriverVersion())


def test_devices():
    assert nvml.nvmlDeviceGetCount() == 2
    for index, name in enumerate(["Simulated gfx1100", "Simulated gfx942"]):
        device = nvml.nvmlDeviceGetHandleByIndex(index)
        assert nvml.nvmlDeviceGetName(device) == name
        assert nvml.nvmlDeviceGetCudaComputeCapability(device) == driver.Device(index).compute_capability()
        by_uuid = nvml.nvmlDeviceGetHandleByUUID(nvml.nvmlDeviceGetUUID(device))
        by_address = nvml.nvmlDeviceGetHandleByPciBusId(driver.Device(index).pci_bus_id())
        assert nvml.nvmlDeviceGetIndex(by_uuid) == nvml.nvmlDeviceGetIndex(by_address) == index
        assert nvml.nvmlDeviceGetPciInfo(device).busId.endswith(driver.Device(index).pci_bus_id())


def test_memory():
    device, context = nvml.nvmlDeviceGetHandleByIndex(1), driver.Device(1).make_context()
    before, allocation = nvml.nvmlDeviceGetMemoryInfo(device), driver.mem_alloc(64 << 20)
    after = nvml.nvmlDeviceGetMemoryInfo(device, nvml.nvmlMemory_v2)
    assert after.used - before.used == 64 << 20
    assert (after.free, after.total) == driver.mem_get_info()
    allocation.free()
    context.pop()


def test_refusals():
    with pytest.raises(nvml.NVMLError_NotSupported):
        nvml.nvmlDeviceGetPowerUsage(nvml.nvmlDeviceGetHandleByIndex(0))
    with pytest.raises(nvml.NVMLError_InvalidArgument):
        nvml.nvmlDeviceGetHandleByIndex(2)
