// Runs a batch in parts, with the steps of kernels/linalg.cuh around the library's work.
#include "base/interrupt.h"
#include "cuda/catalogue.h"
#include "cuda/meter.h"
#include "ops/linalg/cuda_solver.h"

static void name_step(int variant, lc_text *name) {
    (void)variant;
    lc_text_format(name, "linalg_step");
}

LC_KERNEL_SET(step_kernels, "linalg.cuh", 1, .name = name_step)

#ifdef LC_WITH_SOLVER
// How many problems that are done alone share the launches of the steps.
enum { PART_ALONE = 256 };

lc_status lc_launch_step(const lc_solving *self, const lc_problems *problems, lc_step step,
                         int64_t lanes) {
    if (lanes == 0) return LC_OK;
    lc_step_arguments arguments = {step, lanes, *problems, self->room};
    const lc_grid grid = {.x = lc_ceil_div(problems->count * lanes, LC_BLOCK)};
    return lc_launch_builtin(self->queue, &step_kernels, 0, grid, (void *[]){&arguments});
}

static bool uses_pivots(lc_routine routine) {
    return routine == LC_DETERMINANT || routine == LC_SOLVE || routine == LC_INVERT;
}

// Lays out the room for `count` problems.
static lc_status make_room(lc_solving *self, const lc_problems *all, int64_t count) {
    const lc_queue *queue = self->queue;
    const int64_t list = lc_round_up(count * (int64_t)sizeof(int64_t), 256);
    const int64_t pivots =
        uses_pivots(all->routine) ? count * all->n * (int64_t)sizeof(int64_t) : 0;
    const int64_t bytes = 256 + 5 * list + pivots;
    LC_TRY(lc_context_workspace(queue->context, queue->device, bytes, &self->lists));
    char *lists = self->lists->data + 256;
    self->room.failure = (unsigned long long *)self->lists->data;
    self->room.info = (int *)lists;
    self->room.scales = (double *)(lists + list);
    self->spare_info = (int *)(lists + 2 * list);
    self->room.pointers[0] = (void **)(lists + 3 * list);
    self->room.pointers[1] = (void **)(lists + 4 * list);
    self->room.pivots = lists + 5 * list;
    return LC_OK;
}

// Zeroes the part's `info` and `scales`, and for the first the failure before them.
static lc_status clear_room(const lc_solving *self, const lc_problems *part) {
    const char *begin = part->first == 0 ? (char *)self->room.failure : (char *)self->room.info;
    const size_t bytes = (size_t)((char *)self->spare_info - begin);
    return LC_DRIVER(self->queue->gpu, cuMemsetD8Async, (CUdeviceptr)begin, 0, bytes,
                     self->queue->stream->handle);
}

static lc_status finish_part(const lc_solving *self, const lc_problems *part) {
    const int64_t entries = (int64_t)part->m * part->n;
    if (part->routine == LC_DETERMINANT) {
        return lc_launch_step(self, part, LC_STEP_DETERMINANT,
                              part->n < LC_STEP_WARP ? 1 : LC_STEP_WARP);
    }
    if (part->routine == LC_QR) return lc_launch_step(self, part, LC_STEP_CLEAR, entries);
    if (part->routine == LC_CHOLESKY) LC_TRY(lc_launch_step(self, part, LC_STEP_CLEAR, entries));
    if (part->routine == LC_EIG && part->right.data) {
        LC_TRY(lc_launch_step(self, part, LC_STEP_UNPACK, entries));
    }
    return lc_launch_step(self, part, LC_STEP_REPORT, 1);
}

static lc_status queue_part(lc_solving *self, const lc_problems *part, bool together) {
    const bool is_lu = uses_pivots(part->routine);
    const bool screens = lc_iterates(part->routine) || (is_lu && !together);
    const bool balances = is_lu && together && lc_has_parts(part->dtype);
    LC_TRY(clear_room(self, part));
    if (screens) LC_TRY(lc_launch_step(self, part, LC_STEP_SCREEN, (int64_t)part->m * part->n));
    if (balances) LC_TRY(lc_launch_step(self, part, LC_STEP_BALANCE, LC_STEP_WARP));
    self->room.has_wide_pivots = !together;
    for (int64_t i = 0; i < (together ? 1 : part->count); i++) {
        const lc_problems one = lc_some_problems(part, i, 1);
        LC_TRY(lc_check_interrupt());
        self->queue->context->counters.launches++;
        LC_TRY(together ? lc_solve_together(self, part) : lc_solve_alone(self, &one, i));
    }
    if (screens || balances) {
        LC_TRY(lc_launch_step(self, part, LC_STEP_RESCALE, (int64_t)part->m * part->b_columns));
    }
    return finish_part(self, part);
}

// Queues all the work, and a copy of its failure to the stream's slot.
static lc_status queue_all(lc_solving *self, const lc_problems *all) {
    const lc_queue *queue = self->queue;
    LC_TRY(lc_open_solver(self));
    const int64_t together = lc_most_together(all);
    const int64_t length = lc_even_piece(all->count, together ? together : PART_ALONE, 1);
    LC_TRY(make_room(self, all, length));
    for (int64_t first = 0; first < all->count; first += length) {
        const lc_problems part = lc_some_problems(all, first, lc_min(length, all->count - first));
        LC_TRY(queue_part(self, &part, together > 0));
    }
    LC_TRY(lc_meter_stop(queue));
    return LC_DRIVER(queue->gpu, cuMemcpyAsync, (CUdeviceptr)queue->stream->base.slot,
                     (CUdeviceptr)self->room.failure, sizeof(uint64_t), queue->stream->handle);
}

lc_status lc_cuda_linalg(const lc_queue *queue, const void *work) {
    const lc_linalg_job *job = work;
    lc_solving self = {.queue = queue};
    const lc_status queued = queue_all(&self, &job->problems);
    // The host's workspace must outlive the work, so not even Ctrl-C ends this wait.
    const lc_status finished = lc_cuda_drain(&queue->stream->base, false);
    lc_buffer_drop(&self.lists);
    lc_buffer_drop(&self.on_device);
    lc_buffer_drop(&self.on_host);
    LC_TRY(finished);
    LC_TRY(queued);
    return lc_linalg_outcome(job, *(const volatile uint64_t *)queue->stream->base.slot);
}
#else
lc_status lc_cuda_linalg(const lc_queue *queue, const void *work) {
    (void)queue, (void)work;
    return LC_FAIL(LC_UNAVAILABLE,
                   "luacuda was built without cuSOLVER; install the CUDA Toolkit's libcusolver-dev "
                   "and build it again, or use copy_to_host");
}
#endif
