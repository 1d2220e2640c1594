#include "cpu/chunk.h"

const void *lc_read_run(lc_run from, int64_t count, lc_dtype dtype, lc_chunk *chunk) {
    if (lc_run_is_ready(from, dtype)) return from.data;
    const lc_element_table *loops = lc_element_loops();
    lc_chunk packed;
    if (from.dtype == dtype) {
        lc_moves_of(dtype)->line(chunk, 1, from.data, from.stride, count);
    } else if (from.stride == 0) {
        loops->cast[from.dtype][dtype](&packed, from.data, 1);
        lc_moves_of(dtype)->line(chunk, 1, &packed, 0, count);
    } else {
        loops->cast[from.dtype][dtype](chunk, lc_read_run(from, count, from.dtype, &packed), count);
    }
    return chunk;
}

void lc_write_run(lc_run to, int64_t count, lc_dtype dtype, const void *values) {
    const lc_element_table *loops = lc_element_loops();
    lc_chunk converted;
    if (to.stride == 1 || count == 1) {
        loops->cast[dtype][to.dtype](to.data, values, count);
        return;
    }
    if (to.dtype != dtype) {
        loops->cast[dtype][to.dtype](&converted, values, count);
        values = &converted;
    }
    lc_moves_of(to.dtype)->line(to.data, to.stride, values, 1, count);
}
