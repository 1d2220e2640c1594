#include "ops/kernel/call.h"

#include "ops/copy/copy.h"
#include "runtime/backend.h"

#include <math.h>
#include <string.h>

static void describe(const void *work, lc_cost *cost) {
    const lc_launch_job *job = work;
    lc_name_cost(cost, job->kernel->name);
    cost->bytes = (double)job->bytes;
    cost->code = job->kernel;
    if (!job->kernel->on_cpu) lc_describe_grid(&job->plan, cost);
}

// Each launch says which of its arrays it writes.
#define LAUNCH_TYPE(argument_bytes) \
    { \
        .name = "kernel", .size = offsetof(lc_launch_job, arguments) + (argument_bytes), \
        .cost = describe, .on_cpu = lc_cpu_launch, .on_gpu = LC_IF_CUDA(lc_cuda_launch), \
        .is_users = true \
    }

// A graph keeps a job's whole size, and few have large structs.
static const lc_job_type launch_type = LAUNCH_TYPE(LC_WORD_ARGUMENT_BYTES);
static const lc_job_type long_launch_type = LAUNCH_TYPE(LC_MAX_ARGUMENT_BYTES);

lc_status lc_start_call(lc_call *call, const lc_kernel *kernel, const lc_launch_plan *plan,
                        bool copies, int argument_count) {
    call->device = plan->device;
    call->copies = copies;
    call->array_count = 0;
    call->written = 0;
    call->on_host = 0;
    call->returned = 0;
    call->job.kernel = kernel;
    call->job.plan = *plan;
    call->job.bytes = 0;
    call->job.result = NULL;
    if (argument_count == kernel->parameter_count) return LC_OK;
    return LC_FAIL(LC_INVALID, "kernel '%s' takes %d argument%s, got %d", kernel->name,
                   kernel->parameter_count, kernel->parameter_count == 1 ? "" : "s",
                   argument_count);
}

// Checks an argument against its parameter, and writes it as that takes it.
static lc_status pass_number(const lc_parameter *parameter, const lc_input *argument, char *to) {
    const char *dtype = lc_dtype_name(parameter->dtype);
    if (argument->array) return LC_FAIL(LC_INVALID, "want a number (%s), got an array", dtype);
    const lc_scalar value = argument->scalar;
    if (value.kind == LC_COMPLEX) {
        return LC_FAIL(LC_INVALID, "want a number (%s), got a complex one (pass .real and .imag)",
                       dtype);
    }
    if (value.kind == LC_BOOLEAN && parameter->dtype != LC_BOOL) {
        return LC_FAIL(LC_INVALID, "want a number (%s), got a boolean", dtype);
    }
    if (value.kind == LC_FLOAT && !lc_is_float(parameter->dtype) &&
        value.real != floor(value.real)) {
        return LC_FAIL(LC_INVALID, "want an integer (%s), got %.14g", dtype, value.real);
    }
    const bool is_aligned = ((uintptr_t)to & (uintptr_t)(parameter->size - 1)) == 0;
    if (is_aligned) return lc_scalar_store(parameter->dtype, to, value);
    uint64_t word = 0; // for a packed struct
    LC_TRY(lc_scalar_store(parameter->dtype, &word, value));
    memcpy(to, &word, (size_t)parameter->size);
    return LC_OK;
}

// A complex array passes for pairs of its parts: float2 and double2, which cuComplex.h's types are.
static bool takes_dtype(const lc_parameter *parameter, lc_dtype dtype) {
    const bool takes_pairs = parameter->alignment == lc_dtype_size(dtype);
    return dtype == parameter->dtype || (takes_pairs && lc_part_dtype(dtype) == parameter->dtype);
}

static lc_status check_dtype(const lc_parameter *parameter, const lc_array *array) {
    const bool typed = parameter->kind == LC_PARAMETER_ARRAY;
    if (array && (!typed || takes_dtype(parameter, array->dtype))) return LC_OK;
    const char *dtype = typed ? lc_dtype_name(parameter->dtype) : "any dtype";
    if (!array) return LC_FAIL(LC_INVALID, "want an array of %s, got a number or boolean", dtype);
    return LC_FAIL(LC_INVALID, "want an array of %s, got one of %s (convert it with astype)", dtype,
                   lc_dtype_name(array->dtype));
}

