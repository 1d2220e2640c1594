// Shares a random array between threads.
#include "cpu/chunk.h"
#include "ops/random/random.h"
#include "runtime/parallel.h"

enum { RANDOM_BLOCKS = LC_CHUNK / 4 };

static int64_t values_in_block(const lc_random_job *job) {
    return 16 / lc_dtype_size(lc_drawn_dtype(job->distribution, job->dtype));
}

// Writes the values of Philox blocks [begin, end).
static void draw_blocks(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_random_job *job = work;
    const int64_t per_block = values_in_block(job);
    const lc_operand out = {.data = job->out, .dtype = job->dtype};
    lc_chunk values;
    for (int64_t block = begin; block < end; block += RANDOM_BLOCKS) {
        const int64_t blocks = lc_min(RANDOM_BLOCKS, end - block);
        const int64_t first = block * per_block;
        lc_random_loops()->draw(job, &values, block, blocks);
        lc_write_run(lc_run_of(&out, first, 1), lc_min(blocks * per_block, job->size - first),
                     lc_drawn_dtype(job->distribution, job->dtype), &values);
    }
}

lc_status lc_cpu_random(lc_context *context, const void *work) {
    (void)context;
    const lc_random_job *job = work;
    const int64_t blocks = lc_ceil_div(job->size, values_in_block(job));
    lc_parallel_for(blocks, lc_coarse_grain(blocks, 4096), lc_threads(), draw_blocks, job);
    return LC_OK;
}
