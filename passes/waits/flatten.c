// Copies a function, with the callees that wait or poll inlined. A thread can only be suspended and resumed
// within one function, and a callee's member masks and branches can only be judged with its arguments.
#include "passes/waits/flatten.h"

enum { MAX_INLINED_INSTRUCTIONS = 300000, MAX_DEPTH = 100 };

typedef struct Inliner {
    Rewriter r;
    const Module *module;
    const uint8_t *summaries;
    Flattened *result;
    uint32_t exit_label;
    Operand exiting;
    uint64_t budget;
    unsigned depth;
    // Beside Module.functions. A function is never active twice, so its copies share their .local variables.
    bool *active;
    uint32_t **locals;
} Inliner;

// Where one copy of a function has its names.
typedef struct Frame {
    uint32_t first_register, first_label, return_label;
    uint32_t *variables;
} Frame;

static void copy_body(Inliner *inliner, uint32_t index, Frame *frame);

static void rename_operand(Operand *operand, void *context) {
    const Frame *frame = context;
    if (operand->kind == OPERAND_REGISTER)
        operand->index += frame->first_register;
    else if (operand->kind == OPERAND_LABEL)
        operand->index += frame->first_label;
    else if (operand->kind == OPERAND_LOCAL && frame->variables)
        operand->index = frame->variables[operand->index];
}

// The call's operand for one of the callee's results or parameters.
static const Operand *actual_for(const Instruction *call, const Function *callee, uint32_t variable) {
    if (variable < callee->result_count)
        return &call->operands[CALL_RESULTS].items[variable];
    return &call->operands[CALL_ARGUMENTS].items[variable - callee->result_count];
}

static bool fits_signature(const Function *caller, const Instruction *call, const Function *callee) {
    if (call->operands[CALL_RESULTS].count != callee->result_count ||
        call->operands[CALL_ARGUMENTS].count != callee->parameter_count)
        return false;
    for (uint32_t i = 0; i < callee->result_count + callee->parameter_count; i++) {
        const Operand *actual = actual_for(call, callee, i);
        uint64_t size = callee->variables.items[i].size;
        if (actual->kind == OPERAND_LOCAL ? caller->variables.items[actual->index].size < size : size > 8)
            return false;
    }
    return true;
}

// The copy works on the caller's own .param variables, so one must not be both a result and an argument.
static bool reuses_variable(const Instruction *call) {
    const Operand *results = &call->operands[CALL_RESULTS], *arguments = &call->operands[CALL_ARGUMENTS];
    for (uint32_t i = 0; i < results->count; i++)
        for (uint32_t j = 0; j < arguments->count; j++)
            if (results->items[i].kind == OPERAND_LOCAL && arguments->items[j].kind == OPERAND_LOCAL &&
                results->items[i].index == arguments->items[j].index)
                return true;
    return false;
}

static bool can_inline(const Inliner *inliner, const Instruction *call, uint32_t index) {
    const Function *callee = &inliner->module->functions.items[index];
    if (inliner->active[index] || inliner->depth == MAX_DEPTH || callee->body.count > inliner->budget)
        return false;
    // Only a return frees what alloca takes.
    FOR_EACH (instruction, callee->body)
        if (is_opcode(instruction, OP_alloca))
            return false;
    return fits_signature(inliner->r.function, call, callee) && !reuses_variable(call);
}

static uint32_t add_variable(Rewriter *r, Variable variable) {
    uint32_t index = r->function->variables.count;
    variable.name = arena_format(r->arena, "%s$%u", variable.name, index);
    PUSH(r->arena, r->function->variables, variable);
    return index;
}

