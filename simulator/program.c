// Decodes instructions with LLVM's disassembler and finds their rows in the table of operations.
#include "simulator/program.h"

#include "simulator/syntax.h"
#include "simulator/vector.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_TEXT = 320, INDEX_SLOTS = 4096, DISASSEMBLER_USES = 1024, MAX_DISASSEMBLERS = 64, MAX_RUN = 64 };

// The linker defines these around the rows of OPERATION.
extern const Operation first_operation[] __asm__("__start_operation_rows");
extern const Operation end_of_operations[] __asm__("__stop_operation_rows");

// Guards everything below: a disassembler holds state.
static pthread_mutex_t decoding = PTHREAD_MUTEX_INITIALIZER;
static const Operation *operation_index[INDEX_SLOTS];
static struct {
    const Processor *processor;
    unsigned lanes, uses;
    LLVMDisasmContextRef context;
} disassemblers[MAX_DISASSEMBLERS];

static const Operation **index_slot(const char *name) {
    uint32_t slot = 0;
    for (const char *letter = name; *letter; letter++)
        slot = slot * 131 + (uint8_t)*letter;
    for (slot %= INDEX_SLOTS; operation_index[slot]; slot = (slot + 1) % INDEX_SLOTS)
        if (strcmp(operation_index[slot]->name, name) == 0)
            break;
    return &operation_index[slot];
}

static LLVMDisasmContextRef disassembler_for(const Program *program) {
    if (!disassemblers[0].context) {
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUDisassembler();
        for (const Operation *row = first_operation; row < end_of_operations; row++)
            *index_slot(row->name) = row;
    }
    unsigned i = 0;
    while (disassemblers[i].context &&
           (disassemblers[i].processor != program->processor || disassemblers[i].lanes != program->lanes))
        i++;
    // LLVM keeps some operands of every instruction that it has decoded, until its context goes.
    if (disassemblers[i].uses++ % DISASSEMBLER_USES)
        return disassemblers[i].context;
    if (disassemblers[i].context)
        LLVMDisasmDispose(disassemblers[i].context);
    char features[64];
    snprintf(features, sizeof features, "+wavefrontsize%u%s", program->lanes,
             program->processor->generation >= 11 ? ",+real-true16" : "");
    disassemblers[i].processor = program->processor;
    disassemblers[i].lanes = program->lanes;
    disassemblers[i].context = LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", program->processor->name,
                                                           features, NULL, 0, NULL, NULL);
    return disassemblers[i].context;
}

static Category category_of(const Instruction *instruction) {
    if (mnemonic_starts(instruction, "s_load"))
        return CATEGORY_SCALAR_MEMORY;
    if (mnemonic_starts(instruction, "s_"))
        return CATEGORY_SCALAR;
    if (mnemonic_starts(instruction, "v_"))
        return CATEGORY_VECTOR;
    return mnemonic_starts(instruction, "ds_") ? CATEGORY_LDS : CATEGORY_MEMORY;
}

static const char *prepare(Instruction *instruction) {
    parse_operands(instruction);
    instruction->category = category_of(instruction);

    char name[MAX_MNEMONIC];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(instruction->text, " "), instruction->text);
    strip_encoding(name);
    if (!*index_slot(name))
        canonical_name(name);
    instruction->operation = *index_slot(name);
    if (instruction->operation) {
        instruction->execute = instruction->operation->execute;
        return instruction->operation->prepare ? instruction->operation->prepare(instruction) : NULL;
    }

    // Packed arithmetic and scalar floating point borrow the rows of the plain vector operations.
    bool packed = strncmp(name, "v_pk_", 5) == 0;
    if (packed) {
        memmove(name + 2, name + 5, strlen(name + 5) + 1);
    } else if (name[1] == '_' && (strstr(name, "_f32") || strstr(name, "_f16"))) {
        name[0] = 'v';
        canonical_name(name);
    }
    instruction->operation = *index_slot(name);
    if (!instruction->operation || !instruction->operation->lanes)
        return "the simulator lacks this instruction";
    return packed ? prepare_packed(instruction) : prepare_vector(instruction);
}

