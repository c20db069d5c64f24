// Calls to the functions of codegen/services: printf, assert, the heap and textures.
#pragma once

#include "codegen/emitter.h"
#include "passes/built_ins.h"

// What such a function does to the memory that a kernel can see.
typedef enum Effect { KEEPS_MEMORY, WRITES_MEMORY, ENDS_KERNEL } Effect;

// Also gives the unit its copy of the function.
Value call_precompiled(Emitter *e, const char *source, Effect effect, LLVMTypeRef result,
                       const Value *arguments, size_t count);
// The same for one that needs the launch block. Records that the unit uses it.
Value call_service(Emitter *e, const BuiltIn *service, LLVMTypeRef result, const Value *arguments,
                   size_t count);
