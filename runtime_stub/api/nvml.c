// The part of NVML that programs and monitors query: devices, names, memory and versions. It lists every
// device, whatever CUDA_VISIBLE_DEVICES says, and has error codes of its own.
#include "runtime_stub/api/api.h"

#include <stdio.h>
#include <string.h>

typedef enum NvmlStatus {
    NVML_SUCCESS,
    NVML_UNINITIALIZED,
    NVML_INVALID_ARGUMENT,
    NVML_NOT_SUPPORTED,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE,
    NVML_DRIVER_NOT_LOADED = 9,
    NVML_VERSION_MISMATCH = 25,
    NVML_UNKNOWN = 999,
} NvmlStatus;

// The oldest driver release that CUDA 13.0 runs on, which is what programs compare it with.
#define DRIVER_RELEASE "580.65.06"

static unsigned users;

const char *nvmlErrorString(int status) {
    static const char *const texts[] = {
        [NVML_SUCCESS] = "Success",
        [NVML_UNINITIALIZED] = "Uninitialized",
        [NVML_INVALID_ARGUMENT] = "Invalid Argument",
        [NVML_NOT_SUPPORTED] = "Not Supported",
        [NVML_NOT_FOUND] = "Not Found",
        [NVML_INSUFFICIENT_SIZE] = "Insufficient Size",
        [NVML_DRIVER_NOT_LOADED] = "Driver Not Loaded",
        [NVML_VERSION_MISMATCH] = "Argument Version Mismatch",
    };
    return (unsigned)status < COUNT_OF(texts) && texts[status] ? texts[status] : "Unknown Error";
}

// Monitors ask every device for everything and expect this answer, so nothing is printed.
NvmlStatus unsupported_query(void) {
    return users ? NVML_NOT_SUPPORTED : NVML_UNINITIALIZED;
}

NvmlStatus nvmlInit(void) {
    REQUIRE(machine_discover() == SUCCESS, NVML_DRIVER_NOT_LOADED);
    users++;
    return NVML_SUCCESS;
}

NvmlStatus nvmlShutdown(void) {
    REQUIRE(users, NVML_UNINITIALIZED);
    users--;
    return NVML_SUCCESS;
}

// Stores a result, once NVML has been started.
#define ANSWER(pointer, value)                                                                               \
    do {                                                                                                     \
        REQUIRE(users, NVML_UNINITIALIZED);                                                                  \
        REQUIRE(pointer, NVML_INVALID_ARGUMENT);                                                             \
        *(pointer) = (value);                                                                                \
        return NVML_SUCCESS;                                                                                 \
    } while (0)

// A device's handle is its address.
#define REQUIRE_DEVICE(device)                                                                               \
    REQUIRE(users && !machine.state && is_device(device), users ? NVML_INVALID_ARGUMENT : NVML_UNINITIALIZED)

static bool is_device(const Device *device) {
    for (int index = 0; index < machine.total; index++)
        if (machine.all[index] == device)
            return true;
    return false;
}

static NvmlStatus answer_text(char *buffer, unsigned size, const char *text) {
    REQUIRE(users, NVML_UNINITIALIZED);
    REQUIRE(buffer, NVML_INVALID_ARGUMENT);
    return (unsigned)snprintf(buffer, size, "%s", text) < size ? NVML_SUCCESS : NVML_INSUFFICIENT_SIZE;
}

NvmlStatus nvmlSystemGetDriverVersion(char *buffer, unsigned size) {
    return answer_text(buffer, size, DRIVER_RELEASE);
}

NvmlStatus nvmlSystemGetNVMLVersion(char *buffer, unsigned size) {
    return answer_text(buffer, size, "13." DRIVER_RELEASE);
}

NvmlStatus nvmlSystemGetCudaDriverVersion(int *version) {
    ANSWER(version, DRIVER_VERSION);
}

NvmlStatus nvmlDeviceGetCount(unsigned *count) {
    ANSWER(count, (unsigned)machine.total);
}

NvmlStatus nvmlDeviceGetHandleByIndex(unsigned index, Device **device) {
    REQUIRE(!users || index < (unsigned)machine.total, NVML_INVALID_ARGUMENT);
    ANSWER(device, machine.all[index]);
}

