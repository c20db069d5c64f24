// Function signatures, calls and returns.
//
// A parameter's LLVM type depends on its size alone, so an indirect call agrees with its callee however each
// declares it. Ending the wave would end its other lanes too, so where callees `exit`, every function returns
// a flag that carries the exit up to the kernel.
#include "codegen/services.h"

enum { MAX_BYTES_IN_REGISTERS = 64 };

static bool passes_by_address(uint64_t size) {
    return !size || size > MAX_BYTES_IN_REGISTERS;
}

static LLVMTypeRef passed_type(Emitter *e, uint64_t size) {
    if (passes_by_address(size))
        return pointer_type(e, AS_PRIVATE);
    LLVMTypeRef word = size % 8 ? e->i32 : e->i64;
    uint64_t count = size % 8 ? (size + 3) / 4 : size / 8;
    return count == 1 ? word : LLVMArrayType2(word, count);
}

// Results come first in `sizes`. One that is too large for registers is a pointer argument.
static LLVMTypeRef function_type(Emitter *e, const uint64_t *sizes, uint32_t result_count, uint32_t count) {
    LLVMTypeRef *results = NEW_ARRAY(e->arena, LLVMTypeRef, result_count + 1);
    LLVMTypeRef *arguments = NEW_ARRAY(e->arena, LLVMTypeRef, count);
    unsigned returned = 0, passed = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i < result_count && !passes_by_address(sizes[i]))
            results[returned++] = passed_type(e, sizes[i]);
        else
            arguments[passed++] = passed_type(e, sizes[i]);
    }
    if (e->unit->callees_exit)
        results[returned++] = e->i1;
    LLVMTypeRef result =
        returned ? LLVMStructTypeInContext(e->context, results, returned, false) : e->void_type;
    return LLVMFunctionType(result, arguments, passed, false);
}

static uint64_t *declared_sizes(Emitter *e, const Function *function) {
    uint32_t count = function->result_count + function->parameter_count;
    uint64_t *sizes = NEW_ARRAY(e->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        sizes[i] = variable_size(&function->variables.items[i]);
    return sizes;
}

Value declare_device_function(Emitter *e, const Function *function) {
    const uint64_t *sizes = declared_sizes(e, function);
    uint32_t count = function->result_count + function->parameter_count;
    if (function->is_address_taken && count && !sizes[count - 1])
        diag_error(
            e->diagnostics, function->location,
            "the address of '%s' is taken, which is unsupported for a function with an unsized parameter",
            function->name);
    return LLVMAddFunction(e->llvm, function->name, function_type(e, sizes, function->result_count, count));
}

// Between a register's value and its passed type.
static Value recast(Emitter *e, Value value, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) != LLVMArrayTypeKind && LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMArrayTypeKind)
        return build_resize(e, as_integer(e, value), bits_of_type(type), false);
    Value slot = build_slot(e, LLVMArrayType2(e->i64, MAX_BYTES_IN_REGISTERS / 8));
    build_store(e, value, slot, 4);
    return build_load(e, type, slot, 4);
}

// An operand of a call, or one of the function's own results, as it is passed.
static Value outgoing(Emitter *e, const Operand *operand, uint64_t size) {
    if (operand->kind != OPERAND_LOCAL)
        return recast(e, read_value(e, operand), passed_type(e, size));
    Operand whole = {.kind = OPERAND_LOCAL, .index = operand->index};
    Value pointer = read_address(e, &whole, SPACE_PARAM);
    if (!passes_by_address(size))
        return build_load(e, passed_type(e, size), pointer, is_kernel_parameter(e, operand) ? 1 : 4);
    if (is_kernel_parameter(e, operand))
        LLVMBuildMemCpy(e->builder, parameter_slot(e, operand->index), 4, pointer, 1, constant_i64(e, size));
    return parameter_slot(e, operand->index);
}

static void incoming(Emitter *e, const Operand *operand, Value value) {
    if (operand->kind == OPERAND_LOCAL)
        build_store(e, value, parameter_slot(e, operand->index), 4);
    else if (operand->kind == OPERAND_REGISTER)
        write_value(e, operand, recast(e, value, integer_type(e, type_bits(operand->type))));
}

static Operand own_variable(const Emitter *e, uint32_t index) {
    const Variable *variable = &e->function.source->variables.items[index];
    if (variable->space == SPACE_REG)
        return (Operand){.kind = OPERAND_REGISTER, .type = variable->type, .index = variable->reg};
    return (Operand){.kind = OPERAND_LOCAL, .index = index};
}

void receive_parameters(Emitter *e) {
    const Function *function = e->function.source;
    if (function->is_kernel)
        return;
    unsigned position = 0;
    for (uint32_t i = 0; i < function->result_count + function->parameter_count; i++) {
        uint64_t size = variable_size(&function->variables.items[i]);
        bool is_result = i < function->result_count;
        if (is_result && !passes_by_address(size))
            continue;
        Value argument = LLVMGetParam(e->function.value, position++);
        Operand operand = own_variable(e, i);
        if (is_result || !size)
            e->function.variables[i] = argument;
        else if (passes_by_address(size))
            LLVMBuildMemCpy(e->builder, parameter_slot(e, i), 4, argument, 4, constant_i64(e, size));
        else
            incoming(e, &operand, argument);
    }
}

