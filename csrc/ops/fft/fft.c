// Checks a transform, fits its input to the lengths, and cuts it into jobs.
#include "ops/fft/fft.h"

#include "array/view.h"
#include "ops/elementwise/map.h"
#include "ops/fft/job.h"

#include <inttypes.h>
#include <math.h>

// A request, resolved for one array.
typedef struct {
    lc_fft_kind kind;
    lc_dtype dtype; // complex
    lc_shape whole; // the array's shape, with the lengths in it
    unsigned axes;  // a bit each
    int last_axis;  // the last that was named, which a real transform halves
    double scale;
} transform;

// Neighbouring axes that one job transforms.
typedef struct {
    lc_fft_kind kind;
    int first, last;
} step;

lc_status lc_fft_resolve_axes(const lc_shape *axes, int count, int ndim, int *positions) {
    if (count > ndim) {
        return LC_FAIL(LC_INVALID, "want an array of %d or more dimensions, got one of %d", count,
                       ndim);
    }
    unsigned seen = 0;
    for (int i = 0; i < count; i++) {
        LC_TRY(lc_resolve_axis(axes ? axes->extents[i] : i - count, ndim, &positions[i]));
        if (seen >> positions[i] & 1) {
            return LC_FAIL(LC_INVALID, "axis %d is named twice", positions[i] + 1);
        }
        seen |= 1U << positions[i];
    }
    return LC_OK;
}

// The length of the request's axis `which` of `count`, along which the array has `extent`.
static int64_t length_of(const lc_fft_request *request, int which, int count, int64_t extent) {
    if (request->lengths) {
        const int64_t given = request->lengths->extents[which];
        return given == -1 ? extent : given;
    }
    const bool is_half = request->kind == LC_FFT_TO_REAL && which == count - 1;
    return is_half ? 2 * lc_max(lc_min(extent, INT64_MAX / 2) - 1, 0) : extent;
}

static double scale_of(const lc_fft_request *request, double points) {
    if (request->norm == LC_NORM_ORTHO) return 1 / sqrt(points);
    const bool is_backward = request->kind == LC_FFT_BACKWARD || request->kind == LC_FFT_TO_REAL;
    const bool is_inverse = is_backward != request->is_hermitian;
    return is_inverse == (request->norm == LC_NORM_BACKWARD) ? 1 / points : 1;
}

static lc_status resolve(const lc_array *array, const lc_fft_request *request, transform *plan) {
    const lc_shape *listed = request->axes ? request->axes : request->lengths;
    const int count = listed ? listed->ndim : array->shape.ndim;
    if (request->lengths && request->lengths->ndim != count) {
        return LC_FAIL(LC_INVALID, "s must have a length for each axis, got %s for the axes %s",
                       LC_SHAPE_TEXT(request->lengths), LC_SHAPE_TEXT(listed));
    }
    if (request->kind == LC_FFT_FROM_REAL && lc_is_complex(array->dtype)) {
        return LC_FAIL(LC_INVALID, "want real numbers, got %s (take .real, or use fft.fft)",
                       lc_dtype_name(array->dtype));
    }
    if (count == 0 && lc_fft_is_real(request->kind)) {
        return LC_FAIL(LC_INVALID, "a real transform needs at least one axis");
    }
    int positions[LC_MAX_DIMS];
    LC_TRY(lc_fft_resolve_axes(request->axes, count, array->shape.ndim, positions));
    const lc_dtype inexact = lc_is_inexact(array->dtype) ? array->dtype : LC_FLOAT64;
    *plan = (transform){request->kind, lc_promote(inexact, LC_COMPLEX64), .whole = array->shape};
    double points = 1;
    for (int i = 0; i < count; i++) {
        const int axis = positions[i];
        const int64_t length = length_of(request, i, count, array->shape.extents[axis]);
        if (length < 1) {
            return LC_FAIL(LC_INVALID,
                           "a transform needs a length of 1 or more, got %" PRId64
                           " along axis %d of shape %s",
                           length, axis + 1, LC_SHAPE_TEXT(&array->shape));
        }
        plan->whole.extents[axis] = length;
        if (length > 1) plan->axes |= 1U << axis;
        plan->last_axis = axis;
        points *= (double)length;
    }
    plan->scale = scale_of(request, points);
    return LC_OK;
}

static lc_shape spectrum_shape(const transform *plan) {
    lc_shape shape = plan->whole;
    if (lc_fft_is_real(plan->kind)) {
        shape.extents[plan->last_axis] = shape.extents[plan->last_axis] / 2 + 1;
    }
    return shape;
}

// Takes from `axes` a step that ends at `last`, with as many of the axes before it as can join.
static step take_step(lc_fft_kind kind, int last, int most_rank, unsigned *axes) {
    int first = last;
    while (first > 0 && last - first + 1 < most_rank && *axes >> (first - 1) & 1) first--;
    for (int axis = first; axis <= last; axis++) *axes &= ~(1U << axis);
    return (step){kind, first, last};
}

// Lists the steps in the order that they run, and returns how many there are.
static int list_steps(const transform *plan, lc_device device, step *steps) {
    unsigned axes = plan->axes;
    const int most_rank = device == LC_CPU ? 1 : LC_FFT_MOST_RANK;
    lc_fft_kind complex_kind = plan->kind;
    step real = {0};
    if (lc_fft_is_real(plan->kind)) {
        const bool is_one_value = plan->whole.extents[plan->last_axis] == 1;
        real = take_step(plan->kind, plan->last_axis, is_one_value ? 1 : most_rank, &axes);
        complex_kind = plan->kind == LC_FFT_FROM_REAL ? LC_FFT_FORWARD : LC_FFT_BACKWARD;
    }
    int count = 0;
    if (plan->kind == LC_FFT_FROM_REAL) steps[count++] = real;
    for (int axis = LC_MAX_DIMS - 1; axis >= 0; axis--) {
        if (axes >> axis & 1) steps[count++] = take_step(complex_kind, axis, most_rank, &axes);
    }
    if (plan->kind == LC_FFT_TO_REAL) steps[count++] = real;
    return count;
}

