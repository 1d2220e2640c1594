#include "ops/jit/jit.h"

#include <string.h>

static void describe(const void *work, lc_cost *cost) {
    const lc_jit_job *job = work;
    lc_name_cost(cost, job->variant.name);
    const bool has_blocks = job->rank == 0;
    const int64_t count = job->arguments.head.count;
    cost->bytes = (double)job->bytes;
    cost->code = job->variant.kernel;
    if (has_blocks || job->variant.device != LC_CPU) {
        lc_describe_grid(&job->plan, cost);
    } else { // the CPU's threads share single indexes
        cost->blocks = count;
        cost->threads = 1;
    }
    const double indexes = (double)count * (double)(has_blocks ? cost->threads : 1);
    cost->arithmetic = indexes * (double)job->variant.weight;
}

static lc_draw *draw_of(void *job) { return &((lc_jit_job *)job)->draw; }

// Each launch says which of its arrays it writes.
static const lc_job_type jit_type = {
    .name = "kernel",
    .size = sizeof(lc_jit_job),
    .cost = describe,
    .on_cpu = lc_cpu_jit,
    .on_gpu = LC_IF_CUDA(lc_cuda_jit),
    .draw_of = draw_of,
    .is_users = true,
};

lc_code lc_code_of(const lc_input *input) {
    const lc_array *array = input->array;
    if (!array) return (lc_code){.dtype = (uint8_t)(LC_DTYPE_COUNT + input->scalar.kind)};
    const int ndim = array->shape.ndim;
    lc_code code = {(uint8_t)array->dtype, (uint8_t)ndim, (uint8_t)array->device, LC_ANY_STRIDE, 0};
    int64_t reach = 0;
    for (int axis = 0; axis < ndim; axis++) {
        const int64_t extent = array->shape.extents[axis];
        code.is_huge |= extent > LC_LARGEST_SMALL;
        if (extent > 1) reach += (extent - 1) * llabs(array->strides[axis]);
    }
    code.is_huge |= reach > LC_LARGEST_SMALL;
    if (ndim > 0 && (array->strides[ndim - 1] == 1 || array->shape.extents[ndim - 1] <= 1)) {
        code.last_stride = 1;
    }
    return code;
}

lc_status lc_compile_variant(lc_context *context, const lc_kernel_source *source,
                             lc_variant *variant) {
    LC_TRY(lc_compile_kernel(context, variant->device == LC_CPU, source, &variant->kernel));
    if (variant->device != LC_CPU) return LC_OK;
    const int64_t *scratch_bytes = lc_cpu_symbol(variant->kernel, "lc_scratch_bytes");
    variant->scratch_bytes = scratch_bytes ? *scratch_bytes : 0;
    variant->entry = lc_cpu_symbol(variant->kernel, "lc_run");
    return variant->entry ? LC_OK : LC_FAIL(LC_FAILED, "the C compiler has hidden the kernel");
}

static void start_call(lc_jit_call *call, const lc_variant *variant, int rank) {
    call->job.variant = *variant;
    call->job.rank = rank;
    call->job.bytes = 0;
    call->job.accumulator_count = 0;
    call->job.word_count = 0;
    call->array_count = 0;
}

lc_status lc_call_over_space(lc_jit_call *call, const lc_variant *variant, const lc_shape *space) {
    lc_launch_head *head = &call->job.arguments.head;
    start_call(call, variant, space->ndim > 0 ? space->ndim : 1);
    head->count = lc_shape_size(space);
    head->extents[0] = 1;
    for (int axis = 0; axis < space->ndim; axis++) head->extents[axis] = space->extents[axis];
    if (variant->device == LC_CPU) return LC_OK;
    const lc_launch_config config = {
        .threads = {1, {lc_ceil_div(head->count, variant->indexes_a_thread)}}};
    return lc_plan_launch(variant->kernel, &config, &call->job.plan);
}

