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

#include "ops/reduce/vector_float32.inc"
#include "ops/reduce/vector_integer.inc"
#include "ops/reduce/vector_rows.inc"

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
