#include "ops/reduce/statistics.h"

#include "array/view.h"
#include "ops/compile/tape.h"
#include "ops/elementwise/map.h"

#include <math.h>

typedef enum { AS_INPUT, AS_WIDE, AS_MEAN, AS_SIZE, AS_INDEX, AS_COUNT, AS_BOOL } result_rule;

typedef struct recipe {
    lc_reduce_op op;
    lc_finish finish;
    result_rule result;
    const struct recipe *first; // another reduction of the same elements, whose result it takes
} recipe;

static const recipe least = {LC_REDUCE_MIN, .result = AS_INPUT};
static const recipe greatest = {LC_REDUCE_MAX, .result = AS_INPUT};
static const recipe mean_gap = {LC_REDUCE_GAPS, LC_FINISH_MEAN, .result = AS_MEAN};

static const recipe recipes[] = {
    [LC_STATISTIC_SUM] = {LC_REDUCE_SUM, .result = AS_WIDE},
    [LC_STATISTIC_PROD] = {LC_REDUCE_PROD, .result = AS_WIDE},
    [LC_STATISTIC_MEAN] = {LC_REDUCE_MEAN, LC_FINISH_MEAN, .result = AS_MEAN},
    [LC_STATISTIC_VAR] = {LC_REDUCE_DEVIATION, LC_FINISH_MEAN_SQUARE, AS_SIZE, &mean_gap},
    [LC_STATISTIC_STD] = {LC_REDUCE_DEVIATION, LC_FINISH_ROOT, AS_SIZE, &mean_gap},
    [LC_STATISTIC_MIN] = {LC_REDUCE_MIN, .result = AS_INPUT},
    [LC_STATISTIC_MAX] = {LC_REDUCE_MAX, .result = AS_INPUT},
    [LC_STATISTIC_ARGMIN] = {LC_REDUCE_FIND, LC_FINISH_KEEP, AS_INDEX, &least},
    [LC_STATISTIC_ARGMAX] = {LC_REDUCE_FIND, LC_FINISH_KEEP, AS_INDEX, &greatest},
    [LC_STATISTIC_ANY] = {LC_REDUCE_NONZERO, .result = AS_BOOL},
    [LC_STATISTIC_ALL] = {LC_REDUCE_ZERO, LC_FINISH_IS_ZERO, .result = AS_BOOL},
    [LC_STATISTIC_COUNT_NONZERO] = {LC_REDUCE_NONZERO, .result = AS_COUNT},
    [LC_STATISTIC_NORM] = {LC_REDUCE_SQUARES, LC_FINISH_ROOT, .result = AS_SIZE},
};

static lc_dtype result_dtype(result_rule rule, lc_dtype input) {
    if (rule == AS_INDEX || rule == AS_COUNT) return LC_INT64;
    if (rule == AS_BOOL) return LC_BOOL;
    if (lc_is_inexact(input)) return rule == AS_SIZE ? lc_part_dtype(input) : input;
    if (rule == AS_INPUT) return input;
    if (rule != AS_WIDE) return LC_FLOAT64;
    return lc_dtype_kind(input) == LC_UNSIGNED ? LC_UINT64 : LC_INT64;
}

// Gives a bit for each axis to reduce.
static lc_status resolve_axes(const lc_statistic_request *request, const lc_array *array,
                              unsigned *axes) {
    *axes = request->axes ? 0 : lc_all_axes(array);
    for (int i = 0; request->axes && i < request->axes->ndim; i++) {
        int position = 0;
        LC_TRY(lc_resolve_axis(request->axes->extents[i], array->shape.ndim, &position));
        if (*axes >> position & 1) {
            return LC_FAIL(LC_INVALID, "axis %d is given twice", position + 1);
        }
        *axes |= 1U << position;
    }
    if (request->axes && request->axes->ndim != 1 &&
        recipes[request->statistic].result == AS_INDEX) {
        return LC_FAIL(LC_INVALID, "want one axis, got %s", LC_SHAPE_TEXT(request->axes));
    }
    return LC_OK;
}

static lc_shape result_shape(const lc_array *array, unsigned axes, bool keep_dimensions) {
    lc_shape shape = {0};
    for (int axis = 0; axis < array->shape.ndim; axis++) {
        if (!(axes >> axis & 1)) {
            shape.extents[shape.ndim++] = array->shape.extents[axis];
        } else if (keep_dimensions) {
            shape.extents[shape.ndim++] = 1;
        }
    }
    return shape;
}

// With `keep_dimensions`, `out` has an extent of 1 for each reduced axis.
static lc_status reduce_to_array(lc_context *context, const lc_reduction *reduction,
                                 bool keep_dimensions, const lc_array *out) {
    lc_array kept = *out;
    for (int axis = kept.shape.ndim - 1; keep_dimensions && axis >= 0; axis--) {
        if (reduction->axes >> axis & 1) lc_drop_axis(&kept, axis);
    }
    return lc_reduce_over(context, reduction, &kept);
}

// The recipe's own reduction, with no axes yet.
static lc_reduction follow(const recipe *how, const lc_array *array) {
    const bool is_scaled = how->result == AS_MEAN || how->result == AS_SIZE;
    return (lc_reduction){.op = how->op,
                          .x = array,
                          .finish = how->finish,
                          .q = 1,
                          .may_need_rescue =
                              is_scaled && lc_part_dtype(array->dtype) == LC_FLOAT64};
}

