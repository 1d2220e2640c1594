// Brings strided elements of any dtype to the contiguous form that the loops take, and back.
#include "cpu/cpu.h"

static lc_move_loop mover(const lc_loops *loops, lc_dtype dtype) {
    return loops->move[__builtin_ctzll((uint64_t)lc_dtype_size(dtype))];
}

const void *lc_cpu_gather(lc_run from, int64_t count, lc_dtype dtype, lc_chunk *chunk) {
    if (lc_run_is_ready(from, dtype)) return from.data;
    const lc_loops *loops = lc_cpu_loops();
    lc_chunk packed;
    if (from.dtype == dtype) {
        mover(loops, dtype)(chunk, 1, from.data, from.stride, count);
    } else if (from.stride == 0) {
        loops->cast[from.dtype][dtype](&packed, from.data, 1);
        mover(loops, dtype)(chunk, 1, &packed, 0, count);
    } else {
        loops->cast[from.dtype][dtype](chunk, lc_cpu_gather(from, count, from.dtype, &packed),
                                       count);
    }
    return chunk;
}

void lc_cpu_scatter(lc_run to, int64_t count, lc_dtype dtype, const void *values) {
    const lc_loops *loops = lc_cpu_loops();
    lc_chunk converted;
    if (to.stride == 1 || count == 1) {
        loops->cast[dtype][to.dtype](to.data, values, count);
        return;
    }
    if (to.dtype != dtype) {
        loops->cast[dtype][to.dtype](&converted, values, count);
        values = &converted;
    }
    mover(loops, to.dtype)(to.data, to.stride, values, 1, count);
}
