// The reduction loops: portable.h's table, once for each type, and those of choice.h.
#include "cpu/chunk.h"
#include "ops/reduce/choice.h"

// Independent totals, the same number at every vector level so that all levels round alike.
enum { LANES = 32, FEW_LANES = 8 };

#define LOOP_NAME(kind, NAME) LC_PASTE(kind##_##NAME##_, T)
#define SECOND_NONE(index) 0
#define SECOND_SAME(index) LOAD(((const T *)ys)[index])
#define SECOND_MEAN(index) ((const TOTAL_MEAN *)ys)[index]
#define TOTAL_REAL double
#define TOTAL_COUNT int64_t

// JOIN(total, fold)(a, b) folds two totals of that type.
#define JOIN(total, fold) LC_PASTE(JOIN_##total, fold)
#define JOIN_WIDE LC_FOLD_
#define JOIN_REAL LC_FOLD_
#define JOIN_COUNT LC_FOLD_
#define JOIN_MEAN JOIN_RING
#define FOLD_COMPLEX_SUM lc_complex_add
#define FOLD_COMPLEX_PROD lc_complex_mul

#define FOLD_TERM(target, second, total, fold, term, index, result, place) \
    do { \
        const __auto_type x = LOAD(((const T *)xs)[index]); \
        const __auto_type y __attribute__((unused)) = SECOND_##second(index); \
        const __auto_type first __attribute__((unused)) = LOAD(((const T *)firsts)[result]); \
        const int64_t i __attribute__((unused)) = (place); \
        const A value = LC_EXPRESSION(term); \
        const A so_far = (target); \
        (target) = JOIN(total, fold)(so_far, value); \
    } while (0)

#define LOOP_PREAMBLE(total) \
    typedef TOTAL_##total A; \
    const double p __attribute__((unused)) = job->p; \
    const double q __attribute__((unused)) = job->q; \
    const void *xs = terms->x; \
    const void *ys __attribute__((unused)) = terms->y; \
    const void *firsts = terms->firsts

// Leaves in the first lane the total of all.
#define JOIN_LANES(count, total, fold) \
    LC_UNROLL for (int width = (count) / 2; width > 0; width /= 2) { \
        EACH for (int lane = 0; lane < width; lane++) { \
            lanes[lane] = JOIN(total, fold)(lanes[lane], lanes[lane + width]); \
        } \
    }

// Folds at least `width` terms into `result`. The last of them are read as a whole run that
// overlaps the one before, since single terms would pass through the lanes' memory one by one.
#define FOLD_IN_LANES(width, second, total, fold, term) \
    do { \
        A lanes[width]; \
        for (int lane = 0; lane < (width); lane++) lanes[lane] = result.value; \
        int64_t at = 0; \
        for (; at + (width) <= count; at += (width)) { \
            EACH for (int lane = 0; lane < (width); lane++) { \
                FOLD_TERM(lanes[lane], second, total, fold, term, at + lane, 0, \
                          position + at + lane); \
            } \
        } \
        const int64_t last = count - (width); \
        if (at < count) { \
            EACH for (int lane = 0; lane < (width); lane++) { \
                A folded = lanes[lane]; \
                FOLD_TERM(folded, second, total, fold, term, last + lane, 0, \
                          position + last + lane); \
                lanes[lane] = lane >= (int)(at - last) ? folded : lanes[lane]; \
            } \
        } \
        JOIN_LANES(width, total, fold) \
        result.value = lanes[0]; \
    } while (0)

#define REDUCE_LOOPS(NAME, second, total, fold, term) \
    LC_WHEN(term) \
    (ALONG_LOOP(NAME, second, total, fold, term) ACROSS_LOOP(NAME, second, total, fold, term))

#define ALONG_LOOP(NAME, second, total, fold, term) \
    static lc_total LOOP_NAME(along, NAME)(const lc_reduce_job *job, const lc_terms *terms, \
                                           int64_t count, int64_t position) { \
        LOOP_PREAMBLE(total); \
        union { \
            lc_total words; \
            A value; \
        } result = {job->identity}; \
        if (count >= LANES) { \
            FOLD_IN_LANES(LANES, second, total, fold, term); \
            return result.words; \
        } \
        if (count >= FEW_LANES) { \
            FOLD_IN_LANES(FEW_LANES, second, total, fold, term); \
            return result.words; \
        } \
        A total_so_far = result.value; \
        for (int64_t at = 0; at < count; at++) { \
            FOLD_TERM(total_so_far, second, total, fold, term, at, 0, position + at); \
        } \
        result.value = total_so_far; \
        return result.words; \
    }

#define ACROSS_LOOP(NAME, second, total, fold, term) \
    static void LOOP_NAME(across, NAME)(const lc_reduce_job *job, lc_word *totals, \
                                        const lc_terms *terms, int64_t count, int64_t position) { \
        LOOP_PREAMBLE(total); \
        EACH for (int64_t at = 0; at < count; at++) { \
            FOLD_TERM(((A *)totals)[at], second, total, fold, term, at, at, position); \
        } \
    }

