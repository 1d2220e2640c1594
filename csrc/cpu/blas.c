// OpenBLAS runs on one thread a call, and lc_parallel_for shares a product's tiles. Its own threads
// would spin against ours, slow small products down, and be set for the whole process. Only LAPACK
// on a large matrix uses them, and has the library to itself meanwhile.
#include "cpu/blas.h"

#include "base/interrupt.h"
#include "base/lock.h"
#include "base/settings.h"
#include "cpu/level.h"

#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define FUNCTIONS(X) \
    X(cblas_sgemm) \
    X(cblas_dgemm) \
    X(cblas_cgemm) \
    X(cblas_zgemm) \
    X(cblas_cgemv) \
    X(cblas_zgemv) \
    X(cblas_sgemv) \
    X(cblas_dgemv) \
    X(openblas_get_config) \
    X(openblas_get_corename) \
    X(openblas_get_num_threads) \
    X(openblas_get_parallel) \
    X(openblas_set_num_threads)

typedef struct {
    FUNCTIONS(LC_SYMBOL_FIELD)
} functions;

#define SYMBOL(name) LC_SYMBOL(functions, name)

// OpenBLAS has scratch buffers for a fixed number of callers: twice this, as it is usually built.
enum { MOST_CALLERS = 64 };

static void *library;
static functions blas;
static int callers;
static bool may_set_threads;
static sem_t turns; // shared by every Lua state's threads
static lc_once opened;

// OpenBLAS goes by the CPU's model number, and gives a model newer than it knows its 2004 kernels,
// at a fifth of the speed. The instruction sets tell better.
static const char *fitting_core(void) {
    if (strstr(lc_cpu_levels(), "avx512")) return "SkylakeX";
    return strstr(lc_cpu_levels(), "avx2") ? "Haswell" : NULL;
}

// It reads the variables while it loads, and never again. Its idle threads are to spin for 2^22
// cycles, about as long as ours do, and not for a tenth of a second.
static lc_status load_tuned(const char *name) {
    static char core[48];
    const bool chooses = fitting_core() && !getenv("OPENBLAS_CORETYPE");
    if (chooses) snprintf(core, sizeof core, "OPENBLAS_CORETYPE=%s", fitting_core());
    const char *const variables[] = {"OPENBLAS_NUM_THREADS=1", "OPENBLAS_THREAD_TIMEOUT=22", core};
    return lc_open_with_variables(name, variables, 2 + chooses, &library);
}

static bool runs_one_of(const char *const *cores, int count) {
    for (int i = 0; i < count; i++) {
        if (strcasecmp(blas.openblas_get_corename(), cores[i]) == 0) return true;
    }
    return false;
}

static bool runs_avx512(void) {
    static const char *const cores[] = {"SkylakeX", "Cooperlake", "SapphireRapids"};
    return runs_one_of(cores, LC_COUNT(cores));
}

static bool runs_avx2(void) {
    static const char *const cores[] = {"Haswell", "Zen", "Excavator"};
    return runs_avx512() || runs_one_of(cores, LC_COUNT(cores));
}

static void reset_turns(void) { sem_init(&turns, 0, (unsigned)callers); }

static void take_turn(void) {
    while (sem_wait(&turns) != 0) { // a signal came
    }
}

static void take_all_turns(void) {
    lc_lock(LC_LOCK_LAPACK); // or two callers could each wait for the turns that the other has
    for (int i = 0; i < callers; i++) take_turn();
}

static void return_all_turns(void) {
    for (int i = 0; i < callers; i++) sem_post(&turns);
    lc_unlock(LC_LOCK_LAPACK);
}

