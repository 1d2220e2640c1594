// A transform is one pass over its lines. A long line is folded into a matrix, and done as two
// passes of short lines (Bailey's four-step method), which fit in the cache and can be shared.
#include "ops/fft/cpu.h"

#include "runtime/parallel.h"

#include <math.h>

enum { LEAST_FOLDED = 1 << 16, FEWEST_ROWS = 16, PAIRS_A_PIECE = 8192 };

// Complex lines, as [outer][length][inner] but with any stride from one outer to the next.
typedef struct {
    char *data;
    int64_t outer_stride;
} lines;

// A job's complex transform of rows * columns values.
typedef struct {
    const lc_fft_job *job;
    lc_fft_kind kind;
    int64_t rows, columns;
    lc_roots roots; // whose order is the job's length
    lc_buffer *tables, *spare;
    lc_fft_pass first, second;
} folded;

static lc_status run_whole(lc_context *context, const lc_fft_job *job) {
    LC_SCOPED_PASS pass = {.job = *job, .to_stride = job->inner, .from_stride = job->inner};
    const int64_t to_count = lc_fft_output(job).count * job->inner;
    const int64_t from_count = lc_fft_input(job).count * job->inner;
    lc_layout_start(&pass.lines);
    lc_layout_add(&pass.lines, &(lc_axis){job->inner, {1, 1}});
    lc_layout_add(&pass.lines, &(lc_axis){job->outer, {to_count, from_count}});
    LC_TRY(lc_fft_prepare_pass(context, &pass));
    lc_fft_run_pass(&pass);
    return LC_OK;
}

// e^(2 pi i power / order). Whole quarter turns are taken off first, exactly.
static lc_complex128 root_of_unity(int64_t power, int64_t order) {
    const int64_t quarters = (4 * power + order / 2) / order;
    const double angle = M_PI_2 * (double)(4 * power - quarters * order) / (double)order;
    lc_complex128 root = {cos(angle), sin(angle)};
    for (int64_t turn = 0; turn < quarters; turn++) root = lc_complex(-root.im, root.re);
    return root;
}

static lc_status make_roots(lc_context *context, folded *self) {
    const int64_t order = self->job->lengths[0];
    const int bits = lc_bits_to_cover(order) / 2;
    const int64_t fine = (int64_t)1 << bits;
    const int64_t count = fine + lc_ceil_div(order, fine);
    LC_TRY(
        lc_context_workspace(context, LC_CPU, count * lc_dtype_size(LC_COMPLEX128), &self->tables));
    lc_complex128 *table = (lc_complex128 *)self->tables->data;
    for (int64_t i = 0; i < count; i++) {
        table[i] = root_of_unity(i < fine ? i : (i - fine) * fine, order);
        if (self->kind == LC_FFT_FORWARD) table[i].im = -table[i].im;
    }
    self->roots = (lc_roots){.coarse = table + fine, .fine = table, .fine_bits = bits};
    return LC_OK;
}

// A pass of `length` between two sets of lines. `across` is the axis of the matrix that it keeps.
static void describe_pass(const folded *self, lc_fft_pass *pass, int64_t length, lines to,
                          lines from, lc_axis across) {
    pass->job = *self->job;
    pass->job.to = to.data;
    pass->job.from = from.data;
    pass->job.kind = self->kind;
    pass->job.lengths[0] = length;
    pass->job.scale = 1;
    lc_layout_start(&pass->lines);
    lc_layout_add(&pass->lines, &(lc_axis){self->job->inner, {1, 1}});
    lc_layout_add(&pass->lines, &across);
    lc_layout_add(&pass->lines, &(lc_axis){self->job->outer, {to.outer_stride, from.outer_stride}});
}

// The first pass transforms the columns of `from` and writes them, twiddled, as the rows of
// `between`. The second transforms the columns of that into `to`, which may be the same.
static lc_status prepare_passes(lc_context *context, folded *self, lines to, lines between,
                                lines from) {
    const int64_t inner = self->job->inner;
    const int64_t power = self->job->lengths[0] / (self->rows * self->columns);
    describe_pass(self, &self->first, self->rows, between, from,
                  (lc_axis){self->columns, {self->rows * inner, inner, power}});
    self->first.to_stride = inner;
    self->first.from_stride = self->columns * inner;
    self->first.roots = &self->roots;
    describe_pass(self, &self->second, self->columns, to, between,
                  (lc_axis){self->rows, {inner, inner}});
    self->second.to_stride = self->rows * inner;
    self->second.from_stride = self->rows * inner;
    if (!lc_fft_is_real(self->job->kind)) self->second.job.scale = self->job->scale;
    LC_TRY(lc_fft_prepare_pass(context, &self->first));
    return lc_fft_prepare_pass(context, &self->second);
}

