// The operands of an operation, and of its job.
#pragma once

#include "array/layout.h"
#include "array/scalar.h"

// An array, or a Lua value when `array` is NULL.
typedef struct {
    const lc_array *array;
    lc_scalar scalar;
} lc_input;

// Where the elements that a layout steps through start.
typedef struct {
    char *data; // NULL for a constant
    lc_dtype dtype;
    lc_any_element constant; // of `dtype`
} lc_operand;

static inline lc_operand lc_operand_of(const lc_array *array) {
    return (lc_operand){.data = array->data, .dtype = array->dtype};
}

// The bytes of an element; 0 for a constant, which is not in memory.
static inline double lc_operand_bytes(const lc_operand *operand) {
    return operand->data ? (double)lc_dtype_size(operand->dtype) : 0;
}
