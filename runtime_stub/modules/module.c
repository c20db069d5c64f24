// Loads a code object through HSA, and gives its variables their place.
#include "runtime_stub/modules/module.h"

#include "abi/bundle.h"
#include "abi/launch.h"
#include "runtime_stub/memory/transfer.h"
#include "runtime_stub/modules/image.h"
#include "runtime_stub/support.h"
#include "runtime_stub/textures/texture_reference.h"

#include <stdlib.h>
#include <string.h>

static void release_function(void *object) {
    free(((Function *)object)->staged);
}

const ObjectKind function_kind = {sizeof(Function), release_function};

void managed_variables_free(ManagedVariable *list) {
    while (list) {
        ManagedVariable *variable = list;
        list = list->next;
        object_delete(variable->allocation);
        free(variable->name);
        free(variable);
    }
}

static void release_module(void *object) {
    Module *module = object;
    for (size_t index = 0; module->functions && index < module->code.kernel_count; index++)
        object_delete(module->functions[index]);
    for (size_t index = 0; module->variables && index < module->code.variable_count; index++)
        object_delete(module->variables[index]);
    managed_variables_free(module->own_managed);
    references_release(module);
    if (module->executable.handle)
        hsa.executable_destroy(module->executable);
    if (module->reader.handle)
        hsa.code_object_reader_destroy(module->reader);
    code_object_free(&module->code);
    free((void *)module->functions);
    free((void *)module->variables);
    free((void *)module->image.data);
}

const ObjectKind module_kind = {sizeof(Module), release_module};

static Status symbol_address(const Module *module, const char *name, hsa_executable_symbol_info_t attribute,
                             void *address) {
    hsa_executable_symbol_t symbol;
    REQUIRE(hsa.executable_get_symbol_by_name(module->executable, name, &module->object.owner->device->agent,
                                              &symbol) == HSA_STATUS_SUCCESS,
            ERROR_NOT_FOUND);
    return from_hsa(hsa.executable_symbol_get_info(symbol, attribute, address));
}

static Status load_executable(Module *module, JitOptions options) {
    TRY(from_hsa(
        hsa.code_object_reader_create_from_memory(module->image.data, module->image.size, &module->reader)));
    TRY(from_hsa(hsa.executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                           &module->executable)));
    hsa_status_t status = hsa.executable_load_agent_code_object(
        module->executable, module->object.owner->device->agent, module->reader, NULL, NULL);
    if (status == HSA_STATUS_SUCCESS)
        status = hsa.executable_freeze(module->executable, NULL);
    if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_ERROR_OUT_OF_RESOURCES)
        return from_hsa(status);
    char *message = formatted("the HSA runtime refuses this code object (version %u, for %s): %s",
                              module->code.version, module->code.target, hsa_message(status));
    jit_fail(options, ERROR_INVALID_IMAGE, message);
    free(message);
    return ERROR_INVALID_IMAGE;
}

static ManagedVariable *find_managed(const Module *module, const char *name) {
    ManagedVariable *variable = *module->managed;
    while (variable && strcmp(variable->name, name) != 0)
        variable = variable->next;
    return variable;
}

static Status create_managed(Module *module, const CodeVariable *code, ManagedVariable **result) {
    char *initial = NULL, *symbol = formatted("%s" MANAGED_SUFFIX, code->name);
    size_t size = 0, alignment = MAX(code->alignment, 1);
    Status status = module_variable(module, symbol, &initial, &size);
    free(symbol);
    REQUIRE(!status, ERROR_INVALID_IMAGE);

    Allocation *allocation = NULL;
    TRY(memory_allocate(module->object.owner, MEMORY_MANAGED, size + alignment, &allocation));
    allocation->object.owner = NULL;
    ManagedVariable variable = {formatted("%s", code->name),
                                allocation->base + (-(uintptr_t)allocation->base & (alignment - 1)), size,
                                allocation, *module->managed};
    *result = *module->managed = duplicate(&variable, sizeof variable);
    return copy_and_wait(module->object.owner, variable.address, initial, size);
}

