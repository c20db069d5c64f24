// The calls into LLVM's and lld's C++ interfaces.
#include "driver/llvm_extras.h"

#include <lld/Common/Driver.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>

extern "C" {
#include "ir/arena.h"
}

LLD_HAS_DRIVER(elf)

// lld sets up every target that LLVM was built with. The build points the other targets' hooks here, which
// keeps their back ends, and their constructors, out of the command.
extern "C" void skip_llvm_target() {
}

const char llvm_version[] = LLVM_VERSION_STRING;

const char *expand_response_files(Arena *arena, int *argc, char ***argv) {
    llvm::BumpPtrAllocator allocator;
    llvm::SmallVector<const char *> arguments(*argv, *argv + *argc);
    llvm::cl::ExpansionContext context(allocator, llvm::cl::TokenizeGNUCommandLine);
    if (llvm::Error error = context.expandResponseFiles(arguments))
        return arena_format(arena, "%s", toString(std::move(error)).c_str());
    *argc = 0;
    *argv = NEW_ARRAY(arena, char *, arguments.size() + 1);
    for (const char *argument : arguments)
        (*argv)[(*argc)++] = arena_string(arena, argument, strlen(argument));
    return nullptr;
}

bool run_lld(const char *const *arguments, size_t count, FILE *messages) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    lld::Result result = lld::lldMain({arguments, count}, stream, stream, {{lld::Gnu, &lld::elf::link}});
    llvm::outs().flush();
    fputs(text.c_str(), messages);
    return result.retCode == 0;
}