static Frame make_frame(Inliner *inliner, const Instruction *call, uint32_t index) {
    Rewriter *r = &inliner->r;
    const Function *callee = &inliner->module->functions.items[index];
    Frame frame = {.first_register = r->function->registers.count,
                   .first_label = r->function->labels.count,
                   .variables = NEW_ARRAY(r->arena, uint32_t, callee->variables.count)};
    FOR_EACH (reg, callee->registers)
        add_register(r->arena, r->function, reg->name, reg->type);
    FOR_EACH (label, callee->labels)
        add_label(r->arena, r->function, *label);
    frame.return_label = add_label(r->arena, r->function, "$return");
    for (uint32_t i = 0; i < callee->variables.count; i++) {
        const Variable *variable = &callee->variables.items[i];
        bool is_formal = i < callee->result_count + callee->parameter_count;
        if (variable->space == SPACE_LOCAL && inliner->locals[index])
            frame.variables[i] = inliner->locals[index][i];
        else if (is_formal && actual_for(call, callee, i)->kind == OPERAND_LOCAL)
            frame.variables[i] = actual_for(call, callee, i)->index;
        else if (variable->space != SPACE_REG)
            frame.variables[i] = add_variable(r, *variable);
    }
    inliner->locals[index] = frame.variables;
    return frame;
}

// Each is a register or a .param variable; `from` may also be a constant.
static void pass_value(Rewriter *r, Operand to, Operand from, Type type) {
    to.type = from.type = type;
    to.is_result = from.is_result = false;
    if (to.kind == OPERAND_SINK || (to.kind == OPERAND_LOCAL && from.kind == OPERAND_LOCAL))
        return;
    if (to.kind != OPERAND_LOCAL && from.kind != OPERAND_LOCAL) {
        add_move(r, to, from);
        return;
    }
    bool stores = to.kind == OPERAND_LOCAL;
    Operand *address = stores ? &to : &from;
    *address =
        (Operand){.kind = OPERAND_LOCAL, .type = TYPE_u64, .is_address = true, .index = address->index};
    const char *operation = arena_format(r->arena, "%s.param.%s", stores ? "st" : "ld", type_info[type].name);
    ADD(r, operation, stores ? to : as_result(to), from);
}

static void pass_values(Rewriter *r, const Instruction *call, const Function *callee, const Frame *frame,
                        bool results) {
    uint32_t end = callee->result_count + (results ? 0 : callee->parameter_count);
    for (uint32_t i = results ? 0 : callee->result_count; i < end; i++) {
        const Variable *variable = &callee->variables.items[i];
        Operand actual = *actual_for(call, callee, i);
        Operand formal = {.kind = OPERAND_LOCAL, .index = frame->variables[i]};
        if (variable->space == SPACE_REG)
            formal = (Operand){.kind = OPERAND_REGISTER, .index = frame->first_register + variable->reg};
        Type type = bits_type(variable->is_array ? actual.type : variable->type);
        pass_value(r, results ? actual : formal, results ? formal : actual, type);
    }
}

static void add_direct_call(Inliner *inliner, const Instruction *call, uint32_t index) {
    Rewriter *r = &inliner->r;
    if (!can_inline(inliner, call, index)) {
        Instruction direct = copy_instruction(r->arena, call);
        direct.operands[CALL_TARGET] = (Operand){.kind = OPERAND_FUNCTION, .type = TYPE_u64, .index = index};
        keep_instruction(r, &direct);
        return;
    }
    const Function *callee = &inliner->module->functions.items[index];
    inliner->budget -= callee->body.count;
    Frame frame = make_frame(inliner, call, index);
    pass_values(r, call, callee, &frame, false);
    copy_body(inliner, index, &frame);
    pass_values(r, call, callee, &frame, true);
}

// Tests for each function that waits, and calls it by name.
static void add_indirect_call(Inliner *inliner, const Instruction *call) {
    Rewriter *r = &inliner->r;
    uint32_t after = add_label(r->arena, r->function, "$called");
    for (uint32_t i = 0; i < inliner->module->functions.count; i++) {
        const Function *callee = &inliner->module->functions.items[i];
        if (!inliner->summaries[i] || !callee->is_address_taken || callee->is_kernel ||
            !fits_signature(r->function, call, callee))
            continue;
        Operand address = new_register(r, "%callee", TYPE_u64), matches = new_register(r, "%is", TYPE_pred);
        uint32_t other = add_label(r->arena, r->function, "$other");
        add_move(r, address, (Operand){.kind = OPERAND_FUNCTION, .index = i});
        ADD(r, "setp.eq.u64", as_result(matches), as_type(call->operands[CALL_TARGET], TYPE_u64), address);
        guard_with(add_branch(r, other), matches.index, false);
        add_direct_call(inliner, call, i);
        add_branch(r, after);
        place_label(r, other);
    }
    keep_instruction(r, call);
    place_label(r, after);
}

