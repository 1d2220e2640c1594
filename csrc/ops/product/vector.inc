// The product loops of one type: its elements are STORED, and multiplied as LANE.
#define WIDTH ((int)(LC_VECTOR_BYTES / sizeof(LANE)))

static void TYPED(pack)(void *panel, int64_t width, lc_matrix from, int64_t rows, int64_t depth) {
    LANE *restrict to = panel;
    const STORED *restrict elements = (const STORED *)from.data;
    if (rows < width) memset(to, 0, (size_t)(width * depth) * sizeof(LANE));
    if (from.row_stride == 1 && rows == (int64_t)TILE_VECTORS * WIDTH) {
        for (int64_t step = 0; step < depth; step++) {
            LC_SIMD for (int row = 0; row < TILE_VECTORS * WIDTH; row++) {
                to[step * width + row] = elements[step * from.column_stride + row];
            }
        }
        return;
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t step = 0; step < depth; step++) {
            to[step * width + row] = elements[row * from.row_stride + step * from.column_stride];
        }
    }
}

static void TYPED(tile)(lc_matrix c, int64_t rows, int64_t columns, const void *a, const void *b,
                        int64_t depth, bool add) {
    typedef LANE vector __attribute__((vector_size(LC_VECTOR_BYTES), may_alias));
    vector totals[TILE_ROWS][TILE_VECTORS] = {0};
    const LANE *left = a;
    const vector *right = b;
    for (int64_t step = 0; step < depth; step++, left += TILE_ROWS, right += TILE_VECTORS) {
        LC_UNROLL for (int row = 0; row < TILE_ROWS; row++) {
            LC_UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                totals[row][v] = PLUS(totals[row][v], TIMES(right[v], left[row]));
            }
        }
    }
    vector spilled[TILE_ROWS]
                  [TILE_VECTORS]; // indexing `totals` by a variable would spill it sooner
    LC_UNROLL for (int row = 0; row < TILE_ROWS; row++) {
        LC_UNROLL for (int v = 0; v < TILE_VECTORS; v++) spilled[row][v] = totals[row][v];
    }
    for (int64_t row = 0; row < rows; row++) {
        STORED *to = (STORED *)c.data + row * c.row_stride;
        const LANE *sums = (const LANE *)spilled[row];
        LC_SIMD for (int64_t column = 0; column < columns; column++) {
            to[column] = (STORED)(add ? PLUS(to[column], sums[column]) : sums[column]);
        }
    }
}

static void TYPED(direct)(const lc_product *product, int64_t m, int64_t n, int64_t k) {
    typedef __typeof__((LANE)0 + 0U) wrapping;
    const lc_matrix a = product->a;
    const lc_matrix b = product->b;
    STORED *to = (STORED *)product->c.data;
    const STORED *row = (const STORED *)a.data;
    for (; m > 0; m--, to += product->c.row_stride, row += a.row_stride) {
        for (int64_t column = 0; column < n; column++) {
            const STORED *left = row;
            const STORED *right = (const STORED *)b.data + column * b.column_stride;
            wrapping total = 0;
            for (int64_t step = k; step > 0;
                 step--, left += a.column_stride, right += b.row_stride) {
                __asm__(""); // keeps the loop scalar: a vector's set-up would outlast it
                total = PLUS(total, TIMES((wrapping)*left, *right));
            }
            to[column] = (STORED)total;
        }
    }
}

static const lc_micro_kernels TYPED(kernels) = {
    TILE_ROWS, TILE_VECTORS *WIDTH, sizeof(LANE), TYPED(pack), TYPED(tile),
};

#undef WIDTH
#undef NAME
#undef STORED
#undef LANE
