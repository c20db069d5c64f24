// A do-while loop inside one instruction.
#include "codegen/loop.h"

static void add_incoming(Loop *loop, LLVMBasicBlockRef from, const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Value value = values[i];
        LLVMAddIncoming(loop->values[i], &value, &from, 1);
    }
}

Loop begin_loop(Emitter *e, const Value *initial, size_t count) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
    Loop loop = {.header = new_block(e)};
    LLVMBuildBr(e->builder, loop.header);
    continue_in(e, loop.header);
    for (size_t i = 0; i < count; i++)
        loop.values[i] = LLVMBuildPhi(e->builder, LLVMTypeOf(initial[i]), "");
    add_incoming(&loop, before, initial, count);
    return loop;
}

void end_loop(Emitter *e, Loop *loop, Value again, const Value *next, size_t count) {
    add_incoming(loop, LLVMGetInsertBlock(e->builder), next, count);
    LLVMBasicBlockRef after = new_block(e);
    LLVMBuildCondBr(e->builder, again, loop->header, after);
    continue_in(e, after);
}