#define REDUCE_ENTRY(NAME, term) \
    LC_WHEN(term) \
    ([LC_REDUCE_##NAME] = {ALONG_ENTRY(NAME), LOOP_NAME(across, NAME), ROWS_ENTRY(NAME)}, )
#define ROWS_ENTRY(NAME) \
    sizeof(T) != sizeof(float)                                                ? NULL \
    : LC_REDUCE_##NAME == LC_REDUCE_SUM || LC_REDUCE_##NAME == LC_REDUCE_MEAN ? rows_float32_SUM \
    : LC_REDUCE_##NAME == LC_REDUCE_PROD                                      ? rows_float32_PROD \
                                                                              : NULL
#define ALONG_ENTRY(NAME) \
    LC_REDUCE_##NAME == LC_REDUCE_OUTSIDE &&__builtin_types_compatible_p(T, int64_t) \
        ? along_int64_outside \
    : sizeof(T) != sizeof(float)        ? LOOP_NAME(along, NAME) \
    : LC_REDUCE_##NAME == LC_REDUCE_DOT ? along_float32_dot \
    : LC_REDUCE_##NAME == LC_REDUCE_MIN ? along_float32_MIN \
    : LC_REDUCE_##NAME == LC_REDUCE_MAX ? along_float32_MAX \
                                        : LOOP_NAME(along, NAME)

#define LOOPS_OF_ROW(NAME, name, second, total, fold, ...) \
    REDUCE_LOOPS(NAME, second, total, fold, COLUMN(__VA_ARGS__))
#define ENTRY_OF_ROW(NAME, name, second, total, fold, ...) REDUCE_ENTRY(NAME, COLUMN(__VA_ARGS__))

#define COLUMN(reals, complexes) reals
#define LOAD(element) (element)
#define EACH LC_SIMD
#define JOIN_RING LC_FOLD_
#define TOTAL_MEAN double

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
    enum { IN_CACHE_LINE = 16, AHEAD = 512 };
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

// Their totals are twice as wide as they are, and would be most of the traffic.
#define FLOAT32_ROWS(fold) \
    LC_INLINE void known_rows_##fold(double *totals, const float *x, int rows, int64_t row_stride, \
                                     int64_t count) { \
        LC_SIMD for (int64_t at = 0; at < count; at++) { \
            double total = totals[at]; \
            LC_UNROLL for (int row = 0; row < rows; row++) { \
                total = LC_FOLD_##fold(total, x[row * row_stride + at]); \
            } \
            totals[at] = total; \
        } \
    } \
    static void rows_float32_##fold(lc_word *totals, const void *x, int rows, int64_t row_stride, \
                                    int64_t count) { \
        switch (rows) { \
        case 2: known_rows_##fold((double *)totals, x, 2, row_stride, count); break; \
        case 3: known_rows_##fold((double *)totals, x, 3, row_stride, count); break; \
        default: known_rows_##fold((double *)totals, x, LC_MOST_ROWS, row_stride, count); \
        } \
    }
FLOAT32_ROWS(SUM)
FLOAT32_ROWS(PROD)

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

#define TOTAL_RING uint64_t
#define TOTAL_WIDE T
#define T int64_t
#include "ops/reduce/vector.inc"
#define T uint64_t
#include "ops/reduce/vector.inc"
#undef TOTAL_RING
#undef TOTAL_WIDE

#define TOTAL_RING double
#define TOTAL_WIDE double
#define T float
#include "ops/reduce/vector.inc"
#define T double
#include "ops/reduce/vector.inc"
#undef TOTAL_RING
#undef TOTAL_MEAN
#undef JOIN_RING
#undef EACH
#undef LOAD
#undef COLUMN

#define COLUMN(reals, complexes) complexes
#define LOAD LC_WIDENED
#define EACH LC_INDEPENDENT
#define JOIN_RING FOLD_COMPLEX_
#define TOTAL_MEAN lc_complex128
#define TOTAL_RING lc_complex128
#define T lc_complex64
#include "ops/reduce/vector.inc"
#define T lc_complex128
#include "ops/reduce/vector.inc"

const lc_reduce_table LC_LEVELLED(lc_reduce_loops) = {{
    [LC_BOOL] = reductions_uint8_t,
    [LC_INT8] = reductions_int8_t,
    [LC_INT16] = reductions_int16_t,
    [LC_INT32] = reductions_int32_t,
    [LC_UINT8] = reductions_uint8_t,
    [LC_UINT16] = reductions_uint16_t,
    [LC_UINT32] = reductions_uint32_t,
    [LC_INT64] = reductions_int64_t,
    [LC_UINT64] = reductions_uint64_t,
    [LC_FLOAT32] = reductions_float,
    [LC_FLOAT64] = reductions_double,
    [LC_COMPLEX64] = reductions_lc_complex64,
    [LC_COMPLEX128] = reductions_lc_complex128,
}};

#define IS_FLOAT 0
#define K int8_t
#include "ops/reduce/choice.inc"
#define K int16_t
#include "ops/reduce/choice.inc"
#define K int32_t
#include "ops/reduce/choice.inc"
#define K int64_t
#include "ops/reduce/choice.inc"
#undef IS_FLOAT
#define IS_FLOAT 1
#define K int16_t
#include "ops/reduce/choice.inc"
#define K int32_t
#include "ops/reduce/choice.inc"
#define K int64_t
#include "ops/reduce/choice.inc"

const lc_choice_table LC_LEVELLED(lc_choice_loop_table) = {
    .integers = {&choices_int8_t_0, &choices_int16_t_0, &choices_int32_t_0, &choices_int64_t_0},
    .floats = {NULL, &choices_int16_t_1, &choices_int32_t_1, &choices_int64_t_1},
};
