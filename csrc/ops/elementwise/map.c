#include "ops/elementwise/map.h"

#include "array/view.h"
#include "ops/compile/record.h"

#define MAP_TRAITS(NAME, name, inputs, rule, result, integers, floats, complexes) \
    {name, #NAME, inputs, LC_RESULT_##result, LC_HAS(integers), LC_HAS(floats), LC_HAS(complexes)},
const lc_map_traits lc_map_ops[LC_MAP_OP_COUNT] = {LC_MAP_OPS(MAP_TRAITS)};

bool lc_map_accepts(lc_map_op op, lc_dtype dtype) {
    if (lc_is_complex(dtype)) return lc_map_ops[op].takes_complex;
    return lc_is_float(dtype) ? lc_map_ops[op].takes_floats : lc_map_ops[op].takes_integers;
}

bool lc_is_simple_map(lc_map_op op) {
    static const bool simple[LC_MAP_OP_COUNT] = {
        [LC_MAP_COPY] = true,    [LC_MAP_ADD] = true,     [LC_MAP_SUB] = true,
        [LC_MAP_MUL] = true,     [LC_MAP_DIV] = true,     [LC_MAP_NEG] = true,
        [LC_MAP_AND] = true,     [LC_MAP_OR] = true,      [LC_MAP_XOR] = true,
        [LC_MAP_EQ] = true,      [LC_MAP_NE] = true,      [LC_MAP_LT] = true,
        [LC_MAP_LE] = true,      [LC_MAP_WHERE] = true,   [LC_MAP_MINIMUM] = true,
        [LC_MAP_MAXIMUM] = true, [LC_MAP_CLIP] = true,    [LC_MAP_ABS] = true,
        [LC_MAP_SQRT] = true,    [LC_MAP_FLOOR] = true,   [LC_MAP_CEIL] = true,
        [LC_MAP_ROUND] = true,   [LC_MAP_ISNAN] = true,   [LC_MAP_ISFINITE] = true,
        [LC_MAP_SIGN] = true,    [LC_MAP_TRUNC] = true,   [LC_MAP_ISINF] = true,
        [LC_MAP_SIGNBIT] = true, [LC_MAP_COPYSIGN] = true};
    return simple[op];
}

lc_dtype lc_map_result_dtype(lc_map_op op, lc_dtype dtype) {
    switch (lc_map_ops[op].result) {
    case LC_RESULT_TEST: return LC_BOOL;
    case LC_RESULT_PART: return lc_part_dtype(dtype);
    case LC_RESULT_PAIR: return lc_promote(dtype, LC_COMPLEX64);
    default: return dtype;
    }
}

static void describe(const void *work, lc_cost *cost) {
    const lc_map_job *job = work;
    const bool fills = job->op == LC_MAP_COPY && !job->operands[1].data;
    lc_name_cost(cost, fills ? "fill" : lc_map_ops[job->op].name);
    for (int i = 0; i <= lc_map_ops[job->op].inputs; i++) {
        cost->bytes += lc_operand_bytes(&job->operands[i]) * lc_layout_distinct(&job->layout, i);
    }
    if (job->op != LC_MAP_COPY) cost->arithmetic = (double)job->layout.size;
}

// The loop of a small job whose operands all lie as it takes them; else NULL.
static lc_map_loop sole_loop(const lc_map_job *job) {
    enum { MOST_ELEMENTS = 4096 };
    const lc_axis *axis = &job->layout.axes[0];
    if (job->layout.ndim > 1 || axis->extent > MOST_ELEMENTS || axis->strides[0] != 1) return NULL;
    if (job->op == LC_MAP_COPY || lc_working_dtype(job->dtype) != job->dtype) return NULL;
    if (job->operands[0].dtype != lc_map_result_dtype(job->op, job->dtype)) return NULL;
    for (int i = 1; i <= lc_map_ops[job->op].inputs; i++) {
        if (axis->strides[i] != 1 || job->operands[i].dtype != job->dtype) return NULL;
    }
    return lc_map_loops()->of[job->dtype][job->op];
}

static lc_status run_on_cpu(lc_context *context, const void *work) {
    (void)context;
    const lc_map_job *job = work;
    const lc_map_loop loop = sole_loop(job);
    if (!loop) {
        lc_map_on_cpu(job);
        return LC_OK;
    }
    const lc_operand *operands = job->operands;
    const int inputs = lc_map_ops[job->op].inputs;
    loop(operands[0].data, operands[1].data, inputs > 1 ? operands[2].data : NULL,
         inputs > 2 ? operands[3].data : NULL, job->layout.size);
    return LC_OK;
}

const lc_job_type lc_map_type = {
    .name = "map",
    .size = sizeof(lc_map_job),
    .outputs = 1,
    .cost = describe,
    .on_cpu = run_on_cpu,
    .on_gpu = LC_IF_CUDA(lc_cuda_map),
};

// An input may be the output itself, element for element. Any other overlap needs a stand-in.
bool lc_is_hazard(const lc_array *input, const lc_array *out) {
    if (!input || !lc_arrays_overlap(input, out)) return false;
    if (input->data != out->data || input->dtype != out->dtype) return true;
    for (int back = 1; back <= out->shape.ndim; back++) {
        if (lc_broadcast_stride(input, back) != lc_broadcast_stride(out, back)) return true;
    }
    return false;
}

// The index space of the first array, which the others, or NULLs, broadcast to.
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
}

