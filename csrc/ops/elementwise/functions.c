#include "ops/elementwise/functions.h"

#include "base/util.h"

#include <math.h>

typedef struct {
    lc_map_op op;
    lc_rule rule;
    int arity;
} definition;

#define OF_OP(NAME, name, inputs, rule, ...) {LC_MAP_##NAME, LC_RULE_##rule, inputs},
#define DERIVED(NAME, name, inputs, rule, op) {LC_MAP_##op, LC_RULE_##rule, inputs},
static const definition definitions[] = {LC_MAP_FUNCTIONS(OF_OP) LC_DERIVED_FUNCTIONS(DERIVED)};

int lc_function_arity(lc_function function) { return definitions[function].arity; }

// What will run, as the rules reshape it.
typedef struct {
    lc_map_op op;
    lc_dtype dtype;
    lc_input inputs[3];
    int count;
} call;

static lc_dtype promote_inputs(const lc_input *inputs, int count) {
    lc_dtype_set dtypes = 0;
    unsigned kinds = 0; // a bit for each kind of Lua value
    for (int i = 0; i < count; i++) {
        if (inputs[i].array) {
            dtypes |= 1U << inputs[i].array->dtype;
        } else {
            kinds |= 1U << inputs[i].scalar.kind;
        }
    }
    return lc_promote_weakly(dtypes, kinds);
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
        if (value->real == floor(value->real) && fabs(value->real) < 0x1p63) {
            *value = lc_integer((int64_t)value->real);
        }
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
    const lc_input *low = &self->inputs[1];
    const lc_input *high = &self->inputs[2];
    if (is_out_of_range(low, self->dtype) && low->scalar.integer < 0) {
        self->inputs[1] = self->inputs[0];
    }
    if (is_out_of_range(high, self->dtype) && high->scalar.integer >= 0) {
        self->op = LC_MAP_MAXIMUM;
        self->count = 2;
    }
}

// The Lua integer that has every bit of an integer or bool dtype set.
static lc_scalar all_ones(lc_dtype dtype) {
    const int digits = lc_dtypes[dtype].digits;
    if (lc_is_inexact(dtype) || lc_dtype_kind(dtype) == LC_SIGNED) return lc_integer(-1);
    return lc_integer((int64_t)(UINT64_MAX >> (64 - digits)));
}

// An integer that the arrays' dtype cannot hold is compared as an int64.
static void widen_comparison(call *self) {
    for (int i = 0; i < 2; i++) {
        if (is_out_of_range(&self->inputs[i], self->dtype)) self->dtype = LC_INT64;
    }
}

// The smallest float that holds each operand, which for int8 and uint8 is less than int16 needs.
static lc_dtype float_dtype(const call *self) {
    if (lc_is_inexact(self->dtype)) return self->dtype;
    const lc_array *a = self->inputs[0].array;
    const lc_array *b = self->inputs[1].array;
    const lc_dtype_set held = a && b ? 1U << a->dtype | 1U << b->dtype : 1U << self->dtype;
    return lc_promote_several(held | 1U << LC_FLOAT16);
}

// Reshapes a call whose dtype is its operands' promoted one.
static void apply_rule(call *self, lc_rule rule) {
    const lc_dtype dtype = self->dtype;
    const bool is_inexact = lc_is_inexact(dtype);
    const lc_input first = self->inputs[0];
    switch (rule) {
    case LC_RULE_RECIPROCAL:
        self->inputs[0] = (lc_input){.scalar = lc_integer(1)};
        self->inputs[self->count++] = first; // fall through
    case LC_RULE_FLOAT64: self->dtype = is_inexact ? dtype : LC_FLOAT64; break;
    case LC_RULE_FLOAT: self->dtype = float_dtype(self); break;
    case LC_RULE_NEXT:
        self->dtype = float_dtype(self);
        if (self->dtype == LC_FLOAT16) self->op = LC_MAP_NEXT_FLOAT16;
        if (self->dtype == LC_BFLOAT16) self->op = LC_MAP_NEXT_BFLOAT16;
        break;
    case LC_RULE_SQUARE:
        self->inputs[self->count++] = first;
        self->dtype = dtype == LC_BOOL ? LC_INT8 : dtype;
        break;
    case LC_RULE_LOGICAL:
        if (self->count == 1) self->inputs[self->count++] = (lc_input){.scalar = lc_integer(1)};
        self->dtype = LC_BOOL;
        break;
    case LC_RULE_PARTS: self->dtype = is_inexact ? lc_working_dtype(dtype) : LC_FLOAT64; break;
    case LC_RULE_SHIFT: bound_shift(self); // fall through
    case LC_RULE_INT8: self->dtype = dtype == LC_BOOL ? LC_INT8 : dtype; break;
    case LC_RULE_INVERT: self->inputs[self->count++] = (lc_input){.scalar = all_ones(dtype)}; break;
    case LC_RULE_COMPARE_SWAPPED:
        self->inputs[0] = self->inputs[1];
        self->inputs[1] = first; // fall through
    case LC_RULE_COMPARE: widen_comparison(self); break;
    case LC_RULE_COPY:
        if (!lc_is_complex(dtype) && !lc_map_accepts(self->op, dtype)) self->op = LC_MAP_COPY;
        break;
    case LC_RULE_CLIP: drop_idle_limits(self); break;
    case LC_RULE_NUMBERS:
    case LC_RULE_PLAIN: break;
    }
}

