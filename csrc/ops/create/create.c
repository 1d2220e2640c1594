#include "ops/create/create.h"

#include "array/view.h"
#include "base/allowance.h"
#include "ops/copy/copy.h"
#include "ops/elementwise/map.h"
#include "runtime/zeros.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void count_bytes(const void *work, lc_cost *cost) {
    const lc_converted_sequence *job = work;
    cost->bytes = (double)(job->values.size * lc_dtype_size(job->dtype));
}

static const lc_job_type sequence_type = {
    .name = "range",
    .size = sizeof(lc_converted_sequence),
    .outputs = 1,
    .cost = count_bytes,
    .on_cpu = lc_cpu_sequence,
    .on_gpu = LC_IF_CUDA(lc_cuda_sequence),
};

static bool has_no_bits_set(lc_scalar value, lc_dtype dtype) {
    lc_any_element stored = {0};
    return lc_scalar_store(dtype, &stored, value) == LC_OK && !stored.words[0] && !stored.words[1];
}

lc_status lc_full(lc_context *context, const lc_shape *shape, lc_scalar value,
                  lc_placement placement, lc_array *out) {
    // A graph fills at each replay, and a compiled function may never need the memory.
    const bool may_skip_fill = !out->buffer && !context->recording && !context->defers;
    LC_TRY(lc_result_prepare(context, out, shape, placement));
    const bool is_zeros = may_skip_fill && has_no_bits_set(value, out->dtype);
    if (is_zeros && lc_zero_lazily(out->buffer)) return LC_OK;
    return lc_fill(context, out, value);
}

lc_status lc_eye_of_shape(lc_context *context, const lc_shape *shape, int64_t diagonal,
                          lc_placement placement, lc_array *out) {
    LC_TRY(lc_full(context, shape, lc_integer(0), placement, out));
    if (diagonal <= -shape->extents[0] || diagonal >= shape->extents[1]) return LC_OK;
    lc_array ones = *out;
    const int shortened = diagonal > 0;
    lc_narrow_axis(&ones, shortened, llabs(diagonal), shape->extents[shortened] - llabs(diagonal));
    lc_join_axes(&ones, 0, 1);
    return lc_fill(context, &ones, lc_integer(1));
}

// Runs a job that lacks only its `out`, converting its values to the placement's dtype.
static lc_status sequence(lc_context *context, lc_sequence_job job, lc_placement placement,
                          lc_array *out) {
    const lc_shape shape = {1, {job.size}};
    LC_TRY(lc_result_prepare(context, out, &shape, placement));
    if (job.size == 0) return LC_OK;
    LC_TEMPORARY(stand_in);
    const lc_array *target = out;
    const bool floors = job.dtype == LC_FLOAT64 && lc_is_integer(out->dtype); // as NumPy does
    const bool is_writable = out->dtype == job.dtype || (out->device == LC_CPU && !floors);
    if (!is_writable || !lc_array_is_contiguous(out)) {
        LC_TRY(lc_result_prepare(context, &stand_in, &shape, lc_placed(job.dtype, out->device)));
        target = &stand_in;
    }
    job.out = target->data;
    const lc_converted_sequence converted = {job, target->dtype};
    LC_TRY(LC_SUBMIT(context, &sequence_type, out->device, converted, target));
    if (floors) {
        LC_TRY(lc_map_into(context, LC_MAP_FLOOR, LC_FLOAT64, &(lc_input){.array = target}, 1,
                           target));
    }
    return lc_result_deliver(context, out, &stand_in);
}

static lc_status check_ends_fit(lc_scalar first, lc_scalar last, lc_dtype dtype) {
    lc_any_element unused = {0};
    LC_TRY(lc_scalar_store(dtype, &unused, first));
    return lc_scalar_store(dtype, &unused, last);
}

static lc_status range_too_long(void) {
    return LC_FAIL(LC_INVALID, "the range is too large: its values do not fit in memory");
}

