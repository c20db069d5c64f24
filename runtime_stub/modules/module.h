// A code object loaded into a context, and its kernels.
#pragma once

#include "abi/code_object.h"
#include "runtime_stub/memory/memory.h"
#include "runtime_stub/modules/jit.h"

typedef struct Module Module;
typedef struct StagedLaunch StagedLaunch;

typedef struct Function {
    Object object;
    Module *module;
    Context *context;
    const CodeKernel *code;
    uint64_t descriptor, narrow_descriptor; // their addresses on the device
    bool has_opted_in;                      // to a limit of its own on dynamic shared memory
    uint32_t opted_shared_bytes;
    int preferred_carveout; // a hint, kept to be read back
    StagedLaunch *staged;   // or NULL
} Function;

// The storage of a managed variable, which all modules of a library share.
typedef struct ManagedVariable {
    char *name;
    char *address;
    size_t size;
    Allocation *allocation;
    struct ManagedVariable *next;
} ManagedVariable;

struct Module {
    Object object;
    Image image;
    CodeObject code;
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    Function **functions;   // by kernel, made on first use
    Allocation **variables; // by variable
    ManagedVariable **managed, *own_managed;
    Handles references; // the textures and surfaces that the program has asked for
    Ticket references_written;
    Handle library; // that it is an instance of, or 0
};

extern const ObjectKind module_kind, function_kind;

// `shared_managed` is the list of the module's library, or NULL.
Status module_load(Context *context, Image image, JitOptions options, ManagedVariable **shared_managed,
                   Module **result);

// These give ERROR_NOT_FOUND for an unknown name. A managed variable's address is that of its storage.
Status module_function(Module *module, const char *name, Function **function);
Status module_variable(const Module *module, const char *name, char **address, size_t *size);

void managed_variables_free(ManagedVariable *list);
