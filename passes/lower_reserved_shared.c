// Gives a kernel that asks for it the shared memory that NVIDIA's driver reserves in every block. Cooperative
// groups keep the barriers and partial results of tiles wider than a warp there.
#include "passes/passes.h"
#include "passes/rewrite.h"

// The bound that CUDA's headers assert.
enum { RESERVED_BYTES = 288 };

typedef struct Reservation {
    Module *module;
    Operand start;
} Reservation;

static void replace_special(Operand *operand, void *context) {
    Reservation *reservation = context;
    if (operand->kind != OPERAND_SPECIAL)
        return;
    Special special = (Special)operand->index;
    if (special == SPECIAL_reserved_smem_offset_cap)
        *operand = constant_operand(operand->type, RESERVED_BYTES);
    bool is_end = special == SPECIAL_reserved_smem_offset_end;
    if (!is_end && special != SPECIAL_reserved_smem_offset_begin && special != SPECIAL_reserved_smem_offset_)
        return;
    if (reservation->start.kind == OPERAND_ABSENT)
        reservation->start = add_shared_variable(reservation->module, "$reserved", RESERVED_BYTES);
    *operand = as_type(reservation->start, operand->type);
    operand->value = is_end ? RESERVED_BYTES : 0;
}

void lower_reserved_shared(UnitFacts *unit) {
    Reservation reservation = {.module = unit->module};
    FOR_EACH (function, unit->module->functions)
        visit_body(function, replace_special, &reservation);
}
