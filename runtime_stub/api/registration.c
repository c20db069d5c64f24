// The calls that nvcc and clang put in a program's constructors, which tie host addresses to names in a fat
// binary. They run before main, so they only take notes: nothing is read or loaded until a kernel or variable
// is used.
#include "abi/embedded.h"
#include "runtime_stub/api/api.h"

#include <search.h>
#include <stdlib.h>

typedef struct Symbol {
    const void *host_address;
    const char *name;
    struct Registration *registration;
    Kernel *kernel;          // NULL for a variable
    char **managed_pointer;  // through which host code reaches a managed variable
    struct Symbol *next;     // of the registration
    struct Symbol *shadowed; // an inline or template symbol is registered by each file that has it
} Symbol;

typedef struct Registration {
    Library *library;
    Symbol *symbols;
    struct Registration *next_retired;
} Registration;

static void *symbols;
static Registration *retired;

static int compare_symbols(const void *left, const void *right) {
    uintptr_t first = (uintptr_t)((const Symbol *)left)->host_address;
    uintptr_t second = (uintptr_t)((const Symbol *)right)->host_address;
    return (first > second) - (first < second);
}

static Symbol **find_slot(const void *host_address) {
    return (Symbol **)tfind(&(Symbol){.host_address = host_address}, &symbols, compare_symbols);
}

// The first registration of an address is the one that counts, for as long as it lasts.
static void list_symbol(Symbol *symbol) {
    Symbol **link = (Symbol **)tsearch(symbol, &symbols, compare_symbols);
    while (link && *link && *link != symbol)
        link = &(*link)->shadowed;
    GIVE(link, symbol);
}

static void unlist_symbol(const Symbol *symbol) {
    Symbol **slot = find_slot(symbol->host_address), **link = slot;
    while (link && *link != symbol)
        link = &(*link)->shadowed;
    if (link == slot && !symbol->shadowed)
        tdelete(symbol, &symbols, compare_symbols);
    else
        GIVE(link, symbol->shadowed);
}

static Symbol *add_symbol(Registration *registration, const void *host_address, const char *name) {
    Symbol symbol = {.host_address = host_address, .name = name, .registration = registration};
    symbol.next = registration->symbols;
    return registration->symbols = duplicate(&symbol, sizeof symbol);
}

// A plug-in's kernels may still be running when it is closed, and at exit HSA may be gone, so its modules are
// unloaded later.
static void unload_retired(void) {
    for (Registration **link = &retired; *link && machine.state != ERROR_DEINITIALIZED;) {
        Registration *registration = *link;
        if (!library_is_idle(registration->library)) {
            link = &registration->next_retired;
            continue;
        }
        *link = registration->next_retired;
        object_delete(registration->library);
        free(registration);
    }
}

Registration *register_fat_binary(const ContainerWrapper *wrapper) {
    Registration *registration = zeroed(sizeof *registration);
    stub_lock();
    unload_retired();
    registration->library = library_new((Image){wrapper, sizeof *wrapper});
    stub_unlock();
    return registration;
}

// Marks the end of a registration, or announces what needs no work: nothing is loaded yet.
void register_nothing(void) {
}

void unregister_fat_binary(Registration *registration) {
    stub_lock();
    while (registration->symbols) {
        Symbol *symbol = registration->symbols;
        registration->symbols = symbol->next;
        unlist_symbol(symbol);
        free(symbol);
    }
    registration->library->image = (Image){"", 0}; // it is about to be unmapped
    registration->next_retired = retired;
    retired = registration;
    stub_unlock();
}

void register_function(Registration *registration, const void *host_stub, const char *unused,
                       const char *name) {
    (void)unused;
    stub_lock();
    Symbol *symbol = add_symbol(registration, host_stub, name);
    symbol->kernel = library_kernel(registration->library, name);
    symbol->kernel->host_stub = host_stub;
    list_symbol(symbol);
    stub_unlock();
}

void register_variable(Registration *registration, const void *host_variable, const char *unused,
                       const char *name) {
    (void)unused;
    stub_lock();
    list_symbol(add_symbol(registration, host_variable, name));
    stub_unlock();
}

void register_managed_variable(Registration *registration, char **pointer, const char *unused,
                               const char *name) {
    (void)unused;
    stub_lock();
    Symbol *symbol = add_symbol(registration, (const void *)pointer, name);
    symbol->managed_pointer = pointer;
    list_symbol(symbol);
    stub_unlock();
}

static Status find_variable(const Symbol *symbol, char **address, size_t *size) {
    Context *context = NULL;
    Module *module = NULL;
    TRY(context_current(&context));
    TRY(library_module(symbol->registration->library, context, (JitOptions){0}, &module));
    return module_variable(module, symbol->name, address, size) ? ERROR_INVALID_SYMBOL : SUCCESS;
}

// From now on the host knows a managed variable by its storage.
static Status set_managed_pointers(Registration *registration) {
    TRY(machine_start());
    for (Symbol *symbol = registration->symbols; symbol; symbol = symbol->next) {
        if (!symbol->managed_pointer || symbol->host_address != (const void *)symbol->managed_pointer)
            continue;
        char *address = NULL;
        TRY(find_variable(symbol, &address, NULL));
        unlist_symbol(symbol);
        symbol->shadowed = NULL;
        symbol->host_address = *symbol->managed_pointer = address;
        list_symbol(symbol);
    }
    return SUCCESS;
}

// Host code calls this before it first touches a managed variable, and goes on to touch it whatever the
// result.
char initialise_module(Registration *registration) {
    stub_lock();
    Status status = set_managed_pointers(registration);
    stub_unlock();
    if (status)
        thread.last_error =
            complain(status, "the program's managed variables have no memory (error %d)", status);
    return (char)!status;
}

Kernel *registered_kernel(const void *address) {
    Symbol **slot = find_slot(address);
    return slot ? (*slot)->kernel : NULL;
}

Status registered_variable(const void *host_address, char **address, size_t *size) {
    Symbol **slot = find_slot(host_address);
    REQUIRE(slot && !(*slot)->kernel, ERROR_INVALID_SYMBOL);
    return find_variable(*slot, address, size);
}

Status cudaGetSymbolAddress(char **address, const void *symbol) {
    REQUIRE(address, ERROR_INVALID_VALUE);
    return registered_variable(symbol, address, NULL);
}

Status cudaGetSymbolSize(size_t *size, const void *symbol) {
    REQUIRE(size, ERROR_INVALID_VALUE);
    return registered_variable(symbol, NULL, size);
}

Status cudaGetKernel(Handle *handle, const void *host_stub) {
    const Kernel *kernel = registered_kernel(host_stub);
    REQUIRE(kernel, ERROR_INVALID_DEVICE_FUNCTION);
    RETURN(handle, kernel->object.handle);
}
