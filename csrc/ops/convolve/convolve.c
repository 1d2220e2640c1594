// Checks a convolution, and brings it down to those of real matrices with 32 or 64 bits.
#include "ops/convolve/convolve.h"

#include "array/view.h"
#include "ops/elementwise/map.h"

// Transforms are quicker past this many taps, unless there are only so many terms in all.
enum { MOST_DIRECT_TAPS = 200, FEW_TERMS = 1 << 20 };
// A result with fewer elements takes as long as if it had this many.
enum { LEAST_PARALLEL_SUMS = 256 };

static double count_of(lc_plane plane) { return (double)(plane.rows * plane.columns); }

static void count_bytes(const void *work, lc_cost *cost) {
    const lc_convolution_job *job = work;
    const double inputs = job->repairs ? 0 : count_of(job->signal) + count_of(job->taps);
    cost->bytes = (count_of(job->out) + inputs) * (double)lc_dtype_size(job->dtype);
}

static const lc_job_type convolve_type = {
    .name = "convolve",
    .size = sizeof(lc_convolution_job),
    .outputs = 1,
    .cost = count_bytes,
    .on_cpu = lc_cpu_convolve,
    .on_gpu = LC_IF_CUDA(lc_cuda_convolve),
};

static lc_plane plane_of(const lc_array *matrix) {
    return (lc_plane){matrix->data, matrix->shape.extents[0], matrix->shape.extents[1]};
}

static bool takes_transforms(const lc_convolution *problem, lc_convolve_method method) {
    if (method != LC_METHOD_AUTO) return method == LC_METHOD_FFT;
    const int64_t taps = lc_array_size(problem->taps);
    const int64_t sums = lc_max(lc_array_size(problem->out), LEAST_PARALLEL_SUMS);
    return lc_is_float(problem->out->dtype) && taps > MOST_DIRECT_TAPS && taps > FEW_TERMS / sums;
}

// `out` is contiguous, overlaps no operand, and has the dtype to compute in.
static lc_status convolve_reals(lc_context *context, lc_convolution problem,
                                lc_convolve_method method) {
    const lc_array *out = problem.out;
    LC_TEMPORARY(signal);
    LC_TEMPORARY(taps);
    LC_TRY(lc_as_contiguous(context, &problem.signal, out->dtype, &signal));
    LC_TRY(lc_as_contiguous(context, &problem.taps, out->dtype, &taps));
    const lc_convolution_job job = {.out = plane_of(out),
                                    .signal = plane_of(problem.signal),
                                    .taps = plane_of(problem.taps),
                                    .top = problem.corner[0],
                                    .left = problem.corner[1],
                                    .dtype = out->dtype,
                                    .repairs = takes_transforms(&problem, method)};
    if (job.repairs) LC_TRY(lc_convolve_by_fft(context, &problem));
    return LC_SUBMIT(context, &convolve_type, out->device, job, out, problem.signal, problem.taps);
}

static lc_array part_of(const lc_array *array, bool imaginary) {
    lc_array part = *array;
    if (lc_is_complex(array->dtype)) lc_view_part(&part, imaginary);
    return part;
}

// Adds up the convolutions of the operands' parts. A real operand has only one.
static lc_status convolve_complex(lc_context *context, lc_convolution problem,
                                  lc_convolve_method method) {
    const lc_array *out = problem.out;
    const lc_dtype real = lc_part_dtype(out->dtype);
    LC_TEMPORARY(term);
    LC_TRY(lc_result_prepare(context, &term, &out->shape, lc_placed(real, out->device)));
    LC_TRY(lc_fill(context, out, lc_integer(0)));
    for (int i = 0; i <= lc_is_complex(problem.signal->dtype); i++) {
        for (int j = 0; j <= lc_is_complex(problem.taps->dtype); j++) {
            const lc_array signal = part_of(problem.signal, i);
            const lc_array taps = part_of(problem.taps, j);
            const lc_convolution of_parts = {
                &term, &signal, &taps, {problem.corner[0], problem.corner[1]}};
            LC_TRY(convolve_reals(context, of_parts, method));
            const lc_array total = part_of(out, i != j);
            const lc_input inputs[] = {{.array = &total}, {.array = &term}};
            LC_TRY(lc_map_into(context, i && j ? LC_MAP_SUB : LC_MAP_ADD, real, inputs, 2, &total));
        }
    }
    return LC_OK;
}

// Narrow integers wrap to the same bits afterwards, and bools are counted.
static lc_dtype summing_dtype(lc_dtype dtype, int64_t taps) {
    if (lc_is_inexact(dtype)) return lc_working_dtype(dtype);
    if (lc_dtype_size(dtype) >= 4) return dtype;
    return taps <= INT32_MAX ? LC_INT32 : LC_INT64;
}

