// Shares running totals between threads and blocks. The shares depend on the shape alone.
#include "cuda/catalogue.h"
#include "ops/scan/portable_arguments.h"
#include "ops/scan/scan.h"

#define TOTAL_NAME(name, TERM) #name,

static void name_scan(int variant, lc_text *name) {
    static const char *const totals[] = {LC_RUNNING_TOTALS(TOTAL_NAME)};
    const bool multiplies = variant / LC_DTYPE_COUNT;
    const lc_dtype dtype = variant % LC_DTYPE_COUNT;
    if (!lc_scan_reads(multiplies, dtype)) return;
    lc_text_format(name, "scan<%s, %s, %s>", totals[lc_scan_total(multiplies, dtype)],
                   lc_dtype_symbol(dtype), lc_dtype_symbol(lc_scan_result(dtype)));
}

LC_KERNEL_SET(scan_kernels, "scan.cuh", 2 * LC_DTYPE_COUNT, .name = name_scan)

enum { WARP_BITS = 5, WARP = 32, WARPS = LC_BLOCK / WARP, ENOUGH_BLOCKS = 512, MOST_BLOCKS = 2048 };
_Static_assert(sizeof(lc_largest_total) * MOST_BLOCKS * WARP <= sizeof(uint64_t) * LC_SCRATCH_WORDS,
               "the segments' totals fit in the stream's scratch memory");

static bool is_packed(const lc_scan_job *job, int64_t pack) {
    const lc_scan_lines *lines = &job->lines;
    const int64_t strides = lines->outer > 1 ? lines->out_stride | lines->from_stride : 0;
    return lines->inner == 1 && strides % pack == 0 && (intptr_t)lines->out % 16 == 0 &&
           (intptr_t)lines->from % (pack * lc_dtype_size(job->dtype)) == 0;
}

lc_status lc_cuda_scan(const lc_queue *queue, const void *work) {
    const lc_scan_job *job = work;
    const int64_t extent = job->lines.extent;
    const int64_t lines = job->lines.outer * job->lines.inner;
    const int64_t pack = 16 / lc_dtype_size(lc_scan_result(job->dtype));
    const int64_t share = LC_SCAN_PACKS * pack; // of a thread
    lc_scan_arguments arguments = {job->lines, queue->stream->scratch->words, extent,
                                   .packed = is_packed(job, pack)};
    // A warp's lanes go to neighbouring lines first, since those lie side by side in memory.
    const int64_t spare_bits = lc_max(WARP_BITS - lc_bits_to_cover(job->lines.inner), 0);
    arguments.lane_bits = (int)lc_min(spare_bits, lc_bits_to_cover(lc_ceil_div(extent, share)));
    const int64_t warps = lc_ceil_div(lines, WARP >> arguments.lane_bits);
    const int64_t tile = (share * WARPS) << arguments.lane_bits;
    arguments.shares_lines = extent > tile / 2 && warps < (int64_t)MOST_BLOCKS * WARPS;
    lc_grid grid = {.x = arguments.shares_lines ? warps : lc_ceil_div(warps, WARPS)};
    if (arguments.shares_lines && grid.x < ENOUGH_BLOCKS) {
        // Each segment adds up the totals before it, which must be less work than its own terms.
        const int64_t most = lc_min(MOST_BLOCKS / grid.x, (int64_t)sqrt((double)extent));
        arguments.segment_length = lc_round_up(lc_ceil_div(extent, most), tile);
    }
    grid.y = lc_ceil_div(extent, arguments.segment_length);
    const int variant = job->multiplies * LC_DTYPE_COUNT + (int)job->dtype;
    if (grid.y > 1) {
        arguments.only_totals = true;
        LC_TRY(lc_launch_builtin(queue, &scan_kernels, variant, grid, (void *[]){&arguments}));
        arguments.only_totals = false;
    }
    return lc_launch_builtin(queue, &scan_kernels, variant, grid, (void *[]){&arguments});
}
