// Works out which lane each lane reads under a DPP control.
#include "simulator/syntax.h"
#include "simulator/vector.h"

typedef enum {
    QUAD_PERM,
    DPP8,
    ROW_SHL,
    ROW_SHR,
    ROW_ROR,
    WAVE_SHL,
    WAVE_SHR,
    WAVE_ROL,
    WAVE_ROR,
    ROW_MIRROR,
    ROW_HALF_MIRROR,
    ROW_BCAST,
    ROW_SHARE,
    ROW_NEWBCAST,
    ROW_XMASK,
    CONTROL_COUNT,
} Control;

static const char *const control_names[CONTROL_COUNT] = {
    "quad_perm",       "dpp8",      "row_shl",   "row_shr",      "row_ror",
    "wave_shl",        "wave_shr",  "wave_rol",  "wave_ror",     "row_mirror",
    "row_half_mirror", "row_bcast", "row_share", "row_newbcast", "row_xmask",
};

static int source_lane(Control control, int amount, const uint8_t list[8], int lane) {
    int row = lane & ~15, column = lane & 15;
    switch (control) {
    case QUAD_PERM:
        return (lane & ~3) | list[lane & 3];
    case DPP8:
        return (lane & ~7) | list[lane & 7];
    case ROW_SHL:
        return column + amount < 16 ? lane + amount : -1;
    case ROW_SHR:
        return column >= amount ? lane - amount : -1;
    case ROW_ROR:
        return row | ((column - amount) & 15);
    case WAVE_SHL:
        return lane < 63 ? lane + 1 : -1;
    case WAVE_SHR:
        return lane - 1;
    case WAVE_ROL:
        return (lane + 1) & 63;
    case WAVE_ROR:
        return (lane - 1) & 63;
    case ROW_MIRROR:
        return lane ^ 15;
    case ROW_HALF_MIRROR:
        return lane ^ 7;
    case ROW_BCAST: // the last lane of the previous row, or of the previous half
        return (lane & ~amount) - 1;
    case ROW_XMASK:
        return lane ^ amount;
    default:
        return row | amount;
    }
}

bool prepare_dpp(Instruction *instruction) {
    Control control = 0;
    while (control < CONTROL_COUNT && !modifier_text(instruction, control_names[control]))
        control++;
    if (control == CONTROL_COUNT)
        return false;
    uint8_t list[8] = {0};
    modifier_list(instruction, control_names[control], list);
    int amount = (int)modifier_number(instruction, control_names[control], 0);
    int64_t rows = modifier_number(instruction, "row_mask", 15);
    int64_t banks = modifier_number(instruction, "bank_mask", 15);

    Dpp *dpp = &instruction->vector.dpp;
    dpp->zero_invalid = control == DPP8 || modifier_text(instruction, "bound_ctrl");
    dpp->fetch_inactive = modifier_number(instruction, "fi", 0);
    for (int lane = 0; lane < instruction->lanes; lane++) {
        dpp->source[lane] = (int8_t)source_lane(control, amount, list, lane);
        dpp->lanes |= (uint64_t)(rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1) << lane;
    }
    return true;
}
