// Shares a sequence between threads, and converts it a chunk at a time.
#include "cpu/chunk.h"
#include "ops/create/create.h"
#include "runtime/parallel.h"

static void write_integers(lc_integer_steps steps, int64_t begin, int count, uint64_t *out) {
    if (steps.fraction != 0) {
        for (int i = 0; i < count; i++) out[i] = lc_integer_at(&steps, (uint64_t)(begin + i));
        return;
    }
    uint64_t value = lc_integer_at(&steps, (uint64_t)begin);
#pragma omp simd linear(value : steps.whole)
    for (int i = 0; i < count; i++) {
        out[i] = value;
        value += steps.whole;
    }
}

// lc_real_at, with a count that converts in lanes.
static void write_reals(const lc_sequence_job *job, int64_t begin, int count, double *out) {
    const double first = job->first;
    const double step = job->step;
#pragma omp simd
    for (int i = 0; i < count; i++) out[i] = first + ((double)begin + i) * step;
    out[count - 1] = lc_real_at(job, begin + count - 1);
}

// Writes elements [begin, end).
static void count_through(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_converted_sequence *self = work;
    const lc_sequence_job *job = &self->values;
    const bool converts = self->dtype != job->dtype;
    lc_chunk chunk;
    for (; begin < end; begin += LC_CHUNK) {
        const int count = (int)lc_min(LC_CHUNK, end - begin);
        char *out = (char *)job->out + begin * lc_dtype_size(self->dtype);
        void *values = converts ? (void *)&chunk : out;
        if (job->dtype == LC_INT64) {
            write_integers(job->integers, begin, count, values);
        } else {
            write_reals(job, begin, count, values);
        }
        if (converts) lc_element_loops()->cast[job->dtype][self->dtype](out, values, count);
    }
}

lc_status lc_cpu_sequence(lc_context *context, const void *work) {
    (void)context;
    const int64_t size = ((const lc_converted_sequence *)work)->values.size;
    lc_parallel_for(size, lc_coarse_grain(size, 65536), lc_threads(), count_through, work);
    return LC_OK;
}