static lc_status open_library(void) {
    static const lc_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    void *hosts = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NOLOAD);
    library = hosts;
    if (!library) LC_TRY(load_tuned("libopenblas.so.0"));
    if (!library) LC_TRY(load_tuned(LC_OPENBLAS_DIR "/libopenblas.so.0"));
    if (!library) {
        return LC_FAIL(LC_UNAVAILABLE,
                       "float products and linear algebra on the CPU need OpenBLAS; install "
                       "libopenblas0 (%s)",
                       dlerror());
    }
    if (lc_load_symbols(library, symbols, LC_COUNT(symbols), &blas) != LC_OK) {
        return LC_FAIL(LC_UNAVAILABLE, "this OpenBLAS cannot be used: %s", lc_message());
    }
    // One that the host program set up keeps its threads; one built without threads has no locks.
    const bool has_own_threads = hosts && blas.openblas_get_num_threads() > 1;
    callers = has_own_threads || blas.openblas_get_parallel() == 0 ? 1 : MOST_CALLERS;
    may_set_threads = !hosts && callers > 1;
    reset_turns();
    // A fork must find OpenBLAS idle: its own handler, which runs after ours, ends its threads even
    // in the middle of their work, and leaves its locks as they are.
    pthread_atfork(take_all_turns, return_all_turns, reset_turns);
    if (fitting_core() && !runs_avx2()) {
        fprintf(
            stderr,
            "luacuda: OpenBLAS runs its %s kernels, so CPU float products are several times too "
            "slow; set OPENBLAS_CORETYPE=%s\n",
            blas.openblas_get_corename(), fitting_core());
    }
    return LC_OK;
}

lc_status lc_blas_open(int *most_callers) {
    LC_TRY(lc_run_once(&opened, open_library));
    *most_callers = callers;
    return LC_OK;
}

lc_status lc_blas_load_symbols(const lc_symbol *symbols, int count, void *table) {
    return lc_load_symbols(library, symbols, count, table);
}