static lc_status submit(lc_context *context, const transform *plan, step part, double scale,
                        const lc_array *to, const lc_array *from) {
    lc_fft_job job = {.to = to->data,
                      .from = from->data,
                      .kind = part.kind,
                      .dtype = plan->dtype,
                      .outer = 1,
                      .inner = 1,
                      .scale = scale};
    for (int axis = 0; axis < to->shape.ndim; axis++) {
        if (axis < part.first) {
            job.outer *= to->shape.extents[axis];
        } else if (axis > part.last) {
            job.inner *= to->shape.extents[axis];
        } else {
            job.lengths[job.rank++] = plan->whole.extents[axis];
        }
    }
    return LC_SUBMIT(context, &lc_fft_type, to->device, job, to, from);
}

static lc_status run_steps(lc_context *context, const transform *plan, const step *steps, int count,
                           const lc_array *to, const lc_array *from) {
    if (count == 0) return lc_assign(context, to, from);
    LC_TEMPORARY(spectrum);
    const lc_array *between = to;
    if (plan->kind == LC_FFT_TO_REAL && count > 1) {
        LC_TRY(lc_result_prepare(context, &spectrum, &from->shape,
                                 lc_placed(plan->dtype, from->device)));
        between = &spectrum;
    }
    for (int i = 0; i < count - 1; i++) {
        LC_TRY(submit(context, plan, steps[i], 1, between, from));
        from = between;
    }
    return submit(context, plan, steps[count - 1], plan->scale, to, from);
}

// cuFFT wants even a real array aligned as a complex one.
static bool suits_job(const lc_array *array, const transform *plan) {
    const bool is_aligned = (intptr_t)array->data % lc_dtype_size(plan->dtype) == 0;
    return is_aligned && lc_array_is_contiguous(array);
}

// Sets to zero the part [first, end) of an axis.
static lc_status clear(lc_context *context, lc_array array, int axis, int64_t first, int64_t end) {
    lc_narrow_axis(&array, axis, first, end - first);
    return lc_fill(context, &array, lc_integer(0));
}

lc_status lc_copy_padded(lc_context *context, const lc_array *to, const lc_array *from,
                         const int64_t *margins) {
    lc_array kept = *from;
    lc_array place = *to;
    for (int axis = 0; axis < to->shape.ndim; axis++) {
        const int64_t room = to->shape.extents[axis];
        const int64_t first = margins ? margins[axis] : 0;
        const int64_t extent = lc_min(room - first, from->shape.extents[axis]);
        LC_TRY(clear(context, place, axis, 0, first));
        LC_TRY(clear(context, place, axis, first + extent, room));
        lc_narrow_axis(&kept, axis, 0, extent);
        lc_narrow_axis(&place, axis, first, extent);
    }
    return lc_assign(context, &place, &kept);
}

static lc_status conjugate(lc_context *context, const lc_array *array) {
    return lc_map_into(context, LC_MAP_CONJ, array->dtype, &(lc_input){.array = array}, 1, array);
}

// Points `array` at a copy in `storage`, unless the first job can read it as it is.
static lc_status prepare_input(lc_context *context, const transform *plan, bool conjugates,
                               const lc_array **array, lc_array *storage) {
    const lc_shape shape = plan->kind == LC_FFT_TO_REAL ? spectrum_shape(plan) : plan->whole;
    const bool is_real = plan->kind == LC_FFT_FROM_REAL;
    const lc_dtype dtype = is_real ? lc_part_dtype(plan->dtype) : plan->dtype;
    const bool fits = (*array)->dtype == dtype && lc_shape_equal(&(*array)->shape, &shape);
    if (fits && suits_job(*array, plan) && !conjugates) return LC_OK;
    LC_TRY(lc_result_prepare(context, storage, &shape, lc_placed(dtype, (*array)->device)));
    LC_TRY(lc_copy_padded(context, storage, *array, NULL));
    *array = storage;
    return conjugates ? conjugate(context, storage) : LC_OK;
}

lc_status lc_fft(lc_context *context, const lc_array *array, const lc_fft_request *request,
                 lc_array *out) {
    transform plan;
    LC_TRY(resolve(array, request, &plan));
    const bool is_given = out->buffer != NULL;
    const bool gives_real = plan.kind == LC_FFT_TO_REAL;
    const lc_shape shape = gives_real ? plan.whole : spectrum_shape(&plan);
    const lc_dtype dtype = gives_real ? lc_part_dtype(plan.dtype) : plan.dtype;
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, array->device)));
    if (lc_array_size(out) == 0) return LC_OK;

    LC_TEMPORARY(fitted);
    LC_TRY(prepare_input(context, &plan, request->is_hermitian && gives_real, &array, &fitted));
    step steps[LC_MAX_DIMS];
    const int count = list_steps(&plan, out->device, steps);
    // A later step may fail, and must not leave the user's array half transformed.
    const bool is_at_risk = is_given && count > 1 && !gives_real;
    const bool usable = suits_job(out, &plan) && !lc_arrays_overlap(out, array) && !is_at_risk;
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, usable, &stand_in, &target));
    LC_TRY(run_steps(context, &plan, steps, count, target, array));
    if (request->is_hermitian && !gives_real) LC_TRY(conjugate(context, target));
    return lc_result_deliver(context, out, &stand_in);
}
