// What the API functions share. Their parameters are CUDA's, in the stub's own types of the same layout: a
// handle is a Handle, a device pointer a char *, an enumeration an int.
#pragma once

#include "runtime_stub/modules/library.h"
#include "runtime_stub/stream.h"
#include "runtime_stub/support.h"
#include "runtime_stub/thread.h"

enum { DRIVER_VERSION = 13000, AMD_VENDOR_ID = 0x1002 };
enum { LAST_CACHE_PREFERENCE = 3, BANKS_OF_FOUR_BYTES = 1, BANKS_OF_EIGHT_BYTES = 2 };

static inline int runtime_version(void) {
    return thread.call->api == API_RUNTIME_12 ? 12090 : DRIVER_VERSION;
}

// Stores a result that the caller must ask for.
#define RETURN(pointer, value)                                                                               \
    do {                                                                                                     \
        REQUIRE(pointer, ERROR_INVALID_VALUE);                                                               \
        *(pointer) = (value);                                                                                \
        return SUCCESS;                                                                                      \
    } while (0)

// Declares `name`, the object of `kind` that `handle` names, or returns `error`.
#define FIND(Type, name, handle, kind, error)                                                                \
    Type *name = object_find(handle, &(kind)); /* NOLINT(bugprone-macro-parentheses) */                      \
    REQUIRE(name, error)

enum { LOCATION_TYPE_DEVICE = 1, LOCATION_TYPE_HOST };
typedef struct Location {
    int type, id;
} Location;

typedef struct PitchedPointer {
    char *pointer;
    size_t pitch, width, height;
} PitchedPointer;

// Says that `what`, one form of the call, is not supported.
Status unsupported_form(const char *what);

// Gives whether it fits.
bool device_format_pci_address(const Device *device, int domain_digits, char *text, size_t size);
Status device_at_pci_address(const char *text, Device **device);

// Finds a function in `context` from a function's handle, a kernel's, or the address of its host stub.
Status function_get(Handle handle, Context *context, Function **function);

// The kernel whose host stub is at `address`, or NULL.
Kernel *registered_kernel(const void *address);
// Finds the device's copy of a __device__, __constant__ or __managed__ variable from the host's.
Status registered_variable(const void *host_address, char **address, size_t *size);

// The list of `extra` is pairs of a key and a value.
enum { EXTRA_END, EXTRA_BUFFER, EXTRA_BUFFER_SIZE };

// Completes a launch from the driver API's `extra` list, which may hold the packed parameters, and checks it.
Status launch_complete(Launch *launch, Context *context, void **extra);
Status submit_launch(Launch launch, Handle handle, void **extra);

// Work in flight may still use the memory: that of its own device, or of any device if it is shared.
Status wait_for_users(const Allocation *allocation);

Status cuDeviceGetAttribute(int *value, int attribute, int ordinal);
Status cuEventRecord(Handle event, Handle stream);
