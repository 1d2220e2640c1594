// The routines of tiny.h for one NUMBER. It undefines that and SUFFIX.

// y -= x * factor, over rows [begin, end).
static inline void NAMED(subtract)(NUMBER *restrict y, const NUMBER *restrict x, NUMBER factor,
                                   int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) y[i] -= x[i] * factor;
}

static inline void NAMED(swap)(NUMBER *column, int64_t i, int64_t j) {
    const NUMBER first = column[i];
    column[i] = column[j];
    column[j] = first;
}

static int NAMED(cholesky)(int n, void *matrix) {
    NUMBER *a = matrix;
    for (int64_t j = 0; j < n; j++) {
        NUMBER *column = a + j * n;
        for (int64_t k = 0; k < j; k++) {
            NAMED(subtract)(column, a + k * n, (NUMBER)conj(a[k * n + j]), j, n);
        }
        if (!(creal(column[j]) > 0)) return (int)j + 1;
        const double root = sqrt(creal(column[j]));
        const double inverse = 1 / root;
        column[j] = (NUMBER)root;
        for (int64_t i = j + 1; i < n; i++) column[i] = (NUMBER)(column[i] * inverse);
    }
    return 0;
}

// The row, from j down, of the greatest entry, or of a NaN.
static inline int64_t NAMED(find_pivot)(const NUMBER *column, int64_t j, int64_t n) {
    int64_t pivot = j;
    double greatest = 0;
    for (int64_t i = j; i < n; i++) {
        const double size = fabs(creal(column[i])) + fabs(cimag(column[i]));
        if (isnan(size)) return i;
        pivot = size > greatest ? i : pivot;
        greatest = size > greatest ? size : greatest;
    }
    return pivot;
}

static int NAMED(factor)(int n, void *matrix, int *pivots) {
    NUMBER *a = matrix;
    int info = 0;
    for (int64_t j = 0; j < n; j++) {
        NUMBER *column = a + j * n;
        const int64_t pivot = NAMED(find_pivot)(column, j, n);
        pivots[j] = (int)pivot + 1;
        if (column[pivot] == 0) {
            info = info ? info : (int)j + 1;
            continue;
        }
        for (int64_t k = 0; k < n; k++) NAMED(swap)(a + k * n, j, pivot);
        for (int64_t i = j + 1; i < n; i++) column[i] /= column[j];
        for (int64_t k = j + 1; k < n; k++) {
            NAMED(subtract)(a + k * n, column, a[k * n + j], j + 1, n);
        }
    }
    return info;
}

// The columns take each step in turn, since within one a step must wait for the last.
static void NAMED(substitute)(int n, const void *factors, const int *pivots, void *sides,
                              int columns) {
    const NUMBER *a = factors;
    NUMBER *b = sides;
    const NUMBER *end = b + (int64_t)n * columns;
    for (int64_t j = 0; j < n; j++) {
        for (NUMBER *x = b; x < end; x += n) NAMED(swap)(x, j, pivots[j] - 1);
    }
    for (int64_t j = 0; j < n; j++) {
        for (NUMBER *x = b; x < end; x += n) NAMED(subtract)(x, a + j * n, x[j], j + 1, n);
    }
    for (int64_t j = n - 1; j >= 0; j--) {
        for (NUMBER *x = b; x < end; x += n) {
            x[j] /= a[j * n + j];
            NAMED(subtract)(x, a + j * n, x[j], 0, j);
        }
    }
}

static const lc_tiny_routines NAMED(routines) = {NAMED(cholesky), NAMED(factor), NAMED(substitute)};

#undef NUMBER
#undef SUFFIX
