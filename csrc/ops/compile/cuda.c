// Launches a fused job: chooses how many threads and blocks share each row.
#include "cuda/queue.h"
#include "ops/compile/portable_arguments.h"
#include "ops/compile/program.h"

#include <string.h>

enum { WARP_BITS = 5, USUAL_BITS = 8, MAP_BITS = 7, THREADS_A_CORE = 2048 };

// Along the loop, a row gets as few threads as keep the card full, since they must then meet.
static void shape_along(const lc_fused_job *job, int cores, int useful, lc_fused_head *head) {
    const lc_form *form = &job->program->form;
    const int to_fill = lc_bits_to_cover(lc_ceil_div((int64_t)cores * THREADS_A_CORE, job->rows));
    if (form->is_wide) useful = (int)lc_max(useful, WARP_BITS);
    int lanes = (int)lc_max(WARP_BITS, to_fill);
    if (form->keeps) lanes = useful;
    if (form->is_map) lanes = (int)lc_max(WARP_BITS, MAP_BITS - lc_bits_to_cover(job->rows));
    head->lane_bits = (uint8_t)lc_min(lc_min(lanes, useful), lc_bits_to_cover(form->block));
    head->width_bits = (uint8_t)lc_max((form->is_map ? MAP_BITS : USUAL_BITS) - head->lane_bits, 0);
}

// Across rows, a block is a warp wide, or half that if the blocks would be too few to
// share evenly.
static void shape_across(const lc_fused_job *job, int cores, int useful, lc_fused_head *head) {
    const lc_form *form = &job->program->form;
    const int block = lc_bits_to_cover(form->block);
    const bool is_light_on_memory = job->cost.bytes < (double)job->rows * (double)job->length;
    const int64_t enough_blocks = (is_light_on_memory ? 8 : 2) * (int64_t)cores;
    const bool is_short = !form->is_split && job->rows >> WARP_BITS < enough_blocks;
    const int width = (int)lc_min(WARP_BITS - is_short, lc_bits_to_cover(job->rows));
    const int to_fill = lc_bits_to_cover(lc_ceil_div((int64_t)cores * THREADS_A_CORE, job->rows));
    head->lane_bits =
        (uint8_t)(form->keeps ? useful : lc_min(lc_min(useful, to_fill), lc_max(block - width, 0)));
    head->width_bits = (uint8_t)lc_min(lc_max(width, USUAL_BITS - head->lane_bits),
                                       lc_max(block - head->lane_bits, 0));
}

static int64_t count_splits(const lc_fused_job *job, int cores, const lc_fused_head *head,
                            int64_t rounds) {
    const lc_form *form = &job->program->form;
    if (form->is_map || form->is_clustered) return rounds;
    if (!form->is_split) return 1;
    const int64_t blocks = (int64_t)cores * THREADS_A_CORE >> (head->lane_bits + head->width_bits);
    const int64_t wanted = blocks / lc_ceil_div(job->rows, (int64_t)1 << head->width_bits);
    const int64_t room = LC_SCRATCH_WORDS / 2 / (job->rows * form->folds) - 1;
    return lc_max(lc_min(lc_min(wanted, rounds), room), 1);
}

static bool may_need_rescue(const lc_program *program) {
    for (int i = 0; i < program->form.instruction_count; i++) {
        if (program->instructions[i].may_need_rescue) return true;
    }
    return false;
}

lc_status lc_cuda_fused(const lc_queue *queue, const void *work) {
    const lc_fused_job *job = work;
    const lc_form *form = &job->program->form;
    const int cores = queue->gpu->hardware.cores;
    struct {
        lc_fused_head head;
        uint64_t words[LC_MOST_FUSED_WORDS];
    } arguments;
    lc_fused_head *head = &arguments.head;
    *head =
        (lc_fused_head){job->rows, job->length, job->last_band, .scratch = queue->stream->scratch};
    memcpy(arguments.words, job->words, (size_t)form->word_count * sizeof *job->words);

    const int64_t takes = lc_ceil_div(job->length, (int64_t)form->pack * form->trips);
    if (form->is_across) {
        shape_across(job, cores, lc_bits_to_cover(takes), head);
    } else {
        shape_along(job, cores, lc_bits_to_cover(takes), head);
    }
    const int64_t splits =
        count_splits(job, cores, head, lc_ceil_div(takes, (int64_t)1 << head->lane_bits));
    const int64_t blocks = lc_ceil_div(job->rows, (int64_t)1 << head->width_bits) * splits;
    if (blocks > INT32_MAX) return LC_FAIL(LC_INVALID, "the operation is too large for one launch");
    head->splits = lc_divisor_of(splits, 32);
    for (int axis = 0; axis < form->loop_rank + form->row_rank - 1; axis++) {
        if (axis != form->loop_rank - 1) {
            head->axes[axis] = lc_divisor_of(job->extents[axis], form->is_huge ? 64 : 32);
        }
    }
    const lc_launch_plan plan = {.grid = {(uint32_t)blocks, 1, 1},
                                 .block = {1U << (head->lane_bits + head->width_bits), 1, 1},
                                 .cluster = form->is_clustered ? (uint32_t)splits : 0};
    LC_TRY(lc_cuda_launch_plan(queue, job->program->kernel, &plan, (void *[]){&arguments}));
    if (!form->is_split || !may_need_rescue(job->program)) return LC_OK;
    head->attempt = 1;
    return lc_cuda_launch_plan(queue, job->program->kernel, &plan, (void *[]){&arguments});
}
