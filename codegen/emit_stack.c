// alloca, stacksave and stackrestore, as reads and writes of the wave's stack pointer.
//
// That register counts a lane's bytes with flat scratch, and the whole wave's otherwise. LLVM 22 mixes the
// two up: its alloca takes a size for the second kind and gives an address for the first.
#include "codegen/floats/floats.h"

enum { DEFAULT_ALIGNMENT = 8, STACK_ALIGNMENT = 16 };

static unsigned wave_shift(const Emitter *e) {
    return (unsigned)__builtin_ctz(e->target->processor->wave_size);
}

static Value round_up(Emitter *e, Value address, uint64_t alignment) {
    return build_and_by(e, build_add_by(e, address, alignment - 1), (uint32_t)-alignment);
}

// An empty alloca gives the register as it is, and makes LLVM keep a frame pointer.
static Value stack_top(Emitter *e) {
    Value empty = LLVMBuildArrayAlloca(e->builder, e->i8, hide_constant(e, constant_i32(e, 0)), "");
    Value top = build_resize(e, pointer_bits(e, empty), 32, false);
    return target_can(e->target, HAS_FLAT_SCRATCH) ? top : build_lshr_by(e, top, wave_shift(e));
}

// LLVM's stackrestore always multiplies by the wave's size.
static void set_stack_top(Emitter *e, Value top) {
    top = target_can(e->target, HAS_FLAT_SCRATCH)
              ? build_lshr_by(e, round_up(e, top, e->target->processor->wave_size), wave_shift(e))
              : round_up(e, top, STACK_ALIGNMENT);
    call_intrinsic(e, "stackrestore", e->void_type, VALUES(build_pointer(e, top, AS_PRIVATE)));
}

static void write_address(Emitter *e, Value address) {
    write_operand(e, 0, build_resize(e, address, type_bits(e->op->types[0]), false));
}

void emit_alloca(Emitter *e) {
    uint64_t alignment = has_operand(e, 2) ? (uint64_t)e->operands[2].value : DEFAULT_ALIGNMENT;
    if (!alignment || (alignment & (alignment - 1)) || alignment > 1 << 23) {
        instruction_error(e, "the alignment must be a power of two, at most 2^23");
        return;
    }
    Value size = build_resize(e, read_operand(e, 1), 32, false);
    Value largest = call_intrinsic(e, "amdgcn.wave.reduce.umax", e->i32, VALUES(size, constant_i32(e, 0)));
    Value block = round_up(e, stack_top(e), alignment);
    set_stack_top(e, build_add(e, block, largest));
    write_address(e, block);
}

void emit_stacksave(Emitter *e) {
    write_address(e, stack_top(e));
}

void emit_stackrestore(Emitter *e) {
    set_stack_top(e, build_resize(e, read_operand(e, 0), 32, false));
}
