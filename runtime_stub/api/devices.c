// Starting up, versions, naming devices, and access between them.
#include "runtime_stub/api/api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Status cuInit(unsigned flags) {
    REQUIRE(!flags, ERROR_INVALID_VALUE);
    return machine_start();
}

Status cuDriverGetVersion(int *version) {
    RETURN(version, DRIVER_VERSION);
}

Status cudaRuntimeGetVersion(int *version) {
    RETURN(version, runtime_version());
}

Status cuDeviceGetCount(int *count) {
    RETURN(count, machine.count);
}

// Many programs read the count without looking at the status.
Status cudaGetDeviceCount(int *count) {
    REQUIRE(count, ERROR_INVALID_VALUE);
    Status status = machine_start();
    *count = status ? 0 : machine.count;
    return status;
}

Status cuDeviceGet(int *result, int ordinal) {
    Device *device = NULL;
    TRY(device_get(ordinal, &device));
    RETURN(result, ordinal);
}

Status cuDeviceGetName(char *name, int size, int ordinal) {
    Device *device = NULL;
    TRY(device_get(ordinal, &device));
    REQUIRE(name && size > 0, ERROR_INVALID_VALUE);
    snprintf(name, (size_t)size, "%s", device->name);
    return SUCCESS;
}

Status cuDeviceGetUuid(unsigned char *uuid, int ordinal) {
    Device *device = NULL;
    TRY(device_get(ordinal, &device));
    REQUIRE(uuid, ERROR_INVALID_VALUE);
    memcpy(uuid, device->uuid, sizeof device->uuid);
    return SUCCESS;
}

Status cuDeviceTotalMem(size_t *bytes, int ordinal) {
    Device *device = NULL;
    TRY(device_get(ordinal, &device));
    RETURN(bytes, device->memory_bytes);
}

Status cuDeviceGetPCIBusId(char *text, int size, int ordinal) {
    Device *device = NULL;
    TRY(device_get(ordinal, &device));
    REQUIRE(text && size > 0, ERROR_INVALID_VALUE);
    return device_format_pci_address(device, 4, text, (size_t)size) ? SUCCESS : ERROR_INVALID_VALUE;
}

Status cuDeviceGetByPCIBusId(int *ordinal, const char *text) {
    Device *device = NULL;
    TRY(device_at_pci_address(text, &device));
    REQUIRE(device->ordinal >= 0, ERROR_INVALID_DEVICE);
    RETURN(ordinal, device->ordinal);
}

bool device_format_pci_address(const Device *device, int domain_digits, char *text, size_t size) {
    uint32_t address = device->pci_address;
    return snprintf(text, size, "%0*X:%02X:%02X.%X", domain_digits, device->pci_domain, address >> 8 & 0xff,
                    address >> 3 & 0x1f, address & 7) < (int)size;
}

// [DOMAIN:]BUS:DEVICE[.FUNCTION], in hexadecimal.
Status device_at_pci_address(const char *text, Device **device) {
    REQUIRE(text, ERROR_INVALID_VALUE);
    char *rest = NULL;
    unsigned long domain = 0, bus = strtoul(text, &rest, 16);
    REQUIRE(rest != text && *rest == ':', ERROR_INVALID_VALUE);
    unsigned long slot = strtoul(rest + 1, &rest, 16);
    if (*rest == ':') {
        domain = bus;
        bus = slot;
        slot = strtoul(rest + 1, &rest, 16);
    }
    unsigned long address = bus << 8 | slot << 3 | (*rest == '.' ? strtoul(rest + 1, NULL, 16) : 0);
    for (int index = 0; index < machine.total; index++) {
        *device = machine.all[index];
        if ((*device)->pci_domain == domain && (*device)->pci_address == address)
            return SUCCESS;
    }
    return ERROR_INVALID_DEVICE;
}

Status cuDeviceCanAccessPeer(int *can, int ordinal, int peer_ordinal) {
    Device *device = NULL, *peer = NULL;
    TRY(device_get(ordinal, &device));
    TRY(device_get(peer_ordinal, &peer));
    RETURN(can, device_can_reach(device, peer));
}

Status cuDeviceGetP2PAttribute(int *value, int attribute, int ordinal, int peer_ordinal) {
    enum { PERFORMANCE_RANK = 1, ACCESS_SUPPORTED = 2, LAST = 5 };
    int can = 0;
    TRY(cuDeviceCanAccessPeer(&can, ordinal, peer_ordinal));
    REQUIRE(ordinal != peer_ordinal, ERROR_INVALID_DEVICE);
    REQUIRE(attribute >= PERFORMANCE_RANK && attribute <= LAST, ERROR_INVALID_VALUE);
    RETURN(value, attribute == ACCESS_SUPPORTED && can);
}

Status cudaDeviceEnablePeerAccess(int ordinal, unsigned flags) {
    Context *context = context_of_call();
    Device *peer = NULL;
    TRY(device_get(ordinal, &peer));
    REQUIRE(!flags, ERROR_INVALID_VALUE);
    REQUIRE(device_can_reach(context->device, peer), ERROR_PEER_ACCESS_UNSUPPORTED);
    REQUIRE(!(context->peers >> ordinal & 1), ERROR_PEER_ACCESS_ALREADY_ENABLED);
    TRY(memory_share(peer, context->device));
    context->peers |= UINT64_C(1) << ordinal;
    return SUCCESS;
}

// The pages stay mapped: ROCr never takes back a grant on memory that shares a block with other allocations.
Status cudaDeviceDisablePeerAccess(int ordinal) {
    Context *context = context_of_call();
    Device *peer = NULL;
    TRY(device_get(ordinal, &peer));
    REQUIRE(context->peers >> ordinal & 1, ERROR_PEER_ACCESS_NOT_ENABLED);
    context->peers &= ~(UINT64_C(1) << ordinal);
    return SUCCESS;
}

Status cuCtxEnablePeerAccess(Handle handle, unsigned flags) {
    FIND(Context, peer, handle, context_kind, ERROR_INVALID_CONTEXT);
    return cudaDeviceEnablePeerAccess(peer->device->ordinal, flags);
}

Status cuCtxDisablePeerAccess(Handle handle) {
    FIND(Context, peer, handle, context_kind, ERROR_INVALID_CONTEXT);
    return cudaDeviceDisablePeerAccess(peer->device->ordinal);
}

// Kernels are always profiled by ROCm's tools, if at all, so there is nothing to switch.
Status hint_profiler(void) {
    return SUCCESS;
}
