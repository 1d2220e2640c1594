#include "ops/jit/fuse.h"

#include "ops/elementwise/map.h"

// Adds an axis after the others, or joins it to the last if every operand steps evenly across both.
static void add_axis(lc_fused_plan *plan, int64_t extent, const int64_t *strides) {
    lc_shape *space = &plan->space;
    bool joins = space->ndim > 0;
    for (int i = 0; joins && i <= plan->count; i++) {
        joins = plan->strides[i][space->ndim - 1] == strides[i] * extent;
    }
    if (!joins) space->extents[space->ndim++] = 1;
    space->extents[space->ndim - 1] *= extent;
    for (int i = 0; i <= plan->count; i++) plan->strides[i][space->ndim - 1] = strides[i];
}

// `out` is NULL for a result that will be contiguous.
static void plan_space(lc_fused_plan *plan, const lc_input *inputs, const lc_array *out) {
    const lc_shape *shape = &plan->shape;
    const int64_t size = lc_shape_size(shape);
    int64_t strides[LC_MOST_WORDS + 1];
    int64_t inner = size;
    plan->space.ndim = 0;
    for (int axis = 0; size > 1 && axis < shape->ndim; axis++) {
        if (shape->extents[axis] == 1) continue;
        const int back = shape->ndim - axis;
        for (int i = 0; i < plan->count; i++) {
            strides[i] = inputs[i].array ? lc_broadcast_stride(inputs[i].array, back) : 0;
        }
        inner = axis + 1 < shape->ndim ? inner / shape->extents[axis] : 1;
        strides[plan->count] = out ? out->strides[axis] : inner;
        add_axis(plan, shape->extents[axis], strides);
    }
    if (size > 1) return;
    for (int i = 0; i <= plan->count; i++) {
        strides[i] = 1; // as if contiguous, which is compiled most
    }
    add_axis(plan, size, strides);
}

lc_status lc_plan_fused(lc_fused_plan *plan, const lc_input *inputs, int count,
                        const lc_array *out) {
    plan->count = count;
    LC_TRY(lc_find_extent(inputs, count, out, &plan->shape, &plan->device));
    plan->is_direct = !out->buffer || lc_shape_equal(&out->shape, &plan->shape);
    for (int i = 0; out->buffer && i < count; i++) {
        plan->is_direct = plan->is_direct && !lc_is_hazard(inputs[i].array, out);
    }
    if (plan->shape.ndim > 1) LC_TRY(lc_shape_check(&plan->shape, LC_BOOL));
    plan_space(plan, inputs, out->buffer && plan->is_direct ? out : NULL);
    return LC_OK;
}

lc_code lc_fused_code(const lc_fused_plan *plan, const lc_input *inputs, int place) {
    const bool is_input = place < plan->count;
    if (is_input && !inputs[place].array) return lc_code_of(&inputs[place]);
    const int64_t *strides = plan->strides[place];
    const int64_t last = strides[plan->space.ndim - 1];
    int64_t reach = 0;
    for (int axis = 0; axis < plan->space.ndim; axis++) {
        reach += (plan->space.extents[axis] - 1) * llabs(strides[axis]);
    }
    return (lc_code){.dtype = is_input ? (uint8_t)inputs[place].array->dtype : 0,
                     .ndim = (uint8_t)plan->space.ndim,
                     .device = (uint8_t)plan->device,
                     .last_stride = last == 0 || last == 1 ? (uint8_t)last : LC_ANY_STRIDE,
                     .is_huge = reach > LC_LARGEST_SMALL};
}

lc_status lc_run_fused(lc_context *context, const lc_fused_plan *plan, const lc_variant *variant,
                       const lc_input *inputs, int captured, lc_array *out) {
    LC_TRY(lc_result_prepare(context, out, &plan->shape, lc_placed(variant->dtype, plan->device)));
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, plan->is_direct, &stand_in, &target));
    lc_jit_call call;
    LC_TRY(lc_call_over_space(&call, variant, &plan->space));
    LC_TRY(lc_call_add_operand(&call, target, plan->strides[plan->count]));
    for (int i = 0; i < plan->count + captured; i++) {
        const bool is_operand = i < plan->count && inputs[i].array;
        LC_TRY(is_operand ? lc_call_add_operand(&call, inputs[i].array, plan->strides[i])
                          : lc_call_add(&call, &inputs[i]));
    }
    LC_TRY(lc_call_submit(context, &call));
    return lc_result_deliver(context, out, &stand_in);
}
