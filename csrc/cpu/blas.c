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

// An OpenMP build takes its number of threads from a setting of the calling thread.
typedef struct {
    int (*omp_get_max_threads)(void);
    void (*omp_set_num_threads)(int count);
} openmp_functions;

#define OPENMP_FUNCTIONS(X) X(omp_get_max_threads) X(omp_set_num_threads)
#define OPENMP_SYMBOL(name) LC_SYMBOL(openmp_functions, name)

// OpenBLAS has scratch buffers for a fixed number of callers: twice this, as it is usually built.
enum { MOST_CALLERS = 64 };

static void *library;
static functions blas;
static openmp_functions openmp; // NULLs for the other builds
static int callers;
static bool has_hosts_threads, may_set_threads;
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

// Any threads that this starts leave the host's signals to the host's own.
static void set_threads(int threads) {
    sigset_t all;
    sigset_t own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    blas.openblas_set_num_threads(threads);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

// Returns the count to restore. An OpenBLAS with the host's threads keeps them, except in a forked
// child, where OpenMP would wait for threads that only the parent has.
static int limit_openmp(int threads) {
    if (!openmp.omp_set_num_threads) return 0;
    const int previous = openmp.omp_get_max_threads();
    if (!has_hosts_threads || lc_was_forked()) openmp.omp_set_num_threads(threads);
    return previous;
}

static void restore_openmp(const int *previous) {
    if (openmp.omp_set_num_threads) openmp.omp_set_num_threads(*previous);
}

// Until the end of the scope. The host's code and the user's C functions share that setting.
#define OPENMP_LIMITED(threads) \
    __attribute__((cleanup(restore_openmp), unused)) const int previous_ = limit_openmp(threads)

static lc_status find_functions(void) {
    static const lc_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    static const lc_symbol openmp_symbols[] = {OPENMP_FUNCTIONS(OPENMP_SYMBOL)};
    LC_TRY(lc_load_symbols(library, symbols, LC_COUNT(symbols), &blas));
    if (blas.openblas_get_parallel() != OPENBLAS_OPENMP) return LC_OK;
    return lc_load_symbols(library, openmp_symbols, LC_COUNT(openmp_symbols), &openmp);
}

// One that the host program set up keeps its threads; one built without threads has no locks.
static void settle_threads(bool is_hosts) {
    has_hosts_threads = is_hosts && blas.openblas_get_num_threads() > 1;
    const bool is_serial = blas.openblas_get_parallel() == OPENBLAS_SEQUENTIAL;
    callers = has_hosts_threads || is_serial ? 1 : MOST_CALLERS;
    may_set_threads = !is_hosts && !is_serial;
    if (!may_set_threads) return;
    OPENMP_LIMITED(1);
    set_threads(1); // an OpenMP build has ignored OPENBLAS_NUM_THREADS
}

static lc_status open_library(void) {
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
    if (find_functions() != LC_OK) {
        return LC_FAIL(LC_UNAVAILABLE, "this OpenBLAS cannot be used: %s", lc_message());
    }
    settle_threads(hosts != NULL);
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

void lc_blas_run(int threads, void (*work)(const void *argument), const void *argument) {
    LC_SHIELDED; // OpenBLAS holds one of its buffers
    const bool is_threaded = threads > 1 && may_set_threads && !lc_was_forked();
    OPENMP_LIMITED(is_threaded ? threads : 1);
    if (!is_threaded) {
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

bool lc_blas_is_serial(void) {
    if (lc_run_once(&opened, open_library) != LC_OK) return false;
    return blas.openblas_get_parallel() == OPENBLAS_SEQUENTIAL;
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
    OPENMP_LIMITED(1);
    take_turn();
    multiply(dtype, product, m, n, k, add);
    sem_post(&turns);
}