// The first array on a GPU settles where the launch runs.
static lc_status check_device(lc_call *call, const lc_array *array) {
    if (call->job.kernel->on_cpu) {
        if (array->device == LC_CPU) return LC_OK;
        return LC_FAIL(LC_INVALID, "want an array on cpu, got one on %s (use copy_to_host)",
                       lc_device_name(array->device));
    }
    if (call->device == LC_CPU) call->device = array->device;
    if (array->device != LC_CPU && array->device == call->device) return LC_OK;
    return LC_FAIL(LC_INVALID, "want an array on %s, got one on %s (move it with to_device%s)",
                   call->device == LC_CPU ? "a GPU" : lc_device_name(call->device),
                   lc_device_name(array->device),
                   array->device == LC_CPU ? ", or launch with copy = true" : "");
}

static lc_status check_layout(const lc_parameter *parameter, const lc_array *array) {
    if (!lc_array_is_contiguous(array)) {
        return LC_FAIL(LC_INVALID, "want a contiguous array, got a strided view (use copy)");
    }
    if (((uintptr_t)array->data & (uintptr_t)(parameter->alignment - 1)) == 0) return LC_OK;
    return LC_FAIL(LC_INVALID, "want an array aligned to %d bytes, got a view that is not",
                   parameter->alignment);
}

static bool is_same_view(const lc_array *a, const lc_array *b) {
    if (a->data != b->data || a->dtype != b->dtype) return false;
    if (lc_array_is_contiguous(a) && lc_array_is_contiguous(b)) {
        return lc_array_size(a) == lc_array_size(b);
    }
    const size_t stride_bytes = (size_t)a->shape.ndim * sizeof a->strides[0];
    return lc_shape_equal(&a->shape, &b->shape) &&
           memcmp(a->strides, b->strides, stride_bytes) == 0;
}

// Of two copies of the same elements, one's download would undo the other's.
static lc_status check_overlap(const lc_call *call, const lc_array *array, bool writes) {
    for (int i = 0; i < call->array_count; i++) {
        const lc_array *other = call->arrays[i];
        const bool is_written = writes || (call->written >> i & 1);
        if (is_written && lc_arrays_overlap(array, other) && !is_same_view(array, other)) {
            return LC_FAIL(
                LC_INVALID,
                "copy = true cannot take a view that overlaps an earlier one, "
                "since the kernel may write one of them (move their array with to_device)");
        }
    }
    return LC_OK;
}

static lc_status add_array(lc_call *call, const lc_array *array, bool writes) {
    if (call->array_count == LC_MAX_CALL_ARRAYS) {
        return LC_FAIL(LC_INVALID, "a launch takes at most %d arrays, with those of k:global",
                       LC_MAX_CALL_ARRAYS);
    }
    call->written |= (uint64_t)writes << call->array_count;
    call->arrays[call->array_count++] = array;
    return LC_OK;
}

static void write_address(lc_call *call, int place, const lc_array *array) {
    memcpy(call->job.arguments + place, &array->data, sizeof array->data);
}

static lc_status pass_array(lc_call *call, const lc_parameter *parameter, int place,
                            const lc_array *array) {
    LC_TRY(check_dtype(parameter, array));
    const bool writes = !parameter->is_const;
    const bool is_copied = call->copies && array->device == LC_CPU;
    if (is_copied) {
        LC_TRY(check_overlap(call, array, writes));
    } else {
        LC_TRY(check_device(call, array));
        LC_TRY(check_layout(parameter, array));
    }
    if (writes) LC_TRY(lc_check_writable(array));
    const int index = call->array_count;
    LC_TRY(add_array(call, array, writes));
    call->on_host |= (uint64_t)is_copied << index;
    call->places[index] = place;
    call->job.bytes += lc_array_bytes(array);
    write_address(call, place, array);
    return LC_OK;
}

