// The loops for elements of type LANE. `row` and `column` are positions in the full result.
#define WIDTH ((int64_t)(LC_VECTOR_BYTES / sizeof(LANE)))
#define TILE (TILE_VECTORS * WIDTH)

typedef LANE TYPED(vector)
    __attribute__((vector_size(LC_VECTOR_BYTES), aligned(sizeof(LANE)), may_alias));

// Adds to a whole tile of sums the terms of some taps, each of which meets the signal for them all.
LC_INLINE void TYPED(add_whole)(const lc_convolution_job *job, int64_t row, int64_t column,
                                lc_tap_range down, lc_tap_range across, TYPED(vector) * sums) {
    for (int64_t i = down.first; i < down.end; i++) {
        const LANE *taps = (const LANE *)job->taps.data + i * job->taps.columns;
        const LANE *signal = (const LANE *)job->signal.data + (row - i) * job->signal.columns;
        for (int64_t j = across.first; j < across.end; j++) {
            const TYPED(vector) *values = (const TYPED(vector) *)(signal + (column - j));
            LC_UNROLL for (int v = 0; v < TILE_VECTORS; v++) sums[v] += taps[j] * values[v];
        }
    }
}

// The same for `count` sums and some taps of row `i`, each of which meets it for a few of them.
static void TYPED(add_some)(const lc_convolution_job *job, int64_t row, int64_t column, int64_t i,
                            lc_tap_range across, LANE *sums, int64_t count) {
    const LANE *taps = (const LANE *)job->taps.data + i * job->taps.columns;
    const LANE *signal = (const LANE *)job->signal.data + (row - i) * job->signal.columns;
    for (int64_t j = across.first; j < across.end; j++) {
        const int64_t start = column - j;
        const int64_t end = lc_min(count, job->signal.columns - start);
        const LANE tap = taps[j];
        LC_SIMD for (int64_t k = lc_max(-start, 0); k < end; k++) {
            sums[k] += tap * signal[start + k];
        }
    }
}

// Makes a tile's first `count` sums, where some of their terms would lie beyond the signal.
static void TYPED(sum_at_edge)(const lc_convolution_job *job, int64_t row, int64_t column,
                               lc_tap_range down, lc_tap_range whole, LANE *sums, int64_t count) {
    const lc_tap_range any =
        lc_taps_between(column + count - 1, column, job->signal.columns, job->taps.columns);
    if (whole.first >= whole.end) whole = (lc_tap_range){any.end, any.end};
    memset(sums, 0, TILE * sizeof(LANE));
    for (int64_t i = down.first; i < down.end; i++) {
        TYPED(add_some)(job, row, column, i, (lc_tap_range){any.first, whole.first}, sums, count);
        TYPED(vector) held[TILE_VECTORS];
        LC_UNROLL for (int v = 0; v < TILE_VECTORS; v++) held[v] = ((TYPED(vector) *)sums)[v];
        TYPED(add_whole)(job, row, column, (lc_tap_range){i, i + 1}, whole, held);
        LC_UNROLL for (int v = 0; v < TILE_VECTORS; v++)((TYPED(vector) *)sums)[v] = held[v];
        TYPED(add_some)(job, row, column, i, (lc_tap_range){whole.end, any.end}, sums, count);
    }
}

// Makes a tile's first `count` sums. It may write all of the tile.
LC_INLINE void TYPED(sum_tile)(const lc_convolution_job *job, int64_t row, int64_t column,
                               LANE *sums, int64_t count) {
    const lc_tap_range down = lc_taps_between(row, row, job->signal.rows, job->taps.rows);
    const lc_tap_range whole =
        lc_taps_between(column, column + TILE - 1, job->signal.columns, job->taps.columns);
    if (whole.end - whole.first < job->taps.columns) {
        TYPED(sum_at_edge)(job, row, column, down, whole, sums, count);
        return;
    }
    TYPED(vector) held[TILE_VECTORS] = {0};
    TYPED(add_whole)(job, row, column, down, whole, held);
    LC_UNROLL for (int v = 0; v < TILE_VECTORS; v++)((TYPED(vector) *)sums)[v] = held[v];
}

static bool TYPED(are_finite)(const LANE *values, int64_t count) {
    int spoilt = 0;
    for (int64_t k = 0; k < count; k++) spoilt |= !IS_FINITE(values[k]);
    return !spoilt;
}

static void TYPED(convolve)(const lc_convolution_job *job, int64_t row, int64_t begin,
                            int64_t end) {
    for (int64_t column = begin; column < end; column += TILE) {
        const int64_t count = lc_min(TILE, end - column);
        LANE *out = (LANE *)job->out.data + row * job->out.columns + column;
        if (job->repairs && TYPED(are_finite)(out, count)) continue;
        LANE spare[TILE];
        const bool is_direct = count == TILE && !job->repairs;
        TYPED(sum_tile)(job, job->top + row, job->left + column, is_direct ? out : spare, count);
        for (int64_t k = 0; !is_direct && k < count; k++) {
            if (!job->repairs || !IS_FINITE(out[k])) out[k] = spare[k];
        }
    }
}

#undef WIDTH
#undef TILE
#undef LANE