void build_return(Emitter *e, bool exits) {
    const Function *function = e->function.source;
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(e->function.value));
    if (type == e->void_type) {
        LLVMBuildRetVoid(e->builder);
        return;
    }
    e->raw_offsets = false;
    Value results = LLVMGetPoison(type);
    unsigned position = 0;
    for (uint32_t i = 0; i < function->result_count; i++) {
        uint64_t size = variable_size(&function->variables.items[i]);
        Operand operand = own_variable(e, i);
        if (!passes_by_address(size))
            results = LLVMBuildInsertValue(e->builder, results, outgoing(e, &operand, size), position++, "");
    }
    if (e->unit->callees_exit)
        results = LLVMBuildInsertValue(e->builder, results, constant_bool(e, exits), position, "");
    LLVMBuildRet(e->builder, results);
}

static const Operand *call_operand(const Emitter *e, uint32_t position) {
    const Operand *results = &e->operands[CALL_RESULTS];
    return position < results->count ? &results->items[position]
                                     : &e->operands[CALL_ARGUMENTS].items[position - results->count];
}

static uint64_t *given_sizes(Emitter *e, uint32_t count) {
    uint64_t *sizes = NEW_ARRAY(e->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const Operand *operand = call_operand(e, i);
        sizes[i] = operand->kind == OPERAND_LOCAL ? e->function.source->variables.items[operand->index].size
                                                  : (type_bits(operand->type) + 7) / 8;
    }
    return sizes;
}

static void receive_results(Emitter *e, Value call, const uint64_t *sizes) {
    unsigned position = 0;
    for (uint32_t i = 0; i < e->operands[CALL_RESULTS].count; i++)
        if (!passes_by_address(sizes[i]))
            incoming(e, call_operand(e, i), LLVMBuildExtractValue(e->builder, call, position++, ""));
    if (e->unit->callees_exit) {
        Conditional exited = begin_if(e, LLVMBuildExtractValue(e->builder, call, position, ""));
        build_return(e, true);
        end_if(e, &exited, NULL, NULL);
    }
}

static LLVMTypeRef signature_type(Emitter *e, char letter) {
    switch (letter) {
    case 'v':
        return e->void_type;
    case 'f':
        return e->f32;
    case 'd':
        return e->f64;
    case 'p':
        return pointer_type(e, AS_FLAT);
    default:
        return integer_type(e, signature_bits(letter));
    }
}

static void call_built_in(Emitter *e, const BuiltIn *built_in) {
    const Operand *given = &e->operands[CALL_ARGUMENTS], *results = &e->operands[CALL_RESULTS];
    Value *arguments = NEW_ARRAY(e->arena, Value, given->count);
    for (uint32_t i = 0; i < given->count; i++) {
        char letter = built_in->signature[i + 1];
        Value bits = outgoing(e, &given->items[i], signature_bits(letter) / 8);
        arguments[i] = letter == 'p' ? build_pointer(e, bits, AS_FLAT)
                                     : build_bitcast(e, bits, signature_type(e, letter));
    }
    char letter = *built_in->signature;
    LLVMTypeRef type = signature_type(e, letter);
    Value result = built_in->service
                       ? call_service(e, built_in, type, arguments, given->count)
                       : call_library(e, built_in->library_function, type, arguments, given->count);
    if (results->count)
        incoming(e, results->items, letter == 'p' ? pointer_bits(e, result) : as_integer(e, result));
}

void emit_call(Emitter *e) {
    const Operand *target = &e->operands[CALL_TARGET];
    const Function *callee =
        target->kind == OPERAND_FUNCTION ? &e->module->functions.items[target->index] : NULL;
    if (callee && !callee->is_defined) {
        call_built_in(e, find_built_in(callee));
        return;
    }
    uint32_t result_count = e->operands[CALL_RESULTS].count;
    uint32_t given = result_count + e->operands[CALL_ARGUMENTS].count;
    uint32_t count = callee ? callee->result_count + callee->parameter_count : given;
    const uint64_t *sizes = callee ? declared_sizes(e, callee) : given_sizes(e, count);

    Value *arguments = NEW_ARRAY(e->arena, Value, count);
    unsigned passed = 0;
    for (uint32_t i = 0; i < count; i++)
        if (i >= given) // an unsized parameter may be left out
            arguments[passed++] = LLVMConstNull(passed_type(e, 0));
        else if (i >= result_count || passes_by_address(sizes[i]))
            arguments[passed++] = outgoing(e, call_operand(e, i), sizes[i]);
    Value function =
        callee ? e->functions[target->index] : build_pointer(e, read_bits(e, CALL_TARGET), AS_FLAT);
    Value call = LLVMBuildCall2(e->builder, function_type(e, sizes, result_count, count), function, arguments,
                                passed, "");
    add_attribute(e, call, "convergent", NULL);
    receive_results(e, call, sizes);
}
