// LLVM's back end, less the passes that do nothing for our code.
#pragma once

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// The caller disposes of the buffer. `spilled` says whether a kernel ran out of registers.
LLVMMemoryBufferRef run_back_end(LLVMTargetMachineRef machine, LLVMModuleRef module, LLVMCodeGenFileType kind,
                                 bool *spilled);

#ifdef __cplusplus
}
#endif