// x * x has the same value as x ^ 2, many times sooner.
static void square_by_multiplying(call *self) {
    const lc_input *power = &self->inputs[1];
    if (self->op != LC_MAP_POW || power->array) return;
    if (lc_scalar_real(power->scalar) != 2 || power->scalar.imaginary != 0) return;
    self->op = LC_MAP_MUL;
    self->inputs[1] = self->inputs[0];
}

// The failure of a call whose operation has no loop for its dtype.
static lc_status refuse_dtype(const call *self, lc_rule rule) {
    const char *name = lc_dtype_name(self->dtype);
    if (self->op == LC_MAP_COMPLEX) {
        return LC_FAIL(LC_INVALID, "the parts must be real, got %s", name);
    }
    if (rule == LC_RULE_FLOAT || rule == LC_RULE_NEXT) {
        return LC_FAIL(LC_INVALID, "want real numbers, got %s (take .real or cu.abs)", name);
    }
    if (lc_is_complex(self->dtype) && lc_map_ops[self->op].takes_floats) {
        return LC_FAIL(LC_INVALID, LC_UNORDERED, name);
    }
    return LC_FAIL(LC_INVALID, "want %s, got %s (convert with astype)",
                   self->dtype == LC_BOOL ? "numbers" : "integers or booleans", name);
}

// Finds the operation and the dtype that serve a function on these inputs.
static lc_status plan_call(call *self, lc_function function, const lc_input *inputs) {
    const definition *how = &definitions[function];
    const lc_map_traits *traits = &lc_map_ops[how->op];
    self->op = how->op;
    self->count = how->arity;
    for (int i = 0; i < LC_COUNT(self->inputs); i++) {
        self->inputs[i] = inputs[i < how->arity ? i : 0];
    }
    if (traits->takes_integers && !traits->takes_floats) floats_to_integers(self);
    const int conditions = traits->result == LC_RESULT_SELECT;
    self->dtype = promote_inputs(self->inputs + conditions, self->count - conditions);
    apply_rule(self, how->rule);
    square_by_multiplying(self);
    const bool wants_numbers = how->rule == LC_RULE_NUMBERS && self->dtype == LC_BOOL;
    const bool is_refused = wants_numbers || !lc_map_accepts(self->op, self->dtype);
    return is_refused ? refuse_dtype(self, how->rule) : LC_OK;
}

// Whether rounding a Lua number to a float dtype would change the operation's result by more than
// that dtype's own rounding of it does.
static bool is_spoilt_by(lc_dtype dtype, double value, lc_map_op op) {
    const bool counts_whole_times = op == LC_MAP_POW || op == LC_MAP_MOD || op == LC_MAP_IDIV;
    const bool suits_any_float = fabs(value) >= 0x1p-14 && fabs(value) <= 0x1p15;
    if (suits_any_float && !counts_whole_times) return false;
    lc_any_element stored = {0};
    if (!isfinite(value) || lc_scalar_store(dtype, &stored, lc_real(value)) != LC_OK) return false;
    const double rounded = lc_scalar_load(dtype, &stored).real;
    if (rounded == value) return false;
    if (rounded == 0 || isinf(rounded)) return true;
    if (counts_whole_times && value == floor(value)) return true; // an odd power may become even
    const bool scales = counts_whole_times || op == LC_MAP_MUL || op == LC_MAP_DIV;
    const double least_normal = dtype == LC_FLOAT16 ? 0x1p-14 : 0x1p-126;
    return scales && fabs(value) < least_normal;
}

