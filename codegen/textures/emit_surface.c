// suld, sust and sured: accesses to pitched memory, whose bounds the kernel checks.
#include "codegen/floats/floats.h"
#include "codegen/memory_model.h"
#include "codegen/services.h"
#include "codegen/textures/descriptors.h"

// The hardware sees no more of a layer's number.
enum { LAYER_MASK = 0xffff };

typedef struct Access {
    Value handle, pointer;
    unsigned bytes;
    bool may_be_skipped;
    Conditional conditional;
} Access;

// Brings a coordinate within `last` for .clamp, and else adds to `is_inside` whether it is.
static Value bounded(Emitter *e, Value coordinate, Value last, Value *is_inside) {
    if (has_word(e->op, "clamp"))
        return build_min(e, build_max(e, coordinate, constant_i32(e, 0), true), last, false);
    *is_inside = build_and(e, *is_inside, build_icmp(e, LLVMIntULE, coordinate, last));
    return coordinate;
}

// x counts bytes for .b. For .p it counts what is accessed: 1 << `shift` bytes.
static Value column_bytes(Emitter *e, const TextureAddress *address, Value shift, Value *is_inside) {
    Value count = build_lshr(e, DESCRIPTOR_WORD(e, address->handle, row_bytes), shift);
    Value last = build_sub(e, count, constant_i32(e, 1));
    *is_inside = build_icmp_with(e, LLVMIntNE, count, 0);
    if (has_word(e->op, "p"))
        return build_shl(e, bounded(e, address->at[0], last, is_inside), shift);
    return bounded(e, address->at[0], build_shl(e, last, shift), is_inside);
}

// What follows, until end_access(), runs only where the access is to be made. False after an error.
static bool begin_access(Emitter *e, unsigned operand, Access *access) {
    TextureAddress address;
    if (!read_texture_address(e, &e->operands[operand], &address))
        return false;
    if (address.sampler) {
        instruction_error(e, "a surface takes no sampler");
        return false;
    }
    Value handle = address.handle, is_inside = NULL;
    *access = (Access){.handle = handle, .bytes = e->op->vector * type_bits(e->op->types[0]) / 8};
    Value shift = e->op->opcode == OP_sust && has_word(e->op, "p")
                      ? DESCRIPTOR_WORD(e, handle, texel_shift)
                      : constant_i32(e, (uint32_t)__builtin_ctz(access->bytes));
    Value offset = build_resize(e, column_bytes(e, &address, shift, &is_inside), 64, false);
    Value last_row = DESCRIPTOR_WORD(e, handle, last[1]);
    Value row = address.axes > 1 ? bounded(e, address.at[1], last_row, &is_inside) : constant_i32(e, 0);
    if (address.axes == 3 || address.layer) {
        Value z = address.layer ? build_and_by(e, address.layer, LAYER_MASK) : address.at[2];
        z = bounded(e, z, DESCRIPTOR_WORD(e, handle, last[2]), &is_inside);
        row = build_add(
            e, call_intrinsic(e, "amdgcn.mul.u24", e->i32, VALUES(z, build_add_by(e, last_row, 1))), row);
    }
    Value pitch = build_resize(e, DESCRIPTOR_WORD(e, handle, row_pitch), 64, false);
    Value bits = build_add(e, build_mul(e, build_resize(e, row, 64, false), pitch),
                           pointer_bits(e, DESCRIPTOR_BASE(e, handle)));
    bits = build_add(e, bits, offset);

    // On NVIDIA, .trap ends the kernel with an illegal address. So does address zero, without a branch.
    access->may_be_skipped = has_word(e->op, "zero") || has_word(e->op, "clamp");
    if (access->may_be_skipped)
        access->conditional = begin_if(e, is_inside);
    else
        bits = build_select(e, is_inside, bits, constant_i64(e, 0));
    access->pointer = build_pointer(e, bits, AS_GLOBAL);
    return true;
}

// Gives `value`, or zero where the access was skipped.
static Value end_access(Emitter *e, Access *access, Value value) {
    if (!access->may_be_skipped)
        return value;
    return end_if(e, &access->conditional, value, value ? LLVMConstNull(LLVMTypeOf(value)) : NULL);
}

static Value with_cache_operator(Emitter *e, Value access) {
    LLVMSetVolatile(access, has_word(e->op, "cg") || has_word(e->op, "cv") || has_word(e->op, "wt"));
    return access;
}

void emit_surface_load(Emitter *e) {
    Access access;
    if (!begin_access(e, 1, &access))
        return;
    LLVMTypeRef type = llvm_type(e, e->op->types[0]);
    type = e->op->vector > 1 ? LLVMVectorType(type, e->op->vector) : type;
    write_operand(
        e, 0,
        end_access(e, &access, with_cache_operator(e, build_load(e, type, access.pointer, access.bytes))));
}

void emit_surface_store(Emitter *e) {
    Access access;
    if (!begin_access(e, 0, &access))
        return;
    with_cache_operator(e, build_store(e, read_operand(e, 1), access.pointer, access.bytes));
    end_access(e, &access, NULL);
}

void emit_formatted_store(Emitter *e) {
    Access access;
    if (!begin_access(e, 0, &access))
        return;
    Value given = read_operand(e, 1), channels[4];
    for (unsigned channel = 0; channel < COUNT_OF(channels); channel++)
        channels[channel] = channel < e->op->vector ? element_of(e, given, channel) : constant_i32(e, 0);
    call_precompiled(e, "store_texel", WRITES_MEMORY, e->void_type,
                     VALUES(access.handle, pointer_bits(e, access.pointer),
                            build_vector(e, channels, COUNT_OF(channels))));
    end_access(e, &access, NULL);
}

void emit_surface_reduction(Emitter *e) {
    Access access;
    if (!begin_access(e, 0, &access))
        return;
    Value value = read_operand(e, 1);
    if (has_word(e->op, "p") && (HAS(e->op, min) || HAS(e->op, max))) {
        Value type = DESCRIPTOR_WORD(e, access.handle, channel_type);
        Conditional is_signed = begin_if(e, build_icmp_with(e, LLVMIntEQ, type, CHANNEL_SIGNED));
        reduce_on_device(e, access.pointer, value, true);
        begin_else(e, &is_signed);
        reduce_on_device(e, access.pointer, value, false);
        end_if(e, &is_signed, NULL, NULL);
    } else {
        reduce_on_device(e, access.pointer, value, type_is_signed(e->op->types[0]));
    }
    end_access(e, &access, NULL);
}
