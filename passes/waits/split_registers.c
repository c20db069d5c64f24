// Gives each write of a reused register a register of its own, up to the next label.
//
// The analyses know one thing about each register. Without this, a scratch register of hand-written PTX, or a
// thread index that later becomes a loop counter, would look like the worst of its uses everywhere.
#include "passes/waits/waits.h"

typedef struct Reuse {
    uint32_t writes;
    uint32_t latest, stretch; // the register that holds its value, during that stretch of code
} Reuse;

typedef struct Splitter {
    Rewriter r;
    Reuse *registers;
    uint32_t stretch;
    bool guarded;
    BlockList written;
} Splitter;

static void count_write(Operand *operand, void *context) {
    if (operand->kind == OPERAND_REGISTER && operand->is_result)
        ((Reuse *)context)[operand->index].writes++;
}

static uint32_t current_register(const Splitter *splitter, uint32_t index) {
    const Reuse *reuse = &splitter->registers[index];
    return reuse->stretch == splitter->stretch ? reuse->latest : index;
}

static void rename_read(Operand *operand, void *context) {
    if (operand->kind == OPERAND_REGISTER && !operand->is_result)
        operand->index = current_register(context, operand->index);
}

static void rename_write(Operand *operand, void *context) {
    Splitter *splitter = context;
    if (operand->kind != OPERAND_REGISTER || !operand->is_result)
        return;
    Reuse *reuse = &splitter->registers[operand->index];
    Register original = splitter->r.function->registers.items[operand->index];
    reuse->stretch = 0;
    // There is no mov for bytes.
    if (reuse->writes < 2 || splitter->guarded || type_bits(original.type) == 8)
        return;
    PUSH(splitter->r.arena, splitter->written, operand->index);
    reuse->stretch = splitter->stretch;
    operand->index = reuse->latest =
        add_register(splitter->r.arena, splitter->r.function, original.name, original.type);
}

static void copy_back(Splitter *splitter, uint32_t index) {
    Type type = bits_type(splitter->r.function->registers.items[index].type);
    add_move(&splitter->r, register_operand(type, index),
             register_operand(type, splitter->registers[index].latest));
}

void split_registers(Arena *arena, Function *function) {
    Splitter splitter = {.registers = NEW_ARRAY(arena, Reuse, function->registers.count), .stretch = 1};
    visit_body(function, count_write, splitter.registers);
    splitter.r = begin_rewrite(arena, function);
    for (uint32_t i = 0; i < splitter.r.old_count; i++) {
        Instruction *instruction = keep_instruction(&splitter.r, &splitter.r.old[i]);
        splitter.stretch += !instruction->operation;
        splitter.guarded = instruction->guarded;
        splitter.written.count = 0;
        if (instruction->guarded)
            instruction->guard = current_register(&splitter, instruction->guard);
        visit_operands(instruction, rename_read, &splitter);
        visit_operands(instruction, rename_write, &splitter);
        FOR_EACH (index, splitter.written)
            copy_back(&splitter, *index);
    }
}
