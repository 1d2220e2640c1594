// Where a histogram's edges are, and which bin a value is in. Bin i has edges[i] <= x <
// edges[i + 1], and the last has its upper edge too.
#pragma once

#include "array/portable/convert.h"

#include <math.h>

// The nearest value of a float dtype.
LC_INLINE double lc_rounded_to(lc_dtype dtype, double value) {
    if (dtype == LC_FLOAT16) return lc_float16_to_float(LC_TO_FLOAT16(value));
    if (dtype == LC_BFLOAT16) return lc_bfloat16_to_float(LC_TO_BFLOAT16(value));
    return dtype == LC_FLOAT32 ? (float)value : value;
}

// Evenly spaced edges. They round as NumPy's do, so that the counts are the same too.
typedef struct {
    char *out;
    int64_t bins;
    double first, last, step;
    lc_dtype dtype, arithmetic;
} lc_edges_job;

LC_INLINE double lc_even_edge(const lc_edges_job *job, int64_t i) {
    const double place = lc_rounded_to(job->arithmetic, (double)i);
    const double distance = lc_rounded_to(job->arithmetic, place * job->step);
    const double edge = lc_rounded_to(job->arithmetic, distance + job->first);
    return lc_rounded_to(job->dtype, i == job->bins ? job->last : edge);
}

// A value's place is (x - first) * scale. That never falls as x rises, and edge i's is within
// `doubt` of i, so a place that is further than that from any whole number tells the bin.
typedef struct {
    const void *edges;
    int32_t bins;
    double scale, doubt; // 0 and 1 for edges that are not even
} lc_bins;

// X(name, type): the dtypes in which values are compared with edges.
#define LC_COMPARED_FLOATS(X) X(float32, float) X(float64, double)
#define LC_COMPARED_DTYPES(X) LC_COMPARED_FLOATS(X) X(int64, int64_t) X(uint64, uint64_t)

// The bin, or `bins` for a value that is in none.
#define LC_DEFINE_SEARCH(name, T) \
    LC_INLINE int32_t lc_find_bin_##name(T x, const T *edges, int32_t bins) { \
        int32_t bin = 0; \
        for (int32_t left = bins; left > 1; left -= left / 2) { \
            bin += (edges[bin + left / 2] <= x) * (left / 2); \
        } \
        return x >= edges[0] && x <= edges[bins] ? bin : bins; \
    }
LC_COMPARED_DTYPES(LC_DEFINE_SEARCH)

// A guess is the same, or else ~bin for a likely bin that must be confirmed.
#define LC_DEFINE_GUESS(name, T) \
    LC_INLINE int32_t lc_guess_bin_##name(T x, T first, T last, T scale, T doubt, int32_t bins) { \
        const T place = (x - first) * scale; \
        const int32_t whole = (int32_t)(((place > 0) & (place < (T)bins)) ? place : 0); \
        const T fraction = place - (T)whole; \
        const int32_t bin = ((fraction > doubt) & (1 - fraction > doubt)) ? whole : ~whole; \
        return ((x >= first) & (x <= last)) ? bin : bins; \
    } \
    LC_INLINE int32_t lc_confirm_bin_##name(T x, const T *edges, int32_t bins, int32_t likely) { \
        const bool is_right = edges[likely] <= x && x < edges[likely + 1]; \
        return is_right ? likely : lc_find_bin_##name(x, edges, bins); \
    }
LC_COMPARED_FLOATS(LC_DEFINE_GUESS)