void lc_finish_map_job(lc_map_job *job) {
    // Copying bits keeps NaN payloads, and needs fewer kernels.
    if (job->op == LC_MAP_COPY && job->dtype == job->operands[0].dtype) {
        job->dtype = lc_bits_dtype(job->dtype);
        job->operands[0].dtype = job->dtype;
        job->operands[1].dtype = job->dtype;
    }
    lc_layout_sort(&job->layout, 0);
    lc_layout_collapse(&job->layout);
}

static lc_status submit(lc_context *context, lc_map_job *job, const lc_array *const *arrays) {
    if (context->defers && lc_is_worth_deferring(context, job, arrays)) {
        return lc_defer_map(context, job, arrays);
    }
    job->operands[0] = lc_operand_of(arrays[0]);
    plan_layout(&job->layout, arrays);
    lc_finish_map_job(job);
    return LC_SUBMIT(context, &lc_map_type, arrays[0]->device, *job, arrays[0], arrays[1],
                     arrays[2], arrays[3]);
}

// Sets all of a job but its result and its layout.
static lc_status start_job(lc_map_job *job, lc_map_op op, lc_dtype dtype, const lc_input *inputs,
                           int count) {
    job->op = op;
    job->dtype = dtype;
    for (int i = 0; i < count; i++) {
        lc_operand *operand = &job->operands[1 + i];
        operand->constant = (lc_any_element){0};
        if (inputs[i].array) {
            operand->data = inputs[i].array->data;
            operand->dtype = inputs[i].array->dtype;
            continue;
        }
        const bool is_condition = i == 0 && lc_map_ops[op].result == LC_RESULT_SELECT;
        operand->data = NULL;
        operand->dtype = is_condition ? LC_BOOL : dtype;
        LC_TRY(lc_scalar_store(operand->dtype, &operand->constant, inputs[i].scalar));
    }
    return LC_OK;
}

lc_status lc_map_scalars(lc_map_op op, lc_dtype dtype, const lc_input *inputs, int count,
                         lc_scalar *value) {
    lc_map_job job;
    LC_TRY(start_job(&job, op, dtype, inputs, count));
    lc_any_element result = {0};
    job.operands[0] = (lc_operand){(char *)&result, .dtype = lc_map_result_dtype(op, dtype)};
    lc_layout_start(&job.layout);
    lc_layout_collapse(&job.layout);
    lc_map_on_cpu(&job);
    *value = lc_scalar_load(job.operands[0].dtype, &result);
    return LC_OK;
}

lc_status lc_map_into(lc_context *context, lc_map_op op, lc_dtype dtype, const lc_input *inputs,
                      int count, const lc_array *out) {
    lc_map_job job;
    LC_TRY(start_job(&job, op, dtype, inputs, count));
    const lc_array *arrays[LC_MAX_OPERANDS] = {NULL};
    bool hazard = false;
    for (int i = 0; i < count; i++) {
        arrays[1 + i] = inputs[i].array;
        hazard = hazard || lc_is_hazard(inputs[i].array, out);
    }
    if (lc_array_size(out) == 0) return LC_OK;

    LC_TEMPORARY(stand_in);
    LC_TRY(lc_result_target(context, out, !hazard, &stand_in, &arrays[0]));
    LC_TRY(submit(context, &job, arrays));
    return lc_result_deliver(context, out, &stand_in);
}

lc_status lc_assign(lc_context *context, const lc_array *to, const lc_array *from) {
    LC_TRY(lc_check_writable(to));
    LC_TRY(lc_check_same_device(to, from));
    LC_TRY(lc_check_conversion(from->dtype, to->dtype));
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

void lc_plan_matrix_copy(lc_map_job *job, int64_t rows, int64_t columns, lc_matrix to,
                         lc_dtype to_dtype, lc_matrix from, lc_dtype from_dtype) {
    job->op = LC_MAP_COPY;
    job->dtype = from_dtype;
    job->operands[0] = (lc_operand){.data = to.data, .dtype = to_dtype};
    job->operands[1] = (lc_operand){.data = from.data, .dtype = from_dtype};
    lc_layout_start(&job->layout);
    lc_layout_add(&job->layout, &(lc_axis){columns, {to.column_stride, from.column_stride}});
    lc_layout_add(&job->layout, &(lc_axis){rows, {to.row_stride, from.row_stride}});
    lc_layout_sort(&job->layout, 0);
    lc_layout_collapse(&job->layout);
}
