// Gathering elements by index. Indexes are the user's: from 1, or negative from the end.
#pragma once

#include "ops/result.h"
#include "ops/take/portable.h"

// With `axis` NULL, from the array's elements in row-major order. Waits, to check the indexes.
lc_status lc_take(lc_context *context, const lc_array *array, const lc_array *indexes,
                  const int64_t *axis, lc_array *out);
// `indexes` has as many dimensions as the array, and the two broadcast along the other axes.
lc_status lc_take_along_axis(lc_context *context, const lc_array *array, const lc_array *indexes,
                             int64_t axis, lc_array *out);
// The same two with no check and no wait. An index out of range gives 0.
lc_status lc_take_unchecked(lc_context *context, const lc_array *array, const lc_array *indexes,
                            const int64_t *axis, lc_array *out);
lc_status lc_take_along_axis_unchecked(lc_context *context, const lc_array *array,
                                       const lc_array *indexes, int64_t axis, lc_array *out);

// What indexing an array comes to, once the indexes' dtype and device have been checked.
typedef struct {
    lc_shape from;  // the array's, or its size for no axis
    int axis;       // from 0
    lc_shape taken; // the axis is replaced by the indexes' own
} lc_indexing;

lc_status lc_plan_indexing(const lc_array *array, const lc_array *indexes, const int64_t *axis,
                           lc_indexing *plan);

// Fails, naming an index, unless all are in range. It waits for the device. While cu.capture
// records, each replay checks instead: it counts the strays in `outside`, which is yet to be
// allocated. If there are any, the CPU's replay stops, and a GPU's goes on and fails at its wait.
lc_status lc_check_indexes(lc_context *context, const lc_array *indexes, int64_t extent,
                           lc_array *outside);

// Calls an inlined function(..., bytes), with `bytes` as a constant if it is an element's size.
#define LC_WITH_CONSTANT_SIZE(bytes, function, ...) \
    switch (bytes) { \
    case 1: function(__VA_ARGS__, 1); break; \
    case 2: function(__VA_ARGS__, 2); break; \
    case 4: function(__VA_ARGS__, 4); break; \
    case 8: function(__VA_ARGS__, 8); break; \
    case 16: function(__VA_ARGS__, 16); break; \
    default: function(__VA_ARGS__, bytes); \
    }

// out[outer][i][inner] = from[outer][indexes[i]][inner], all contiguous.
typedef struct {
    char *out;
    const char *from;
    const int64_t *indexes;
    lc_dtype dtype;
    int64_t size;   // of out
    int64_t extent; // of the indexed axis
    int64_t count;  // of indexes
    int64_t inner;  // the size of the later axes
} lc_take_job;

extern const lc_job_type lc_take_type;
lc_cpu_runner lc_cpu_take;
lc_gpu_runner lc_cuda_take;

// The same from any view. `out` is contiguous, and the layout has its shape.
typedef struct {
    char *out;
    const char *from;
    const int64_t *indexes;
    lc_dtype dtype;
    int64_t extent, stride; // of the indexed axis
    lc_layout layout;       // of `from`, less that axis, and of `indexes`
} lc_gather_job;

lc_cpu_runner lc_cpu_gather;
lc_gpu_runner lc_cuda_gather;

// Fails with the message if the count is not 0.
typedef struct {
    const int64_t *count;
    lc_alarm_text message;
} lc_alarm_job;

lc_gpu_runner lc_cuda_alarm;
