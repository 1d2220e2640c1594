// Shares lines between threads. Each line goes through the same plan, so the bits depend on neither
// the threads nor the addresses. Lines that the plan cannot reach are copied, several at once, so
// that all of a cache line is used.
#include "base/interrupt.h"
#include "ops/fft/cpu.h"
#include "runtime/parallel.h"

#include <string.h>

enum {
    MOST_TOGETHER = 32,
    SCRATCH_BYTES = 512 * 1024, // for a worker, unless a few lines take more
    CACHE_LINE = 64,
    LEAST_POINTS = 16384, // worth a thread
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
        for (int64_t line = 0; line < own.count; line += CACHE_LINE / size) {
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
static bool is_aligned(const char *line) { return (intptr_t)line % LC_FFTW_ALIGNMENT == 0; }
static size_t line_bytes(const bundle *lines) { return (size_t)(lines->length * lines->size); }

// FFTW does not promise to ignore the imaginary parts that a real signal's spectrum cannot have.
static void clear_unused_parts(const bundle *from, char *spectrum, int64_t length) {
    const int64_t part = from->size / 2;
    memset(spectrum + part, 0, (size_t)part);
    if (length % 2 == 0) memset(spectrum + line_bytes(from) - part, 0, (size_t)part);
}

// Strided input waits in the slot after `slot`, and strided output is left in `slot`.
static void transform_line(const lc_fft_pass *pass, const bundle *to, const bundle *from,
                           int64_t line, char *slot, int64_t power) {
    const lc_fft_job *job = &pass->job;
    const bool is_overwritten = job->kind == LC_FFT_TO_REAL;
    char *source = from->starts[line];
    if (is_strided(from) || !is_aligned(source) || is_overwritten || job->to == job->from) {
        if (!is_strided(from)) memcpy(slot + pass->pitch, source, line_bytes(from));
        source = slot + pass->pitch;
    }
    if (is_overwritten) clear_unused_parts(from, source, job->lengths[0]);
    char *result = !is_strided(to) && is_aligned(to->starts[line]) ? to->starts[line] : slot;
    lc_fftw_run(pass->plan, result, source);

    const lc_fft_loops_of *loops = lc_fft_loops()->of[job->dtype];
    const int64_t reals = job->kind == LC_FFT_TO_REAL ? to->length : 2 * to->length;
    if (pass->roots) loops->twiddle(result, to->length, pass->roots, power);
    if (job->scale != 1) loops->scale(result, reals, job->scale);
    if (result == slot && !is_strided(to)) memcpy(to->starts[line], slot, line_bytes(to));
}

static void start_bundle(bundle *lines, lc_fft_side side, int64_t stride, int64_t count) {
    lines->count = count;
    lines->length = side.count;
    lines->size = lc_dtype_size(side.dtype);
    lines->step = stride * lines->size;
}

static void transform_bundle(const lc_fft_pass *pass, int64_t first, int64_t count, char *slots) {
    LC_SHIELDED;
    bundle to;
    bundle from;
    int64_t powers[MOST_TOGETHER];
    start_bundle(&to, lc_fft_output(&pass->job), pass->to_stride, count);
    start_bundle(&from, lc_fft_input(&pass->job), pass->from_stride, count);
    for (int64_t line = 0; line < count; line++) {
        int64_t offsets[LC_MAX_OPERANDS];
        lc_layout_offsets(&pass->lines, first + line, offsets);
        to.starts[line] = pass->job.to + offsets[LC_PASS_TO] * to.size;
        from.starts[line] = (char *)pass->job.from + offsets[LC_PASS_FROM] * from.size;
        powers[line] = offsets[LC_PASS_POWER];
    }
    const int64_t apart = is_strided(&to) || is_strided(&from) ? pass->pitch : 0;
    if (is_strided(&from)) copy_lines(&from, slots + pass->pitch, pass->pitch, true);
    for (int64_t line = 0; line < count; line++) {
        transform_line(pass, &to, &from, line, slots + line * apart, powers[line]);
    }
    if (is_strided(&to)) copy_lines(&to, slots, pass->pitch, false);
}

static int64_t worker_bytes(const lc_fft_pass *pass) { return (pass->together + 1) * pass->pitch; }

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

lc_status lc_fft_prepare_pass(lc_context *context, lc_fft_pass *pass) {
    const lc_fft_job *job = &pass->job;
    const int64_t size = lc_dtype_size(job->dtype);
    const int64_t bytes = lc_min(lc_fft_input(job).count, lc_fft_output(job).count) * size;
    // An odd count of cache lines keeps the slots from competing for one set of the cache.
    pass->pitch = (lc_ceil_div(bytes, CACHE_LINE) | 1) * CACHE_LINE;
    const bool has_strides = pass->to_stride != 1 || pass->from_stride != 1;
    const int64_t least = has_strides ? CACHE_LINE / size : 1;
    const int64_t fitting = lc_max(SCRATCH_BYTES / bytes / least, 1) * least;
    const int64_t share = lc_round_up(lc_ceil_div(pass->lines.size, lc_threads()), least);
    pass->together = lc_min(lc_min(fitting, MOST_TOGETHER), lc_min(share, pass->lines.size));
    pass->workers = (int)lc_min(lc_threads(), lc_ceil_div(pass->lines.size, grain_of(pass)));
    lc_layout_collapse(&pass->lines);
    LC_TRY(
        lc_context_workspace(context, LC_CPU, pass->workers * worker_bytes(pass), &pass->scratch));
    return lc_fftw_take(job->kind, job->dtype, job->lengths[0], &pass->plan);
}

void lc_fft_run_pass(const lc_fft_pass *pass) {
    lc_parallel_for(pass->lines.size, grain_of(pass), pass->workers, transform_range, pass);
}

void lc_fft_release_pass(lc_fft_pass *pass) {
    lc_fftw_drop(&pass->plan);
    lc_buffer_drop(&pass->scratch);
}