static void add_call(Inliner *inliner, Instruction call) {
    Rewriter *r = &inliner->r;
    uint32_t after = branch_around(r, &call);
    if (call.operands[CALL_TARGET].kind == OPERAND_FUNCTION)
        add_direct_call(inliner, &call, call.operands[CALL_TARGET].index);
    else
        add_indirect_call(inliner, &call);
    end_branch_around(r, after);
}

static void add_guarded_like(Instruction *added, const Instruction *original) {
    if (original->guarded)
        guard_with(added, original->guard, !original->guard_negated);
}

static void add_exit(Inliner *inliner, const Instruction *exit) {
    Rewriter *r = &inliner->r;
    if (!r->function->is_kernel) {
        inliner->result->exiting = inliner->exiting.index;
        add_guarded_like(add_move(r, inliner->exiting, constant_operand(TYPE_pred, 1)), exit);
    }
    add_guarded_like(add_branch(r, inliner->exit_label), exit);
}

static void copy_body(Inliner *inliner, uint32_t index, Frame *frame) {
    Rewriter *r = &inliner->r;
    inliner->active[index] = true;
    inliner->depth++;
    FOR_EACH (original, inliner->module->functions.items[index].body) {
        Instruction copy = copy_instruction(r->arena, original);
        visit_operands(&copy, rename_operand, frame);
        copy.guard += copy.guarded ? frame->first_register : 0;
        r->location = copy.location;
        r->line = copy.line;
        if (is_opcode(&copy, OP_ret))
            add_guarded_like(add_branch(r, frame->return_label), &copy);
        else if (is_opcode(&copy, OP_exit))
            add_exit(inliner, &copy);
        else if (is_opcode(&copy, OP_call) && (copy.operands[CALL_TARGET].kind != OPERAND_FUNCTION ||
                                               callee_summary(inliner->summaries, &copy)))
            add_call(inliner, copy);
        else
            keep_instruction(r, &copy);
        // Compilers put anything after a trap, and no thread gets there.
        if (is_opcode(&copy, OP_trap) && !copy.guarded)
            add_branch(r, inliner->exit_label);
    }
    place_label(r, frame->return_label);
    inliner->depth--;
    inliner->active[index] = false;
}

Flattened flatten_function(Arena *arena, const Module *module, const uint8_t *summaries, uint32_t index) {
    Flattened result = {module->functions.items[index], NO_REGISTER};
    Function *function = &result.function;
    // Full arrays move when they grow, which leaves the original's alone.
    function->variables.capacity = function->variables.count;
    function->registers.capacity = function->registers.count;
    function->labels.capacity = function->labels.count;
    Inliner inliner = {.r = begin_rewrite(arena, function),
                       .module = module,
                       .summaries = summaries,
                       .result = &result,
                       .exit_label = add_label(arena, function, "$end"),
                       .budget = MAX_INLINED_INSTRUCTIONS,
                       .active = NEW_ARRAY(arena, bool, module->functions.count),
                       .locals = NEW_ARRAY(arena, uint32_t *, module->functions.count)};
    if (!function->is_kernel) {
        inliner.exiting = new_register(&inliner.r, "%exiting", TYPE_pred);
        add_move(&inliner.r, inliner.exiting, constant_operand(TYPE_pred, 0));
    }
    copy_body(&inliner, index, &(Frame){.return_label = inliner.exit_label});
    return result;
}

Function finish_flattened(Arena *arena, Flattened flattened) {
    Rewriter r = {.arena = arena, .function = &flattened.function, .location = flattened.function.location};
    if (flattened.exiting != NO_REGISTER)
        guard_with(append_instruction(&r, "exit", NULL, 0), flattened.exiting, true);
    append_instruction(&r, "ret", NULL, 0);
    return flattened.function;
}
