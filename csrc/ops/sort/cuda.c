// Launches the kernels that sort, select and search.
#include "cuda/catalogue.h"
#include "ops/sort/sort.h"

enum { SIZES = 4 };
// What a pass moves beside the elements.
typedef enum { NO_POSITIONS, NARROW_POSITIONS, WIDE_POSITIONS, POSITION_KINDS } position_kind;
static const int position_sizes[POSITION_KINDS] = {0, 4, 8};

static void name_sized(const char *kernel, int size_bits, lc_text *name) {
    lc_text_format(name, "%s<uint%d_t>", kernel, 8 << size_bits);
}

static void name_short(int variant, lc_text *name) { name_sized("sort_short", variant, name); }
static void name_count(int variant, lc_text *name) { name_sized("count_digits", variant, name); }
static void name_select(int variant, lc_text *name) { name_sized("select_digit", variant, name); }

static void name_pass(int variant, lc_text *name) {
    lc_text_format(name, "radix_pass<uint%d_t, %d>", 8 << variant % SIZES,
                   position_sizes[variant / SIZES]);
}

static void name_search(int variant, lc_text *name) {
    (void)variant;
    lc_text_format(name, "search_sorted");
}

LC_KERNEL_SET(short_kernels, "sort.cuh", SIZES, .name = name_short)
LC_KERNEL_SET(search_kernels, "sort.cuh", 1, .name = name_search)
LC_KERNEL_SET(count_kernels, "sort_digits.cuh", SIZES, .name = name_count)
LC_KERNEL_SET(select_kernels, "sort_digits.cuh", SIZES, .name = name_select)
LC_KERNEL_SET(pass_kernels, "sort_pass.cuh", SIZES *POSITION_KINDS, .name = name_pass)

static int size_bits(const lc_sort_job *job) { return lc_bits_to_cover(job->size); }

static lc_status launch(const lc_queue *queue, lc_kernel_set *kernels, int variant,
                        lc_radix_arguments *arguments) {
    const lc_grid grid = {.x = arguments->job.rows * arguments->shares};
    return lc_launch_builtin(queue, kernels, variant, grid, (void *[]){arguments});
}

static void cut_rows(lc_radix_arguments *arguments, int64_t share) {
    arguments->share = share;
    arguments->shares = lc_ceil_div(arguments->job.length, share);
}

// Blocks that only count are few and long, since each ends by adding its counts to the row's.
static void cut_for_counting(const lc_queue *queue, lc_radix_arguments *arguments) {
    enum { BLOCKS_A_CORE = 8, MULTIPLE = 16 * LC_BLOCK, MOST = 1 << 30 };
    const lc_sort_job *job = &arguments->job;
    const int64_t blocks = (int64_t)queue->gpu->hardware.cores * BLOCKS_A_CORE;
    const int64_t share = lc_ceil_div(job->length, lc_ceil_div(blocks, job->rows));
    cut_rows(arguments, lc_min(lc_round_up(share, MULTIPLE), MOST));
}

static lc_status take_zeros(const lc_queue *queue, int64_t words, lc_buffer **zeros) {
    const int64_t bytes = words * (int64_t)sizeof(uint64_t);
    LC_TRY(lc_context_workspace(queue->context, queue->device, bytes, zeros));
    return LC_DRIVER(queue->gpu, cuMemsetD8Async, (CUdeviceptr)(*zeros)->data, 0, (size_t)bytes,
                     queue->stream->handle);
}

// Finds a few ranks' keys a digit at a time, from the highest, and moves nothing.
static lc_status select_ranks(const lc_queue *queue, const lc_sort_job *job) {
    LC_SCOPED_BUFFER *totals = NULL;
    LC_TRY(take_zeros(queue, job->rows * job->size * LC_MOST_SELECTED * LC_DIGITS, &totals));
    lc_radix_arguments arguments = {*job, .totals = (uint64_t *)totals->data};
    cut_for_counting(queue, &arguments);
    for (arguments.pass = 0; arguments.pass <= job->size; arguments.pass++) {
        if (arguments.pass == job->size) cut_rows(&arguments, job->length); // it only writes
        LC_TRY(launch(queue, &select_kernels, size_bits(job), &arguments));
    }
    return LC_OK;
}

static lc_status sort_by_digits(const lc_queue *queue, const lc_sort_job *job) {
    const position_kind kind = !job->positions             ? NO_POSITIONS
                               : job->length <= UINT32_MAX ? NARROW_POSITIONS
                                                           : WIDE_POSITIONS;
    const int64_t tile = (int64_t)LC_BLOCK * LC_RADIX_ITEMS(job->size, position_sizes[kind]);
    const int64_t total_words = job->rows * job->size * LC_DIGITS;
    const int64_t progress_words = job->rows * lc_ceil_div(job->length, tile) * LC_DIGITS;
    const int64_t count = lc_round_up(job->rows * job->length, LC_BLOCK);
    const int64_t turn_bytes = count * (job->size + position_sizes[kind]);
    const int turns = (int)lc_min(job->size - 1, 2);
    LC_SCOPED_BUFFER *zeros = NULL;
    LC_SCOPED_BUFFER *room = NULL;
    LC_TRY(lc_context_workspace(queue->context, queue->device, turns * turn_bytes + 1, &room));
    LC_TRY(take_zeros(queue, total_words + progress_words + job->size, &zeros));
    lc_radix_arguments arguments = {*job, .totals = (uint64_t *)zeros->data, .from = {job->from}};
    arguments.progress = arguments.totals + total_words;
    arguments.started = (unsigned *)(arguments.progress + progress_words);
    cut_for_counting(queue, &arguments);
    LC_TRY(launch(queue, &count_kernels, size_bits(job), &arguments));
    cut_rows(&arguments, tile);
    for (arguments.pass = 0; arguments.pass < job->size; arguments.pass++) {
        const bool is_last = arguments.pass == job->size - 1;
        arguments.to[0] = is_last ? NULL : room->data + arguments.pass % 2 * turn_bytes;
        arguments.to[1] = is_last ? NULL : arguments.to[0] + count * job->size;
        LC_TRY(launch(queue, &pass_kernels, (int)kind * SIZES + size_bits(job), &arguments));
        arguments.from[0] = arguments.to[0];
        arguments.from[1] = arguments.to[1];
    }
    return LC_OK;
}

lc_status lc_cuda_sort(const lc_queue *queue, const void *work) {
    const lc_sort_job *job = work;
    if (job->length > LC_SHORT_TILE) {
        const bool selects = !job->positions && job->count <= LC_MOST_SELECTED;
        return selects ? select_ranks(queue, job) : sort_by_digits(queue, job);
    }
    int row_bits = lc_bits_to_cover(job->length);
    const lc_grid grid = {.x = lc_ceil_div(job->rows, LC_SHORT_TILE >> row_bits)};
    return lc_launch_builtin(queue, &short_kernels, size_bits(job), grid,
                             (void *[]){(void *)job, &row_bits});
}

lc_status lc_cuda_search(const lc_queue *queue, const void *work) {
    const lc_search_job *job = work;
    const lc_grid grid = {.x = lc_ceil_div(job->count, LC_BLOCK)};
    return lc_launch_builtin(queue, &search_kernels, 0, grid, (void *[]){(void *)job});
}
