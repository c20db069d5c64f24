// Walks a function's blocks, and hands each instruction to its emitter.
#include "codegen/emitter.h"
#include "codegen/line_table.h"
#include "codegen/matrix/hooks.h"

static void (*const emitters[])(Emitter *e) = {
#define FORM(name, words, operands, emitter) emit_##emitter,
#define UNSUPPORTED(name, words, reason) NULL,
#include "ir/forms.def"
};

void instruction_error(Emitter *e, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_error(e->diagnostics, e->instruction->location, "%s", arena_vformat(e->arena, format, arguments));
    va_end(arguments);
}

static bool writes_based_register(const Emitter *e) {
    const Operand *first = e->operands;
    return e->instruction->operand_count && first->kind == OPERAND_REGISTER && first->is_result &&
           origin_is_based(e->function.facts->registers[first->index].origin);
}

static void emit_by_row(Emitter *e) {
    void (*emit)(Emitter *) = emitters[e->op->form - forms];
    if (e->function.is_original && is_unrepeatable(e->instruction))
        emit_in_original_lanes(e, emit);
    else
        emit(e);
}

static void emit_instruction(Emitter *e, const Instruction *instruction) {
    e->instruction = instruction;
    e->op = instruction->operation;
    e->operands = instruction->operands;
    e->raw_offsets = writes_based_register(e);
    if (e->line_table)
        line_table_locate(e, instruction->line);

    Value guard = instruction->guarded ? read_register(e, instruction->guard) : NULL;
    if (guard && instruction->guard_negated)
        guard = build_not(e, guard);
    if (!guard || e->op->effects == PURE || e->op->opcode == OP_bra) {
        e->guard = guard;
        emit_by_row(e);
        e->guard = NULL;
    } else {
        Conditional conditional = begin_if(e, guard);
        emit_by_row(e);
        end_if(e, &conditional, NULL, NULL);
    }
}

static void emit_block(Emitter *e, uint32_t index) {
    FunctionState *state = &e->function;
    const Block *block = &state->facts->cfg.blocks.items[index];
    state->block = index;
    continue_in(e, state->blocks[index]);
    for (uint32_t i = block->first; i < block->end; i++)
        if (state->source->body.items[i].operation)
            emit_instruction(e, &state->source->body.items[i]);
    if (LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(e->builder)))
        return;
    if (index + 1 < state->facts->cfg.blocks.count)
        LLVMBuildBr(e->builder, state->blocks[index + 1]);
    else
        build_return(e, false);
}

void emit_function(Emitter *e, uint32_t index) {
    FunctionState *state = &e->function;
    *state = (FunctionState){
        .source = &e->module->functions.items[index],
        .facts = &e->unit->functions[index],
        .value = e->functions[index],
        .prologue = LLVMAppendBasicBlockInContext(e->context, e->functions[index], ""),
    };
    const Cfg *cfg = &state->facts->cfg;
    state->blocks = NEW_ARRAY(e->arena, LLVMBasicBlockRef, cfg->blocks.count);
    for (uint32_t i = 0; i < cfg->blocks.count; i++)
        if (cfg->blocks.items[i].order != NO_BLOCK)
            state->blocks[i] = LLVMAppendBasicBlockInContext(e->context, state->value, "");
    state->variables = NEW_ARRAY(e->arena, Value, state->source->variables.count);
    begin_registers(e);

    e->raw_offsets = false;
    continue_in(e, state->prologue);
    if (e->line_table)
        line_table_begin_function(e);
    begin_matrices(e);
    receive_parameters(e);
    FOR_EACH (block, cfg->order)
        emit_block(e, *block);
    continue_in(e, state->prologue);
    if (state->is_original) {
        Conditional unwanted = begin_if(e, build_not(e, lane_is_wanted(e)));
        build_return(e, false);
        end_if(e, &unwanted, NULL, NULL);
    }
    LLVMBuildBr(e->builder, state->blocks[0]);
    finish_matrices(e);
}
