// The loops for integers that are quicker than the table's own.

// Not every level converts int64 to float64 in lanes, and every take's indexes come this way.
static lc_total along_int64_outside(const lc_reduce_job *job, const lc_terms *terms, int64_t count,
                                    int64_t position) {
    (void)position;
    const int64_t *x = terms->x;
    const int64_t extent = job->p < 0x1p63 ? (int64_t)job->p : INT64_MAX;
    int64_t strays = 0;
    for (int64_t i = 0; i < count; i++) strays += (x[i] == 0) | (x[i] > extent) | (x[i] < -extent);
    return (lc_total){{{.integer = strays}}};
}

// Adds narrow integers' terms in a type that has more lanes than int64, and holds a piece's total.
#define NARROW_LOOP(name, type, piece_type, term) \
    static lc_total name##_##type(const lc_reduce_job *job, const lc_terms *terms, int64_t count, \
                                  int64_t position) { \
        (void)job; \
        (void)position; \
        enum { PIECE = 1 << 15 }; \
        const type *x = terms->x; \
        const type *y __attribute__((unused)) = terms->y; \
        int64_t total = 0; \
        for (int64_t at = 0; at < count; at += PIECE) { \
            const int64_t end = lc_min(at + PIECE, count); \
            piece_type piece = 0; \
            for (int64_t i = at; i < end; i++) piece += (term); \
            total += piece; \
        } \
        return (lc_total){{{.integer = total}}}; \
    }

#define NARROW_TABLE(type, bits_type) \
    static const lc_fold_loops reductions_##type[LC_REDUCE_OP_COUNT] = { \
        [LC_REDUCE_SUM] = {.along = sum_##type}, \
        [LC_REDUCE_NONZERO] = {.along = nonzero_##bits_type}, \
        [LC_REDUCE_UNEQUAL] = {.along = unequal_##bits_type}, \
    };

#define NARROW_LOOPS(signed_type, unsigned_type, sum_type, count_type) \
    NARROW_LOOP(sum, signed_type, sum_type, x[i]) \
    NARROW_LOOP(sum, unsigned_type, sum_type, x[i]) \
    NARROW_LOOP(nonzero, unsigned_type, count_type, x[i] != 0) \
    NARROW_LOOP(unequal, unsigned_type, count_type, x[i] != y[i]) \
    NARROW_TABLE(signed_type, unsigned_type) \
    NARROW_TABLE(unsigned_type, unsigned_type)

NARROW_LOOPS(int8_t, uint8_t, int32_t, uint16_t)
NARROW_LOOPS(int16_t, uint16_t, int32_t, uint16_t)
NARROW_LOOPS(int32_t, uint32_t, int64_t, uint32_t)