// Gives `first` the array's shape, with each element's group's value in its place.
static lc_status compute_first(lc_context *context, const recipe *how, const lc_reduction *second,
                               double count, lc_array *first) {
    const lc_array *array = second->x;
    lc_reduction reduction = follow(how, array);
    reduction.axes = second->axes;
    reduction.p = 2 * count; // a whole mean gap could overflow
    const lc_shape shape = result_shape(array, second->axes, true);
    const lc_dtype dtype =
        how->result == AS_MEAN ? lc_total_dtype(how->op, array->dtype) : array->dtype;
    LC_TRY(lc_result_prepare(context, first, &shape, lc_placed(dtype, array->device)));
    LC_TRY(reduce_to_array(context, &reduction, true, first));
    return lc_view_broadcast(first, &array->shape);
}

// Whether the position of an extreme can be found with it, as only the CPU's own driver does.
static bool finds_in_one_pass(const lc_context *context, const lc_array *array) {
    return array->device == LC_CPU && !context->defers && !lc_is_deferred(array);
}

// Whether var or std can do with the sums of the gaps and of their squares, which a fused kernel
// takes in one pass. Their difference loses at most as many bits as the count has, which float64
// can spare for narrower floats.
static bool takes_one_pass(const lc_context *context, const lc_reduction *reduction, double count) {
    enum { FEWEST = 1 << 10, MOST = 1 << 22 }; // a shorter row is read again from the cache
    const lc_dtype dtype = reduction->x->dtype;
    return context->defers && reduction->op == LC_REDUCE_DEVIATION && lc_is_float(dtype) &&
           dtype != LC_FLOAT64 && count >= FEWEST && count <= MOST;
}

static lc_status apply(lc_context *context, lc_map_op op, const lc_array *x, lc_input y,
                       const lc_array *out) {
    return lc_map_into(context, op, LC_FLOAT64, (lc_input[]){{.array = x}, y},
                       lc_map_ops[op].inputs, out);
}

// `half_gaps` has half of each result's mean gap, broadcast.
static lc_status spread_in_one_pass(lc_context *context, const lc_reduction *reduction,
                                    double count, const lc_array *half_gaps, const lc_array *out) {
    const lc_shape shape = result_shape(reduction->x, reduction->axes, true);
    const lc_placement placement = lc_placed(LC_FLOAT64, out->device);
    LC_TEMPORARY(zero);
    LC_TEMPORARY(total);
    LC_TEMPORARY(excess);
    LC_TRY(lc_result_prepare(context, &zero, &(lc_shape){0}, placement));
    LC_TRY(lc_result_prepare(context, &total, &shape, placement));
    LC_TRY(lc_result_prepare(context, &excess, &shape, placement));
    LC_TRY(lc_fill(context, &zero, lc_real(0)));
    LC_TRY(lc_view_broadcast(&zero, &reduction->x->shape));
    const lc_reduction squares = {LC_REDUCE_DEVIATION, reduction->x, &zero, reduction->axes,
                                  .q = 1};
    LC_TRY(reduce_to_array(context, &squares, true, &total));
    lc_array half_gap = *half_gaps;
    half_gap.shape = shape;
    LC_TRY(apply(context, LC_MAP_MUL, &half_gap, (lc_input){.array = &half_gap}, &excess));
    LC_TRY(apply(context, LC_MAP_MUL, &excess, (lc_input){.scalar = lc_real(4 * count)}, &excess));
    LC_TRY(apply(context, LC_MAP_SUB, &total, (lc_input){.array = &excess}, &total));
    LC_TRY(apply(context, LC_MAP_MAXIMUM, &total, (lc_input){.scalar = lc_real(0)}, &total));
    LC_TRY(apply(context, LC_MAP_DIV, &total, (lc_input){.scalar = lc_real(reduction->p)}, &total));
    if (reduction->finish == LC_FINISH_ROOT) {
        LC_TRY(apply(context, LC_MAP_SQRT, &total, (lc_input){0}, &total));
    }
    lc_array_set_row_major(&total, &out->shape);
    return lc_assign(context, out, &total);
}

lc_status lc_compute_statistic(lc_context *context, const lc_statistic_request *request,
                               const lc_array *array, lc_array *out, lc_scalar *value) {
    const recipe *how = &recipes[request->statistic];
    if (!lc_reduce_accepts(how->op, array->dtype)) {
        return LC_FAIL(LC_INVALID, LC_UNORDERED, lc_dtype_name(array->dtype));
    }
    lc_reduction reduction = follow(how, array);
    LC_TRY(resolve_axes(request, array, &reduction.axes));
    double count = 1;
    for (int axis = 0; axis < array->shape.ndim; axis++) {
        if (reduction.axes >> axis & 1) count *= (double)array->shape.extents[axis];
    }
    if (count == 0 && (how->result == AS_INPUT || how->result == AS_INDEX)) {
        return LC_FAIL(LC_INVALID, "there is nothing to choose from: shape %s is empty there",
                       LC_SHAPE_TEXT(&array->shape));
    }
    reduction.p = how->op == LC_REDUCE_SQUARES ? 1 : fmax(count - request->ddof, 0);
    if (reduction.p == 0) reduction.may_need_rescue = false; // no scale mends a division by zero
    const lc_dtype dtype = result_dtype(how->result, array->dtype);
    if (out) {
        const lc_shape shape = result_shape(array, reduction.axes, request->keep_dimensions);
        LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, array->device)));
    }
    LC_TEMPORARY(first);
    if (how->result == AS_INDEX && finds_in_one_pass(context, array)) {
        reduction.op = how->first->op;
        reduction.gives_position = true;
    } else if (how->first) {
        LC_TRY(compute_first(context, how->first, &reduction, count, &first));
        reduction.y = &first;
    }
    if (out && takes_one_pass(context, &reduction, count)) {
        return spread_in_one_pass(context, &reduction, count, &first, out);
    }
    if (out) return reduce_to_array(context, &reduction, request->keep_dimensions, out);
    return lc_reduce_to_scalar(context, &reduction, dtype, value);
}
