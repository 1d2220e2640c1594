// Finds values' bins.
#include "ops/histogram/histogram.h"

// All the values take each step of the search together, so that their loads overlap.
#define BY_SEARCH(name, T) \
    static void search_##name(const lc_bins *bins, const void *values, int64_t size, \
                              int32_t *found) { \
        const T *x = values; \
        const T *edges = bins->edges; \
        const int32_t count = bins->bins; \
        const T first = edges[0]; \
        const T last = edges[count]; \
        for (int64_t i = 0; i < size; i++) found[i] = 0; \
        for (int32_t left = count; left > 1; left -= left / 2) { \
            const int32_t half = left / 2; \
            const T *ahead = edges + half; \
            for (int64_t i = 0; i < size; i++) found[i] += -(ahead[found[i]] <= x[i]) & half; \
        } \
        LC_SIMD for (int64_t i = 0; i < size; i++) { \
            found[i] = ((x[i] >= first) & (x[i] <= last)) ? found[i] : count; \
        } \
    }
LC_COMPARED_DTYPES(BY_SEARCH)

#define BY_GUESS(name, T) \
    static void guess_##name(const lc_bins *bins, const void *values, int64_t size, \
                             int32_t *found) { \
        if (bins->scale == 0) { \
            search_##name(bins, values, size, found); \
            return; \
        } \
        const T *x = values; \
        const T *edges = bins->edges; \
        const int32_t count = bins->bins; \
        const T first = edges[0]; \
        const T last = edges[count]; \
        const T scale = (T)bins->scale; \
        const T doubt = (T)bins->doubt; \
        int32_t signs = 0; \
        for (int64_t i = 0; i < size; i++) { \
            found[i] = lc_guess_bin_##name(x[i], first, last, scale, doubt, count); \
            signs |= found[i]; \
        } \
        for (int64_t i = 0; signs < 0 && i < size; i++) { \
            if (found[i] < 0) found[i] = lc_confirm_bin_##name(x[i], edges, count, ~found[i]); \
        } \
    }
LC_COMPARED_FLOATS(BY_GUESS)

const lc_histogram_table LC_LEVELLED(lc_histogram_loops) = {{
    [LC_FLOAT32] = guess_float32,
    [LC_FLOAT64] = guess_float64,
    [LC_INT64] = search_int64,
    [LC_UINT64] = search_uint64,
}};
