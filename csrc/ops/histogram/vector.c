// Counts values into bins. The guesses are vectorised, and the counting cannot be.
#include "cpu/chunk.h"
#include "ops/histogram/histogram.h"

#define COUNT_BY_SEARCH(name, T) \
    static void search_##name(const lc_bins *bins, const void *values, int64_t size, \
                              int64_t *counts) { \
        const T *edges = bins->edges; \
        const int32_t count = bins->bins; \
        for (int64_t i = 0; i < size; i++) { \
            counts[lc_find_bin_##name(((const T *)values)[i], edges, count)]++; \
        } \
    }
LC_COMPARED_DTYPES(COUNT_BY_SEARCH)

#define COUNT_BY_GUESS(name, T) \
    static void guess_##name(const lc_bins *bins, const void *values, int64_t size, \
                             int64_t *counts) { \
        if (bins->scale == 0) { \
            search_##name(bins, values, size, counts); \
            return; \
        } \
        const T *x = values; \
        const T *edges = bins->edges; \
        const int32_t count = bins->bins; \
        const T first = edges[0]; \
        const T last = edges[count]; \
        const T scale = (T)bins->scale; \
        const T doubt = (T)bins->doubt; \
        int32_t guesses[LC_CHUNK]; \
        LC_SIMD for (int64_t i = 0; i < size; i++) { \
            guesses[i] = lc_guess_bin_##name(x[i], first, last, scale, doubt, count); \
        } \
        for (int64_t i = 0; i < size; i++) { \
            const int32_t bin = guesses[i]; \
            counts[bin >= 0 ? bin : lc_confirm_bin_##name(x[i], edges, count, ~bin)]++; \
        } \
    }
LC_COMPARED_FLOATS(COUNT_BY_GUESS)

const lc_histogram_table LC_LEVELLED(lc_histogram_loops) = {{
    [LC_FLOAT32] = guess_float32,
    [LC_FLOAT64] = guess_float64,
    [LC_INT64] = search_int64,
    [LC_UINT64] = search_uint64,
}};
