#include "ops/reduce/stretch.h"

enum { SHORT_AXIS = 16 };

const void *lc_read_stretch(const lc_stretch *stretch, int operand, lc_run first, lc_dtype dtype,
                            lc_chunk *chunk) {
    if (stretch->runs == 1) return lc_read_run(first, stretch->length, dtype, chunk);
    const int64_t size = lc_dtype_size(first.dtype);
    const lc_move_loop move = lc_moves_of(first.dtype)->line;
    const int64_t between_runs = stretch->reduced->axes[1].strides[operand];
    lc_chunk unconverted;
    char *packed = (char *)(first.dtype == dtype ? chunk : &unconverted);
    for (int64_t i = 0; i < stretch->length; i++) { // the longer way is from run to run
        move(packed + i * size, stretch->length, first.data + i * first.stride * size, between_runs,
             stretch->runs);
    }
    if (first.dtype == dtype) return chunk;
    lc_element_loops()->cast[first.dtype][dtype](chunk, packed, stretch->length * stretch->runs);
    return chunk;
}

bool lc_is_order_free(const lc_reduce_job *job) {
    if (job->op == LC_REDUCE_FIND || job->gives_position) return false;
    return job->op == LC_REDUCE_MIN || job->op == LC_REDUCE_MAX || !lc_is_inexact(job->total_dtype);
}

void lc_face_forwards(lc_reduce_job *job) {
    bool has_turned = false;
    for (int i = 0; i < job->reduced.ndim && job->reduced.size > 0; i++) {
        lc_axis *axis = &job->reduced.axes[i];
        if (axis->strides[1] >= 0) continue;
        has_turned = true;
        for (int operand = 1; operand < LC_COUNT(job->operands); operand++) {
            lc_operand *input = &job->operands[operand];
            if (!input->data) continue;
            input->data = lc_run_of(input, (axis->extent - 1) * axis->strides[operand], 0).data;
            axis->strides[operand] = -axis->strides[operand];
        }
    }
    if (has_turned) lc_layout_collapse(&job->reduced);
}

void lc_lengthen_rows(lc_reduce_job *job) {
    lc_axis *axes = job->kept.axes;
    if (job->kept.ndim == 1 || job->reduced.size >= SHORT_AXIS) return;
    if (axes[0].extent >= SHORT_AXIS || axes[1].extent <= axes[0].extent) return;
    const lc_axis shorter = axes[0];
    axes[0] = axes[1];
    axes[1] = shorter;
}

void lc_drop_repeats(lc_reduce_job *job) {
    lc_layout *reduced = &job->reduced;
    if (reduced->size <= 1 || reduced->axes[reduced->ndim - 1].strides[1] != 0) return;
    lc_layout_remove(reduced, reduced->ndim - 1);
    lc_layout_collapse(reduced);
}
