// A binary is the image's size, the image, and then zero-terminated strings: the compiler's log
// and each expression's lowered name.
#include "cuda/compiler.h"

#include "base/embedded.h"
#include "base/settings.h"
#include "cuda/architecture.h"
#include "cuda/headers.h"
#include "cuda/toolkit.h"
#include "runtime/cache.h"

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define FUNCTIONS(X) \
    X(nvrtcAddNameExpression) \
    X(nvrtcCompileProgram) \
    X(nvrtcCreateProgram) \
    X(nvrtcDestroyProgram) \
    X(nvrtcGetCUBIN) \
    X(nvrtcGetCUBINSize) \
    X(nvrtcGetErrorString) \
    X(nvrtcGetLoweredName) \
    X(nvrtcGetNumSupportedArchs) \
    X(nvrtcGetPTX) \
    X(nvrtcGetPTXSize) \
    X(nvrtcGetProgramLog) \
    X(nvrtcGetProgramLogSize) \
    X(nvrtcGetSupportedArchs) \
    X(nvrtcVersion)

typedef struct {
    FUNCTIONS(LC_SYMBOL_FIELD)
} functions;

#define SYMBOL(name) LC_SYMBOL(functions, name)

static functions nvrtc;
static lc_once opened;
static int major, minor;

static lc_status open_library(void) {
    static const lc_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    LC_TRY(lc_toolkit_open("nvrtc", LC_TOOLKIT_MAJOR, symbols, LC_COUNT(symbols), &nvrtc));
    nvrtc.nvrtcVersion(&major, &minor);
    // NVRTC asks the loader for this one by name, and the loader may not know the toolkit's folder.
    lc_path builtins = lc_toolkit_library("nvrtc-builtins", LC_TOOLKIT_MAJOR);
    const size_t length = strlen(builtins.text);
    snprintf(builtins.text + length, sizeof builtins.text - length, ".%d", minor);
    (void)dlopen(builtins.text, RTLD_LAZY | RTLD_LOCAL);
    return LC_OK;
}

// Where it can, this names the compiler without loading it, which a warm cache then never does.
static lc_status name_compiler(lc_text *key) {
    struct stat file;
    if (stat(lc_toolkit_library("nvrtc", LC_TOOLKIT_MAJOR).text, &file) == 0) {
        lc_text_format(key, "nvrtc %d %lld %lld\n", CUDA_VERSION, (long long)file.st_size,
                       (long long)file.st_mtime);
        return LC_OK;
    }
    LC_TRY(lc_run_once(&opened, open_library));
    lc_text_format(key, "nvrtc %d.%d\n", major, minor);
    return LC_OK;
}

static void append_string(lc_text *text, const char *string) {
    lc_text_append(text, string, strlen(string) + 1);
}

lc_status lc_compile_key(const lc_compile_request *request, lc_text *key) {
    LC_TRY(name_compiler(key));
    lc_text_format(key, "format 1, headers %s, sm_%d%s, %d options\n", lc_kernel_files.checksum,
                   request->arch, request->specific ? "a" : "", request->option_count);
    if (lc_forces_ptx()) lc_text_format(key, "as PTX\n");
    for (int i = 0; i < request->option_count; i++) append_string(key, request->options[i]);
    for (int i = 0; i < request->expression_count; i++) append_string(key, request->expressions[i]);
    append_string(key, request->source);
    return lc_text_check(key);
}

static lc_status check(nvrtcResult result) {
    if (result == NVRTC_SUCCESS) return LC_OK;
    return LC_FAIL(result == NVRTC_ERROR_OUT_OF_MEMORY ? LC_NO_MEMORY : LC_FAILED,
                   "NVRTC failed: %s", nvrtc.nvrtcGetErrorString(result));
}

static lc_status create_program(const lc_compile_request *request, nvrtcProgram *program) {
    const int count = lc_kernel_files.count + lc_standard_header_count;
    const char *names[count];
    const char *texts[count];
    for (int i = 0; i < count; i++) {
        const bool ours = i < lc_kernel_files.count;
        const int standard = i - lc_kernel_files.count;
        names[i] = ours ? lc_kernel_files.names[i] : lc_standard_headers[standard].name;
        texts[i] = ours ? lc_kernel_files.texts[i] : lc_standard_headers[standard].text;
    }
    LC_TRY(check(
        nvrtc.nvrtcCreateProgram(program, request->source, "kernel.cu", count, texts, names)));
    for (int i = 0; i < request->expression_count; i++) {
        LC_TRY(check(nvrtc.nvrtcAddNameExpression(*program, request->expressions[i])));
    }
    return LC_OK;
}

static bool has_option(const lc_compile_request *request, const char *word) {
    for (int i = 0; i < request->option_count; i++) {
        if (strncmp(request->options[i], word, strlen(word)) == 0) return true;
    }
    return false;
}

typedef struct {
    char option[32];
    bool is_ptx;
} target;

