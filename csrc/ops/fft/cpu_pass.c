// Shares lines between threads. Each line goes through the same plan, so the bits depend on neither
// the threads nor the addresses. Lines that the plan cannot reach are copied, several at once, so
// that all of a cache line is used.
#include "base/interrupt.h"
#include "ops/fft/cpu.h"
#include "runtime/parallel.h"

#include <string.h>

enum {
    MOST_TOGETHER = 32,
    LONGEST_BATCHED = 64,       // FFTW runs such short lines several to a vector
    SCRATCH_BYTES = 512 * 1024, // for a worker, unless a few lines take more
    LEAST_POINTS = 16384,       // worth a thread
    ROWS_AHEAD = 16,
};

// Some lines of one side of a pass.
typedef struct {
    char *starts[MOST_TOGETHER];
    int64_t count;
    int64_t length, size, step; // `size` is an element's bytes, and `step` those between two
} bundle;

// Inlined with a constant `size`, a copy of one element is a single move.
LC_INLINE void copy_across(const bundle *lines, char *slots, int64_t pitch, bool gathers,
                           int64_t size) {
    const bundle own = *lines;
    for (int64_t i = 0; i < own.length; i++) {
        const int64_t ahead = lc_min(i + ROWS_AHEAD, own.length - 1) * own.step;
        for (int64_t line = 0; line < own.count; line += LC_CACHE_LINE / size) {
            __builtin_prefetch(own.starts[line] + ahead);
        }
        for (int64_t line = 0; line < own.count; line++) {
            char *element = own.starts[line] + i * own.step;
            char *slot = slots + line * pitch + i * size;
            memcpy(gathers ? slot : element, gathers ? element : slot, (size_t)size);
        }
    }
}

// Copies strided lines to or from slots that lie `pitch` bytes apart.
LC_INLINE void copy_lines(const bundle *lines, char *slots, int64_t pitch, bool gathers) {
    switch (lines->size) {
    case 4: copy_across(lines, slots, pitch, gathers, 4); break;
    case 8: copy_across(lines, slots, pitch, gathers, 8); break;
    default: copy_across(lines, slots, pitch, gathers, 16);
    }
}

static bool is_strided(const bundle *lines) { return lines->step != lines->size; }
static int64_t line_bytes(const bundle *lines) { return lines->length * lines->size; }

// The bytes from one line to the next, as the plan wants them.
static int64_t distance(const lc_fft_pass *pass, const bundle *lines) {
    return is_strided(lines) ? pass->pitch : line_bytes(lines);
}

// Whether the plan can reach a batch of the lines where they are.
static bool is_reachable(const lc_fft_pass *pass, const bundle *lines, int64_t first) {
    const int64_t last = first + pass->batch - 1;
    if (is_strided(lines) || last >= lines->count) return false;
    const bool is_packed =
        lines->starts[last] - lines->starts[first] == (last - first) * line_bytes(lines);
    return is_packed && (intptr_t)lines->starts[first] % LC_FFTW_ALIGNMENT == 0;
}

// FFTW does not promise to ignore the imaginary parts that a real signal's spectrum cannot have.
static void clear_unused_parts(const bundle *from, char *spectrum, int64_t length) {
    const int64_t part = from->size / 2;
    memset(spectrum + part, 0, (size_t)part);
    if (length % 2 == 0) memset(spectrum + line_bytes(from) - part, 0, (size_t)part);
}

// Gives the batch that the plan is to read, which strided lines have already left in `slots`.
static char *ready_input(const lc_fft_pass *pass, const bundle *from, int64_t first, int64_t count,
                         char *slots) {
    const lc_fft_job *job = &pass->job;
    const bool is_overwritten = job->kind == LC_FFT_TO_REAL;
    const bool needs_copy = is_overwritten || job->to == job->from;
    if (!needs_copy && is_reachable(pass, from, first)) return from->starts[first];
    for (int64_t i = 0; i < count; i++) {
        char *slot = slots + i * distance(pass, from);
        if (!is_strided(from)) memcpy(slot, from->starts[first + i], (size_t)line_bytes(from));
        if (is_overwritten) clear_unused_parts(from, slot, job->lengths[0]);
    }
    return slots;
}

// Transforms a batch. Strided output is left in `slots`, and strided input waits in those after.
static void transform_batch(const lc_fft_pass *pass, const bundle *to, const bundle *from,
                            int64_t first, char *slots, const int64_t *powers) {
    const lc_fft_job *job = &pass->job;
    const int64_t count = lc_min(pass->batch, to->count - first);
    char *source = ready_input(pass, from, first, count, slots + pass->batch * pass->pitch);
    char *results = is_reachable(pass, to, first) ? to->starts[first] : slots;
    lc_fftw_run(pass->plan, results, source);

    const bool copies = results == slots && !is_strided(to);
    if (!pass->roots && job->scale == 1 && !copies) return;
    const lc_fft_loops_of *loops = lc_fft_loops()->of[job->dtype];
    const int64_t reals = job->kind == LC_FFT_TO_REAL ? to->length : 2 * to->length;
    for (int64_t i = 0; i < count; i++) {
        char *result = results + i * distance(pass, to);
        if (pass->roots) loops->twiddle(result, to->length, pass->roots, powers[first + i]);
        if (job->scale != 1) loops->scale(result, reals, job->scale);
        if (copies) memcpy(to->starts[first + i], result, (size_t)line_bytes(to));
    }
}

