#include "core/elementwise.h"

#include "core/util.h"

#include <math.h>

const lc_function lc_functions[] = {
    {"add", "__add", LC_MAP_ADD, LC_RULE_PLAIN},
    {"sub", "__sub", LC_MAP_SUB, LC_RULE_PLAIN},
    {"mul", "__mul", LC_MAP_MUL, LC_RULE_PLAIN},
    {"div", "__div", LC_MAP_DIV, LC_RULE_TO_FLOAT64},
    {"idiv", "__idiv", LC_MAP_IDIV, LC_RULE_NOT_BOOL},
    {"mod", "__mod", LC_MAP_MOD, LC_RULE_NOT_BOOL},
    {"pow", "__pow", LC_MAP_POW, LC_RULE_TO_FLOAT64},
    {"neg", "__unm", LC_MAP_NEG, LC_RULE_PLAIN},
    {"band", "__band", LC_MAP_AND, LC_RULE_PLAIN},
    {"bor", "__bor", LC_MAP_OR, LC_RULE_PLAIN},
    {"bxor", "__bxor", LC_MAP_XOR, LC_RULE_PLAIN},
    {"bnot", "__bnot", LC_MAP_XOR, LC_RULE_INVERT},
    {"shl", "__shl", LC_MAP_SHL, LC_RULE_SHIFT},
    {"shr", "__shr", LC_MAP_SHR, LC_RULE_SHIFT},
    {"eq", NULL, LC_MAP_EQ, LC_RULE_COMPARE},
    {"ne", NULL, LC_MAP_NE, LC_RULE_COMPARE},
    {"lt", NULL, LC_MAP_LT, LC_RULE_COMPARE},
    {"le", NULL, LC_MAP_LE, LC_RULE_COMPARE},
    {"gt", NULL, LC_MAP_LT, LC_RULE_COMPARE_SWAPPED},
    {"ge", NULL, LC_MAP_LE, LC_RULE_COMPARE_SWAPPED},
    {"where", NULL, LC_MAP_WHERE, LC_RULE_PLAIN},
    {"minimum", NULL, LC_MAP_MINIMUM, LC_RULE_PLAIN},
    {"maximum", NULL, LC_MAP_MAXIMUM, LC_RULE_PLAIN},
    {"clip", NULL, LC_MAP_CLIP, LC_RULE_CLIP},
    {"abs", NULL, LC_MAP_ABS, LC_RULE_PLAIN},
    {"sqrt", NULL, LC_MAP_SQRT, LC_RULE_TO_FLOAT},
    {"exp", NULL, LC_MAP_EXP, LC_RULE_TO_FLOAT},
    {"log", NULL, LC_MAP_LOG, LC_RULE_TO_FLOAT},
    {"log1p", NULL, LC_MAP_LOG1P, LC_RULE_TO_FLOAT},
    {"sin", NULL, LC_MAP_SIN, LC_RULE_TO_FLOAT},
    {"cos", NULL, LC_MAP_COS, LC_RULE_TO_FLOAT},
    {"tan", NULL, LC_MAP_TAN, LC_RULE_TO_FLOAT},
    {"tanh", NULL, LC_MAP_TANH, LC_RULE_TO_FLOAT},
    {"floor", NULL, LC_MAP_FLOOR, LC_RULE_ROUND},
    {"ceil", NULL, LC_MAP_CEIL, LC_RULE_ROUND},
    {"round", NULL, LC_MAP_ROUND, LC_RULE_ROUND},
    {"isnan", NULL, LC_MAP_ISNAN, LC_RULE_TO_FLOAT},
    {"isfinite", NULL, LC_MAP_ISFINITE, LC_RULE_TO_FLOAT},
    {0},
};

int lc_function_arity(const lc_function *function) {
    return function->rule == LC_RULE_INVERT ? 1 : lc_map_ops[function->op].inputs;
}

// What will run, as the rules reshape it.
typedef struct {
    lc_map_op op;
    lc_dtype dtype;
    lc_input inputs[3];
    int count;
} call;

// Lua values are weak: they lift the arrays' dtype only to another kind, never to more bits.
static lc_dtype promote_inputs(const lc_input *inputs, int count) {
    lc_dtype dtype = LC_BOOL;
    bool has_integer = false, has_float = false;
    for (int i = 0; i < count; i++) {
        if (inputs[i].array) {
            dtype = lc_promote(dtype, inputs[i].array->dtype);
        } else {
            has_integer |= inputs[i].scalar.kind == LC_SIGNED;
            has_float |= inputs[i].scalar.kind == LC_FLOAT;
        }
    }
    if (has_float && !lc_is_float(dtype)) return LC_FLOAT64;
    return has_integer && dtype == LC_BOOL ? LC_INT64 : dtype;
}

static bool is_lua_integer(const lc_input *input) {
    return !input->array && input->scalar.kind == LC_SIGNED;
}