// Machine code if NVRTC knows the architecture, and else PTX for the newest that it knows below,
// which the driver compiles.
static lc_status choose_target(const lc_compile_request *request, target *chosen) {
    int count = 0;
    LC_TRY(check(nvrtc.nvrtcGetNumSupportedArchs(&count)));
    int known[count];
    LC_TRY(check(nvrtc.nvrtcGetSupportedArchs(known)));
    int nearest = 0;
    for (int i = 0; i < count && known[i] <= request->arch; i++) nearest = known[i]; // they ascend
    if (!nearest) {
        return LC_FAIL(LC_UNAVAILABLE, "CUDA %d.%d compiles for sm_%d and later, not for sm_%d",
                       major, minor, known[0], request->arch);
    }
    const bool is_known = nearest == request->arch;
    chosen->is_ptx = !is_known || lc_forces_ptx();
    snprintf(chosen->option, sizeof chosen->option, "-arch=%s_%d%s",
             chosen->is_ptx ? "compute" : "sm", nearest, is_known && request->specific ? "a" : "");
    return LC_OK;
}

static bool names_own_target(const lc_compile_request *request) {
    return has_option(request, "-arch") || has_option(request, "--gpu-arch");
}

static nvrtcResult run_compiler(const lc_compile_request *request, const target *chosen,
                                nvrtcProgram program) {
    const char *options[request->option_count + 5];
    int count = 0;
    options[count++] = "--pre-include=kernels/prelude.cuh";
    options[count++] = "-I" LC_CUDA_INCLUDE_DIR;
    options[count++] = "-I" LC_CUDA_INCLUDE_DIR "/cccl";
    if (!names_own_target(request)) options[count++] = chosen->option;
    if (!has_option(request, "-std") && !has_option(request, "--std")) {
        options[count++] = "-std=c++17";
    }
    for (int i = 0; i < request->option_count; i++) options[count++] = request->options[i];
    LC_SETTINGS_GUARDED;
    return nvrtc.nvrtcCompileProgram(program, count, options);
}

static lc_status append_output(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
                               nvrtcResult (*read)(nvrtcProgram, char *), lc_text *text) {
    size_t size = 0;
    LC_TRY(check(measure(program, &size)));
    char *space = lc_text_extend(text, size);
    return space ? check(read(program, space)) : lc_text_check(text);
}

static void destroy_program(nvrtcProgram *program) {
    if (*program) nvrtc.nvrtcDestroyProgram(program);
}

static lc_status build(const lc_compile_request *request, lc_text *binary) {
    LC_TRY(lc_run_once(&opened, open_library));
    __attribute__((cleanup(destroy_program))) nvrtcProgram program = NULL;
    LC_TRY(create_program(request, &program));
    target chosen = {0};
    if (!names_own_target(request)) LC_TRY(choose_target(request, &chosen));
    const nvrtcResult result = run_compiler(request, &chosen, program);
    LC_SCOPED_TEXT log = {0};
    LC_TRY(append_output(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, &log));
    if (result != NVRTC_SUCCESS) {
        return log.data[0] ? LC_FAIL(LC_INVALID, "%s", log.data) : check(result);
    }

    size_t size = 0;
    __typeof__(nvrtcGetCUBINSize) *measure =
        chosen.is_ptx ? nvrtc.nvrtcGetPTXSize : nvrtc.nvrtcGetCUBINSize;
    LC_TRY(check(measure(program, &size)));
    if (size == 0) {
        return LC_FAIL(LC_INVALID, "the options ask for no machine code; use -arch=sm_XY");
    }
    lc_text_append(binary, &size, sizeof size);
    LC_TRY(append_output(program, measure, chosen.is_ptx ? nvrtc.nvrtcGetPTX : nvrtc.nvrtcGetCUBIN,
                         binary));
    append_string(binary, log.data);
    for (int i = 0; i < request->expression_count; i++) {
        const char *lowered = NULL;
        LC_TRY(check(nvrtc.nvrtcGetLoweredName(program, request->expressions[i], &lowered)));
        if (!lowered) { // NVRTC takes such a byte for the end, and then skips the names
            return LC_FAIL(
                LC_INVALID,
                "the compiler stopped early, as it does at a byte 0xFF; is the source UTF-8?");
        }
        append_string(binary, lowered);
    }
    return lc_text_check(binary);
}

lc_status lc_compile(const lc_compile_request *request, lc_text *binary, bool *compiled) {
    LC_SCOPED_TEXT key = {0};
    LC_TRY(lc_compile_key(request, &key));
    if (request->cacheable && lc_cache_load(&key, binary)) return LC_OK;
    LC_TRY(build(request, binary));
    *compiled = true;
    if (request->cacheable) lc_cache_store(&key, binary);
    return LC_OK;
}

const void *lc_binary_image(const lc_text *binary) { return binary->data + sizeof(size_t); }

const char *lc_binary_log(const lc_text *binary) {
    return (const char *)lc_binary_image(binary) + *(const size_t *)binary->data;
}

const char *lc_binary_lowered_name(const lc_text *binary, int expression) {
    const char *string = lc_binary_log(binary);
    for (int i = 0; i <= expression; i++) string += strlen(string) + 1;
    return string;
}
