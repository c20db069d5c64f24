// LLVM's back end, less the passes that do nothing for our code.
#pragma once

#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

// The caller disposes of the buffer.
LLVMMemoryBufferRef run_back_end(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                 LLVMCodeGenFileType kind);

#ifdef __cplusplus
}
#endif
