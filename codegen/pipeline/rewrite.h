// Rewrites of LLVM IR into the shapes that AMD's instructions have, run just before instruction selection.
//
// Each gives the same values as before. Uniformity only guides them, so a wrong guess costs time, not
// results.
#pragma once

#include "codegen/emitter.h"
#include "codegen/pipeline/back_end.h"

typedef struct Rewriter {
    Emitter *e;
    Value function;
    const Analyses *analyses;
    bool changed;
    Value hidden_zero; // in the entry block, once it is needed
} Rewriter;

#define FOR_EACH_INSTRUCTION(instruction, function)                                                          \
    for (Value instruction = first_instruction(function); instruction;                                       \
         instruction = next_instruction(instruction))

Value first_instruction(Value function);
Value next_instruction(Value instruction);
// 0 for what is not an instruction.
LLVMOpcode opcode_of(Value value);
// Whether it calls an intrinsic whose name starts so.
bool calls_intrinsic(Value value, const char *name);
void build_before(Rewriter *rewriter, Value instruction);
// At the first place where the value is there to use.
void build_after(Rewriter *rewriter, Value instruction);
// Clears away what the rewrites left unused. Only then: the analyses know instructions by their addresses.
void finish_rewrite(Rewriter *rewriter);

// Keeps LLVM from knowing that a divisor, unless constant, has fewer than 32 bits.
void hide_divisor_width(Rewriter *rewriter, Value division);

// Whether the value is another times a constant, and if so which.
bool match_scaled(Value value, Value *factor, uint64_t *scale);

void split_addresses(Rewriter *rewriter); // rewrite_addresses.c
void fuse_indexing(Rewriter *rewriter);   // rewrite_indexing.c