// Any threads that this starts leave the host's signals to the host's own.
static void set_threads(int threads) {
    sigset_t all;
    sigset_t own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    blas.openblas_set_num_threads(threads);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

void lc_blas_run(int threads, void (*work)(const void *argument), const void *argument) {
    LC_SHIELDED; // OpenBLAS holds one of its buffers
    if (threads == 1 || !may_set_threads || lc_was_forked()) {
        take_turn();
        work(argument);
        sem_post(&turns);
        return;
    }
    take_all_turns();
    set_threads(threads);
    work(argument);
    set_threads(1);
    return_all_turns();
}

bool lc_blas_is_held_back(void) {
    if (!fitting_core() || lc_run_once(&opened, open_library) != LC_OK) return false;
    return strstr(lc_cpu_levels(), "avx512") ? !runs_avx512() : !runs_avx2();
}

void lc_blas_describe(lc_facts *facts) {
    if (lc_run_once(&opened, open_library) != LC_OK) {
        lc_add_fact(facts, "openblas", "%s", lc_message());
        return;
    }
    const char *config = blas.openblas_get_config(); // "OpenBLAS 0.3.21 NO_LAPACKE ..."
    const char *version = config + strcspn(config, "0123456789");
    lc_add_fact(facts, "openblas", "%.*s", (int)strcspn(version, " "), version);
    lc_add_fact(facts, "openblas_core", "%s", blas.openblas_get_corename());
    if (!lc_blas_is_held_back()) return;
    lc_add_fact(facts, "warning", "OpenBLAS runs its %s kernels, below this CPU's level; %s%s",
                blas.openblas_get_corename(),
                getenv("OPENBLAS_CORETYPE") ? "unset OPENBLAS_CORETYPE" : "set OPENBLAS_CORETYPE=",
                getenv("OPENBLAS_CORETYPE") ? "" : fitting_core());
}

bool lc_blas_takes(lc_matrix matrix, int64_t rows, int64_t columns) {
    const int64_t leading = lc_blas_form_of(matrix, rows, columns).leading;
    return leading > 0 && leading <= INT_MAX;
}

static enum CBLAS_TRANSPOSE operation(lc_blas_form form) {
    return form.transposed ? CblasTrans : CblasNoTrans;
}

// The complex routines take their factors by address.
static const void *complex_factor(lc_dtype dtype, bool is_one) {
    static const lc_complex64 narrow[] = {{0, 0}, {1, 0}};
    static const lc_complex128 wide[] = {{0, 0}, {1, 0}};
    return dtype == LC_COMPLEX64 ? (const void *)&narrow[is_one] : &wide[is_one];
}

// y = matrix times x, for column vectors x and y. The general product would pack the matrix first.
static void times_vector(lc_dtype dtype, lc_matrix y, lc_matrix matrix, lc_matrix x, int m, int k) {
    const lc_blas_form form = lc_blas_form_of(matrix, m, k);
    const int rows = form.transposed ? k : m;
    const int columns = form.transposed ? m : k;
    const int x_step = k > 1 ? (int)x.row_stride : 1;
    const int y_step = m > 1 ? (int)y.row_stride : 1;
    // Some versions scale y by beta = 0, which would keep a NaN.
    const int64_t run = y_step == 1 ? m : 1;
    for (int64_t i = 0; i < m; i += run) {
        memset(lc_matrix_at(y, dtype, i, 0).data, 0, (size_t)(run * lc_dtype_size(dtype)));
    }
    if (lc_is_complex(dtype)) {
        const void *one = complex_factor(dtype, true);
        __typeof__(cblas_cgemv) *gemv = dtype == LC_COMPLEX64 ? blas.cblas_cgemv : blas.cblas_zgemv;
        gemv(CblasRowMajor, operation(form), rows, columns, one, matrix.data, (int)form.leading,
             x.data, x_step, one, y.data, y_step);
    } else if (dtype == LC_FLOAT32) {
        blas.cblas_sgemv(CblasRowMajor, operation(form), rows, columns, 1, (float *)matrix.data,
                         (int)form.leading, (float *)x.data, x_step, 1, (float *)y.data, y_step);
    } else {
        blas.cblas_dgemv(CblasRowMajor, operation(form), rows, columns, 1, (double *)matrix.data,
                         (int)form.leading, (double *)x.data, x_step, 1, (double *)y.data, y_step);
    }
}

static void multiply(lc_dtype dtype, const lc_product *product, int m, int n, int k, bool add) {
    const lc_matrix a = product->a;
    const lc_matrix b = product->b;
    const lc_matrix c = product->c;
    if (n == 1 && !add) {
        times_vector(dtype, c, a, b, m, k);
        return;
    }
    if (m == 1 && !add) {
        times_vector(dtype, lc_matrix_transposed(c), lc_matrix_transposed(b),
                     lc_matrix_transposed(a), n, k);
        return;
    }
    const lc_blas_form a_form = lc_blas_form_of(a, m, k);
    const lc_blas_form b_form = lc_blas_form_of(b, k, n);
    const int c_leading = m > 1 ? (int)c.row_stride : n;
    if (lc_is_complex(dtype)) {
        __typeof__(cblas_cgemm) *gemm = dtype == LC_COMPLEX64 ? blas.cblas_cgemm : blas.cblas_zgemm;
        gemm(CblasRowMajor, operation(a_form), operation(b_form), m, n, k,
             complex_factor(dtype, true), a.data, (int)a_form.leading, b.data, (int)b_form.leading,
             complex_factor(dtype, add), c.data, c_leading);
    } else if (dtype == LC_FLOAT32) {
        blas.cblas_sgemm(CblasRowMajor, operation(a_form), operation(b_form), m, n, k, 1,
                         (float *)a.data, (int)a_form.leading, (float *)b.data, (int)b_form.leading,
                         add, (float *)c.data, c_leading);
    } else {
        blas.cblas_dgemm(CblasRowMajor, operation(a_form), operation(b_form), m, n, k, 1,
                         (double *)a.data, (int)a_form.leading, (double *)b.data,
                         (int)b_form.leading, add, (double *)c.data, c_leading);
    }
}

void lc_blas_multiply(lc_dtype dtype, const lc_product *product, int m, int n, int k, bool add) {
    LC_SHIELDED; // OpenBLAS holds one of its buffers
    take_turn();
    multiply(dtype, product, m, n, k, add);
    sem_post(&turns);
}
