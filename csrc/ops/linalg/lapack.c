// Debian's OpenBLAS has no C interface to LAPACK, so these are the Fortran routines: they take
// everything by address, and then the length of each letter.
#include "ops/linalg/lapack.h"

#include "cpu/blas.h"

#include <limits.h>
#include <math.h>
#include <string.h>

typedef const int *size;
typedef const char *letter;

// A field has a routine for each dtype, or, where the real and the complex ones differ, for the two
// precisions.
typedef struct {
    void (*potrf[4])(letter half, size n, void *a, size lda, int *info, size_t);
    void (*getrf[4])(size m, size n, void *a, size lda, int *pivots, int *info);
    void (*gesv[4])(size n, size columns, void *a, size lda, int *pivots, void *b, size ldb,
                    int *info);
    void (*geqrf[4])(size m, size n, void *a, size lda, void *tau, void *work, size, int *info);
    void (*orgqr[4])(size m, size n, size k, void *a, size lda, void *tau, void *work, size,
                     int *info);
    void (*ormqr[4])(letter side, letter operation, size m, size n, size k, void *a, size lda,
                     void *tau, void *b, size ldb, void *work, size, int *info, size_t, size_t);
    void (*syevd[2])(letter job, letter half, size n, void *a, size lda, void *values, void *work,
                     size, int *integers, size, int *info, size_t, size_t);
    void (*heevd[2])(letter job, letter half, size n, void *a, size lda, void *values, void *work,
                     size, void *reals, size, int *integers, size, int *info, size_t, size_t);
    void (*real_geev[2])(letter left_job, letter job, size n, void *a, size lda, void *re, void *im,
                         void *left, size ldl, void *right, size ldr, void *work, size, int *info,
                         size_t, size_t);
    void (*complex_geev[2])(letter left_job, letter job, size n, void *a, size lda, void *values,
                            void *left, size ldl, void *right, size ldr, void *work, size,
                            void *reals, int *info, size_t, size_t);
    void (*real_gesdd[2])(letter job, size m, size n, void *a, size lda, void *values, void *u,
                          size ldu, void *vh, size ldv, void *work, size, int *integers, int *info,
                          size_t);
    void (*complex_gesdd[2])(letter job, size m, size n, void *a, size lda, void *values, void *u,
                             size ldu, void *vh, size ldv, void *work, size, void *reals,
                             int *integers, int *info, size_t);
} functions;

#define FOUR(field, real, complex) \
    LC_TYPED_SYMBOLS(functions, field, "s" real "_", "d" real "_", "c" complex "_", "z" complex "_")
#define TWO(field, narrow, wide) \
    {narrow, offsetof(functions, field[0])}, { wide, offsetof(functions, field[1]) }

// The QR routines work on blocks of at most this many columns.
enum { QR_BLOCK = 64 };

static functions lapack;
static lc_once opened;

static lc_status find_functions(void) {
    static const lc_symbol symbols[] = {
        FOUR(potrf, "potrf", "potrf"),
        FOUR(getrf, "getrf", "getrf"),
        FOUR(gesv, "gesv", "gesv"),
        FOUR(geqrf, "geqrf", "geqrf"),
        FOUR(orgqr, "orgqr", "ungqr"),
        FOUR(ormqr, "ormqr", "unmqr"),
        TWO(syevd, "ssyevd_", "dsyevd_"),
        TWO(heevd, "cheevd_", "zheevd_"),
        TWO(real_geev, "sgeev_", "dgeev_"),
        TWO(complex_geev, "cgeev_", "zgeev_"),
        TWO(real_gesdd, "sgesdd_", "dgesdd_"),
        TWO(complex_gesdd, "cgesdd_", "zgesdd_"),
    };
    if (lc_blas_load_symbols(symbols, LC_COUNT(symbols), &lapack) == LC_OK) return LC_OK;
    return LC_FAIL(LC_UNAVAILABLE,
                   "this OpenBLAS was built without LAPACK (%s); install libopenblas0",
                   lc_message());
}

lc_status lc_lapack_open(int *most_callers) {
    LC_TRY(lc_blas_open(most_callers));
    return lc_run_once(&opened, find_functions);
}

