// The reduction loops: core/portable/reduce_ops.h's table, once for each type.
#include "cpu/vector/loops.h"

// Independent totals, the same number at every vector level so that all levels round alike.
enum { LANES = 32 };

#define LOOP_NAME(kind, NAME) LC_PASTE(kind##_##NAME##_, T)
#define SECOND_NONE(index) 0
#define SECOND_SAME(index) ((const T *)ys)[index]
#define SECOND_REAL(index) ((const double *)ys)[index]
#define TOTAL_REAL double
#define TOTAL_COUNT int64_t

#define FOLD_TERM(target, second, fold, term, index, result, place) \
    do { \
        const T x = ((const T *)xs)[index]; \
        const __auto_type y __attribute__((unused)) = SECOND_##second(index); \
        const T first __attribute__((unused)) = ((const T *)firsts)[result]; \
        const int64_t i __attribute__((unused)) = (place); \
        const A value = (term), so_far = (target); \
        (target) = LC_FOLD_##fold(so_far, value); \
    } while (0)

#define LOOP_PREAMBLE(total) \
    typedef TOTAL_##total A; \
    const double p __attribute__((unused)) = job->p, q __attribute__((unused)) = job->q; \
    const void *xs = terms->x, *ys __attribute__((unused)) = terms->y, *firsts = terms->firsts

#define HALVE(fold, width) \
    LC_SIMD for (int lane = 0; lane < (width); lane++) { \
        lanes[lane] = LC_FOLD_##fold(lanes[lane], lanes[lane + (width)]); \
    }

#define REDUCE_LOOPS(NAME, second, total, fold, term) \
    static lc_total LOOP_NAME(along, NAME)(const lc_reduce_job *job, const lc_terms *terms, \
                                           int64_t count, int64_t position) { \
        LOOP_PREAMBLE(total); \
        lc_total result = job->identity; \
        A lanes[LANES]; \
        for (int lane = 0; lane < LANES; lane++) lanes[lane] = *(const A *)&result; \
        int64_t at = 0; \
        for (; at + LANES <= count; at += LANES) { \
            LC_SIMD for (int lane = 0; lane < LANES; lane++) { \
                FOLD_TERM(lanes[lane], second, fold, term, at + lane, 0, position + at + lane); \
            } \
        } \
        for (int lane = 0; lane < count - at; lane++) { \
            FOLD_TERM(lanes[lane], second, fold, term, at + lane, 0, position + at + lane); \
        } \
        HALVE(fold, 16) \
        HALVE(fold, 8) HALVE(fold, 4) HALVE(fold, 2) HALVE(fold, 1) * (A *)&result = lanes[0]; \
        return result; \
    } \
    static void LOOP_NAME(across, NAME)(const lc_reduce_job *job, lc_total *totals, \
                                        const lc_terms *terms, int64_t count, int64_t position) { \
        LOOP_PREAMBLE(total); \
        LC_SIMD for (int64_t at = 0; at < count; at++) { \
            FOLD_TERM(((A *)totals)[at], second, fold, term, at, at, position); \
        } \
    }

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
    (void)job, (void)position;
    enum { IN_CACHE_LINE = 16, AHEAD = 512 };
    const float *x = terms->x, *y = terms->y;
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
    HALVE(SUM, 16);
    HALVE(SUM, 8);
    HALVE(SUM, 4);
    HALVE(SUM, 2);
    HALVE(SUM, 1);
    return (lc_total){.real = lanes[0] + rest};
}

#define REDUCE_ENTRY(NAME, ...) \
    {LC_REDUCE_##NAME == LC_REDUCE_DOT && sizeof(T) == 4 ? along_float32_dot \
                                                         : LOOP_NAME(along, NAME), \
     LOOP_NAME(across, NAME)},

#define TOTAL_RING uint64_t
#define TOTAL_WIDE T
#define T int64_t
#include "cpu/vector/reduce.inc"
#define T uint64_t
#include "cpu/vector/reduce.inc"
#undef TOTAL_RING
#undef TOTAL_WIDE

#define TOTAL_RING double
#define TOTAL_WIDE double
#define T float
#include "cpu/vector/reduce.inc"
#define T double
#include "cpu/vector/reduce.inc"

const lc_reduce_loops *const LC_LEVELLED(reduce)[LC_DTYPE_COUNT] = {
    [LC_INT64] = reductions_int64_t,
    [LC_UINT64] = reductions_uint64_t,
    [LC_FLOAT32] = reductions_float,
    [LC_FLOAT64] = reductions_double,
};
