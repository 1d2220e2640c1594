// Each thread has counts of its own, which are added up at the end.
#include "cpu/chunk.h"
#include "ops/histogram/histogram.h"
#include "runtime/parallel.h"

#include <string.h>

lc_status lc_cpu_edges(lc_context *context, const void *work) {
    (void)context;
    const lc_edges_job *job = work;
    const lc_operand out = {job->out, .dtype = job->dtype};
    for (int64_t i = 0; i <= job->bins; i++) {
        lc_write_run(lc_run_of(&out, i, 1), 1, LC_FLOAT64, &(double){lc_even_edge(job, i)});
    }
    return LC_OK;
}

// A run of one bin would wait for each of its own additions, so few bins have several counts each.
enum { COPIES = 4, MOST_COPIED_BINS = 1024 };

typedef struct {
    const lc_histogram_job *job;
    int64_t *counts;     // [worker][copy][bin], with a bin more for the values that are in none
    int64_t stride, gap; // between workers, and between copies; 0 for one copy
} tally;

static void add_found(int64_t *counts, int64_t gap, const int32_t *found, int64_t size) {
    int64_t i = 0;
    for (; i + COPIES <= size; i += COPIES) {
#pragma GCC unroll 4
        for (int copy = 0; copy < COPIES; copy++) counts[copy * gap + found[i + copy]]++;
    }
    for (; i < size; i++) counts[found[i]]++;
}

static void count_range(const void *work, int64_t begin, int64_t end, int worker) {
    const tally *self = work;
    const lc_sample *sample = &self->job->sample;
    const lc_axis *row = &sample->layout.axes[0];
    lc_bin_loop *find_bins = lc_histogram_loops()->of[sample->compared];
    while (begin < end) {
        int64_t offsets[LC_MAX_OPERANDS];
        const int64_t done = lc_layout_offsets(&sample->layout, begin, offsets);
        const int64_t size = lc_min(lc_min(row->extent - done, end - begin), LC_CHUNK);
        const lc_run run = lc_run_of(&sample->operand, offsets[0], row->strides[0]);
        lc_chunk chunk;
        int32_t found[LC_CHUNK];
        find_bins(&self->job->bins, lc_read_run(run, size, sample->compared, &chunk), size, found);
        add_found(self->counts + worker * self->stride, self->gap, found, size);
        begin += size;
    }
}

lc_status lc_cpu_histogram(lc_context *context, const void *work) {
    enum { GRAIN = 1 << 15, APART = 24 }; // so many counts keep two threads off one cache line
    const lc_histogram_job *job = work;
    const int64_t bins = job->bins.bins;
    const int64_t size = job->sample.layout.size;
    const int workers = (int)lc_min(lc_threads(), lc_ceil_div(size, lc_max(GRAIN, 4 * bins)));
    const int copies = bins <= MOST_COPIED_BINS ? COPIES : 1;
    const int64_t length = bins + APART;
    tally self = {job, .stride = copies * length, .gap = copies > 1 ? length : 0};
    const int64_t bytes = workers * self.stride * (int64_t)sizeof *self.counts;
    LC_SCOPED_BUFFER *workspace = NULL;
    LC_TRY(lc_context_workspace(context, LC_CPU, bytes, &workspace));
    self.counts = memset(workspace->data, 0, (size_t)bytes);
    lc_parallel_for(size, lc_coarse_grain(size, GRAIN), workers, count_range, &self);
    memcpy(job->counts, self.counts, (size_t)bins * sizeof *self.counts);
    for (int other = 1; other < workers * copies; other++) {
        const int64_t *more = self.counts + other * length;
        for (int64_t bin = 0; bin < bins; bin++) job->counts[bin] += more[bin];
    }
    return LC_OK;
}