static bool is_out_of_range(const lc_input *input, lc_dtype dtype) {
    return is_lua_integer(input) && !lc_integer_fits(input->scalar.integer, dtype);
}

// As in Lua, a bitwise operator takes a float that has an integer's value.
static void floats_to_integers(call *self) {
    for (int i = 0; i < self->count; i++) {
        lc_scalar *value = &self->inputs[i].scalar;
        if (self->inputs[i].array || value->kind != LC_FLOAT) continue;
        if (value->real == floor(value->real) && fabs(value->real) < 0x1p63)
            *value = lc_integer((int64_t)value->real);
    }
}

// A count given as a number need not fit the dtype.
static void bound_shift(call *self) {
    if (!is_lua_integer(&self->inputs[1])) return;
    int64_t *count = &self->inputs[1].scalar.integer;
    if (*count < 0) self->op = self->op == LC_MAP_SHL ? LC_MAP_SHR : LC_MAP_SHL;
    *count = llabs(lc_max(lc_min(*count, 64), -64));
}

// A limit beyond the dtype's range limits nothing.
static void drop_idle_limits(call *self) {
    for (int i = 1; i <= 2; i++) {
        const lc_input *limit = &self->inputs[i];
        if (is_out_of_range(limit, self->dtype) && (limit->scalar.integer < 0) == (i == 1)) {
            if (i == 1) self->inputs[1] = self->inputs[0];
            if (i == 2) self->op = LC_MAP_MAXIMUM, self->count = 2;
        }
    }
}

static void apply_rule(call *self, lc_rule rule) {
    const lc_dtype dtype = self->dtype;
    const lc_input first = self->inputs[0];
    switch (rule) {
    case LC_RULE_TO_FLOAT64: self->dtype = lc_is_float(dtype) ? dtype : LC_FLOAT64; break;
    case LC_RULE_TO_FLOAT:
        self->dtype = lc_is_float(dtype) ? dtype : lc_promote(dtype, LC_FLOAT16);
        break;
    case LC_RULE_SHIFT: bound_shift(self); // fall through
    case LC_RULE_NOT_BOOL: self->dtype = dtype == LC_BOOL ? LC_INT8 : dtype; break;
    case LC_RULE_INVERT: {
        const bool all_bits = lc_dtype_kind(dtype) == LC_SIGNED || lc_dtype_size(dtype) == 8;
        const int64_t ones = dtype == LC_BOOL ? 1
                             : all_bits       ? -1
                                              : ((int64_t)1 << 8 * lc_dtype_size(dtype)) - 1;
        self->inputs[self->count++] = (lc_input){.scalar = lc_integer(ones)};
        break;
    }
    case LC_RULE_COMPARE_SWAPPED:
        self->inputs[0] = self->inputs[1], self->inputs[1] = first; // fall through
    case LC_RULE_COMPARE:
        if (is_out_of_range(&self->inputs[0], dtype) || is_out_of_range(&self->inputs[1], dtype))
            self->dtype = LC_INT64;
        break;
    case LC_RULE_ROUND: self->op = lc_is_float(dtype) ? self->op : LC_MAP_COPY; break;
    case LC_RULE_CLIP: drop_idle_limits(self); break;
    case LC_RULE_PLAIN: break;
    }
    // The same value as pow's, many times sooner.
    if (self->op == LC_MAP_POW && !self->inputs[1].array &&
        lc_scalar_real(self->inputs[1].scalar) == 2) {
        self->op = LC_MAP_MUL;
        self->inputs[1] = first;
    }
}

// Whether rounding a Lua number to a float dtype would change the operation's result by more than
// that dtype's own rounding of it does.
static bool is_spoilt_by(lc_dtype dtype, lc_scalar scalar, lc_map_op op) {
    const double value = lc_scalar_real(scalar);
    const bool counts_whole_times = op == LC_MAP_POW || op == LC_MAP_MOD || op == LC_MAP_IDIV;
    const bool suits_any_float = fabs(value) >= 0x1p-14 && fabs(value) <= 0x1p15;
    if (suits_any_float && !counts_whole_times) return false;
    uint64_t stored = 0;
    if (!isfinite(value) || lc_scalar_store(dtype, &stored, scalar) != LC_OK) return false;
    const double rounded = lc_scalar_load(dtype, &stored).real;
    if (rounded == value) return false;
    if (rounded == 0 || isinf(rounded)) return true;
    if (counts_whole_times && value == floor(value)) return true; // an odd power may become even
    const bool scales = counts_whole_times || op == LC_MAP_MUL || op == LC_MAP_DIV;
    const double least_normal = dtype == LC_FLOAT16 ? 0x1p-14 : 0x1p-126;
    return scales && fabs(value) < least_normal;
}