// The values of an integer `for` loop.
static lc_status integer_range(lc_context *context, int64_t first, lc_scalar limit, int64_t step,
                               lc_placement placement, lc_array *out) {
    int64_t last = limit.integer;
    if (limit.kind == LC_FLOAT) {
        const double whole = step > 0 ? floor(limit.real) : ceil(limit.real);
        last = whole >= 0x1p63 ? INT64_MAX : whole < -0x1p63 ? INT64_MIN : (int64_t)whole;
    }
    lc_sequence_job job = {.dtype = LC_INT64,
                           .integers = {.first = (uint64_t)first, .whole = (uint64_t)step}};
    if (step > 0 ? first <= last : first >= last) {
        const uint64_t gap = (uint64_t)last - (uint64_t)first;
        const uint64_t steps = step > 0 ? gap / (uint64_t)step : -gap / -(uint64_t)step;
        if (steps >= INT64_MAX) return range_too_long();
        job.size = (int64_t)steps + 1;
        const int64_t reached = (int64_t)lc_integer_at(&job.integers, steps);
        LC_TRY(check_ends_fit(lc_integer(first), lc_integer(reached), placement.dtype));
    }
    return sequence(context, job, placement, out);
}

// Sums of multiples of this unit are exact as far as 2^53 units.
#define EXACT_UNIT 0x1p-16
#define MOST_EXACT 0x1p35

static bool is_multiple(double value, double unit) { return value / unit == floor(value / unit); }

// Whether no addition of the step rounds, and no conversion to the dtype has a fraction to drop.
static bool adds_exactly(double first, double last, double step, lc_dtype dtype) {
    const double unit = lc_is_integer(dtype) ? 1 : EXACT_UNIT;
    if (fmax(fmax(fabs(first), fabs(last)), fabs(step)) > MOST_EXACT) return false;
    if (first == 0 && signbit(first)) return false; // which first + 0 * step would lose
    return is_multiple(first, unit) && is_multiple(step, unit);
}

static lc_status exact_range(lc_context *context, double first, double last, double step,
                             lc_placement placement, lc_array *out) {
    const double limit = (step > 0 ? floor : ceil)(last / EXACT_UNIT);
    const int64_t steps = (int64_t)(limit - first / EXACT_UNIT) / (int64_t)(step / EXACT_UNIT);
    const double reached = first + (double)steps * step;
    LC_TRY(check_ends_fit(lc_real(first), lc_real(reached), placement.dtype));
    lc_sequence_job job = {
        .size = steps + 1, .dtype = LC_FLOAT64, .first = first, .step = step, .last = reached};
    if (lc_is_integer(placement.dtype)) {
        job.dtype = LC_INT64;
        job.integers =
            (lc_integer_steps){.first = (uint64_t)(int64_t)first, .whole = (uint64_t)(int64_t)step};
    }
    return sequence(context, job, placement, out);
}

// Lua adds the step over and over. If that rounds, each value depends on the one before, and the
// CPU makes them.
static lc_status float_range(lc_context *context, double first, double last, double step,
                             lc_placement placement, lc_array *out) {
    if ((last - first) / step > (double)lc_host_memory() / sizeof(double)) return range_too_long();
    const bool is_empty = step > 0 ? first > last : first < last;
    if (!is_empty && adds_exactly(first, last, step, placement.dtype)) {
        return exact_range(context, first, last, step, placement, out);
    }
    lc_shape shape = {1, {0}};
    double value = first;
    while (step > 0 ? value <= last : value >= last) {
        if (value + step == value) {
            return LC_FAIL(LC_INVALID, "the range never ends: a step of %g is lost at %.17g", step,
                           value);
        }
        value += step;
        shape.extents[0]++;
    }
    LC_TEMPORARY(values);
    LC_TRY(lc_result_prepare(context, &values, &shape, lc_placed(LC_FLOAT64, LC_CPU)));
    double *elements = (double *)values.data;
    const int64_t count = shape.extents[0];
    value = first;
    for (int64_t i = 0; i < count; i++) {
        elements[i] = value;
        value += step;
    }
    if (count) {
        LC_TRY(check_ends_fit(lc_real(first), lc_real(elements[count - 1]), placement.dtype));
    }
    return lc_copy(context, &values, placement, out);
}

lc_status lc_range(lc_context *context, lc_scalar first, lc_scalar last, lc_scalar step,
                   lc_placement placement, lc_array *out) {
    const double from = lc_scalar_real(first);
    const double to = lc_scalar_real(last);
    const double by = lc_scalar_real(step);
    if (by == 0) return LC_FAIL(LC_INVALID, "a range's step cannot be 0");
    if (!isfinite(from) || !isfinite(by) || isnan(to)) {
        return LC_FAIL(LC_INVALID, "a range needs finite numbers, got %g, %g, %g", from, to, by);
    }
    if (first.kind == LC_FLOAT || step.kind == LC_FLOAT) {
        return float_range(context, from, to, by, placement, out);
    }
    return integer_range(context, first.integer, last, step.integer, placement, out);
}