lc_status lc_pass_input(lc_call *call, const lc_parameter *parameter, int place,
                        const lc_input *input) {
    if (parameter->kind != LC_PARAMETER_NUMBER) {
        return pass_array(call, parameter, place, input->array);
    }
    return pass_number(parameter, input, call->job.arguments + place);
}

lc_status lc_pass_variable(lc_call *call, const lc_array *variable) {
    const lc_device device = call->device == LC_CPU ? lc_usual_gpu() : call->device;
    if (variable->device != device || variable->read_only) return LC_OK;
    return add_array(call, variable, true);
}

static lc_status submit(lc_context *context, const lc_call *call) {
    const lc_launch_job *job = &call->job;
    const bool is_long = job->kernel->argument_bytes > LC_WORD_ARGUMENT_BYTES;
    const lc_command command = {.type = is_long ? &long_launch_type : &launch_type,
                                .device = call->device,
                                .job = job,
                                .arrays = call->arrays,
                                .array_count = call->array_count,
                                .written = call->written};
    const uint32_t *grid = job->plan.grid;
    const bool is_empty = !job->kernel->on_cpu && (!grid[0] || !grid[1] || !grid[2]);
    return is_empty ? lc_submit_empty(context, &command) : lc_submit(context, &command);
}

// The host's arrays and their copies on the GPU, one for each distinct view.
typedef struct {
    int count;
    uint64_t written; // a bit a copy
    const lc_array *originals[LC_MAX_CALL_ARRAYS];
    lc_array copies[LC_MAX_CALL_ARRAYS];
} staging;

static void release_staging(staging *staged) {
    for (int i = 0; i < staged->count; i++) lc_array_release(&staged->copies[i]);
}

// Puts a copy in the place of one of the call's arrays.
static lc_status upload(lc_context *context, lc_call *call, int index, staging *staged) {
    const lc_array *original = call->arrays[index];
    int slot = 0;
    while (slot < staged->count && !is_same_view(staged->originals[slot], original)) slot++;
    lc_array *copy = &staged->copies[slot];
    if (slot == staged->count) {
        staged->originals[staged->count++] = original;
        LC_TRY(lc_copy(context, original, lc_placed(original->dtype, call->device), copy));
    }
    staged->written |= (call->written >> index & 1) << slot;
    call->arrays[index] = copy;
    write_address(call, call->places[index], copy);
    return LC_OK;
}

static lc_status download(lc_context *context, const lc_array *copy, const lc_array *original) {
    lc_array target = *original;
    target.read_only = false; // the same view was also passed where it can be written
    const lc_status status = lc_copy(context, copy, lc_placed(copy->dtype, LC_CPU), &target);
    return status == LC_NO_MEMORY ? LC_FAILED : status; // a retry would run the kernel twice
}

__attribute__((noinline)) static lc_status submit_with_copies(lc_context *context, lc_call *call) {
    __attribute__((cleanup(release_staging))) staging staged = {0};
    for (int i = 0; i < call->array_count; i++) {
        if (call->on_host >> i & 1) LC_TRY(upload(context, call, i, &staged));
    }
    LC_TRY(submit(context, call));
    for (int i = 0; i < staged.count; i++) {
        if (staged.written >> i & 1) {
            LC_TRY(download(context, &staged.copies[i], staged.originals[i]));
        }
    }
    return LC_OK;
}

lc_status lc_finish_call(lc_context *context, lc_call *call, lc_scalar *result) {
    const lc_kernel *kernel = call->job.kernel;
    if (!kernel->on_cpu && call->device == LC_CPU) LC_TRY(lc_find_usual_gpu(&call->device));
    if (call->on_host) return submit_with_copies(context, call);
    if (!kernel->returns) return submit(context, call);
    LC_TRY(lc_check_not_recording(context));
    call->job.result = &call->returned;
    LC_TRY(submit(context, call));
    lc_note_read(context, kernel->result.dtype);
    *result = lc_scalar_load(kernel->result.dtype, &call->returned);
    return LC_OK;
}