// Zeroes rows [begin, end) of a column of `a`.
static void clear_rows(const lc_problems *p, int64_t column, int64_t begin, int64_t end) {
    const int64_t bytes = lc_dtype_size(p->dtype);
    memset(p->a.data + (column * p->m + begin) * bytes, 0, (size_t)((end - begin) * bytes));
}

static bool cholesky(const lc_problems *p, const lc_lapack_room *room) {
    int info = 0;
    if (room->tiny) {
        info = room->tiny->cholesky(p->n, p->a.data);
    } else {
        lapack.potrf[lc_precision_index(p->dtype)]("L", &p->n, p->a.data, &p->n, &info, 1);
    }
    for (int64_t j = 0; j < p->n; j++) {
        if (isnan(lc_read_entry(p->dtype, p->a.data, j * p->n + j).re)) return false;
        clear_rows(p, j, 0, j);
    }
    return info == 0;
}

static bool determinant(const lc_problems *p, const lc_lapack_room *room) {
    int *pivots = room->integers;
    int info = 0;
    if (room->tiny) {
        info = room->tiny->factor(p->n, p->a.data, pivots);
    } else {
        lapack.getrf[lc_precision_index(p->dtype)](&p->n, &p->n, p->a.data, &p->n, pivots, &info);
    }
    lc_scaled product = {{1, 0}, 0};
    for (int i = 0; i < p->n; i++) {
        product = lc_scaled_product(p->dtype, product, lc_determinant_factor(p, i, pivots[i]));
    }
    lc_write_determinant(p, product, info > 0);
    return true;
}

static bool solve(const lc_problems *p, const lc_lapack_room *room) {
    int *pivots = room->integers;
    int info = 0;
    if (room->tiny) {
        info = room->tiny->factor(p->n, p->a.data, pivots);
        room->tiny->substitute(p->n, p->a.data, pivots, p->b.data, p->b_columns);
    } else {
        lapack.gesv[lc_precision_index(p->dtype)](&p->n, &p->b_columns, p->a.data, &p->n, pivots,
                                                  p->b.data, &p->n, &info);
    }
    return info == 0;
}

static bool qr(const lc_problems *p, const lc_lapack_room *room) {
    const int which = lc_precision_index(p->dtype);
    const int k = (int)lc_min(p->m, p->n);
    char *tau = p->values.data;
    int info = 0;
    lapack.geqrf[which](&p->m, &p->n, p->a.data, &p->m, tau, room->work, &room->work_count, &info);
    if (p->left_columns > 0) {
        memcpy(p->left.data, p->a.data, (size_t)(lc_dtype_size(p->dtype) * p->m * k));
        lapack.orgqr[which](&p->m, &p->left_columns, &k, p->left.data, &p->m, tau, room->work,
                            &room->work_count, &info);
    }
    if (p->b_columns > 0) {
        lapack.ormqr[which]("L", lc_has_parts(p->dtype) ? "C" : "T", &p->m, &p->b_columns, &k,
                            p->a.data, &p->m, tau, p->b.data, &p->m, room->work, &room->work_count,
                            &info, 1, 1);
    }
    const int rows = (int)lc_max(k, p->left_columns); // of R
    for (int j = 0; j < k; j++) clear_rows(p, j, j + 1, rows);
    return info == 0;
}

// The next three, given a `work_count` of -1, only put the best count at the start of `work`.
static bool eigh(const lc_problems *p, const lc_lapack_room *room) {
    const int wide = !lc_is_single(p->dtype);
    const letter job = p->keeps_vectors ? "V" : "N";
    int info = 0;
    if (lc_has_parts(p->dtype)) {
        lapack.heevd[wide](job, "L", &p->n, p->a.data, &p->n, p->values.data, room->work,
                           &room->work_count, room->reals, &room->real_count, room->integers,
                           &room->integer_count, &info, 1, 1);
    } else {
        lapack.syevd[wide](job, "L", &p->n, p->a.data, &p->n, p->values.data, room->work,
                           &room->work_count, room->integers, &room->integer_count, &info, 1, 1);
    }
    return info == 0;
}

