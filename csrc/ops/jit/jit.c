#include "ops/jit/jit.h"

#include <string.h>

// Counts a word even if the job has no room for it.
static void push(lc_launch_job *job, int *count, int64_t word) {
    if (*count < LC_MAX_PARAMETERS) job->arguments[*count] = (uint64_t)word;
    ++*count;
}

lc_status lc_launch_generated(lc_context *context, const lc_generated_launch *launch) {
    lc_launch_job job;
    const lc_array *arrays[LC_MAX_PARAMETERS];
    lc_command command = {&lc_launch_type, launch->plan.device, &job, .arrays = arrays};
    int words = 0;
    job.bytes = 0;
    LC_TRY(lc_shape_check(&launch->space, LC_BOOL));
    push(&job, &words, 0);
    push(&job, &words, lc_shape_size(&launch->space));
    for (int axis = 0; axis < launch->space.ndim; axis++) {
        push(&job, &words, launch->space.extents[axis]);
    }
    for (int i = 0; i < launch->count; i++) {
        const lc_array *array = launch->arguments[i].array;
        push(&job, &words, array ? (intptr_t)array->data : launch->arguments[i].scalar.integer);
        if (!array) continue;
        if (array->device != command.device) {
            return LC_FAIL(LC_INVALID,
                           "an array is on %s, and the launch on %s; move it with to_device",
                           lc_device_name(array->device), lc_device_name(command.device));
        }
        if (launch->written >> i & 1) LC_TRY(lc_check_writable(array));
        for (int axis = 0; axis < array->shape.ndim; axis++) {
            push(&job, &words, array->shape.extents[axis]);
        }
        for (int axis = 0; axis < array->shape.ndim; axis++) {
            push(&job, &words, array->strides[axis]);
        }
        job.bytes += lc_array_bytes(array);
        command.written |= (launch->written >> i & 1) << command.array_count;
        arrays[command.array_count++] = array;
    }
    LC_TRY(lc_check_argument_count(launch->kernel, words));
    if (job.arguments[1] == 0) return lc_submit_empty(context, &command);
    lc_fill_launch(&job, launch->kernel, &launch->plan);
    job.generated = true;
    return lc_submit(context, &command);
}
