// Counting values into bins.
#pragma once

#include "cpu/level.h"
#include "ops/histogram/portable.h"
#include "ops/result.h"

enum { LC_MOST_BINS = 1 << 30 };

typedef struct {
    const lc_array *edges; // NULL for `bins` even ones
    int64_t bins;
    bool has_range; // otherwise it is that of the values
    double first, last;
    const lc_array *weights; // may be NULL
    bool is_density;
} lc_histogram_request;

// It waits, to find the range or to check the edges, unless the range is given.
lc_status lc_histogram(lc_context *context, const lc_histogram_request *request,
                       const lc_array *array, lc_array *counts, lc_array *edges);

// Both make `edges` as the request says. The first also sets the bins' scale and doubt.
lc_status lc_make_even_edges(lc_context *context, const lc_histogram_request *request,
                             const lc_array *array, lc_array *edges, lc_bins *bins);
lc_status lc_copy_given_edges(lc_context *context, const lc_array *given, lc_array *edges);

// An array's elements, in any order.
typedef struct {
    lc_operand operand;
    lc_layout layout;
    lc_dtype compared; // one of LC_COMPARED_DTYPES
} lc_sample;

lc_sample lc_sample_of(const lc_array *array, lc_dtype edges);

// The least and the greatest, or NaN for both. Only a GPU has this job: it spares a pass and a
// wait.
typedef struct {
    double *out;
    lc_sample sample;
} lc_extremes_job;

typedef struct {
    int64_t *counts;
    lc_bins bins;
    lc_sample sample;
} lc_histogram_job;

lc_gpu_runner lc_cuda_extremes;
lc_cpu_runner lc_cpu_edges;
lc_gpu_runner lc_cuda_edges;
lc_cpu_runner lc_cpu_histogram;
lc_gpu_runner lc_cuda_histogram;

// Finds the bins of up to a chunk of values, as lc_find_bin does.
typedef void lc_bin_loop(const lc_bins *bins, const void *values, int64_t size, int32_t *found);

typedef struct {
    lc_bin_loop *of[LC_DTYPE_COUNT];
} lc_histogram_table;

LC_DECLARE_LOOPS(lc_histogram_table, lc_histogram_loops)
