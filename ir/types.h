// PTX's types and state spaces.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum __attribute__((packed)) Type {
    TYPE_none,
#define TYPE(name, kind, bits, element, elements) TYPE_##name,
#include "ir/types.def"
#undef TYPE
    TYPE_COUNT
} Type;

typedef enum TypeKind {
    KIND_NONE,
    KIND_PREDICATE,
    KIND_BITS,
    KIND_UNSIGNED,
    KIND_SIGNED,
    KIND_FLOAT,
    KIND_ALTERNATE,
    KIND_OPAQUE,
} TypeKind;

typedef struct TypeInfo {
    const char *name; // without the dot
    TypeKind kind;
    uint8_t bits;
    Type element;
    uint8_t elements;
} TypeInfo;

extern const TypeInfo type_info[TYPE_COUNT];

static inline unsigned type_bits(Type type) {
    return type_info[type].bits;
}

static inline bool type_is_signed(Type type) {
    return type_info[type].kind == KIND_SIGNED;
}

static inline bool type_is_float(Type type) {
    return type_info[type].kind == KIND_FLOAT;
}

// TYPE_none if there is none.
Type type_named(const char *name, size_t length);
Type type_of(TypeKind kind, unsigned bits);

typedef enum __attribute__((packed)) Space {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_CONST,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_PARAM,
    SPACE_REG, // only for the parameters of a device function
} Space;

// Without the dot.
const char *space_name(Space space);
