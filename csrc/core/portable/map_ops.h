// The elementwise operations. Both backends build their loops from this table.
//
// X(NAME, name, inputs, result, domain, integer expression, float expression)
//   result   SAME: the operands' dtype. TEST: bool. SELECT: as SAME, but the first input is bool.
//   domain   the dtypes with a loop: ANY, NUMBERS (not bool), INTEGERS (with bool) or FLOATS.
// The inputs are x, y and z, of type T. U is an unsigned type at least as wide as T and int, in
// which arithmetic wraps. 16-bit floats compute as float, and bools as 0 and 1.
#pragma once

#include "core/portable/base.h"

#define LC_MAP_OPS(X) X(COPY, "copy", 1, SAME, ANY, x, x)

#define LC_MAP_CONSTANT(NAME, ...) LC_MAP_##NAME,
typedef enum { LC_MAP_OPS(LC_MAP_CONSTANT) LC_MAP_OP_COUNT } lc_map_op;

typedef enum { LC_RESULT_SAME, LC_RESULT_TEST, LC_RESULT_SELECT } lc_map_result;
