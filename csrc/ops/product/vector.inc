// The product loops of one type: its elements are STORED, and multiplied as LANE.
#define WIDTH ((int)(LC_VECTOR_BYTES / sizeof(LANE)))
#define PANEL ((int64_t)PANEL_VECTORS * WIDTH)

typedef LANE TYPED(vector) __attribute__((vector_size(LC_VECTOR_BYTES), aligned(1), may_alias));
typedef STORED TYPED(results)
    __attribute__((vector_size(WIDTH * sizeof(STORED)), aligned(1), may_alias));

static void TYPED(pack_panels)(void *panels, lc_matrix b, int64_t depth, int64_t columns) {
    LANE *restrict to = panels;
    const STORED *restrict from = (const STORED *)b.data;
    const int64_t whole = b.column_stride == 1 ? columns / PANEL * PANEL : 0;
    for (int64_t step = 0; step < depth; step++) { // outermost, so that b is read straight through
        for (int64_t left = 0; left < whole; left += PANEL) {
            LC_SIMD for (int i = 0; i < PANEL; i++) {
                to[left * depth + step * PANEL + i] = from[step * b.row_stride + left + i];
            }
        }
    }
    for (int64_t left = whole; left < columns; left += WIDTH) {
        const int64_t count = lc_min(WIDTH, columns - left);
        for (int64_t step = 0; step < depth; step++) {
            LANE *lanes = to + left / PANEL * PANEL * depth + step * PANEL + left % PANEL;
            const STORED *row = from + step * b.row_stride + left * b.column_stride;
            if (count < WIDTH) memset(lanes, 0, LC_VECTOR_BYTES);
            for (int64_t i = 0; i < count; i++) lanes[i] = row[i * b.column_stride];
        }
    }
}

static void TYPED(pack_strip)(void *strip, lc_matrix a, int64_t rows, int64_t depth) {
    STORED *to = strip;
    const STORED *from = (const STORED *)a.data;
    for (int64_t step = 0; step < depth; step++, to += LC_STRIP_ROWS, from += a.column_stride) {
        LC_UNROLL for (int row = 0; row < LC_STRIP_ROWS; row++) {
            if (row < rows) to[row] = from[row * a.row_stride];
        }
    }
}

// The same value in every lane. x86 spreads a byte over both halves of a lane as it loads it, and
// the upper half does not reach the low byte of a product.
static inline TYPED(vector) TYPED(spread)(STORED value) {
    typedef STORED elements __attribute__((vector_size(LC_VECTOR_BYTES)));
    return (TYPED(vector))(value - (elements){0});
}

static void TYPED(store_some)(STORED *to, const TYPED(vector) * totals, int64_t count, bool add) {
    const LANE *lanes = (const LANE *)totals;
    LC_SIMD for (int64_t i = 0; i < count; i++) {
        to[i] = (STORED)(add ? PLUS(to[i], lanes[i]) : lanes[i]);
    }
}

// `rows` and `vectors` are constants, and at least what the part has.
static inline __attribute__((always_inline)) void TYPED(multiply_as)(const lc_strip_product *given,
                                                                     int rows, int vectors) {
    const lc_strip_product part = *given;
    TYPED(vector) totals[LC_STRIP_ROWS][PANEL_VECTORS] = {0};
    const STORED *a_rows[LC_STRIP_ROWS];
    LC_UNROLL for (int row = 0; row < rows; row++) {
        const int64_t own = row == rows - 1 ? part.rows - 1 : row; // an odd strip repeats its last
        a_rows[row] = (const STORED *)part.a.data + own * part.a.row_stride;
        const char *results = (char *)((STORED *)part.c.data + own * part.c.row_stride);
        LC_UNROLL for (size_t at = 0; at < vectors * sizeof(TYPED(results)); at += LC_CACHE_LINE) {
            __builtin_prefetch(results + at, 1);
        }
    }
    const LANE *b_row = part.b;
    int64_t place = 0;
    for (int64_t left = part.depth; left > 0; left--) {
        TYPED(vector) b[PANEL_VECTORS];
        LC_UNROLL for (int v = 0; v < vectors; v++) b[v] = ((const TYPED(vector) *)b_row)[v];
        LC_UNROLL for (int row = 0; row < rows; row++) {
            const TYPED(vector) a = TYPED(spread)(a_rows[row][place]);
            LC_UNROLL for (int v = 0; v < vectors; v++) {
                ADD_PRODUCT(totals[row][v], a, b[v]);
                KEEP(totals[row][v]);
            }
        }
        b_row += part.b_stride;
        place += part.a.column_stride;
    }
    const int64_t in_last = part.columns - (int64_t)(vectors - 1) * WIDTH;
    TYPED(vector) partial[LC_STRIP_ROWS];
    LC_UNROLL for (int row = 0; row < rows; row++) {
        if (row == rows - 1 && row == part.rows) break;
        TYPED(results) *to = (TYPED(results) *)((STORED *)part.c.data + row * part.c.row_stride);
        partial[row] = totals[row][vectors - 1];
        LC_UNROLL for (int v = 0; v < vectors; v++) {
            if (v == vectors - 1 && in_last < WIDTH) break;
            TYPED(results) own = __builtin_convertvector(totals[row][v], TYPED(results));
            if (part.add) own = PLUS(to[v], own);
            to[v] = own;
        }
    }
    for (int64_t row = 0; in_last < WIDTH && row < part.rows; row++) {
        STORED *to = (STORED *)part.c.data + row * part.c.row_stride + part.columns - in_last;
        TYPED(store_some)(to, &partial[row], in_last, part.add);
    }
}

#define MULTIPLY_AS(rows, vectors) \
    if (PANEL_VECTORS >= (vectors) && even_rows == (rows) && vector_count == (vectors)) { \
        TYPED(multiply_as)(part, rows, (vectors) <= PANEL_VECTORS ? (vectors) : 1); \
    }
#define MULTIPLY_ROWS(rows) \
    MULTIPLY_AS(rows, 1) MULTIPLY_AS(rows, 2) MULTIPLY_AS(rows, 3) MULTIPLY_AS(rows, 4)

static void TYPED(multiply)(const lc_strip_product *part) {
    const int64_t even_rows = lc_round_up(part->rows, 2);
    const int64_t vector_count = lc_ceil_div(part->columns, WIDTH);
    MULTIPLY_ROWS(2)
    MULTIPLY_ROWS(4)
    MULTIPLY_ROWS(6)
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
    PANEL, WIDTH, sizeof(LANE), TYPED(pack_panels), TYPED(pack_strip), TYPED(multiply),
};

#undef MULTIPLY_ROWS
#undef MULTIPLY_AS
#undef PANEL
#undef WIDTH
#undef NAME
#undef STORED
#undef LANE