void lc_call_over_blocks(lc_jit_call *call, const lc_variant *variant, const lc_launch_plan *plan) {
    lc_launch_head *head = &call->job.arguments.head;
    start_call(call, variant, 0);
    call->job.plan = *plan;
    head->count = 1;
    for (int axis = 0; axis < 3; axis++) {
        head->extents[axis] = plan->grid[axis];
        head->count *= plan->grid[axis];
    }
}

static lc_status add_words(lc_jit_call *call, const void *words, int count) {
    lc_jit_job *job = &call->job;
    if (job->word_count + count > LC_MOST_WORDS) return LC_FAIL(LC_INVALID, "too many arguments");
    for (int i = 0; i < count; i++) {
        memcpy(&job->arguments.words[job->word_count++], (const uint64_t *)words + i, 8);
    }
    return LC_OK;
}

static bool has_bit(uint64_t bits, int word) { return bits >> word & 1; }

static lc_status add_address(lc_jit_call *call, const lc_array *array) {
    const lc_variant *variant = &call->job.variant;
    const int word = call->job.word_count;
    if (array->device != variant->device) {
        return LC_FAIL(LC_INVALID,
                       "an array is on %s, and the launch on %s; move it with to_device",
                       lc_device_name(array->device), lc_device_name(variant->device));
    }
    LC_TRY(add_words(call, &(uint64_t){(uintptr_t)array->data}, 1));
    if (has_bit(variant->written, word)) LC_TRY(lc_check_writable(array));
    call->job.bytes += lc_array_bytes(array);
    call->first_words[call->array_count] = word;
    call->arrays[call->array_count++] = array;
    return LC_OK;
}

lc_status lc_call_add(lc_jit_call *call, const lc_input *input) {
    const lc_array *array = input->array;
    if (!array) {
        LC_TRY(add_words(call, &input->scalar.integer, 1));
        return add_words(call, &input->scalar.imaginary, input->scalar.kind == LC_COMPLEX);
    }
    LC_TRY(add_address(call, array));
    LC_TRY(add_words(call, array->shape.extents, array->shape.ndim));
    return add_words(call, array->strides, array->shape.ndim);
}

lc_status lc_call_add_operand(lc_jit_call *call, const lc_array *array, const int64_t *strides) {
    LC_TRY(add_address(call, array));
    return add_words(call, strides, call->job.rank);
}

// Lists an array as an accumulator, if it is one piece of memory that no other argument reaches.
static void offer_accumulator(lc_jit_call *call, int place) {
    lc_jit_job *job = &call->job;
    const lc_array *array = call->arrays[place];
    if (job->accumulator_count == LC_MOST_ACCUMULATORS || !lc_array_is_contiguous(array)) return;
    for (int other = 0; other < call->array_count; other++) {
        if (other != place && lc_arrays_overlap(array, call->arrays[other])) return;
    }
    const lc_dtype part = lc_part_dtype(array->dtype);
    job->accumulators[job->accumulator_count++] = (lc_accumulator){
        call->first_words[place], part, lc_array_bytes(array) / lc_dtype_size(part)};
}

lc_status lc_call_submit(lc_context *context, lc_jit_call *call) {
    lc_jit_job *job = &call->job;
    const lc_variant *variant = &job->variant;
    lc_command command = {&jit_type, variant->device, job, call->arrays, call->array_count, 0};
    for (int i = 0; i < call->array_count; i++) {
        command.written |= (uint64_t)has_bit(variant->written, call->first_words[i]) << i;
        if (has_bit(variant->accumulated, call->first_words[i])) offer_accumulator(call, i);
    }
    if (job->arguments.head.count == 0) return lc_submit_empty(context, &command);
    job->draw = (lc_draw){context->seed, context->draws, .is_fresh = variant->draws};
    LC_TRY(lc_submit(context, &command));
    if (variant->draws && !context->recording) context->draws++;
    return LC_OK;
}
