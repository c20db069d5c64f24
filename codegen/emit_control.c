// Branches, and instructions that steer the machine.
#include "codegen/emitter.h"

enum { NANOSECONDS_PER_SLEEP = 32, MAX_SLEEP = 127 };

static LLVMBasicBlockRef label_block(const Emitter *e, const Operand *label) {
    return e->function.blocks[e->function.facts->cfg.block_of_label[label->index]];
}

void emit_branch(Emitter *e) {
    LLVMBasicBlockRef target = label_block(e, &e->operands[0]);
    if (e->guard)
        LLVMBuildCondBr(e->builder, e->guard, target, e->function.blocks[e->function.block + 1]);
    else
        LLVMBuildBr(e->builder, target);
}

// An index past the list is undefined; it takes the last label.
void emit_indexed_branch(Emitter *e) {
    const Operand *labels = &e->operands[1];
    uint32_t last = labels->count - 1;
    Value branch =
        LLVMBuildSwitch(e->builder, read_operand(e, 0), label_block(e, &labels->items[last]), last);
    for (uint32_t i = 0; i < last; i++)
        LLVMAddCase(branch, constant_i32(e, i), label_block(e, &labels->items[i]));
}

void emit_return(Emitter *e) {
    build_return(e, e->op->opcode == OP_exit);
}

void emit_trap(Emitter *e) {
    call_intrinsic(e, "trap", e->void_type, NULL, 0);
}

// PTX allows any time from none to twice what is asked. s_sleep counts 64 cycles, and takes only a constant.
void emit_nanosleep(Emitter *e) {
    uint64_t nanoseconds;
    uint64_t units = is_constant(read_operand(e, 0), &nanoseconds) ? nanoseconds / NANOSECONDS_PER_SLEEP : 1;
    call_intrinsic(e, "amdgcn.s.sleep", e->void_type,
                   VALUES(constant_i32(e, units < MAX_SLEEP ? units : MAX_SLEEP)));
}
