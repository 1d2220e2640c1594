// The elementwise functions as users know them: NumPy's promotion and broadcasting, and Lua's
// meaning where the two differ, over the operations of portable.h.
#pragma once

#include "ops/elementwise/map.h"

// How a function comes to the dtype that it computes in, from its operands' promoted one.
typedef enum {
    LC_RULE_PLAIN,
    LC_RULE_NUMBERS, // bool is refused
    LC_RULE_INT8,    // bool becomes int8
    LC_RULE_FLOAT,   // integers become the smallest float that holds them
    LC_RULE_FLOAT64, // integers become float64
    LC_RULE_PARTS,   // the same, and 16-bit floats become float32
    LC_RULE_COPY,    // a real dtype with no loop is copied
    LC_RULE_SHIFT,
    LC_RULE_INVERT,
    LC_RULE_COMPARE,
    LC_RULE_COMPARE_SWAPPED,
    LC_RULE_CLIP,
    LC_RULE_NEXT, // as FLOAT, but each 16-bit float has an operation of its own
    LC_RULE_SQUARE,
    LC_RULE_RECIPROCAL,
    LC_RULE_LOGICAL, // all becomes bool
} lc_rule;

// X(NAME, name, inputs, rule, op): the functions that another's operation serves.
#define LC_DERIVED_FUNCTIONS(X) \
    X(GT, "gt", 2, COMPARE_SWAPPED, LT) \
    X(GE, "ge", 2, COMPARE_SWAPPED, LE) \
    X(NOT, "bnot", 1, INVERT, XOR) \
    X(POSITIVE, "positive", 1, NUMBERS, COPY) \
    X(SQUARE, "square", 1, SQUARE, MUL) \
    X(RECIPROCAL, "reciprocal", 1, RECIPROCAL, DIV) \
    X(LOGICAL_AND, "logical_and", 2, LOGICAL, AND) \
    X(LOGICAL_OR, "logical_or", 2, LOGICAL, OR) \
    X(LOGICAL_XOR, "logical_xor", 2, LOGICAL, XOR) \
    X(LOGICAL_NOT, "logical_not", 1, LOGICAL, XOR)

#define LC_FUNCTION_CONSTANT(NAME, ...) LC_FUNCTION_##NAME,
typedef enum {
    LC_MAP_FUNCTIONS(LC_FUNCTION_CONSTANT) LC_DERIVED_FUNCTIONS(LC_FUNCTION_CONSTANT)
} lc_function;

// Whether a Lua number that meets float32 in + - * or / is simply rounded to it, as one from a
// float64 with its value would be.
static inline bool lc_suits_float32(double number) {
    return number == 0 || (fabs(number) >= 0x1p-126 && fabs(number) <= 0x1p53);
}

// The dtype that arrays of some dtypes and Lua values of some kinds, a bit for each, promote to.
// Lua values are weak: they lift the arrays' dtype only to another kind, never to more bits.
static inline lc_dtype lc_promote_weakly(lc_dtype_set dtypes, unsigned kinds) {
    const lc_dtype dtype = lc_promote_all(dtypes);
    if (kinds >> LC_COMPLEX & 1) {
        return lc_is_inexact(dtype) ? lc_promote(dtype, LC_COMPLEX64) : LC_COMPLEX128;
    }
    if (kinds >> LC_FLOAT & 1 && !lc_is_inexact(dtype)) return LC_FLOAT64;
    return kinds >> LC_SIGNED & 1 && dtype == LC_BOOL ? LC_INT64 : dtype;
}

int lc_function_arity(lc_function function);

// Both take as many `inputs` as the function's arity.
lc_status lc_apply(lc_context *context, lc_function function, const lc_input *inputs,
                   lc_array *out);
// For inputs that are all Lua values.
lc_status lc_apply_to_scalars(lc_function function, const lc_input *inputs, lc_scalar *value);
// What it gives for arrays of one dtype, or why it refuses them.
lc_status lc_function_dtype(lc_function function, lc_dtype dtype, lc_dtype *result);
