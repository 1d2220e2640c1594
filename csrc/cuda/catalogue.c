#include "cuda/catalogue.h"

#include "core/interrupt.h"
#include "core/lock.h"
#include "core/parallel.h"
#include "cuda/compiler.h"
#include "cuda/meter.h"

#include <stdio.h>

#define FAMILY_ADDRESS(name) &lc_##name##_kernels,
static lc_family *const families[] = {LC_FAMILIES(FAMILY_ADDRESS)};

#define DTYPE_SYMBOL(NAME, ...) "LC_" #NAME,
const char *lc_dtype_symbol(int dtype) {
    static const char *const symbols[] = {LC_DTYPES(DTYPE_SYMBOL)};
    return symbols[dtype];
}

// Leaves `binary` empty for a variant that is never used.
static lc_status compile(const lc_family *family, int variant, int arch, lc_text *binary,
                         bool *compiled) {
    // Fused multiply-adds would round unlike the CPU; kernels that want them call fma.
    static const char *const options[] = {"--fmad=false"};
    LC_SCOPED_TEXT name = {0};
    family->name(variant, &name);
    if (!name.data) return lc_text_check(&name);
    char source[128];
    snprintf(source, sizeof source, "#include \"kernels/%s\"\n", family->file);
    const lc_compile_request request = {.source = source,
                                        .options = options,
                                        .option_count = LC_COUNT(options),
                                        .expressions = (const char *const[]){name.data},
                                        .expression_count = 1,
                                        .arch = arch,
                                        .specific = family->only_arch != 0,
                                        .cacheable = true};
    const lc_status status = lc_compile(&request, binary, compiled);
    if (status != LC_INVALID) return status;
    return LC_FAIL(LC_FAILED, "cannot compile %s for sm_%d: %s", name.data, arch, lc_message());
}

static lc_status load(const lc_queue *queue, lc_family *family, int variant) {
    if (!family->loaded) {
        family->loaded = calloc((size_t)family->variants * LC_MAX_DEVICES, sizeof(CUfunction));
        if (!family->loaded) return LC_NO_HOST_MEMORY;
    }
    _Atomic(CUfunction) *place = &family->loaded[queue->device * family->variants + variant];
    if (*place) return LC_OK;
    LC_SCOPED_TEXT binary = {0};
    bool compiled = false;
    LC_TRY(compile(family, variant, queue->gpu->hardware.arch, &binary, &compiled));
    if (!binary.data) return LC_FAIL(LC_FAILED, "%s has no variant %d", family->file, variant);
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
    lc_family *family;
    int variant;
} builtin;

static lc_status load_locked(const lc_queue *queue, const void *what) {
    const builtin *wanted = what;
    LC_LOCKED(LC_LOCK_BUILTIN_KERNELS);
    return load(queue, wanted->family, wanted->variant);
}

lc_status lc_builtin_function(const lc_queue *queue, lc_family *family, int variant,
                              CUfunction *function) {
    const int place = queue->device * family->variants + variant;
    while (!family->loaded || !family->loaded[place]) {
        LC_TRY(lc_unmetered(queue, load_locked, &(builtin){family, variant}));
    }
    *function = family->loaded[place];
    return LC_OK;
}

lc_status lc_launch_builtin(const lc_queue *queue, lc_family *family, int variant, lc_grid grid,
                            void **arguments) {
    CUfunction function = NULL;
    LC_TRY(lc_builtin_function(queue, family, variant, &function));
    return lc_queue_launch(queue, function, grid, arguments);
}

typedef struct {
    int arch;
    bool sample;
    atomic_int count;
    _Atomic lc_status status;
    char message[LC_MESSAGE_SIZE];
} progress;

static void precompile_range(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    progress *shared = *(progress *const *)work;
    for (int64_t index = begin; index < end && shared->status == LC_OK; index++) {
        lc_family *const *family = families;
        int variant = (int)index;
        for (; variant >= (*family)->variants; family++) variant -= (*family)->variants;
        if ((*family)->only_arch && (*family)->only_arch != shared->arch) continue;
        if (shared->sample && (*family)->variants > 3 * LC_DTYPE_COUNT &&
            (variant + shared->arch) % 11)
            continue;
        LC_SHIELDED; // NVRTC holds locks and memory
        LC_SCOPED_TEXT binary = {0};
        bool compiled = false;
        const lc_status status = compile(*family, variant, shared->arch, &binary, &compiled);
        lc_status none = LC_OK;
        if (status != LC_OK && atomic_compare_exchange_strong(&shared->status, &none, status)) {
            snprintf(shared->message, sizeof shared->message, "%s", lc_message());
        }
        shared->count += binary.data != NULL;
    }
}

lc_status lc_cuda_precompile(int arch, bool sample, int *count) {
    int64_t variants = 0;
    for (int i = 0; i < LC_COUNT(families); i++) variants += families[i]->variants;
    progress state = {.arch = arch, .sample = sample}, *shared = &state;
    lc_parallel_for(variants, 1, lc_threads(), precompile_range, &shared);
    LC_TRY(lc_check_interrupt());
    *count = state.count;
    return state.status == LC_OK ? LC_OK : LC_FAIL(state.status, "%s", state.message);
}