typedef struct {
    lc_fft_pairing pairing;
    lc_dtype dtype;
    lines to, from;
    int64_t pieces; // in a line
} pairing_work;

static void pair_range(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const pairing_work *self = work;
    const int64_t size = lc_dtype_size(self->dtype);
    for (int64_t piece = begin; piece < end; piece++) {
        const int64_t line = piece / self->pieces;
        const int64_t first = piece % self->pieces * PAIRS_A_PIECE;
        const int64_t last = lc_min(first + PAIRS_A_PIECE, self->pairing.half / 2 + 1);
        char *to = self->to.data + line * self->to.outer_stride * size;
        const char *from = self->from.data + line * self->from.outer_stride * size;
        lc_fft_loops()->of[self->dtype]->pair(&self->pairing, to, from, first, last);
    }
}

static void pair_frequencies(const folded *self, lines to, lines from) {
    const lc_fft_job *job = self->job;
    const int64_t half = job->lengths[0] / 2;
    const lc_fft_pairing pairing = {&self->roots, half, job->kind == LC_FFT_TO_REAL, job->scale};
    const int64_t pieces = lc_ceil_div(half / 2 + 1, PAIRS_A_PIECE);
    const pairing_work work = {pairing, job->dtype, to, from, pieces};
    const int64_t count = job->outer * pieces;
    lc_parallel_for(count, lc_coarse_grain(count, 1), lc_threads(), pair_range, &work);
}

static void release_folded(folded *self) {
    lc_fft_release_pass(&self->first);
    lc_fft_release_pass(&self->second);
    lc_buffer_drop(&self->tables);
    lc_buffer_drop(&self->spare);
}

// Reals are read, or written, as half as many complex numbers.
static lc_status run_folded(lc_context *context, const lc_fft_job *job, int64_t rows,
                            int64_t columns) {
    const bool is_forward = job->kind == LC_FFT_FORWARD || job->kind == LC_FFT_FROM_REAL;
    __attribute__((cleanup(release_folded)))
    folded self = {job, is_forward ? LC_FFT_FORWARD : LC_FFT_BACKWARD, rows, .columns = columns};
    const int64_t count = rows * columns * job->inner;
    const lines to = {job->to, count + (job->kind == LC_FFT_FROM_REAL)};
    const lines from = {(char *)job->from, count + (job->kind == LC_FFT_TO_REAL)};
    lines spare = {NULL, count};
    if (job->kind == LC_FFT_TO_REAL || job->to == job->from) {
        const int64_t bytes = job->outer * count * lc_dtype_size(job->dtype);
        LC_TRY(lc_context_workspace(context, LC_CPU, bytes, &self.spare));
        spare.data = self.spare->data;
    }
    LC_TRY(make_roots(context, &self));
    const lines source = job->kind == LC_FFT_TO_REAL ? spare : from;
    LC_TRY(prepare_passes(context, &self, to, job->to == job->from ? spare : to, source));
    if (job->kind == LC_FFT_TO_REAL) pair_frequencies(&self, spare, from);
    lc_fft_run_pass(&self.first);
    lc_fft_run_pass(&self.second);
    if (job->kind == LC_FFT_FROM_REAL) pair_frequencies(&self, to, to);
    return LC_OK;
}

// The greatest divisor that is not above the square root.
static int64_t squarest_divisor(int64_t number) {
    int64_t divisor = (int64_t)sqrt((double)number);
    while (number % divisor != 0) divisor--;
    return divisor;
}

lc_status lc_cpu_fft(lc_context *context, const void *work) {
    const lc_fft_job *job = work;
    const bool is_real = lc_fft_is_real(job->kind);
    const bool has_pairs = job->lengths[0] % 2 == 0 && job->inner == 1;
    const int64_t length = is_real ? job->lengths[0] / 2 : job->lengths[0];
    if (length < LEAST_FOLDED || (is_real && !has_pairs)) return run_whole(context, job);
    const int64_t rows = squarest_divisor(length);
    if (rows < FEWEST_ROWS) return run_whole(context, job);
    return run_folded(context, job, rows, length / rows);
}