// The same for an inexact dtype, and either part of a Lua value.
static bool is_too_narrow(lc_dtype dtype, lc_scalar value, lc_map_op op) {
    const lc_dtype part = lc_part_dtype(dtype);
    if (part == LC_FLOAT64) return false;
    if (value.imaginary != 0 && is_spoilt_by(part, value.imaginary, op)) return true;
    return is_spoilt_by(part, lc_scalar_real(value), op);
}

// The dtype to compute in: the operands' own, or a wider one that holds the call's Lua numbers.
static lc_dtype computing_dtype(const call *self) {
    lc_dtype dtype = self->dtype;
    for (int i = 0; lc_is_inexact(dtype) && i < self->count; i++) {
        const lc_input *input = &self->inputs[i];
        while (!input->array && is_too_narrow(dtype, input->scalar, self->op)) {
            dtype = lc_is_half(dtype) ? lc_working_dtype(dtype) : lc_dtypes[dtype].accumulator;
        }
    }
    return dtype;
}

// In a comparison with a uint64 array, the signed one: float64 would round them both.
static const lc_array *signed_against_uint64(const call *self) {
    if (self->count != 2 || lc_map_ops[self->op].result != LC_RESULT_TEST) return NULL;
    const lc_array *a = self->inputs[0].array;
    const lc_array *b = self->inputs[1].array;
    if (!a || !b) return NULL;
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

// A map's own conversion to bool serves only when the CPU runs it alone: elsewhere it narrows.
static lc_status apply_to_bools(lc_context *context, const call *self, const lc_array *out) {
    lc_input inputs[] = {self->inputs[0], self->inputs[1]};
    if (out->device == LC_CPU && !context->defers) {
        return lc_map_into(context, self->op, LC_BOOL, inputs, 2, out);
    }
    LC_TEMPORARY(first);
    LC_TEMPORARY(second);
    if (inputs[0].array) LC_TRY(lc_as_dtype(context, &inputs[0].array, LC_BOOL, &first));
    if (inputs[1].array) LC_TRY(lc_as_dtype(context, &inputs[1].array, LC_BOOL, &second));
    return lc_map_into(context, self->op, LC_BOOL, inputs, 2, out);
}

// Whether it asks of whole numbers what only a float can be.
static bool has_foregone_answer(const call *self) {
    const bool asks =
        self->op == LC_MAP_ISNAN || self->op == LC_MAP_ISINF || self->op == LC_MAP_ISFINITE;
    return asks && self->inputs[0].array && !lc_is_inexact(self->inputs[0].array->dtype);
}

lc_status lc_apply(lc_context *context, lc_function function, const lc_input *inputs,
                   lc_array *out) {
    call self;
    LC_TRY(plan_call(&self, function, inputs));
    lc_shape shape;
    lc_device device = LC_CPU;
    LC_TRY(lc_find_extent(self.inputs, self.count, out, &shape, &device));
    const lc_dtype result = lc_map_result_dtype(self.op, self.dtype);
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(result, device)));

    if (has_foregone_answer(&self)) {
        return lc_fill(context, out, lc_integer(self.op == LC_MAP_ISFINITE));
    }
    const lc_rule rule = definitions[function].rule;
    if (rule == LC_RULE_LOGICAL) return apply_to_bools(context, &self, out);
    const lc_array *has_sign = signed_against_uint64(&self);
    if (has_sign) return compare_across_signs(context, &self, has_sign, out);
    LC_TEMPORARY(condition);
    if (lc_map_ops[self.op].result == LC_RESULT_SELECT && self.inputs[0].array) {
        LC_TRY(lc_as_dtype(context, &self.inputs[0].array, LC_BOOL, &condition));
    }
    const lc_dtype dtype = rule == LC_RULE_NEXT ? self.dtype : computing_dtype(&self);
    return lc_map_into(context, self.op, dtype, self.inputs, self.count, out);
}

lc_status lc_apply_to_scalars(lc_function function, const lc_input *inputs, lc_scalar *value) {
    call self;
    LC_TRY(plan_call(&self, function, inputs));
    return lc_map_scalars(self.op, self.dtype, self.inputs, self.count, value);
}

lc_status lc_function_dtype(lc_function function, lc_dtype dtype, lc_dtype *result) {
    const lc_array model = {.dtype = dtype};
    const lc_input inputs[] = {{.array = &model}, {.array = &model}, {.array = &model}};
    call self;
    LC_TRY(plan_call(&self, function, inputs));
    *result = lc_map_result_dtype(self.op, self.dtype);
    return LC_OK;
}
