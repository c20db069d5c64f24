// What the floating-point emitters share: formats, subnormals, the wave's mode, and rounding.
//
// Every function takes scalars or vectors, unless it says otherwise. bf16 is computed as f32.
#pragma once

#include "codegen/emitter.h"

typedef enum Rounding {
    // In the order of AMD's MODE register.
    ROUND_NEAREST,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_TO_ZERO,
    // Only for conversions.
    ROUND_TIES_AWAY,
    ROUND_TO_ODD, // which a later rounding to two or more bits fewer cannot tell from the exact value
} Rounding;

// ---- Formats (floats.c)

// What the instruction's .rn, .rzi or the like says; nearest without one.
Rounding rounding_of(const Operation *operation);

// `element`, or a vector of it as long as `like`.
LLVMTypeRef shaped_like(Value like, LLVMTypeRef element);
LLVMTypeRef element_type(Value value);
unsigned element_count(Value value);
// The scalar itself, if it is one.
Value element_of(Emitter *e, Value value, unsigned index);
Value join_elements(Emitter *e, const Value *elements, unsigned count);
// An integer for each element.
Value element_bits(Emitter *e, Value value);
// Of the same size or wider.
Value widen_float(Emitter *e, Value value, LLVMTypeRef element);
// For an intrinsic that takes no vectors.
Value call_on_elements(Emitter *e, const char *name, Value value);

static inline bool is_bfloat(Type type) {
    return type_info[type].element == TYPE_bf16;
}

// As read_operand, but bf16 comes as f32.
Value read_float(Emitter *e, unsigned index);
// The upper halves of f32 values or their bits, as i16.
Value upper_halves(Emitter *e, Value value);

Value build_fabs(Emitter *e, Value value);
Value build_fma(Emitter *e, Value a, Value b, Value c);
Value build_ldexp(Emitter *e, Value value, Value exponent);
Value build_fcmp_with(Emitter *e, LLVMRealPredicate predicate, Value a, double b);
// Whether it is a constant scalar, +0 or -0.
bool is_zero(Value value);
Value is_nan(Emitter *e, Value value);
double least_normal(Emitter *e, Value like);
Value is_zero_or_subnormal(Emitter *e, Value value);

// .sat: clamps to [0, 1]; NaN gives 0.
Value saturate_float(Emitter *e, Value value);
// .relu: negative numbers and -0 give +0; NaN stays.
Value clear_negative(Emitter *e, Value value);

// ---- The wave's mode (wave_mode.c)
//
// A wave always rounds to nearest and keeps f16 and f64 subnormals. UnitFacts.flush_f32 says what it does
// with those of f32.

// Subnormals become zeros of the same sign.
Value flush_subnormals(Emitter *e, Value value);
// A zero of the value's sign where `condition` holds.
Value zero_where(Emitter *e, Value condition, Value value);
// Flushes a result. PTX asks whether it would be subnormal if it were rounded with no limit on the exponent,
// which `doubled`, the result for twice the exact value, tells. Not for f32 in a wave that flushes.
Value flush_result(Emitter *e, Value result, Value doubled);
// As flush_subnormals, for an operand of an operation that flushes its operands when the wave does.
Value flush_operand(Emitter *e, Value value);

typedef enum Arithmetic { FLOAT_ADD, FLOAT_MULTIPLY, FLOAT_FMA } Arithmetic;

typedef struct FloatMode {
    Rounding rounding;
    bool flush;    // operands and result
    bool may_fuse; // with a neighbour that may too
} FloatMode;

// One operation on two operands, or three for FLOAT_FMA, right in either mode of the wave.
Value float_arithmetic(Emitter *e, Arithmetic arithmetic, const Value *operands, FloatMode mode);
// Right in either mode of the wave, as is the next.
Value float_compare(Emitter *e, LLVMRealPredicate predicate, Value a, Value b, bool flush);
// -0 is less than +0. A NaN operand is ignored unless `propagate_nan`.
Value float_extreme(Emitter *e, Value a, Value b, bool is_max, bool propagate_nan, bool flush);

// ---- Rounding (rounding.c)

// Steps a result that was rounded to nearest to what `rounding` gives. `exact` and `rounded` must compare as
// the magnitudes of the exact result and of `nearest` do, or be unordered if there was no error.
Value redirect_rounding(Emitter *e, Value nearest, Value exact, Value rounded, Rounding rounding);
// From f64 to f32 or f16, or from f32 to f16.
Value narrow_float(Emitter *e, Value value, LLVMTypeRef element, Rounding rounding);
// The bits of an f32 with `increment` added and any NaN made canonical, ready to be truncated.
Value add_to_bits(Emitter *e, Value value, Value increment);
// The same, with the increment that rounds away the lowest `dropped` bits. Those are left as junk.
Value round_bits(Emitter *e, Value value, unsigned dropped, Rounding rounding);
// From f32 to the i16 of a bf16.
Value narrow_to_bfloat(Emitter *e, Value value, Rounding rounding);

// .satfinite for an f16, bf16 or tf32 result, as bits: an infinity becomes the greatest finite number.
Value keep_finite(Emitter *e, Value value, Type type);

typedef struct SmallFormat {
    Type type;
    unsigned exponent_bits, mantissa_bits;
    double limit; // larger magnitudes are clamped to it
    unsigned nan; // what NaN becomes
} SmallFormat;

// A scalar f32 as a format of 16 bits or fewer, in an i32. Rounds to nearest or, if `random` is not NULL, up
// in magnitude when adding its `random_bits` bits to the first dropped bits carries.
Value encode_small(Emitter *e, Value value, const SmallFormat *format, Value random, unsigned random_bits);

// Each half of `words`, an i32 or a vector of them, has a code of an 8-bit or smaller format from bit
// `position` on. Gives a vector of their values, as f16 (emit_convert_small.c).
Value decode_small(Emitter *e, Value words, unsigned position, Type small);

// ---- Conversion (emit_convert.c)

// A scalar as a 32-bit integer. It saturates, and NaN gives 0.
Value truncate_to_word(Emitter *e, Value value, bool is_signed);
