// Running totals on the CPU. A band is some neighbouring lines. Where bands are few they are cut
// into segments, whose totals are found first. The cuts depend on the shape alone, so the bits do
// not depend on the threads.
#include "base/interrupt.h"
#include "cpu/chunk.h"
#include "ops/scan/scan.h"
#include "runtime/parallel.h"

#include <string.h>

enum { NARROW_BAND = 4, WIDEST_BAND = 512, SEGMENT_SIZE = 1 << 16, ENOUGH_BANDS = 32 };

// All but `clear` take `rows` by `width` items, and a total for each column.
typedef struct {
    lc_dtype term;
    int64_t total_size;
    void (*clear)(void *totals, int64_t width);
    void (*fold)(void *totals, const void *terms, int64_t rows, int64_t width);
    void (*scan)(void *totals, const void *terms, void *values, int64_t rows, int64_t width);
    // Replaces each total by that of those above it.
    void (*carry)(void *totals, int64_t rows, int64_t width);
} loops;

#define NAME ring_sum
#include "ops/scan/cpu.inc"
#define NAME ring_product
#include "ops/scan/cpu.inc"
#define NAME wide_sum
#include "ops/scan/cpu.inc"
#define NAME careful_sum
#include "ops/scan/cpu.inc"
#define NAME real_product
#include "ops/scan/cpu.inc"
#define NAME complex_product
#include "ops/scan/cpu.inc"

#define LOOPS(name, TERM) \
    {LC_##TERM, sizeof(lc_##name##_total), clear_##name, fold_##name, scan_##name, carry_##name},
static const loops all_loops[LC_RUNNING_COUNT] = {LC_RUNNING_TOTALS(LOOPS)};

typedef struct {
    const lc_scan_job *job;
    const loops *loop;
    int64_t width, bands_across; // bands in each of `outer`
    int64_t segments, segment_rows;
    char *totals; // [band][segment][width]; NULL for one segment
    bool only_totals;
} plan;

static char *totals_of(const plan *self, int64_t piece) {
    return self->totals + piece * self->width * self->loop->total_size;
}

// One segment of one band.
static void run_piece(const plan *self, int64_t piece, void *totals) {
    const lc_scan_lines *lines = &self->job->lines;
    const lc_dtype term = self->loop->term;
    const lc_operand from = {(char *)lines->from, .dtype = self->job->dtype};
    const lc_operand out = {lines->out, .dtype = lc_scan_result(from.dtype)};
    const int64_t band = piece / self->segments;
    const int64_t outer = band / self->bands_across;
    const int64_t left = band % self->bands_across * self->width;
    const int64_t width = lc_min(self->width, lines->inner - left);
    const int64_t top = piece % self->segments * self->segment_rows;
    const int64_t bottom = lc_min(top + self->segment_rows, lines->extent);
    const int64_t step = width == lines->inner ? lc_chunk_length(term) / width : 1;
    for (int64_t row = top; row < bottom; row += step) {
        const int64_t rows = lc_min(step, bottom - row);
        const int64_t offset = row * lines->inner + left;
        const lc_run source = lc_run_of(&from, outer * lines->from_stride + offset, 1);
        const lc_run target = lc_run_of(&out, outer * lines->out_stride + offset, 1);
        lc_chunk chunk;
        const void *terms = lc_read_run(source, rows * width, term, &chunk);
        if (self->only_totals) {
            self->loop->fold(totals, terms, rows, width);
        } else if (out.dtype == term) {
            self->loop->scan(totals, terms, target.data, rows, width);
        } else {
            self->loop->scan(totals, terms, &chunk, rows, width);
            lc_write_run(target, rows * width, term, &chunk);
        }
    }
}

static void run_pieces(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *self = work;
    const size_t bytes = (size_t)(self->width * self->loop->total_size);
    for (int64_t piece = begin; piece < end; piece++) {
        lc_largest_total totals[WIDEST_BAND];
        if (self->totals && !self->only_totals) {
            memcpy(totals, totals_of(self, piece), bytes);
        } else {
            self->loop->clear(totals, self->width);
        }
        run_piece(self, piece, totals);
        if (self->only_totals) memcpy(totals_of(self, piece), totals, bytes);
    }
}

lc_status lc_cpu_scan(lc_context *context, const void *work) {
    const lc_scan_job *job = work;
    const lc_scan_lines *lines = &job->lines;
    plan self = {job, &all_loops[lc_scan_total(job->multiplies, job->dtype)],
                 .width = lc_even_piece(lines->inner, WIDEST_BAND, 1)};
    self.bands_across = lc_ceil_div(lines->inner, self.width);
    const int64_t bands = lines->outer * self.bands_across;
    const bool is_cut =
        bands < ENOUGH_BANDS && lines->extent * self.width > 2 * (int64_t)SEGMENT_SIZE;
    self.segment_rows = is_cut ? SEGMENT_SIZE / self.width : lines->extent;
    self.segments = lc_ceil_div(lines->extent, self.segment_rows);
    const int64_t pieces = bands * self.segments;
    const int64_t least = lc_ceil_div(SEGMENT_SIZE / 2, self.segment_rows * self.width);
    const int64_t grain = lc_coarse_grain(pieces, least);

    LC_SCOPED_BUFFER *totals = NULL;
    if (is_cut) {
        const int64_t bytes = pieces * self.width * self.loop->total_size;
        LC_TRY(lc_context_workspace(context, LC_CPU, bytes, &totals));
        self.totals = totals->data;
        self.only_totals = true;
        lc_parallel_for(pieces, grain, lc_threads(), run_pieces, &self);
        LC_TRY(lc_check_interrupt());
        for (int64_t band = 0; band < bands; band++) {
            self.loop->carry(totals_of(&self, band * self.segments), self.segments, self.width);
        }
        self.only_totals = false;
    }
    lc_parallel_for(pieces, grain, lc_threads(), run_pieces, &self);
    return LC_OK;
}
