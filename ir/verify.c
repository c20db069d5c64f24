// Checks that a module is well formed, to catch a faulty pass where it acts.
#include "ir/ir.h"
#include "ir/match.h"

typedef struct Verifier {
    const Module *module;
    const char *after;
    const char *owner; // the name of the function or variable
    const Function *function;
    const Instruction *instruction;
    bool *is_placed; // for each label
} Verifier;

static void require(const Verifier *verifier, bool condition, const char *fault) {
    if (condition)
        return;
    const Operation *operation = verifier->instruction ? verifier->instruction->operation : NULL;
    internal_error("after %s: %s in '%s'%s%s", verifier->after, fault, verifier->owner,
                   operation ? ", at " : "", operation ? operation->text : "");
}

static void verify_register(const Verifier *verifier, uint32_t index, Type used_as) {
    require(verifier, index < verifier->function->registers.count, "an unknown register");
    Type type = verifier->function->registers.items[index].type;
    require(verifier, (type == TYPE_pred) == (used_as == TYPE_pred) && type_bits(type) >= type_bits(used_as),
            "a register of the wrong type");
}

static void verify_operand(Operand *operand, void *context) {
    const Verifier *verifier = context;
    require(verifier,
            !operand->is_result || operand->kind <= OPERAND_REGISTER || operand->kind == OPERAND_LOCAL,
            "a result that cannot be written");
    switch (operand->kind) {
    case OPERAND_REGISTER:
        verify_register(verifier, operand->index, operand->type);
        break;
    case OPERAND_SPECIAL:
        require(verifier, operand->index < SPECIAL_COUNT, "an unknown special register");
        break;
    case OPERAND_VARIABLE:
        require(verifier, operand->index < verifier->module->variables.count, "an unknown variable");
        break;
    case OPERAND_LOCAL:
        require(verifier, operand->index < verifier->function->variables.count, "an unknown local variable");
        break;
    case OPERAND_FUNCTION:
        require(verifier, operand->index < verifier->module->functions.count, "an unknown function");
        require(verifier, !verifier->module->functions.items[operand->index].is_alias, "a use of an alias");
        break;
    case OPERAND_LABEL:
        require(verifier,
                operand->index < verifier->function->labels.count && verifier->is_placed[operand->index],
                "a label that has no place");
        break;
    default:
        break;
    }
}

static void place_labels(Verifier *verifier) {
    FOR_EACH (instruction, verifier->function->body) {
        if (instruction->operation)
            continue;
        const Operand *label = instruction->operands;
        require(verifier,
                instruction->operand_count == 1 && label->kind == OPERAND_LABEL &&
                    label->index < verifier->function->labels.count,
                "a malformed label");
        require(verifier, !verifier->is_placed[label->index], "a label with two places");
        verifier->is_placed[label->index] = true;
    }
}

static void verify_function(Verifier *verifier) {
    const Function *function = verifier->function;
    require(verifier, function->result_count + function->parameter_count <= function->variables.count,
            "a lost parameter");
    require(verifier, function->is_defined || !function->body.count, "a declaration with a body");
    FOR_EACH (variable, function->variables)
        if (function->is_defined && variable->space == SPACE_REG)
            verify_register(verifier, variable->reg, variable->type);
    place_labels(verifier);
    FOR_EACH (instruction, function->body) {
        if (!instruction->operation)
            continue;
        verifier->instruction = instruction;
        const Form *form = instruction->operation->form;
        require(verifier, form->unsupported || instruction->operand_count == form_operand_count(form),
                "the wrong number of operands");
        if (instruction->guarded)
            verify_register(verifier, instruction->guard, TYPE_pred);
        visit_operands(instruction, verify_operand, verifier);
    }
}

static void verify_variable(Verifier *verifier, const Variable *variable) {
    require(verifier, __builtin_popcount(variable->alignment) == 1, "a bad alignment");
    require(verifier, variable->initial_size <= variable->size, "an initialiser that is too long");
    FOR_EACH (relocation, variable->relocations) {
        OperandKind kind = relocation->target.kind;
        require(verifier,
                (kind == OPERAND_VARIABLE || kind == OPERAND_FUNCTION) &&
                    relocation->offset + relocation->size <= variable->size,
                "a malformed relocation");
        verify_operand(&relocation->target, verifier);
    }
}

void verify_module(const Module *module, const char *after) {
    Arena scratch = {0};
    FOR_EACH (variable, module->variables)
        verify_variable(&(Verifier){.module = module, .after = after, .owner = variable->name}, variable);
    FOR_EACH (function, module->functions)
        verify_function(&(Verifier){.module = module,
                                    .after = after,
                                    .owner = function->name,
                                    .function = function,
                                    .is_placed = NEW_ARRAY(&scratch, bool, function->labels.count)});
    arena_free(&scratch);
}