static bool eig(const lc_problems *p, const lc_lapack_room *room) {
    const int wide = !lc_is_single(p->dtype);
    const letter job = p->left.data ? "V" : "N";
    int info = 0;
    if (lc_has_parts(p->dtype)) {
        lapack.complex_geev[wide]("N", job, &p->n, p->a.data, &p->n, p->values.data, NULL, &p->n,
                                  p->left.data, &p->n, room->work, &room->work_count, room->reals,
                                  &info, 1, 1);
        return info == 0;
    }
    const bool is_query = room->work_count < 0;
    char *re = room->reals;
    char *im = is_query ? re : re + p->n * lc_dtype_size(p->dtype);
    lapack.real_geev[wide]("N", job, &p->n, p->a.data, &p->n, re, im, NULL, &p->n, p->right.data,
                           &p->n, room->work, &room->work_count, &info, 1, 1);
    for (int j = 0; j < p->n && !is_query; j++) {
        const lc_complex128 value = {lc_read_part(p->dtype, re, j), lc_read_part(p->dtype, im, j)};
        lc_write_entry(lc_with_parts(p->dtype), p->values.data, j, value);
        for (int i = 0; i < p->n && p->left.data; i++) lc_unpack_eigenvector(p, i, j);
    }
    return info == 0;
}

static bool svd(const lc_problems *p, const lc_lapack_room *room) {
    const int wide = !lc_is_single(p->dtype);
    const letter job = !p->left.data ? "N" : p->left_columns > p->n ? "A" : "S";
    int info = 0;
    if (lc_has_parts(p->dtype)) {
        lapack.complex_gesdd[wide](job, &p->m, &p->n, p->a.data, &p->m, p->values.data,
                                   p->left.data, &p->m, p->right.data, &p->n, room->work,
                                   &room->work_count, room->reals, room->integers, &info, 1);
    } else {
        lapack.real_gesdd[wide](job, &p->m, &p->n, p->a.data, &p->m, p->values.data, p->left.data,
                                &p->m, p->right.data, &p->n, room->work, &room->work_count,
                                room->integers, &info, 1);
    }
    return info == 0;
}

bool lc_lapack_solve(const lc_problems *one, const lc_lapack_room *room) {
    switch (one->routine) {
    case LC_CHOLESKY: return cholesky(one, room);
    case LC_DETERMINANT: return determinant(one, room);
    case LC_QR: return qr(one, room);
    case LC_EIGH: return eigh(one, room);
    case LC_EIG: return eig(one, room);
    case LC_SVD: return svd(one, room);
    default: return solve(one, room);
    }
}

static int as_count(int64_t count) { return (int)lc_min(count, INT_MAX); }

static int ask_work_count(const lc_problems *all) {
    lc_any_element answer = {0};
    lc_any_element unused = {0};
    int integer = 0;
    const lc_lapack_room query = {(char *)&answer, (char *)&unused, &integer, -1, -1, -1, NULL};
    (void)lc_lapack_solve(all, &query);
    // As a float32, the count may have been rounded down.
    return as_count((int64_t)(lc_read_part(all->dtype, query.work, 0) * (1 + 0x1p-22)));
}

lc_lapack_room lc_lapack_measure(const lc_problems *all) {
    const int64_t n = all->n;
    const bool is_complex = lc_has_parts(all->dtype);
    lc_lapack_room room = {.work_count = lc_iterates(all->routine) ? ask_work_count(all) : 0};
    switch (all->routine) {
    case LC_QR: {
        const int64_t widest = lc_max(n, lc_max(all->b_columns, all->left_columns));
        room.work_count = as_count((widest + QR_BLOCK + 1) * QR_BLOCK);
        break;
    }
    case LC_EIGH:
        room.real_count = is_complex ? as_count(all->keeps_vectors ? (2 * n + 5) * n + 1 : n) : 0;
        room.integer_count = as_count(5 * n + 3);
        break;
    case LC_EIG: room.real_count = as_count(2 * n); break;
    case LC_SVD:
        room.real_count = is_complex ? as_count(all->left.data ? (6 * n + 7) * n : 7 * n) : 0;
        room.integer_count = as_count(8 * n);
        break;
    default: room.integer_count = all->n; room.tiny = lc_tiny_routines_for(all);
    }
    return room;
}
