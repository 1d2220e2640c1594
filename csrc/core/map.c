// Turns elementwise work on any views into one job.
#include "core/ops.h"
#include "core/util.h"
#include "core/view.h"

// An input may be the output itself, element for element. Any other overlap needs a stand-in.
static bool is_hazard(const lc_array *input, const lc_array *out) {
    if (!input || !lc_arrays_overlap(input, out)) return false;
    if (input->data != out->data || input->dtype != out->dtype) return true;
    for (int back = 1; back <= out->shape.ndim; back++) {
        if (lc_broadcast_stride(input, back) != lc_broadcast_stride(out, back)) return true;
    }
    return false;
}

static void plan_layout(lc_layout *layout, const lc_array *const *arrays) {
    const lc_shape *shape = &arrays[0]->shape;
    lc_layout_start(layout);
    for (int back = 1; back <= shape->ndim; back++) {
        lc_axis axis = {.extent = shape->extents[shape->ndim - back]};
        for (int i = 0; i < LC_MAX_OPERANDS; i++) {
            if (arrays[i]) axis.strides[i] = lc_broadcast_stride(arrays[i], back);
        }
        lc_layout_add(layout, &axis);
    }
    lc_layout_sort(layout, 0);
    lc_layout_collapse(layout);
}

lc_status lc_map_into(lc_context *context, lc_map_op op, lc_dtype dtype, const lc_input *inputs,
                      int count, const lc_array *out) {
    lc_map_job job;
    job.op = op;
    job.dtype = dtype;
    const lc_array *arrays[LC_MAX_OPERANDS] = {NULL};
    bool hazard = false;
    for (int i = 1; i <= count; i++) {
        const lc_array *array = arrays[i] = inputs[i - 1].array;
        lc_operand *operand = &job.operands[i];
        if (array) {
            *operand = (lc_operand){.data = array->data, .dtype = array->dtype};
            hazard = hazard || is_hazard(array, out);
        } else {
            const bool is_condition = i == 1 && lc_map_ops[op].result == LC_RESULT_SELECT;
            *operand = (lc_operand){.dtype = is_condition ? LC_BOOL : dtype};
            LC_TRY(lc_scalar_store(operand->dtype, &operand->constant, inputs[i - 1].scalar));
        }
    }
    if (lc_array_size(out) == 0) return LC_OK;

    LC_TEMPORARY(stand_in);
    LC_TRY(lc_result_target(context, out, !hazard, &stand_in, &arrays[0]));
    job.operands[0] = (lc_operand){.data = arrays[0]->data, .dtype = out->dtype};
    if (op == LC_MAP_COPY && dtype == out->dtype) { // keeps NaN payloads, and needs fewer kernels
        job.dtype = job.operands[0].dtype = job.operands[1].dtype = lc_bits_dtype(dtype);
    }
    plan_layout(&job.layout, arrays);
    LC_TRY(LC_SUBMIT(context, LC_JOB_MAP, out->device, job, arrays[0], arrays[1], arrays[2],
                     arrays[3]));
    return lc_result_deliver(context, out, &stand_in);
}

lc_status lc_assign(lc_context *context, const lc_array *to, const lc_array *from) {
    LC_TRY(lc_check_writable(to));
    LC_TRY(lc_check_same_device(to, from));
    lc_array source = *from;
    if (!lc_shape_equal(&from->shape, &to->shape)) {
        while (source.shape.ndim > to->shape.ndim && source.shape.extents[0] == 1) {
            lc_drop_axis(&source, 0);
        }
        LC_TRY(lc_view_broadcast(&source, &to->shape));
    }
    return lc_map_into(context, LC_MAP_COPY, from->dtype, &(lc_input){.array = &source}, 1, to);
}

lc_status lc_fill(lc_context *context, const lc_array *to, lc_scalar value) {
    LC_TRY(lc_check_writable(to));
    return lc_map_into(context, LC_MAP_COPY, to->dtype, &(lc_input){.scalar = value}, 1, to);
}
