// Binary searches.
#include "ops/sort/sort.h"
#include "runtime/parallel.h"

static void search_range(const void *work, int64_t begin, int64_t end, int worker) {
    enum { TOGETHER = 16 };
    (void)worker;
    const lc_search_job job = *(const lc_search_job *)work;
    for (int64_t first = begin; first < end; first += TOGETHER) {
        const int count = (int)lc_min(TOGETHER, end - first);
        uint64_t keys[TOGETHER];
        for (int i = 0; i < count; i++) {
            keys[i] = lc_key_at(job.values, first + i, job.values_dtype, job.kind);
        }
        lc_search(&job, keys, count, job.out + first);
    }
}

static lc_status search_on_cpu(lc_context *context, const void *work) {
    (void)context;
    const lc_search_job *job = work;
    lc_parallel_for(job->count, 2048, lc_threads(), search_range, job);
    return LC_OK;
}

static void count_bytes(const void *work, lc_cost *cost) {
    const lc_search_job *job = work;
    const int64_t bytes = lc_dtype_size(job->values_dtype) + lc_dtype_size(LC_INT64);
    cost->bytes = (double)(job->count * bytes);
}

static const lc_job_type search_type = {
    .name = "searchsorted",
    .size = sizeof(lc_search_job),
    .outputs = 1,
    .cost = count_bytes,
    .on_cpu = search_on_cpu,
    .on_gpu = LC_IF_CUDA(lc_cuda_search),
};

lc_status lc_search_sorted(lc_context *context, const lc_array *sorted, const lc_array *values,
                           bool is_right, lc_array *out) {
    const lc_dtype common = lc_promote(sorted->dtype, values->dtype);
    LC_TRY(lc_check_same_device(sorted, values));
    if (lc_is_complex(common)) return LC_FAIL(LC_INVALID, LC_UNORDERED, lc_dtype_name(common));
    if (sorted->shape.ndim != 1) {
        return LC_FAIL(LC_INVALID, "the sorted array must have one dimension, got shape %s",
                       LC_SHAPE_TEXT(&sorted->shape));
    }
    LC_TRY(lc_result_prepare(context, out, &values->shape, lc_placed(LC_INT64, sorted->device)));
    if (lc_array_size(out) == 0) return LC_OK;

    LC_TEMPORARY(packed);
    LC_TEMPORARY(stand_in);
    LC_TRY(lc_as_contiguous(context, &values, values->dtype, &packed));
    const bool usable = lc_array_is_contiguous(out) && !lc_arrays_overlap(out, sorted) &&
                        !lc_arrays_overlap(out, values);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, usable, &stand_in, &target));
    const lc_search_job job = {.out = (int64_t *)target->data,
                               .sorted = sorted->data,
                               .values = values->data,
                               .length = sorted->shape.extents[0],
                               .stride = sorted->strides[0],
                               .count = lc_array_size(values),
                               .sorted_dtype = sorted->dtype,
                               .values_dtype = values->dtype,
                               .kind = lc_dtype_kind(common),
                               .is_right = is_right};
    LC_TRY(LC_SUBMIT(context, &search_type, out->device, job, target, sorted, values));
    return lc_result_deliver(context, out, &stand_in);
}
