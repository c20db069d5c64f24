// The table of types, and the names of state spaces.
#include "ir/types.h"

#include <string.h>

const TypeInfo type_info[TYPE_COUNT] = {
    {"none", KIND_NONE, 0, TYPE_none, 0},
#define TYPE(name, kind, bits, element, elements) {#name, KIND_##kind, bits, TYPE_##element, elements},
#include "ir/types.def"
#undef TYPE
};

Type type_named(const char *name, size_t length) {
    for (Type type = TYPE_none + 1; type < TYPE_COUNT; type++) {
        const char *known = type_info[type].name;
        if (known[0] == name[0] && !strncmp(known, name, length) && !known[length])
            return type;
    }
    return TYPE_none;
}

Type type_of(TypeKind kind, unsigned bits) {
    for (Type type = TYPE_none + 1; type < TYPE_COUNT; type++)
        if (type_info[type].kind == kind && type_info[type].bits == bits && type_info[type].elements == 1)
            return type;
    return TYPE_none;
}

const char *space_name(Space space) {
    static const char *const names[] = {
        [SPACE_GENERIC] = "generic", [SPACE_GLOBAL] = "global", [SPACE_CONST] = "const",
        [SPACE_SHARED] = "shared",   [SPACE_LOCAL] = "local",   [SPACE_PARAM] = "param",
        [SPACE_REG] = "reg",
    };
    return names[space];
}
