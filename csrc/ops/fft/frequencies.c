// The frequencies of a spectrum, and their order. The jobs are other families'.
#include "array/view.h"
#include "ops/copy/copy.h"
#include "ops/create/create.h"
#include "ops/elementwise/map.h"
#include "ops/fft/fft.h"

#include <math.h>

// array = op(array, number)
static lc_status update(lc_context *context, const lc_array *array, lc_map_op op, double number) {
    const lc_input inputs[] = {{.array = array}, {.scalar = lc_real(number)}};
    return lc_map_into(context, op, array->dtype, inputs, LC_COUNT(inputs), array);
}

lc_status lc_fft_frequencies(lc_context *context, int64_t length, double spacing, bool is_half,
                             lc_placement placement, lc_array *out) {
    if (!lc_is_float(placement.dtype)) {
        return LC_FAIL(LC_INVALID, "frequencies need a float dtype, got %s",
                       lc_dtype_name(placement.dtype));
    }
    if (spacing == 0 || !isfinite(spacing)) {
        return LC_FAIL(LC_INVALID, "d must be finite and not 0, got %g", spacing);
    }
    const int64_t count = is_half ? length / 2 + 1 : length;
    LC_TRY(lc_result_prepare(context, out, &(lc_shape){1, {count}}, placement));
    LC_TEMPORARY(cycles);
    LC_TRY(lc_range(context, lc_integer(0), lc_integer(count - 1), lc_integer(1),
                    lc_placed(LC_FLOAT64, placement.device), &cycles));
    if (!is_half) {
        lc_array negative = cycles;
        lc_narrow_axis(&negative, 0, length - length / 2, length / 2);
        LC_TRY(update(context, &negative, LC_MAP_SUB, (double)length));
    }
    LC_TRY(update(context, &cycles, LC_MAP_MUL, 1 / ((double)length * spacing)));
    return lc_assign(context, out, &cycles);
}

// Copies with each of the axes rolled by half. `corner` has a bit an axis, to choose its second
// part.
static lc_status copy_shifted(lc_context *context, const lc_array *to, const lc_array *from,
                              const int *positions, int count, bool undoes) {
    for (unsigned corner = 0; corner < 1U << count; corner++) {
        lc_array source = *from;
        lc_array place = *to;
        for (int i = 0; i < count; i++) {
            const int64_t extent = from->shape.extents[positions[i]];
            const int64_t shift = undoes ? extent - extent / 2 : extent / 2;
            const bool wraps = corner >> i & 1;
            const int64_t length = wraps ? shift : extent - shift;
            lc_narrow_axis(&source, positions[i], wraps ? extent - shift : 0, length);
            lc_narrow_axis(&place, positions[i], wraps ? 0 : shift, length);
        }
        LC_TRY(lc_assign(context, &place, &source));
    }
    return LC_OK;
}

lc_status lc_fft_shift(lc_context *context, const lc_array *array, const lc_shape *axes,
                       bool undoes, lc_array *out) {
    const int count = axes ? axes->ndim : array->shape.ndim;
    int positions[LC_MAX_DIMS];
    LC_TRY(lc_fft_resolve_axes(axes, count, array->shape.ndim, positions));
    LC_TRY(lc_result_prepare(context, out, &array->shape, lc_placed(array->dtype, array->device)));
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, !lc_arrays_overlap(out, array), &stand_in, &target));
    LC_TRY(copy_shifted(context, target, array, positions, count, undoes));
    return lc_result_deliver(context, out, &stand_in);
}