static lc_status check_operands(const lc_array *array, const lc_array *kernel) {
    LC_TRY(lc_check_same_device(array, kernel));
    const int64_t ndim = lc_max(array->shape.ndim, 1);
    if (ndim > 2 || ndim != lc_max(kernel->shape.ndim, 1)) {
        return LC_FAIL(LC_INVALID, "want two vectors or two matrices, got shapes %s and %s%s",
                       LC_SHAPE_TEXT(&array->shape), LC_SHAPE_TEXT(&kernel->shape),
                       ndim == 3 ? " (take a picture's channels one at a time, with select)" : "");
    }
    if (lc_array_size(array) > 0 && lc_array_size(kernel) > 0) return LC_OK;
    return LC_FAIL(LC_INVALID, "neither operand may be empty, got shapes %s and %s",
                   LC_SHAPE_TEXT(&array->shape), LC_SHAPE_TEXT(&kernel->shape));
}

static bool covers(const lc_shape *a, const lc_shape *b) {
    return a->extents[0] >= b->extents[0] && a->extents[1] >= b->extents[1];
}

// Gives the result's shape, and where it starts in the full one.
static lc_status find_window(const lc_shape *a, const lc_shape *b, lc_convolve_mode mode,
                             lc_shape *shape, int64_t *corner) {
    if (mode == LC_MODE_VALID && !covers(a, b) && !covers(b, a)) {
        return LC_FAIL(LC_INVALID,
                       "for mode 'valid' one operand must fit inside the other, got %s and %s",
                       LC_SHAPE_TEXT(a), LC_SHAPE_TEXT(b));
    }
    shape->ndim = 2;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t own = a->extents[axis];
        const int64_t other = b->extents[axis];
        if (mode == LC_MODE_SAME) {
            corner[axis] = (other - 1) / 2;
            shape->extents[axis] = own;
        } else if (mode == LC_MODE_VALID) {
            corner[axis] = lc_min(own, other) - 1;
            shape->extents[axis] = lc_max(own, other) - corner[axis];
        } else {
            corner[axis] = 0;
            if (__builtin_add_overflow(own, other - 1, &shape->extents[axis])) {
                return LC_FAIL(LC_INVALID, "the result is too large: its size overflows");
            }
        }
    }
    return LC_OK;
}

static lc_array as_matrix(const lc_array *array) {
    lc_array matrix = *array;
    while (matrix.shape.ndim < 2) lc_insert_axis(&matrix, 0, 1);
    return matrix;
}

// `problem.out` is the result, of any dtype and strides.
static lc_status compute(lc_context *context, lc_convolution problem, lc_convolve_method method) {
    const lc_array *out = problem.out;
    const lc_dtype summing = summing_dtype(out->dtype, lc_array_size(problem.taps));
    // A complex result is written in several steps, of which a later one may fail.
    const bool usable = summing == out->dtype && !lc_is_complex(summing) &&
                        lc_array_is_contiguous(out) && !lc_arrays_overlap(out, problem.signal) &&
                        !lc_arrays_overlap(out, problem.taps);
    if (usable) return convolve_reals(context, problem, method);
    LC_TEMPORARY(sums);
    LC_TRY(lc_result_prepare(context, &sums, &out->shape, lc_placed(summing, out->device)));
    problem.out = &sums;
    LC_TRY((lc_is_complex(summing) ? convolve_complex : convolve_reals)(context, problem, method));
    return lc_assign(context, out, &sums);
}

lc_status lc_convolve(lc_context *context, const lc_array *array, const lc_array *kernel,
                      lc_convolve_options options, lc_array *out) {
    LC_TRY(check_operands(array, kernel));
    const lc_dtype dtype = lc_promote(array->dtype, kernel->dtype);
    if (options.method == LC_METHOD_FFT && !lc_is_inexact(dtype)) {
        return LC_FAIL(LC_INVALID, "method 'fft' is not exact, so it wants floats, got %s",
                       lc_dtype_name(dtype));
    }
    const bool has_vectors = array->shape.ndim < 2;
    const bool swaps = lc_array_size(kernel) > lc_array_size(array);
    const lc_array signal = as_matrix(swaps ? kernel : array);
    const lc_array taps = as_matrix(swaps ? array : kernel);
    lc_convolution problem = {.signal = &signal, .taps = &taps};
    // "same" keeps the longer vector's length, as NumPy does, and the first matrix's shape.
    lc_shape shape;
    LC_TRY(find_window(has_vectors ? &signal.shape : &array->shape,
                       has_vectors ? &taps.shape : &kernel->shape, options.mode, &shape,
                       problem.corner));
    if (has_vectors) shape = (lc_shape){1, {shape.extents[1]}};
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, array->device)));
    const lc_array result = as_matrix(out);
    problem.out = &result;
    return compute(context, problem, options.method);
}