NvmlStatus nvmlDeviceGetHandleByUUID(const char *wanted, Device **device) {
    REQUIRE(users, NVML_UNINITIALIZED);
    REQUIRE(wanted, NVML_INVALID_ARGUMENT);
    for (int index = 0; index < machine.total; index++) {
        char uuid[UUID_TEXT_BYTES];
        device_format_uuid(machine.all[index], uuid);
        if (!strcmp(uuid, wanted))
            ANSWER(device, machine.all[index]);
    }
    return NVML_NOT_FOUND;
}

NvmlStatus nvmlDeviceGetHandleByPciBusId(const char *address, Device **device) {
    REQUIRE(users, NVML_UNINITIALIZED);
    Device *found = NULL;
    Status status = device_at_pci_address(address, &found);
    REQUIRE(!status, status == ERROR_INVALID_VALUE ? NVML_INVALID_ARGUMENT : NVML_NOT_FOUND);
    ANSWER(device, found);
}

NvmlStatus nvmlDeviceGetIndex(const Device *device, unsigned *index) {
    REQUIRE_DEVICE(device);
    ANSWER(index, (unsigned)device->index);
}

NvmlStatus nvmlDeviceGetName(const Device *device, char *buffer, unsigned size) {
    REQUIRE_DEVICE(device);
    return answer_text(buffer, size, device->name);
}

NvmlStatus nvmlDeviceGetUUID(const Device *device, char *buffer, unsigned size) {
    REQUIRE_DEVICE(device);
    char uuid[UUID_TEXT_BYTES];
    device_format_uuid(device, uuid);
    return answer_text(buffer, size, uuid);
}

NvmlStatus nvmlDeviceGetCudaComputeCapability(const Device *device, int *major, int *minor) {
    REQUIRE_DEVICE(device);
    REQUIRE(major, NVML_INVALID_ARGUMENT);
    *major = machine.compute_capability / 10;
    ANSWER(minor, machine.compute_capability % 10);
}

NvmlStatus nvmlDeviceGetComputeMode(const Device *device, int *mode) {
    REQUIRE_DEVICE(device);
    ANSWER(mode, 0); // any number of processes
}

NvmlStatus nvmlDeviceGetMemoryBusWidth(const Device *device, unsigned *bits) {
    REQUIRE_DEVICE(device);
    ANSWER(bits, device->memory_bus_bits);
}

NvmlStatus nvmlDeviceGetMaxClockInfo(const Device *device, unsigned clock, unsigned *megahertz) {
    enum { GRAPHICS, MULTIPROCESSOR, MEMORY };
    REQUIRE_DEVICE(device);
    REQUIRE(clock <= MEMORY, NVML_NOT_SUPPORTED);
    ANSWER(megahertz, clock == MEMORY ? device->memory_mhz : device->clock_mhz);
}

typedef struct MemoryInfo {
    uint64_t total, free, used;
} MemoryInfo;

NvmlStatus nvmlDeviceGetMemoryInfo(const Device *device, MemoryInfo *info) {
    REQUIRE_DEVICE(device);
    size_t free_bytes = 0;
    REQUIRE(device_free_memory(device, &free_bytes) == SUCCESS, NVML_UNKNOWN);
    ANSWER(info, ((MemoryInfo){device->memory_bytes, free_bytes, device->memory_bytes - free_bytes}));
}

typedef struct MemoryInfo2 {
    unsigned version;
    uint64_t total, reserved, free, used;
} MemoryInfo2;

NvmlStatus nvmlDeviceGetMemoryInfo_v2(const Device *device, MemoryInfo2 *info) {
    MemoryInfo first;
    NvmlStatus status = nvmlDeviceGetMemoryInfo(device, &first);
    REQUIRE(!status, status);
    REQUIRE(!info || info->version == (sizeof *info | 2 << 24), NVML_VERSION_MISMATCH);
    ANSWER(info, ((MemoryInfo2){info->version, first.total, 0, first.free, first.used}));
}

typedef struct PciInfo {
    char short_address[16];
    unsigned domain, bus, slot, device_id, subsystem_id;
    char address[32];
} PciInfo;

NvmlStatus nvmlDeviceGetPciInfo_v3(const Device *device, PciInfo *result) {
    REQUIRE_DEVICE(device);
    PciInfo info = {.domain = device->pci_domain,
                    .bus = device->pci_address >> 8 & 0xff,
                    .slot = device->pci_address >> 3 & 0x1f,
                    .device_id = device->chip_id << 16 | AMD_VENDOR_ID};
    device_format_pci_address(device, 4, info.short_address, sizeof info.short_address);
    device_format_pci_address(device, 8, info.address, sizeof info.address);
    ANSWER(result, info);
}
