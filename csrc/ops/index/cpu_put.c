// Puts in the indexes' order. Threads share out the places, not the indexes, so each place gets
// its values in that order whatever their number.
#include "array/portable/complex_math.h"
#include "ops/index/put.h"
#include "ops/take/portable.h"
#include "runtime/parallel.h"

enum { BATCH = 2048, LONG_ROW = 16 };

typedef void store(void *to, int64_t place, const void *values, int64_t which);

// Lists those of some indexes whose positions are in [begin, end), with no branch to mispredict.
static int pick(const lc_put_job *job, int64_t first, int size, int64_t begin, int64_t end,
                int16_t *picked) {
    const int64_t *indexes = job->indexes + first;
    const int64_t extent = job->extent;
    int count = 0;
    for (int i = 0; i < size; i++) {
        picked[count] = (int16_t)i;
        count += (uint64_t)lc_position_of(indexes[i], extent) - (uint64_t)begin <
                 (uint64_t)(end - begin);
    }
    return count;
}

// Writes neighbouring places in lanes, given a constant `value_stride`. No value lies among them.
LC_INLINE void put_run(const lc_put_job *job, int64_t place, int64_t which, int64_t value_stride,
                       int64_t length, store *write) {
    void *to = job->to;
    const void *values = job->values;
#pragma omp simd
    for (int64_t j = 0; j < length; j++) write(to, place + j, values, which + j * value_stride);
}

// Does the indexes whose positions are in [begin, end), for one row of the other axes.
LC_INLINE void put_row(const lc_put_job *job, const int64_t *offsets, int64_t length, int64_t begin,
                       int64_t end, store *write) {
    const int64_t *strides = job->rest.axes[0].strides;
    const bool takes_all = end - begin == job->extent;
    for (int64_t first = 0; first < job->count; first += BATCH) {
        int16_t picked[BATCH];
        const int size = (int)lc_min(BATCH, job->count - first);
        const int count = takes_all ? size : pick(job, first, size, begin, end, picked);
        for (int k = 0; k < count; k++) {
            const int64_t i = first + (takes_all ? k : picked[k]);
            const int64_t position = lc_position_of(job->indexes[i], job->extent);
            const int64_t place = offsets[0] + position * job->stride;
            const int64_t which = offsets[1] + i * job->value_stride;
            if (length >= LONG_ROW && strides[0] == 1 && strides[1] == 1) {
                put_run(job, place, which, 1, length, write);
            } else if (length >= LONG_ROW && strides[0] == 1 && strides[1] == 0) {
                put_run(job, place, which, 0, length, write);
            } else {
                for (int64_t j = 0; j < length; j++) {
                    write(job->to, place + j * strides[0], job->values, which + j * strides[1]);
                }
            }
        }
    }
}

LC_INLINE void put_rows(const void *work, int64_t begin, int64_t end, store *write) {
    const lc_put_job job = *(const lc_put_job *)work; // a copy, which no store can alias
    const int64_t length = job.rest.axes[0].extent;
    for (int64_t done = 0; done < job.rest.size; done += length) {
        int64_t offsets[LC_MAX_OPERANDS];
        lc_layout_offsets(&job.rest, done, offsets);
        if (length == 1) {
            put_row(&job, offsets, 1, begin, end, write);
        } else {
            put_row(&job, offsets, length, begin, end, write);
        }
    }
}

// Defines a task. In `result`, x is the old element and y the value.
#define PUT_LOOP(name, T, result) \
    static inline void name##_one(void *to, int64_t place, const void *values, int64_t which) { \
        __attribute__((unused)) const T x = ((T *)to)[place]; \
        const T y = ((const T *)values)[which]; \
        ((T *)to)[place] = result; \
    } \
    static void name(const void *work, int64_t begin, int64_t end, int worker) { \
        (void)worker; \
        put_rows(work, begin, end, name##_one); \
    }

PUT_LOOP(set_uint8, uint8_t, y)
PUT_LOOP(set_uint16, uint16_t, y)
PUT_LOOP(set_uint32, uint32_t, y)
PUT_LOOP(set_uint64, uint64_t, y)
PUT_LOOP(set_complex128, lc_complex128, y)
PUT_LOOP(add_bool, uint8_t, x | y)
PUT_LOOP(add_uint8, uint8_t, (uint8_t)(x + y))
PUT_LOOP(add_uint16, uint16_t, (uint16_t)(x + y))
PUT_LOOP(add_uint32, uint32_t, x + y)
PUT_LOOP(add_uint64, uint64_t, x + y)
PUT_LOOP(add_float16, uint16_t,
         lc_float_to_float16(lc_float16_to_float(x) + lc_float16_to_float(y)))
PUT_LOOP(add_bfloat16, uint16_t,
         lc_float_to_bfloat16(lc_bfloat16_to_float(x) + lc_bfloat16_to_float(y)))
PUT_LOOP(add_float32, float, x + y)
PUT_LOOP(add_float64, double, x + y)
PUT_LOOP(add_complex64, lc_complex64, lc_complex_of_floats(x.re + y.re, x.im + y.im))
PUT_LOOP(add_complex128, lc_complex128, lc_complex_add(x, y))

static const lc_task setters[LC_DTYPE_COUNT] = {
    [LC_UINT8] = set_uint8,   [LC_UINT16] = set_uint16,         [LC_UINT32] = set_uint32,
    [LC_UINT64] = set_uint64, [LC_COMPLEX128] = set_complex128,
};

static const lc_task adders[LC_DTYPE_COUNT] = {
    [LC_BOOL] = add_bool,           [LC_UINT8] = add_uint8,           [LC_UINT16] = add_uint16,
    [LC_UINT32] = add_uint32,       [LC_UINT64] = add_uint64,         [LC_FLOAT16] = add_float16,
    [LC_BFLOAT16] = add_bfloat16,   [LC_FLOAT32] = add_float32,       [LC_FLOAT64] = add_float64,
    [LC_COMPLEX64] = add_complex64, [LC_COMPLEX128] = add_complex128,
};

lc_status lc_cpu_put(lc_context *context, const void *work) {
    (void)context;
    enum { LEAST_SHARED = 1 << 16, BEYOND_CACHE = 1 << 22 };
    const lc_put_job *job = work;
    // Every thread reads all the indexes, which pays only if a write costs far more than that.
    const bool are_writes_dear = job->rest.axes[0].extent >= LONG_ROW ||
                                 job->extent * lc_dtype_size(job->dtype) >= BEYOND_CACHE;
    const int threads =
        are_writes_dear && job->count * job->rest.size >= LEAST_SHARED ? lc_threads() : 1;
    lc_parallel_for(job->extent, lc_ceil_div(job->extent, threads), threads,
                    (job->adds ? adders : setters)[job->dtype], job);
    return LC_OK;
}
