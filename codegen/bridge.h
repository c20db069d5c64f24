// What LLVM's C API lacks. bridge.cpp is the code generator's only C++.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

// The overload of the intrinsic that has this type; NULL if there is none.
LLVMValueRef bridge_intrinsic(LLVMModuleRef module, const char *name, LLVMTypeRef type);

// Moves in, as internal definitions, just what `module` needs of `library`, and disposes of that. Its
// functions take on the module's processor, and are inlined unless they are marked noinline.
void bridge_link_needed(LLVMModuleRef module, LLVMModuleRef library);

#ifdef __cplusplus
}
#endif
