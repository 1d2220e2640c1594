// Convolution through transforms, by overlap-save: the signal is cut into overlapping blocks a few
// times as long as the taps, and of each block's circular convolution the part that did not wrap
// around is kept. The jobs are other families'.
#include "array/view.h"
#include "ops/convolve/convolve.h"
#include "ops/elementwise/map.h"
#include "ops/fft/fft.h"

enum { BLOCK_OVER_TAPS = 4, SHORTEST_BLOCK = 256 };

// How one axis is cut.
typedef struct {
    int64_t overlap; // one less than the taps
    int64_t length;  // of a block
    int64_t kept;    // of its results
    int64_t blocks;
} cut;

// The least of the lengths 2^k times 1, 3, 5, 9 or 15, all quick to transform, that is enough.
static int64_t quick_length(int64_t least) {
    static const int odd_parts[] = {1, 3, 5, 9, 15};
    int64_t best = INT64_MAX;
    for (int i = 0; i < LC_COUNT(odd_parts); i++) {
        const int64_t odd = odd_parts[i];
        best = lc_min(best, odd << lc_max(lc_bits_to_cover(lc_ceil_div(least, odd)), 1));
    }
    return best;
}

static cut cut_axis(int64_t results, int64_t taps) {
    cut axis = {.overlap = taps - 1, .length = 1};
    if (taps > 1) {
        const int bits = lc_bits_to_cover(lc_max(BLOCK_OVER_TAPS * taps, SHORTEST_BLOCK));
        axis.length = lc_min((int64_t)1 << bits, quick_length(results + axis.overlap));
    }
    axis.kept = axis.length - axis.overlap;
    axis.blocks = lc_ceil_div(results, axis.kept);
    return axis;
}

// Views a matrix as {block rows, block columns, rows, columns}, with or without the overlaps.
static lc_array in_blocks(const lc_array *matrix, const cut *cuts, bool overlaps) {
    lc_array blocks = *matrix;
    blocks.shape.ndim = 4;
    for (int axis = 0; axis < 2; axis++) {
        blocks.shape.extents[axis] = cuts[axis].blocks;
        blocks.strides[axis] = matrix->strides[axis] * cuts[axis].kept;
        blocks.shape.extents[2 + axis] = overlaps ? cuts[axis].length : cuts[axis].kept;
        blocks.strides[2 + axis] = matrix->strides[axis];
    }
    return blocks;
}

// Makes a matrix, placed as `like` is, that the blocks just cover.
static lc_status make_cover(lc_context *context, const lc_array *like, const cut *cuts,
                            bool overlaps, lc_array *matrix) {
    lc_shape shape = {.ndim = 2};
    for (int axis = 0; axis < 2; axis++) {
        shape.extents[axis] = cuts[axis].blocks * cuts[axis].kept;
        if (overlaps) shape.extents[axis] += cuts[axis].overlap;
    }
    return lc_result_prepare(context, matrix, &shape, lc_placed(like->dtype, like->device));
}

// Makes `padded`: the part of the signal that the blocks read, with zeros beyond its edges.
static lc_status pad_signal(lc_context *context, const lc_convolution *problem, const cut *cuts,
                            lc_array *padded) {
    LC_TRY(make_cover(context, problem->signal, cuts, true, padded));
    int64_t margins[2];
    lc_array source = *problem->signal;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t start = problem->corner[axis] - cuts[axis].overlap;
        const int64_t skipped = lc_max(start, 0);
        lc_narrow_axis(&source, axis, skipped, source.shape.extents[axis] - skipped);
        margins[axis] = skipped - start;
    }
    return lc_copy_padded(context, padded, &source, margins);
}

// Transforms the last two axes. The half spectrum is along the second, unless its length is 1.
static lc_status transform(lc_context *context, lc_fft_kind kind, const lc_array *array,
                           const cut *cuts, lc_array *out) {
    const int last = cuts[1].length > 1;
    const lc_shape axes = {2, {-1 - last, last - 2}};
    const lc_shape lengths = {2, {cuts[1 - last].length, cuts[last].length}};
    // The inverse is left unscaled: the taps' spectrum is scaled instead, being smaller.
    const bool is_of_blocks = array->shape.ndim == 4 && kind == LC_FFT_FROM_REAL;
    const lc_fft_request request = {.kind = kind,
                                    .norm = is_of_blocks ? LC_NORM_BACKWARD : LC_NORM_FORWARD,
                                    .axes = &axes,
                                    .lengths = &lengths};
    return lc_fft(context, array, &request, out);
}

static lc_status transform_signal(lc_context *context, const lc_convolution *problem,
                                  const cut *cuts, lc_array *spectra) {
    LC_TEMPORARY(padded);
    LC_TRY(pad_signal(context, problem, cuts, &padded));
    const lc_array blocks = in_blocks(&padded, cuts, true);
    return transform(context, LC_FFT_FROM_REAL, &blocks, cuts, spectra);
}

// Makes each block's circular convolution.
static lc_status convolve_blocks(lc_context *context, const lc_convolution *problem,
                                 const cut *cuts, lc_array *blocks) {
    LC_TEMPORARY(spectra);
    LC_TEMPORARY(response);
    LC_TRY(transform_signal(context, problem, cuts, &spectra));
    LC_TRY(transform(context, LC_FFT_FROM_REAL, problem->taps, cuts, &response));
    const lc_input factors[] = {{.array = &spectra}, {.array = &response}};
    LC_TRY(lc_map_into(context, LC_MAP_MUL, spectra.dtype, factors, 2, &spectra));
    return transform(context, LC_FFT_TO_REAL, &spectra, cuts, blocks);
}

lc_status lc_convolve_by_fft(lc_context *context, const lc_convolution *problem) {
    const lc_shape *shape = &problem->out->shape;
    const int64_t *taps = problem->taps->shape.extents;
    const cut cuts[] = {cut_axis(shape->extents[0], taps[0]), cut_axis(shape->extents[1], taps[1])};
    LC_TEMPORARY(blocks);
    LC_TEMPORARY(joined);
    LC_TRY(convolve_blocks(context, problem, cuts, &blocks));
    LC_TRY(make_cover(context, problem->out, cuts, false, &joined));
    const lc_array places = in_blocks(&joined, cuts, false);
    lc_array kept = blocks;
    lc_array wanted = joined;
    for (int axis = 0; axis < 2; axis++) {
        lc_narrow_axis(&kept, 2 + axis, cuts[axis].overlap, cuts[axis].kept);
        lc_narrow_axis(&wanted, axis, 0, shape->extents[axis]);
    }
    LC_TRY(lc_assign(context, &places, &kept));
    return lc_assign(context, problem->out, &wanted);
}