static Status place_variables(Module *module) {
    const CodeObject *code = &module->code;
    for (size_t index = 0; index < code->variable_count; index++) {
        char *address = NULL;
        if (!symbol_address(module, code->variables[index].name, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS,
                            (void *)&address))
            module->variables[index] =
                memory_add_variable(module->object.owner, address, code->variables[index].size);
    }
    for (size_t index = 0; index < code->variable_count; index++) {
        if (code->variables[index].kind != VARIABLE_MANAGED)
            continue;
        const Allocation *pointer = module->variables[index];
        REQUIRE(pointer && pointer->size == sizeof(char *), ERROR_INVALID_IMAGE);
        ManagedVariable *variable = find_managed(module, code->variables[index].name);
        if (!variable)
            TRY(create_managed(module, &code->variables[index], &variable));
        TRY(copy_and_wait(module->object.owner, pointer->base, (void *)&variable->address, pointer->size));
    }
    return SUCCESS;
}

static Status load(Module *module, Image image, JitOptions options) {
    const Device *device = module->object.owner->device;
    TRY(image_code(image, device, options, &module->image));
    const char *problem = code_object_read(&module->code, module->image.data, module->image.size);
    if (problem)
        return image_refuse_damaged("code object", problem, options);
    if (!target_fitness(module->code.target, &device->target))
        return image_refuse_targets(module->code.target, device, options);
    TRY(load_executable(module, options));
    module->functions = (Function **)zeroed(module->code.kernel_count * sizeof(Function *));
    module->variables = (Allocation **)zeroed(module->code.variable_count * sizeof(Allocation *));
    return place_variables(module);
}

Status module_load(Context *context, Image image, JitOptions options, ManagedVariable **shared_managed,
                   Module **result) {
    Module *module = object_new(&module_kind, context);
    module->managed = shared_managed ? shared_managed : &module->own_managed;
    Status status = load(module, image, options);
    if (status)
        object_delete(module);
    else
        *result = module;
    return status;
}

static Status create_function(Module *module, const CodeKernel *code, Function **result) {
    uint64_t descriptor = 0, narrow_descriptor = 0;
    TRY(symbol_address(module, code->descriptor, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &descriptor));
    if (code->narrow)
        TRY(symbol_address(module, code->narrow->descriptor, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                           &narrow_descriptor));
    Function *function = *result = object_new(&function_kind, NULL);
    function->module = module;
    function->context = module->object.owner;
    function->code = code;
    function->descriptor = descriptor;
    function->narrow_descriptor = narrow_descriptor;
    function->preferred_carveout = -1;
    return SUCCESS;
}

Status module_function(Module *module, const char *name, Function **function) {
    const CodeKernel *code = code_object_kernel(&module->code, name);
    if (!code) {
        const MissingKernel *missing = code_object_missing_kernel(&module->code, name);
        return missing
                   ? complain(ERROR_NO_BINARY_FOR_GPU, "kernel %s was not built: %s", name, missing->reason)
                   : ERROR_NOT_FOUND;
    }
    Function **slot = &module->functions[code - module->code.kernels];
    if (!*slot)
        TRY(create_function(module, code, slot));
    *function = *slot;
    return SUCCESS;
}

Status module_variable(const Module *module, const char *name, char **address, size_t *size) {
    const CodeVariable *code = code_object_variable(&module->code, name);
    REQUIRE(code, ERROR_NOT_FOUND);
    REQUIRE(code->kind != VARIABLE_TEXTURE && code->kind != VARIABLE_SURFACE &&
                code->kind != VARIABLE_SAMPLER,
            ERROR_INVALID_VALUE);
    const ManagedVariable *managed = code->kind == VARIABLE_MANAGED ? find_managed(module, name) : NULL;
    char *found = managed ? managed->address : NULL;
    if (!managed)
        TRY(symbol_address(module, name, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, (void *)&found));
    GIVE(address, found);
    GIVE(size, managed ? managed->size : code->size);
    return SUCCESS;
}