// The dtype to compute in: the result's own, or a wider one that holds the call's Lua numbers.
static lc_dtype working_dtype(const call *self) {
    lc_dtype dtype = self->dtype;
    for (int i = 0; lc_is_float(dtype) && i < self->count; i++) {
        const lc_input *input = &self->inputs[i];
        while (!input->array && dtype != LC_FLOAT64 &&
               is_spoilt_by(dtype, input->scalar, self->op)) {
            dtype = dtype == LC_FLOAT32 ? LC_FLOAT64 : LC_FLOAT32;
        }
    }
    return dtype;
}

// The shape and device of the result; with only numbers as inputs, those of `out`.
static lc_status find_extent(const call *self, const lc_array *out, lc_shape *shape,
                             lc_device *device) {
    const lc_array *first = NULL;
    shape->ndim = 0;
    *device = out->buffer ? out->device : LC_CPU;
    for (int i = 0; i < self->count; i++) {
        const lc_array *array = self->inputs[i].array;
        if (!array) continue;
        if (!first) first = array, *shape = array->shape, *device = array->device;
        LC_TRY(lc_check_same_device(first, array));
        if (lc_shape_equal(shape, &array->shape) || lc_shape_broadcast(shape, &array->shape))
            continue;
        return LC_FAIL(LC_INVALID, "shapes %s and %s do not broadcast", LC_SHAPE_TEXT(shape),
                       LC_SHAPE_TEXT(&array->shape));
    }
    return LC_OK;
}

// In a comparison with a uint64 array, the signed one: float64 would round them both.
static const lc_array *signed_against_uint64(const call *self) {
    const lc_array *a = self->inputs[0].array, *b = self->inputs[1].array;
    if (self->count != 2 || lc_map_ops[self->op].result != LC_RESULT_TEST || !a || !b) return NULL;
    if (a->dtype == LC_UINT64 && lc_dtype_kind(b->dtype) == LC_SIGNED) return b;
    return b->dtype == LC_UINT64 && lc_dtype_kind(a->dtype) == LC_SIGNED ? a : NULL;
}

// Compares as uint64, and then corrects the places where the signed side is negative.
static lc_status compare_across_signs(lc_context *context, const call *self,
                                      const lc_array *has_sign, const lc_array *out) {
    LC_TEMPORARY(negative);
    LC_TEMPORARY(as_unsigned);

    LC_TRY(
        lc_result_prepare(context, &negative, &has_sign->shape, lc_placed(LC_BOOL, out->device)));
    LC_TRY(lc_result_prepare(context, &as_unsigned, &out->shape, lc_placed(LC_BOOL, out->device)));
    const lc_input below_zero[] = {{.array = has_sign}, {.scalar = lc_integer(0)}};
    LC_TRY(lc_map_into(context, LC_MAP_LT, has_sign->dtype, below_zero, 2, &negative));
    LC_TRY(lc_map_into(context, self->op, LC_UINT64, self->inputs, 2, &as_unsigned));
    const bool if_negative =
        self->op == LC_MAP_NE || (self->op != LC_MAP_EQ && has_sign == self->inputs[0].array);
    const lc_input choice[] = {
        {.array = &negative}, {.scalar = lc_integer(if_negative)}, {.array = &as_unsigned}};
    return lc_map_into(context, LC_MAP_WHERE, LC_BOOL, choice, 3, out);
}

lc_status lc_apply(lc_context *context, const lc_function *function, const lc_input *inputs,
                   lc_array *out) {
    call self = {.op = function->op, .count = lc_function_arity(function)};
    for (int i = 0; i < self.count; i++) self.inputs[i] = inputs[i];
    const lc_map_traits *traits = &lc_map_ops[self.op];
    const int first_value = traits->result == LC_RESULT_SELECT;
    if (traits->domain == LC_DOMAIN_INTEGERS) floats_to_integers(&self);
    self.dtype = promote_inputs(self.inputs + first_value, self.count - first_value);
    apply_rule(&self, function->rule);
    if (!lc_map_accepts(self.op, self.dtype)) {
        return LC_FAIL(LC_INVALID, "want %s, got %s (convert with astype)",
                       self.dtype == LC_BOOL ? "numbers" : "integers or booleans",
                       lc_dtype_name(self.dtype));
    }
    lc_shape shape;
    lc_device device = LC_CPU;
    LC_TRY(find_extent(&self, out, &shape, &device));
    const lc_dtype result = traits->result == LC_RESULT_TEST ? LC_BOOL : self.dtype;
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(result, device)));

    const lc_array *has_sign = signed_against_uint64(&self);
    if (has_sign) return compare_across_signs(context, &self, has_sign, out);
    LC_TEMPORARY(condition);
    if (first_value && self.inputs[0].array)
        LC_TRY(lc_as_dtype(context, &self.inputs[0].array, LC_BOOL, &condition));
    return lc_map_into(context, self.op, working_dtype(&self), self.inputs, self.count, out);
}
