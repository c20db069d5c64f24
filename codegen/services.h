// Calls to the device services: printf, assert and the heap.
#pragma once

#include "codegen/emitter.h"
#include "passes/built_ins.h"

// Also gives the unit its copy of the service, and records that it uses it.
Value call_service(Emitter *e, const BuiltIn *service, LLVMTypeRef result, const Value *arguments,
                   size_t count);
