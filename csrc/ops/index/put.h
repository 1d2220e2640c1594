// Writing elements by index: the inverse of take.
#pragma once

#include "ops/result.h"

typedef struct {
    const int64_t *axis; // the user's; NULL for the elements in row-major order
    bool adds;           // all repeated indexes count; otherwise the last wins
    bool is_in_range;    // the caller vouches for the indexes, which spares a wait
    bool is_distinct;    // and that none repeats, which spares a GPU a sort
} lc_put_request;

// The values broadcast to the shape that lc_take would give, and are converted.
lc_status lc_put(lc_context *context, const lc_put_request *request, const lc_array *array,
                 const lc_array *indexes, lc_input values);

// Checks that `values` can be stored in a part of `array` of this shape, and views them so.
lc_status lc_fit_values(const lc_array *array, const lc_array *values, const lc_shape *shape,
                        lc_array *fitted);
// Views the array with another shape. Where strides forbid that, it views a copy in `packed`, which
// lc_result_deliver can write back.
lc_status lc_reshape_for_indexing(lc_context *context, const lc_array *array, const lc_shape *shape,
                                  lc_array *packed, lc_array *view);

// to[indexes[i]][rest] = values[i][rest], for each i in turn. A GPU has no turns, so there equal
// indexes must be neighbours, unless they compete, or their values are the same and are not added.
typedef struct {
    char *to;
    const char *values;
    const int64_t *indexes; // the user's, in range unless `outside` says otherwise
    const int64_t *order;   // if they were sorted: the i, from 1, that each had; else NULL
    const int64_t *outside; // a GPU writes nothing if this is not 0; may be NULL
    lc_dtype dtype;
    bool adds;
    bool competes;          // a GPU finds the last of equal indexes, in a table as long as the axis
    int64_t count;          // of indexes
    int64_t extent, stride; // of the indexed axis
    int64_t value_stride;   // from one index's values to the next
    lc_layout rest;         // the other axes of `to` and of `values`
} lc_put_job;

// The dtype that does a job's work for all that behave alike.
static inline lc_dtype lc_put_dtype(lc_dtype dtype, bool adds) {
    return adds && !lc_is_integer(dtype) ? dtype : lc_bits_dtype(dtype);
}

lc_cpu_runner lc_cpu_put;
lc_gpu_runner lc_cuda_put;
