#include "ops/elementwise/plain.h"

#define KIND(name) (1U << LC_##name)
#define INEXACT (KIND(FLOAT) | KIND(COMPLEX))
#define NUMBERS (KIND(SIGNED) | KIND(UNSIGNED) | INEXACT)

// The kinds of dtype for which a rule changes nothing.
#define UNCHANGED_BY(rule) \
    ((rule) == LC_RULE_PLAIN || (rule) == LC_RULE_COMPARE   ? NUMBERS | KIND(BOOLEAN) \
     : (rule) == LC_RULE_NUMBERS                            ? NUMBERS \
     : (rule) == LC_RULE_FLOAT || (rule) == LC_RULE_FLOAT64 ? INEXACT \
                                                            : 0)

typedef struct {
    lc_map_op op;
    unsigned kinds;
} plain_function;

#define PLAIN_FUNCTION(NAME, name, inputs, rule, ...) \
    {LC_MAP_##NAME, (inputs) <= 2 ? UNCHANGED_BY(LC_RULE_##rule) : 0},
static const plain_function plain_functions[] = {LC_MAP_FUNCTIONS(PLAIN_FUNCTION)};

static bool is_packed_like(const lc_array *array, const lc_array *model) {
    if (array->dtype != model->dtype || array->device != model->device) return false;
    if (array->shape.ndim != model->shape.ndim) return false;
    int64_t stride = 1;
    for (int axis = model->shape.ndim - 1; axis >= 0; axis--) {
        const int64_t extent = model->shape.extents[axis];
        if (array->shape.extents[axis] != extent || array->strides[axis] != stride) return false;
        stride *= extent;
    }
    return stride > 0;
}

// Whether a Lua value is simply rounded to the arrays' dtype.
static bool is_plain_number(const lc_scalar *value, lc_map_op op, lc_dtype dtype) {
    if (op != LC_MAP_ADD && op != LC_MAP_SUB && op != LC_MAP_MUL && op != LC_MAP_DIV) return false;
    if (value->kind != LC_FLOAT && value->kind != LC_SIGNED) return false;
    return dtype == LC_FLOAT64 || (dtype == LC_FLOAT32 && lc_suits_float32(lc_scalar_real(*value)));
}

// An array that stands for all the operands; NULL unless the call is plain.
static const lc_array *find_model(const plain_function *function, const lc_input *inputs) {
    const int count = lc_map_ops[function->op].inputs;
    const lc_array *model = inputs[0].array ? inputs[0].array : inputs[count - 1].array;
    if (!model || !(function->kinds >> lc_dtype_kind(model->dtype) & 1)) return NULL;
    for (int i = 0; i < count; i++) {
        const lc_array *array = inputs[i].array;
        const bool is_plain = array
                                  ? is_packed_like(array, model)
                                  : is_plain_number(&inputs[i].scalar, function->op, model->dtype);
        if (!is_plain) return NULL;
    }
    return lc_map_accepts(function->op, model->dtype) ? model : NULL;
}

static lc_status map_plainly(lc_context *context, lc_map_op op, const lc_input *inputs,
                             const lc_array *model, lc_array *out) {
    const lc_placement placement = lc_placed(lc_map_result_dtype(op, model->dtype), model->device);
    LC_TRY(lc_result_prepare(context, out, &model->shape, placement));
    lc_map_job job;
    job.op = op;
    job.dtype = model->dtype;
    job.operands[0] = lc_operand_of(out);
    job.layout.ndim = 1;
    job.layout.size = lc_array_size(out);
    job.layout.axes[0] = (lc_axis){job.layout.size, {1}};
    const lc_array *arrays[2] = {NULL};
    for (int i = 0; i < lc_map_ops[op].inputs && i < LC_COUNT(arrays); i++) {
        lc_operand *operand = &job.operands[1 + i];
        arrays[i] = inputs[i].array;
        *operand = (lc_operand){arrays[i] ? arrays[i]->data : NULL, .dtype = job.dtype};
        job.layout.axes[0].strides[1 + i] = arrays[i] != NULL;
        if (!arrays[i]) LC_TRY(lc_scalar_store(job.dtype, &operand->constant, inputs[i].scalar));
    }
    return LC_SUBMIT(context, &lc_map_type, out->device, job, out, arrays[0], arrays[1]);
}

lc_status lc_apply_quickly(lc_context *context, lc_function function, const lc_input *inputs,
                           lc_array *out) {
    const bool may_be_plain =
        (int)function < LC_COUNT(plain_functions) && !out->buffer && !context->defers;
    const lc_array *model = may_be_plain ? find_model(&plain_functions[function], inputs) : NULL;
    if (!model) return lc_apply(context, function, inputs, out);
    return map_plainly(context, plain_functions[function].op, inputs, model, out);
}
