// Shares a reduction between threads and blocks. The shares depend on the job alone, not the card.
#include "cuda/catalogue.h"
#include "ops/reduce/portable_arguments.h"
#include "ops/reduce/reduce.h"

static void name_reduce(int variant, lc_text *name) {
    const lc_reduce_op op = variant / LC_DTYPE_COUNT;
    const lc_dtype dtype = variant % LC_DTYPE_COUNT;
    const bool takes_indexes = op == LC_REDUCE_OUTSIDE;
    if (!lc_reduce_accepts(op, dtype) || (takes_indexes && !lc_is_integer(dtype))) return;
    lc_text_format(name, "reduce<reduce_%s<%s>>", lc_reduce_ops[op].symbol, lc_dtype_symbol(dtype));
}

LC_KERNEL_SET(reduce_kernels, "reduce.cuh", LC_REDUCE_OP_COUNT *LC_DTYPE_COUNT, .name = name_reduce)

enum { BLOCK_BITS = 8, WIDEST_ACROSS_BITS = 6, LEAST_LOADS = 8 };
_Static_assert(1 << BLOCK_BITS == LC_BLOCK, "BLOCK_BITS is the block's logarithm");

// Every result's terms start on a 16-byte boundary and run on from it.
static bool is_packed(const lc_reduce_job *job, int operand) {
    const lc_operand *input = &job->operands[operand];
    if (job->reduced.ndim > 1 || job->reduced.axes[0].strides[operand] != 1) return false;
    int64_t offsets = (intptr_t)input->data;
    for (int i = 0; i < job->kept.ndim; i++) {
        offsets |= job->kept.axes[i].strides[operand] * lc_dtype_size(input->dtype);
    }
    return offsets % 16 == 0 && input->dtype == job->operands[1].dtype;
}

lc_status lc_cuda_reduce(const lc_queue *queue, const void *work) {
    const lc_reduce_job *job = work;
    const lc_axis *kept = &job->kept.axes[0];
    const lc_axis *reduced = &job->reduced.axes[0];
    const lc_dtype dtype = job->operands[1].dtype;
    lc_reduce_arguments arguments = {
        .out = job->operands[0].data,
        .x = job->operands[1].data,
        .y = job->operands[2].data,
        .scratch = queue->stream->scratch,
        .identity = job->identity,
        .p = job->p,
        .q = job->q,
        .out_dtype = job->operands[0].dtype,
        .finish = job->finish,
        .rescue = job->rescue,
        .across = kept->extent > 1 && llabs(kept->strides[1]) < llabs(reduced->strides[1]),
        .packed = is_packed(job, 1) && (reduced->strides[2] == 0 || is_packed(job, 2)),
    };
    lc_gpu_layout_of(&arguments.kept, &job->kept);
    lc_gpu_layout_of(&arguments.reduced, &job->reduced);

    const int64_t loads = job->reduced.size / (arguments.packed ? 16 / lc_dtype_size(dtype) : 1);
    const int result_bits = lc_bits_to_cover(job->kept.size);
    // With few results, threads that would idle take terms instead.
    int64_t lane_bits = lc_max(lc_bits_to_cover(loads / LEAST_LOADS), BLOCK_BITS - result_bits);
    if (arguments.across) {
        lane_bits = lc_min(lane_bits, BLOCK_BITS - lc_min(result_bits, WIDEST_ACROSS_BITS));
    }
    arguments.lane_bits = (int)lc_min(lane_bits, BLOCK_BITS);

    lc_grid grid = {.x = lc_ceil_div(job->kept.size, LC_BLOCK >> arguments.lane_bits)};
    const int64_t partials = LC_SCRATCH_WORDS / lc_words_in(job->total_dtype);
    grid.y = lc_min((loads >> arguments.lane_bits) / LEAST_LOADS,
                    lc_min(LC_SCRATCH_COUNTERS / grid.x, partials / job->kept.size));
    return lc_launch_builtin(queue, &reduce_kernels, (int)(job->op * LC_DTYPE_COUNT + dtype), grid,
                             (void *[]){&arguments});
}
