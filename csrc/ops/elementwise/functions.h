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
} lc_rule;

// X(NAME, name, inputs, rule, op): the functions that another's operation serves.
#define LC_DERIVED_FUNCTIONS(X) \
    X(GT, "gt", 2, COMPARE_SWAPPED, LT) \
    X(GE, "ge", 2, COMPARE_SWAPPED, LE) \
    X(NOT, "bnot", 1, INVERT, XOR)

#define LC_FUNCTION_CONSTANT(NAME, ...) LC_FUNCTION_##NAME,
typedef enum {
    LC_MAP_FUNCTIONS(LC_FUNCTION_CONSTANT) LC_DERIVED_FUNCTIONS(LC_FUNCTION_CONSTANT)
} lc_function;

// Whether a Lua number that meets float32 in + - * or / is simply rounded to it, as one from a
// float64 with its value would be.
static inline bool lc_suits_float32(double number) {
    return number == 0 || (fabs(number) >= 0x1p-126 && fabs(number) <= 0x1p53);
}

int lc_function_arity(lc_function function);

// Both take as many `inputs` as the function's arity.
lc_status lc_apply(lc_context *context, lc_function function, const lc_input *inputs,
                   lc_array *out);
// For inputs that are all Lua values.
lc_status lc_apply_to_scalars(lc_function function, const lc_input *inputs, lc_scalar *value);
// What it gives for arrays of one dtype, or why it refuses them.
lc_status lc_function_dtype(lc_function function, lc_dtype dtype, lc_dtype *result);
