// The HSA calls on code object readers, executables and their symbols. An executable holds one code object.
#include "simulator/executables.h"
#include "simulator/loader.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

// As in ROCr, a reader does not copy its bytes.
typedef struct Reader {
    const void *bytes;
    size_t size;
} Reader;

struct Executable {
    LIST_ENTRY(Executable) link;
    atomic_uint holders;
    bool loaded, frozen;
    Image image;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Executable) frozen_executables;

static Executable *executable_of(hsa_executable_t handle) {
    return (Executable *)handle.handle;
}

const Kernel *kernel_acquire(const Agent *agent, uint64_t address, Executable **holder) {
    const Kernel *kernel = NULL;
    pthread_mutex_lock(&lock);
    for (Executable *each = LIST_FIRST(&frozen_executables); each && !kernel; each = LIST_NEXT(each, link)) {
        const Image *image = &each->image;
        if (image->agent == agent && address - image->region.address < image->region.size &&
            (kernel = image_kernel(image, address))) {
            each->holders++;
            *holder = each;
        }
    }
    pthread_mutex_unlock(&lock);
    return kernel;
}

bool executable_release(Executable *executable) {
    if (--executable->holders)
        return false;
    image_release(&executable->image);
    free(executable);
    return true;
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t size,
                                                       hsa_code_object_reader_t *handle) {
    if (!bytes || !size || !handle)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    Reader *reader = malloc(sizeof *reader);
    if (!reader)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    *reader = (Reader){bytes, size};
    handle->handle = (uintptr_t)reader;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t handle) {
    free((Reader *)handle.handle);
    return handle.handle ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile, hsa_default_float_rounding_mode_t rounding,
                                       const char *options, hsa_executable_t *handle) {
    (void)profile, (void)rounding, (void)options;
    if (!handle)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    Executable *executable = calloc(1, sizeof *executable);
    if (!executable)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    executable->holders = 1;
    handle->handle = (uintptr_t)executable;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t handle, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader_handle,
                                                   const char *options, hsa_loaded_code_object_t *loaded) {
    (void)options;
    Executable *executable = executable_of(handle);
    const Reader *reader = (const Reader *)reader_handle.handle;
    if (!executable)
        return HSA_STATUS_ERROR_INVALID_EXECUTABLE;
    if (!agent_of(agent) || !agent_of(agent)->processor)
        return HSA_STATUS_ERROR_INVALID_AGENT;
    if (!reader)
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER;
    if (executable->frozen)
        return HSA_STATUS_ERROR_FROZEN_EXECUTABLE;
    if (executable->image.agent) {
        report("an executable can be given only one code object");
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    hsa_status_t status = image_load(&executable->image, agent_of(agent), reader->bytes, reader->size);
    executable->loaded = status == HSA_STATUS_SUCCESS;
    if (loaded)
        loaded->handle = (uintptr_t)&executable->image;
    return status;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t handle, const char *options) {
    (void)options;
    Executable *executable = executable_of(handle);
    if (!executable || !executable->loaded)
        return HSA_STATUS_ERROR_INVALID_EXECUTABLE;
    if (executable->frozen)
        return HSA_STATUS_ERROR_FROZEN_EXECUTABLE;
    pthread_mutex_lock(&lock);
    executable->frozen = true;
    LIST_INSERT_HEAD(&frozen_executables, executable, link);
    pthread_mutex_unlock(&lock);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t handle) {
    Executable *executable = executable_of(handle);
    if (!executable)
        return HSA_STATUS_ERROR_INVALID_EXECUTABLE;
    pthread_mutex_lock(&lock);
    if (executable->frozen)
        LIST_REMOVE(executable, link);
    pthread_mutex_unlock(&lock);
    executable_release(executable);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t handle, const char *name,
                                               const hsa_agent_t *agent, hsa_executable_symbol_t *found) {
    const Executable *executable = executable_of(handle);
    if (!executable)
        return HSA_STATUS_ERROR_INVALID_EXECUTABLE;
    if (!name || !found)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    bool on_agent = executable->loaded && agent && agent_of(*agent) == executable->image.agent;
    found->handle = on_agent ? (uintptr_t)image_symbol(&executable->image, name) : 0;
    return found->handle ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle,
                                            hsa_executable_symbol_info_t attribute, void *answer) {
    const Symbol *symbol = (const Symbol *)handle.handle;
    if (!symbol)
        return HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL;
    switch (attribute) {
    case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
        return ANSWER(hsa_symbol_kind_t,
                      symbol->kernel.program ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
        return ANSWER(uint64_t, symbol->address);
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
        return ANSWER(uint32_t, (uint32_t)symbol->size);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE:
        return ANSWER(uint32_t, symbol->kernel.descriptor.kernarg_size);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE:
        return ANSWER(uint32_t, symbol->kernel.descriptor.lds_size);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE:
        return ANSWER(uint32_t, symbol->kernel.descriptor.scratch_size);
    default:
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}
