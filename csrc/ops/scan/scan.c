#include "ops/scan/scan.h"

#include "array/view.h"
#include "ops/elementwise/map.h"

static void describe(const void *work, lc_cost *cost) {
    const lc_scan_job *job = work;
    const int64_t size = job->lines.outer * job->lines.extent * job->lines.inner;
    const int64_t each = lc_dtype_size(job->dtype) + lc_dtype_size(lc_scan_result(job->dtype));
    if (job->multiplies) lc_name_cost(cost, "cumprod");
    cost->bytes = (double)size * (double)each;
}

static const lc_job_type scan_type = {
    .name = "cumsum",
    .size = sizeof(lc_scan_job),
    .outputs = 1,
    .cost = describe,
    .on_cpu = lc_cpu_scan,
    .on_gpu = LC_IF_CUDA(lc_cuda_scan),
};

bool lc_scan_reads(bool multiplies, lc_dtype dtype) {
    if (lc_is_complex(dtype)) return multiplies;
    if (lc_is_float(dtype) || dtype == LC_UINT64) return true;
    return !multiplies && (dtype == LC_UINT8 || dtype == LC_INT32);
}

lc_running_total lc_scan_total(bool multiplies, lc_dtype dtype) {
    if (lc_is_complex(dtype)) return LC_RUNNING_complex_product;
    if (!lc_is_float(dtype)) return multiplies ? LC_RUNNING_ring_product : LC_RUNNING_ring_sum;
    if (multiplies) return LC_RUNNING_real_product;
    return dtype == LC_FLOAT64 ? LC_RUNNING_careful_sum : LC_RUNNING_wide_sum;
}

static lc_dtype dtype_of_sum(lc_dtype dtype) {
    if (lc_is_inexact(dtype)) return dtype;
    return lc_dtype_kind(dtype) == LC_UNSIGNED ? LC_UINT64 : LC_INT64;
}

// The dtype that a job takes such elements as.
static lc_dtype dtype_in_job(bool multiplies, lc_dtype dtype) {
    if (dtype == LC_BOOL || dtype == LC_INT64) return lc_bits_dtype(dtype);
    return multiplies ? dtype : lc_part_dtype(dtype);
}

// Writes the running totals of `array` to `totals`, which has as many elements, along its `axis`.
// `totals` is a contiguous array that may be narrowed along that axis.
static lc_status submit(lc_context *context, bool multiplies, const lc_array *array, int axis,
                        const lc_array *totals) {
    const int64_t parts = lc_is_complex(totals->dtype) && !multiplies ? 2 : 1;
    lc_scan_job job = {{totals->data, array->data, 1, totals->shape.extents[axis], parts, 0, 0},
                       multiplies,
                       dtype_in_job(multiplies, array->dtype)};
    lc_scan_lines *lines = &job.lines;
    for (int i = 0; i < axis; i++) lines->outer *= totals->shape.extents[i];
    for (int i = axis + 1; i < totals->shape.ndim; i++) lines->inner *= totals->shape.extents[i];
    lines->from_stride = lines->extent * lines->inner;
    lines->out_stride = axis > 0 ? totals->strides[axis - 1] * parts : lines->from_stride;
    if (!lc_array_is_contiguous(array) || !lc_scan_reads(multiplies, job.dtype)) {
        lc_array terms = *totals; // they are put in the result, and totalled where they lie
        if (!lc_shape_equal(&terms.shape, &array->shape)) {
            lc_array_set_row_major(&terms, &array->shape);
        }
        LC_TRY(lc_assign(context, &terms, array));
        array = totals;
        job.dtype = dtype_in_job(multiplies, totals->dtype);
        lines->from = totals->data;
        lines->from_stride = lines->out_stride;
    }
    return LC_SUBMIT(context, &scan_type, totals->device, job, totals, array);
}

lc_status lc_scan(lc_context *context, const lc_scan_request *request, const lc_array *array,
                  lc_array *out) {
    const bool is_flat = !request->axis || array->shape.ndim == 0;
    lc_shape shape = is_flat ? (lc_shape){1, {lc_array_size(array)}} : array->shape;
    int axis = 0;
    if (request->axis) LC_TRY(lc_resolve_axis(*request->axis, shape.ndim, &axis));
    const int64_t extent = shape.extents[axis];
    if (__builtin_add_overflow(extent, request->include_initial, &shape.extents[axis])) {
        return LC_FAIL(LC_INVALID, "the result is too large: its size overflows");
    }
    const lc_dtype dtype = request->dtype ? *request->dtype : dtype_of_sum(array->dtype);
    LC_TRY(lc_check_conversion(array->dtype, dtype));
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, array->device)));
    if (lc_array_size(out) == 0) return LC_OK;

    LC_TEMPORARY(converted);
    LC_TEMPORARY(stand_in);
    if (dtype != dtype_of_sum(array->dtype)) {
        LC_TRY(lc_as_dtype(context, &array, dtype, &converted));
    }
    const bool is_in_place = out->data == array->data &&
                             lc_array_bytes(out) == lc_array_bytes(array) &&
                             dtype == array->dtype && lc_array_is_contiguous(array);
    const bool usable = dtype == dtype_of_sum(dtype) && lc_array_is_contiguous(out) &&
                        (is_in_place || !lc_arrays_overlap(out, array));
    if (!usable) {
        const lc_placement wide = lc_placed(dtype_of_sum(dtype), out->device);
        LC_TRY(lc_result_prepare(context, &stand_in, &shape, wide));
    }
    lc_array totals = usable ? *out : stand_in;
    lc_array_set_row_major(&totals, &shape); // an extent of 1 may have had any stride
    lc_array initial = totals;
    lc_narrow_axis(&initial, axis, 0, request->include_initial);
    lc_narrow_axis(&totals, axis, request->include_initial, extent);
    if (extent > 0) LC_TRY(submit(context, request->multiplies, array, axis, &totals));
    LC_TRY(lc_fill(context, &initial, lc_integer(request->multiplies)));
    return lc_result_deliver(context, out, &stand_in);
}