static const char *prepare_dual(Instruction *instruction, char *texts) {
    char *separator = strstr(texts, " :: ");
    *separator = '\0';
    if (!instruction_split(instruction))
        return "the simulator is out of memory";
    instruction->category = CATEGORY_VECTOR;
    instruction->halves[0].text = texts;
    instruction->halves[1].text = separator + 4;
    for (Instruction *half = instruction->halves; half < instruction->halves + 2; half++) {
        const char *refusal = prepare(half);
        if (refusal)
            return refusal;
        for (unsigned i = 0; i < half->operand_count; i++)
            note_register(&instruction->needs, &half->operands[i]);
    }
    return NULL;
}

static void refuse(Wave *wave, const Instruction *instruction) {
    wave_fault(wave, FAULT_INSTRUCTION, NO_LANE, "%s", instruction->refusal);
}

static Instruction *decode(const Program *program, uint64_t offset) {
    uint32_t word;
    memcpy(&word, program->code + offset, sizeof word);
    char line[MAX_TEXT];
    size_t size = LLVMDisasmInstruction(disassembler_for(program), (uint8_t *)program->code + offset,
                                        program->size - offset, offset, line, sizeof line);
    if (!size)
        snprintf(line, sizeof line, ".long 0x%08x", word);
    const char *text = line + strspn(line, " \t");
    size_t length = strlen(text) + 1;

    // The text follows the record, twice: a dual instruction cuts the second copy into its halves.
    Instruction *instruction = calloc(1, sizeof *instruction + 2 * length);
    if (!instruction)
        return NULL;
    char *copy = memcpy(instruction + 1, text, length);
    instruction->text = copy;
    instruction->word = word;
    instruction->address = program->file_address + offset;
    instruction->size = size ? size : sizeof word;
    instruction->processor = program->processor;
    instruction->lanes = program->lanes;
    if (!size || strstr(text, "/*")) // LLVM's comments mark operands that the encoding forbids
        instruction->refusal = "this processor has no such instruction";
    else if (strstr(text, " :: "))
        instruction->refusal = prepare_dual(instruction, memcpy(copy + length, text, length));
    else
        instruction->refusal = prepare(instruction);
    if (instruction->refusal)
        instruction->execute = refuse;
    return instruction;
}

static bool may_jump(const Instruction *instruction) {
    return instruction->refusal || mnemonic_has(instruction, "branch") ||
           mnemonic_has(instruction, "pc_b64") || mnemonic_starts(instruction, "s_call") ||
           mnemonic_starts(instruction, "s_endpgm");
}

// Links the instructions up to the next jump. Other threads may see one only when all after it are linked.
static Instruction *decode_run(const Program *program, uint64_t offset, unsigned limit) {
    Instruction *instruction = atomic_load_explicit(&program->decoded[offset / 4], memory_order_relaxed);
    if (instruction || !(instruction = decode(program, offset)))
        return instruction;
    if (limit > 1 && !may_jump(instruction) && offset + instruction->size < program->size)
        instruction->next = decode_run(program, offset + instruction->size, limit - 1);
    atomic_store_explicit(&program->decoded[offset / 4], instruction, memory_order_release);
    return instruction;
}

const Instruction *program_decode(const Program *program, uint64_t offset) {
    pthread_mutex_lock(&decoding);
    const Instruction *instruction = decode_run(program, offset, MAX_RUN);
    pthread_mutex_unlock(&decoding);
    return instruction;
}

bool program_init(Program *program) {
    program->size &= ~3ull;
    program->decoded = calloc(program->size / 4 + 1, sizeof *program->decoded);
    return program->decoded != NULL;
}

void program_release(Program *program) {
    for (uint64_t i = 0; program->decoded && i < program->size / 4; i++) {
        Instruction *instruction = atomic_load_explicit(&program->decoded[i], memory_order_relaxed);
        if (instruction)
            free(instruction->halves);
        free(instruction);
    }
    free(program->decoded);
}
