// Maps each generation's mnemonics onto the names in the table of operations.
//
// Those names are RDNA 3's, less what an instruction's own `prepare` reads from the original: the address
// space, `_rtn`, `_d16`, `_2addr`, `cmpx`. An accumulating form is named as the plain one.
#include "simulator/syntax.h"

#include <stdio.h>
#include <string.h>

typedef struct Respelling {
    const char *from, *to;
} Respelling;

// Each list is applied in order, and ends with an empty rule.
static const Respelling scalar_rules[] = {
    {"_nc_", "_"},
    {"_num_", "_"},
    {"add_co_ci_", "addc_"},
    {"sub_co_ci_", "subb_"},
    {"_co_", "_"},
    {"andn1", "and_not0"},
    {"andn2", "and_not1"},
    {"orn1", "or_not0"},
    {"orn2", "or_not1"},
    {"ff1_", "ctz_"},
    {"flbit_i32_b", "clz_i32_u"},
    {"flbit_", "cls_"},
    {"dwordx16", "b512"},
    {"dwordx8", "b256"},
    {"dwordx4", "b128"},
    {"dwordx2", "b64"},
    {"dword", "b32"},
    {0},
};

static const Respelling vector_rules[] = {
    {"v_dual_", "v_"},
    {"v_s_", "v_"},
    {"cmpx_", "cmp_"},
    {"_tru_", "_t_"},
    {"_nc_", "_"},
    {"_num_", "_"},
    {"addc_co_", "add_co_ci_"},
    {"subb_co_", "sub_co_ci_"},
    {"subbrev_co_", "subrev_co_ci_"},
    {"mad_co_", "mad_"},
    {"ffbh_u32", "clz_i32_u32"},
    {"ffbh_i32", "cls_i32"},
    {"ffbl_b32", "ctz_i32_b32"},
    {"fmac_", "fma_"},
    {"fmaak_", "fma_"},
    {"fmamk_", "fma_"},
    {"_mac_", "_mad_"},
    {"madak_", "mad_"},
    {"madmk_", "mad_"},
    {"exp_legacy", "exp"},
    {"log_legacy", "log"},
    {"legacy_f32", "dx9_zero_f32"},
    {"_legacy", ""},
    {"_iflag", ""},
    {"dot2acc", "dot2"},
    {"dot2c", "dot2"},
    {"dot4c", "dot4"},
    {"dot8c", "dot8"},
    {"cvt_flr", "cvt_floor"},
    {"cvt_rpi", "cvt_nearest"},
    {"cvt_hi_", "cvt_"},
    {"pkrtz", "pk_rtz"},
    {"pknorm", "pk_norm"},
    {"accvgpr_read", "mov"},
    {"accvgpr_write", "mov"},
    {"accvgpr_", ""},
    {0},
};

static const Respelling memory_rules[] = {
    {"global_", "memory_"},
    {"flat_", "memory_"},
    {"scratch_", "memory_"},
    {"buffer_", "memory_"},
    {"ds_", "memory_"},
    {"2st64", ""},
    {"read2", "load"},
    {"read", "load"},
    {"write2", "store"},
    {"write", "store"},
    {"wrxchg2", "swap"},
    {"wrxchg", "swap"},
    {"storexchg", "swap"},
    {"cmpstore", "cmpswap"},
    {"cmpst", "cmpswap"},
    {"_2addr", ""},
    {"_stride64", ""},
    {"_addtid", ""},
    {"_rtn", ""},
    {"_num", ""},
    {"_d16_hi", ""},
    {"_d16", ""},
    {"ubyte", "u8"},
    {"sbyte", "i8"},
    {"byte", "b8"},
    {"ushort", "u16"},
    {"sshort", "i16"},
    {"short", "b16"},
    {"load_b16", "load_u16"},
    {"dwordx4", "b128"},
    {"dwordx3", "b96"},
    {"dwordx2", "b64"},
    {"dword", "b32"},
    {"_atomic", ""},
    {"csub_", "sub_clamp_"},
    {0},
};

// Before RDNA 3 an atomic's name gave no type, and ended in _x2 when it was 64 bits wide.
static const Respelling untyped_atomics[] = {
    {"swap", "swap_b"}, {"cmpswap", "cmpswap_b"}, {"fcmpswap", "cmpswap_f"},
    {"add", "add_u"},   {"sub", "sub_u"},         {"csub", "sub_clamp_u"},
    {"smin", "min_i"},  {"umin", "min_u"},        {"fmin", "min_f"},
    {"smax", "max_i"},  {"umax", "max_u"},        {"fmax", "max_f"},
    {"and", "and_b"},   {"or", "or_b"},           {"xor", "xor_b"},
    {"inc", "inc_u"},   {"dec", "dec_u"},         {0},
};

static void respell(char name[MAX_MNEMONIC], const Respelling *rules) {
    for (; rules->from; rules++) {
        char *found = strstr(name, rules->from);
        if (!found)
            continue;
        char tail[MAX_MNEMONIC];
        snprintf(tail, sizeof tail, "%s", found + strlen(rules->from));
        snprintf(found, MAX_MNEMONIC - (found - name), "%s%s", rules->to, tail);
    }
}

static void type_atomic(char name[MAX_MNEMONIC]) {
    char *verb = strchr(name, '_');
    if (!verb++)
        return;
    size_t length = strcspn(verb, "_");
    bool wide = strcmp(verb + length, "_x2") == 0;
    if (verb[length] && !wide)
        return;
    for (const Respelling *rule = untyped_atomics; rule->from; rule++)
        if (strncmp(verb, rule->from, length) == 0 && !rule->from[length]) {
            snprintf(verb, MAX_MNEMONIC - (verb - name), "%s%d", rule->to, wide ? 64 : 32);
            return;
        }
}

void strip_encoding(char name[MAX_MNEMONIC]) {
    static const Respelling rules[] = {{"_dpp", ""}, {"_sdwa", ""}, {"_e32", ""}, {"_e64", ""}, {0}};
    respell(name, rules);
}

void canonical_name(char name[MAX_MNEMONIC]) {
    if (name[1] == '_') {
        respell(name, name[0] == 's' ? scalar_rules : vector_rules);
        return;
    }
    respell(name, memory_rules);
    type_atomic(name);
}