// Sets all of the two bundles but their starts.
static void start_bundles(const lc_fft_pass *pass, int64_t count, bundle *to, bundle *from) {
    bundle *bundles[] = {to, from};
    const lc_fft_side sides[] = {lc_fft_output(&pass->job), lc_fft_input(&pass->job)};
    const int64_t strides[] = {pass->to_stride, pass->from_stride};
    for (int i = 0; i < LC_COUNT(bundles); i++) {
        bundles[i]->count = count;
        bundles[i]->length = sides[i].count;
        bundles[i]->size = lc_dtype_size(sides[i].dtype);
        bundles[i]->step = strides[i] * bundles[i]->size;
    }
}

static void transform_bundle(const lc_fft_pass *pass, int64_t first, int64_t count, char *slots) {
    LC_SHIELDED;
    bundle to;
    bundle from;
    int64_t powers[MOST_TOGETHER];
    start_bundles(pass, count, &to, &from);
    for (int64_t line = 0; line < count; line++) {
        int64_t offsets[LC_MAX_OPERANDS];
        lc_layout_offsets(&pass->lines, first + line, offsets);
        to.starts[line] = pass->job.to + offsets[LC_PASS_TO] * to.size;
        from.starts[line] = (char *)pass->job.from + offsets[LC_PASS_FROM] * from.size;
        powers[line] = offsets[LC_PASS_POWER];
    }
    const int64_t apart = is_strided(&to) || is_strided(&from) ? pass->pitch : 0;
    if (is_strided(&from)) copy_lines(&from, slots + pass->batch * pass->pitch, pass->pitch, true);
    for (int64_t line = 0; line < count; line += pass->batch) {
        transform_batch(pass, &to, &from, line, slots + line * apart, powers);
    }
    if (is_strided(&to)) copy_lines(&to, slots, pass->pitch, false);
}

static int64_t worker_bytes(const lc_fft_pass *pass) {
    return (pass->together + pass->batch) * pass->pitch;
}

static void transform_range(const void *work, int64_t begin, int64_t end, int worker) {
    const lc_fft_pass *pass = work;
    char *slots = pass->scratch->data + worker * worker_bytes(pass);
    for (int64_t first = begin; first < end; first += pass->together) {
        transform_bundle(pass, first, lc_min(pass->together, end - first), slots);
    }
}

// In lines.
static int64_t grain_of(const lc_fft_pass *pass) {
    const int64_t least = lc_ceil_div(LEAST_POINTS, pass->job.lengths[0]);
    return lc_coarse_grain(pass->lines.size, lc_round_up(least, pass->together));
}

// How many lines to copy at once, if each has `bytes`.
static int64_t lines_together(const lc_fft_pass *pass, int64_t bytes) {
    const bool has_strides = pass->to_stride != 1 || pass->from_stride != 1;
    const int64_t least = has_strides ? LC_CACHE_LINE / lc_dtype_size(pass->job.dtype) : 1;
    const int64_t fitting = lc_max(SCRATCH_BYTES / bytes / least, 1) * least;
    const int64_t share = lc_round_up(lc_ceil_div(pass->lines.size, lc_threads()), least);
    return lc_min(lc_min(fitting, MOST_TOGETHER), lc_min(share, pass->lines.size));
}

lc_status lc_fft_prepare_pass(lc_context *context, lc_fft_pass *pass) {
    const lc_fft_job *job = &pass->job;
    bundle to;
    bundle from;
    start_bundles(pass, 0, &to, &from);
    const int64_t bytes = lc_max(line_bytes(&to), line_bytes(&from));
    // An odd count of cache lines keeps the slots from competing for one set of the cache.
    pass->pitch = (lc_ceil_div(bytes, LC_CACHE_LINE) | 1) * LC_CACHE_LINE;
    const bool batches = job->lengths[0] <= LONGEST_BATCHED && pass->lines.size >= MOST_TOGETHER;
    pass->batch = batches ? MOST_TOGETHER : 1;
    pass->together = batches ? MOST_TOGETHER : lines_together(pass, bytes);
    pass->workers = (int)lc_min(lc_threads(), lc_ceil_div(pass->lines.size, grain_of(pass)));
    lc_layout_collapse(&pass->lines);
    const int64_t scratch_bytes = pass->workers * worker_bytes(pass);
    LC_TRY(lc_context_workspace(context, LC_CPU, scratch_bytes, &pass->scratch));
    lc_fftw_problem problem = {job->kind, job->dtype, job->lengths[0], .lines = pass->batch};
    if (batches) {
        problem.to_distance = distance(pass, &to) / to.size;
        problem.from_distance = distance(pass, &from) / from.size;
    }
    return lc_fftw_take(&problem, &pass->plan);
}

void lc_fft_run_pass(const lc_fft_pass *pass) {
    lc_parallel_for(pass->lines.size, grain_of(pass), pass->workers, transform_range, pass);
}

void lc_fft_release_pass(lc_fft_pass *pass) {
    lc_fftw_drop(&pass->plan);
    lc_buffer_drop(&pass->scratch);
}
