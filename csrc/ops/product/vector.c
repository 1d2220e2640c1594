// Micro-kernels for products. Integers are multiplied as unsigned, which wraps to the same bits.
#include "ops/product/cpu.h"

#include <string.h>

// Keeps a vector in its register. Left alone, GCC moves the totals about and spills them.
#ifdef __x86_64__
#define KEEP(vector) __asm__ volatile("" : "+v"(vector))
#else
#define KEEP(vector) (void)(vector)
#endif

// As many totals as stay in registers: 24 vectors with AVX-512, and otherwise 12.
enum { PANEL_VECTORS = LC_VECTOR_BYTES == 64 ? 4 : 2 };

#define TYPED(name) LC_PASTE(name##_, NAME)

#define TIMES(a, b) ((a) & (b))
#define PLUS(a, b) ((a) | (b))
#define ADD_PRODUCT(total, a, b) (total) = PLUS(total, TIMES(a, b))
#define NAME boolean
#define STORED uint8_t
#define LANE uint8_t
#include "ops/product/vector.inc"
#undef TIMES
#undef PLUS

#define TIMES(a, b) ((a) * (b))
#define PLUS(a, b) ((a) + (b))
#define NAME bits8
#define STORED uint8_t
#define LANE uint16_t // x86 has no byte multiplication
#include "ops/product/vector.inc"
#define NAME bits16
#define STORED uint16_t
#define LANE uint16_t
#include "ops/product/vector.inc"
#define NAME bits32
#define STORED uint32_t
#define LANE uint32_t
#include "ops/product/vector.inc"
#define NAME bits64
#define STORED uint64_t
#define LANE uint64_t
#include "ops/product/vector.inc"

#ifdef __FMA__
#undef ADD_PRODUCT
#define ADD_PRODUCT(total, a, b) \
    __asm__("vfmadd231" SUFFIX " %2, %1, %0" : "+v"(total) : "v"(a), "v"(b))
#endif
#define SUFFIX "ps"
#define NAME float32
#define STORED float
#define LANE float
#include "ops/product/vector.inc"
#undef SUFFIX
#define SUFFIX "pd"
#define NAME float64
#define STORED double
#define LANE double
#include "ops/product/vector.inc"

#define COMPLEX_DIRECT_LOOP(name) \
    static void direct_##name(const lc_product *product, int64_t m, int64_t n, int64_t k) { \
        const lc_matrix a = product->a; \
        const lc_matrix b = product->b; \
        for (int64_t i = 0; i < m; i++) { \
            for (int64_t j = 0; j < n; j++) { \
                const lc_##name *row = (const lc_##name *)a.data + i * a.row_stride; \
                const lc_##name *column = (const lc_##name *)b.data + j * b.column_stride; \
                lc_##name total = {0, 0}; \
                for (int64_t step = 0; step < k; step++) { \
                    __asm__(""); /* as in vector.inc */ \
                    const lc_##name x = row[step * a.column_stride]; \
                    const lc_##name y = column[step * b.row_stride]; \
                    total.re += LC_PRODUCT_RE(x, y); \
                    total.im += LC_PRODUCT_IM(x, y); \
                } \
                ((lc_##name *)product->c.data)[i * product->c.row_stride + j] = total; \
            } \
        } \
    }

COMPLEX_DIRECT_LOOP(complex64)
COMPLEX_DIRECT_LOOP(complex128)

#define OF_REAL_DTYPES(stem) \
    [LC_BOOL] = &stem##boolean, [LC_INT8] = &stem##bits8, [LC_UINT8] = &stem##bits8, \
    [LC_INT16] = &stem##bits16, [LC_UINT16] = &stem##bits16, [LC_INT32] = &stem##bits32, \
    [LC_UINT32] = &stem##bits32, [LC_INT64] = &stem##bits64, [LC_UINT64] = &stem##bits64, \
    [LC_FLOAT32] = &stem##float32, [LC_FLOAT64] = &stem##float64

const lc_product_table LC_LEVELLED(lc_product_loops) = {
    .kernels = {OF_REAL_DTYPES(kernels_)},
    .direct = {OF_REAL_DTYPES(direct_), [LC_COMPLEX64] = direct_complex64,
               [LC_COMPLEX128] = direct_complex128},
};
