// The elementwise functions as users know them: NumPy's promotion and broadcasting, and Lua's
// meaning where the two differ, over the loops of portable/map_ops.h.
#pragma once

#include "core/ops.h"

// How a function comes to the dtype that it computes in, from its operands' promoted one.
typedef enum {
    LC_RULE_PLAIN,
    LC_RULE_TO_FLOAT64, // integers become float64
    LC_RULE_TO_FLOAT,   // integers become the smallest float that holds them
    LC_RULE_NOT_BOOL,   // bool becomes int8
    LC_RULE_SHIFT,
    LC_RULE_INVERT,
    LC_RULE_COMPARE,
    LC_RULE_COMPARE_SWAPPED,
    LC_RULE_ROUND, // integers stay as they are
    LC_RULE_CLIP,
} lc_rule;

typedef struct {
    const char *name, *metamethod;
    lc_map_op op;
    lc_rule rule;
} lc_function;

// It ends with a NULL name.
extern const lc_function lc_functions[];

int lc_function_arity(const lc_function *function);

// There are as many `inputs` as the function's arity.
lc_status lc_apply(lc_context *context, const lc_function *function, const lc_input *inputs,
                   lc_array *out);
