#include "cuda/catalogue.h"

#include "base/interrupt.h"
#include "base/lock.h"
#include "cuda/architecture.h"
#include "cuda/compiler.h"
#include "cuda/meter.h"
#include "runtime/parallel.h"

#include <stdio.h>

static lc_kernel_set *sets;

void lc_add_kernel_set(lc_kernel_set *set) {
    set->next = sets;
    sets = set;
}

#define DTYPE_SYMBOL(NAME, ...) "LC_" #NAME,
const char *lc_dtype_symbol(lc_dtype dtype) {
    static const char *const symbols[] = {LC_DTYPES(DTYPE_SYMBOL)};
    return symbols[dtype];
}

// Leaves `binary` empty for a variant that is never used.
static lc_status compile(const lc_kernel_set *set, int variant, int arch, lc_text *binary,
                         bool *compiled) {
    // Fused multiply-adds would round unlike the CPU; kernels that want them call fma.
    const char *const options[] = {"--fmad=false", lc_has_slow_float64(arch)
                                                       ? "-DLC_SLOW_FLOAT64=true"
                                                       : "-DLC_SLOW_FLOAT64=false"};
    LC_SCOPED_TEXT name = {0};
    set->name(variant, &name);
    if (!name.data) return lc_text_check(&name);
    char source[128];
    snprintf(source, sizeof source, "#include \"kernels/%s\"\n", set->file);
    const lc_compile_request request = {.source = source,
                                        .options = options,
                                        .option_count = LC_COUNT(options),
                                        .expressions = (const char *const[]){name.data},
                                        .expression_count = 1,
                                        .arch = arch,
                                        .specific = set->only_arch || arch == set->specific_arch,
                                        .cacheable = true};
    const lc_status status = lc_compile(&request, binary, compiled);
    if (status != LC_INVALID) return status;
    return LC_FAIL(LC_FAILED, "cannot compile %s for sm_%d: %s", name.data, arch, lc_message());
}

static lc_status load(const lc_queue *queue, lc_kernel_set *set, int variant) {
    if (!set->loaded) {
        set->loaded = calloc((size_t)set->variants * LC_MAX_DEVICES, sizeof(CUfunction));
        if (!set->loaded) return LC_NO_HOST_MEMORY;
    }
    _Atomic(CUfunction) *place = &set->loaded[queue->device * set->variants + variant];
    if (*place) return LC_OK;
    LC_SCOPED_TEXT binary = {0};
    bool compiled = false;
    LC_TRY(compile(set, variant, queue->gpu->hardware.arch, &binary, &compiled));
    if (!binary.data) return LC_FAIL(LC_FAILED, "%s has no variant %d", set->file, variant);
    queue->context->counters.compilations += compiled;
    CUmodule module = NULL;
    CUfunction function = NULL;
    LC_TRY(LC_DRIVER(queue->gpu, cuModuleLoadData, &module, lc_binary_image(&binary)));
    LC_TRY(LC_DRIVER(queue->gpu, cuModuleGetFunction, &function, module,
                     lc_binary_lowered_name(&binary, 0)));
    *place = function;
    return LC_OK;
}

typedef struct {
    lc_kernel_set *set;
    int variant;
} builtin;

static lc_status load_locked(const lc_queue *queue, const void *what) {
    const builtin *wanted = what;
    LC_LOCKED(LC_LOCK_BUILTIN_KERNELS);
    return load(queue, wanted->set, wanted->variant);
}

lc_status lc_builtin_function(const lc_queue *queue, lc_kernel_set *set, int variant,
                              CUfunction *function) {
    const int place = queue->device * set->variants + variant;
    while (!set->loaded || !set->loaded[place]) {
        LC_TRY(lc_unmetered(queue, load_locked, &(builtin){set, variant}));
    }
    *function = set->loaded[place];
    return LC_OK;
}

lc_status lc_launch_builtin(const lc_queue *queue, lc_kernel_set *set, int variant, lc_grid grid,
                            void **arguments) {
    CUfunction function = NULL;
    LC_TRY(lc_builtin_function(queue, set, variant, &function));
    return lc_queue_launch(queue, function, grid, arguments);
}

typedef struct {
    int arch;
    bool sample;
    atomic_int count;
    _Atomic lc_status status;
    char message[LC_MESSAGE_SIZE];
} progress;

static bool is_used(const lc_kernel_set *set, int variant) {
    LC_SCOPED_TEXT name = {0};
    set->name(variant, &name);
    return name.length > 0 || name.failed;
}

// Whether a variant is among the few that stand for its set. Variants come in rows of one a dtype.
// Of a single row, those are the dtypes that take paths of their own; of several, one in each row,
// whose dtype changes from row to row and with the architecture.
static bool is_telling(const lc_kernel_set *set, int variant, int arch) {
    const int row = variant / LC_DTYPE_COUNT;
    const lc_dtype dtype = variant % LC_DTYPE_COUNT;
    if (set->variants < LC_DTYPE_COUNT) return true;
    if (set->variants == LC_DTYPE_COUNT) {
        return dtype == LC_BOOL || dtype == LC_UINT8 || dtype == LC_UINT64 || dtype == LC_FLOAT16 ||
               dtype == LC_COMPLEX128;
    }
    for (int turn = 0; turn < LC_DTYPE_COUNT; turn++) {
        const int candidate = row * LC_DTYPE_COUNT + (7 * row + arch / 10 + turn) % LC_DTYPE_COUNT;
        if (is_used(set, candidate)) return candidate == variant;
    }
    return false;
}

// Compiles variants [begin, end) of all the sets, counted through one after the other.
static void precompile_range(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    progress *shared = *(progress *const *)work;
    for (int64_t index = begin; index < end && shared->status == LC_OK; index++) {
        const lc_kernel_set *set = sets;
        int variant = (int)index;
        for (; variant >= set->variants; set = set->next) variant -= set->variants;
        const int arch = shared->sample && set->only_arch ? set->only_arch : shared->arch;
        if (set->only_arch && set->only_arch != arch) continue;
        if (arch < set->least_arch) continue;
        LC_SHIELDED; // NVRTC holds locks and memory
        if (shared->sample && !is_telling(set, variant, arch)) continue;
        LC_SCOPED_TEXT binary = {0};
        bool compiled = false;
        const lc_status status = compile(set, variant, arch, &binary, &compiled);
        lc_status none = LC_OK;
        if (status != LC_OK && atomic_compare_exchange_strong(&shared->status, &none, status)) {
            snprintf(shared->message, sizeof shared->message, "%s", lc_message());
        }
        shared->count += binary.data != NULL;
    }
}

lc_status lc_cuda_precompile(int arch, bool sample, int *count) {
    int64_t variants = 0;
    for (const lc_kernel_set *set = sets; set; set = set->next) variants += set->variants;
    progress state = {.arch = arch, .sample = sample};
    progress *shared = &state;
    lc_parallel_for(variants, 1, lc_threads(), precompile_range, &shared);
    LC_TRY(lc_check_interrupt());
    *count = state.count;
    return state.status == LC_OK ? LC_OK : LC_FAIL(state.status, "%s", state.message);
}
