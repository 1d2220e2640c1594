// The digit loops of one unsigned type, T.
static void TYPED(split)(tile *tiles, const void *from, int64_t stride, int64_t spacing) {
    typedef T run __attribute__((vector_size(LC_TILE_SIDE * sizeof(T)), aligned(1), may_alias));
    enum { IN_WORD = sizeof(T) < 4 ? sizeof(T) : 4 };
    for (int row = 0; row < LC_TILE_SIDE; row++) {
        LC_UNROLL for (size_t first = 0; first < sizeof(T); first += IN_WORD) {
            words four[4];
            LC_UNROLL for (int i = 0; i < 4; i++) {
                const run *values = (const run *)((const T *)from + row * stride + i * spacing);
                four[i] = AS_WORDS(*values >> 8 * first);
            }
            write_digits(tiles + first, row, IN_WORD, four);
        }
    }
}

static void TYPED(gather)(void *to, lc_matrix from, int64_t rows, int64_t depth) {
    for (int64_t row = 0; row < rows; row++) {
        const T *elements = (const T *)from.data + row * from.row_stride;
        for (int64_t step = 0; step < depth; step++) {
            ((T *)to)[row * LC_TILE_DEPTH + step] = elements[step * from.column_stride];
        }
    }
}

static inline __attribute__((always_inline)) void
TYPED(store_rows)(lc_matrix c, int64_t rows, int64_t columns, const tile *weights, bool add) {
    for (int64_t row = 0; row < rows; row++) {
        T *to = (T *)c.data + row * c.row_stride;
        LC_SIMD for (int64_t column = 0; column < columns; column++) {
            __typeof__((T)0 + 0U) total = 0;
            LC_UNROLL for (size_t weight = 0; weight < sizeof(T); weight++) {
                const uint32_t *sums = (const uint32_t *)&weights[weight].rows[row];
                total += (__typeof__(total))sums[column] << 8 * weight;
            }
            to[column] = (T)JOINED(add ? to[column] : 0, total);
        }
    }
}

static void TYPED(store)(lc_matrix c, int64_t rows, int64_t columns, const tile *weights,
                         bool add) {
    if (columns < LC_TILE_SIDE) {
        TYPED(store_rows)(c, rows, columns, weights, add);
    } else if (add) { // with these constant, a row is a few instructions
        TYPED(store_rows)(c, rows, LC_TILE_SIDE, weights, true);
    } else {
        TYPED(store_rows)(c, rows, LC_TILE_SIDE, weights, false);
    }
}

static const typed_loops TYPED(loops) = {TYPED(split), TYPED(gather), TYPED(store)};

#undef NAME
#undef T
