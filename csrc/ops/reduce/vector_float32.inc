// The loops for float32 that are quicker than the table's own.

// A product of two float32 is exact in float64, so fusing it with its addition changes no bit.
static inline double add_product(double total, float x, float y) {
#ifdef __FMA__
    return fma(x, y, total);
#else
    return total + (double)x * y;
#endif
}

// The commonest reduction, with what the table cannot say: fusing, and fetching ahead.
static lc_total along_float32_dot(const lc_reduce_job *job, const lc_terms *terms, int64_t count,
                                  int64_t position) {
    (void)job;
    (void)position;
    enum { IN_CACHE_LINE = LC_CACHE_LINE / sizeof(float), AHEAD = 512 };
    const float *x = terms->x;
    const float *y = terms->y;
    double lanes[LANES] = {0};
    for (; count >= LANES; count -= LANES, x += LANES, y += LANES) {
        LC_UNROLL for (int line = 0; line < LANES; line += IN_CACHE_LINE) {
            __builtin_prefetch(x + AHEAD + line); // the hardware's own stops at each 4 KiB
            __builtin_prefetch(y + AHEAD + line);
        }
        LC_SIMD for (int i = 0; i < LANES; i++) lanes[i] = add_product(lanes[i], x[i], y[i]);
    }
    double rest = 0;
    for (int i = 0; i < count; i++) rest = add_product(rest, x[i], y[i]);
    JOIN_LANES(LANES, REAL, SUM)
    return (lc_total){{{.real = lanes[0] + rest}}};
}

// Flips a negative float32's magnitude, after which its bits are in the order of int32.
static inline int32_t in_order(int32_t bits) {
    return bits ^ (int32_t)((uint32_t)(bits >> 31) >> 1);
}

// Choosing among float32 needs no float64, whose lanes are half as many, and as integers it needs
// no test for NaN in each fold: a NaN becomes the integer that always wins.
#define FLOAT32_CHOICE(NAME, beats, best) \
    static lc_total along_float32_##NAME(const lc_reduce_job *job, const lc_terms *terms, \
                                         int64_t count, int64_t position) { \
        (void)position; \
        const float *x = terms->x; \
        int32_t chosen = in_order((int32_t)lc_bits_of((float)job->identity.words[0].real)); \
        for (int64_t at = 0; at < count; at++) { \
            const int32_t is_nan = -(int32_t)(x[at] != x[at]); /* a branch is not vectorised */ \
            const int32_t own = \
                (in_order((int32_t)lc_bits_of(x[at])) & ~is_nan) | ((best)&is_nan); \
            chosen = own beats chosen ? own : chosen; \
        } \
        return (lc_total){ \
            {{.real = chosen == (best) ? NAN : lc_float_of((uint32_t)in_order(chosen))}}}; \
    }
FLOAT32_CHOICE(MIN, <, INT32_MIN)
FLOAT32_CHOICE(MAX, >, INT32_MAX)