static bool is_whole(lc_scalar value) {
    return value.kind != LC_FLOAT || value.real == floor(value.real);
}

// The value that an integer dtype holds for one that fits it.
static __int128 as_held(lc_scalar value, lc_dtype dtype) {
    if (value.kind == LC_FLOAT) return (__int128)value.real;
    return dtype == LC_UINT64 ? (__int128)(uint64_t)value.integer : value.integer;
}

static lc_integer_steps divide_evenly(__int128 first, __int128 last, int64_t steps) {
    const int64_t divisor = lc_max(steps, 1);
    const __int128 remainder = ((last - first) % divisor + divisor) % divisor;
    const __int128 whole = (last - first - remainder) / divisor;
    const __uint128_t fraction =
        (((__uint128_t)remainder << 64) + (uint64_t)divisor - 1) / (uint64_t)divisor;
    return (lc_integer_steps){(uint64_t)first, (uint64_t)whole, (uint64_t)remainder,
                              (uint64_t)divisor, (uint64_t)fraction};
}

// Spaces each part on its own.
static lc_status complex_linspace(lc_context *context, lc_scalar first, lc_scalar last,
                                  int64_t count, int64_t steps, lc_placement placement,
                                  lc_array *out) {
    LC_TRY(lc_check_conversion(LC_COMPLEX128, placement.dtype));
    LC_TEMPORARY(re);
    LC_TEMPORARY(im);
    const lc_placement wide = lc_placed(LC_FLOAT64, placement.device);
    LC_TRY(lc_spaced(context, lc_real(lc_scalar_real(first)), lc_real(lc_scalar_real(last)), count,
                     steps, wide, &re));
    LC_TRY(lc_spaced(context, lc_real(first.imaginary), lc_real(last.imaginary), count, steps, wide,
                     &im));
    LC_TRY(lc_result_prepare(context, out, &re.shape, placement));
    const lc_input parts[] = {{.array = &re}, {.array = &im}};
    return lc_map_into(context, LC_MAP_COMPLEX, LC_FLOAT64, parts, 2, out);
}

lc_status lc_spaced(lc_context *context, lc_scalar first, lc_scalar last, int64_t count,
                    int64_t steps, lc_placement placement, lc_array *out) {
    if (first.kind == LC_COMPLEX || last.kind == LC_COMPLEX) {
        return complex_linspace(context, first, last, count, steps, placement, out);
    }
    const double from = lc_scalar_real(first);
    const double to = lc_scalar_real(last);
    if (!isfinite(to - from)) {
        return LC_FAIL(LC_INVALID, "the ends must be a finite distance apart, got %g and %g", from,
                       to);
    }
    const lc_dtype dtype = placement.dtype;
    const bool is_exact = lc_is_integer(dtype) && is_whole(first) && is_whole(last);
    LC_TRY(check_ends_fit(is_exact ? first : lc_real(from), is_exact ? last : lc_real(to), dtype));
    lc_sequence_job job = {.size = count, .dtype = LC_FLOAT64, .first = from, .last = from};
    if (is_exact) {
        job.dtype = LC_INT64;
        job.integers = divide_evenly(as_held(first, dtype), as_held(last, dtype), steps);
    } else if (count > 1) {
        job.step = (to - from) / (double)steps;
        job.last = steps < count ? to : from + (double)(count - 1) * job.step;
    }
    return sequence(context, job, placement, out);
}

lc_status lc_from_bytes(lc_context *context, const void *bytes, size_t length,
                        const lc_shape *shape, lc_placement placement, lc_array *out) {
    LC_TRY(lc_shape_check(shape, placement.dtype));
    const int64_t wanted = lc_shape_size(shape) * lc_dtype_size(placement.dtype);
    if ((int64_t)length != wanted) {
        return LC_FAIL(LC_INVALID, "the string has %zu bytes, but %s of shape %s takes %" PRId64,
                       length, lc_dtype_name(placement.dtype), LC_SHAPE_TEXT(shape), wanted);
    }
    // A bool must be 0 or 1, which the conversion from uint8 sees to.
    const lc_dtype raw_dtype = placement.dtype == LC_BOOL ? LC_UINT8 : placement.dtype;
    LC_TEMPORARY(raw);
    LC_TRY(lc_result_prepare(context, &raw, shape, lc_placed(raw_dtype, LC_CPU)));
    memcpy(raw.data, bytes, length);
    return lc_copy(context, &raw, placement, out);
}
