// The user's C: compiled by the system's compiler, cached on disk, and loaded for the process's
// life. For a C function, lua/luacuda adds lc_entry and lc_codes (its signature) to the source.
#include "base/file.h"
#include "base/lock.h"
#include "base/settings.h"
#include "cpu/level.h"
#include "ops/kernel/kernel.h"
#include "runtime/cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct native {
    lc_kernel base;
    void (*entry)(const char *arguments, void *result, void *target);
    void *library;
    void *target; // the function to call, if the source only declares it
    lc_text key;  // starts with the name
    struct native *next;
} native;

static native *loaded, *linked_to_libraries;

typedef struct {
    char folder[PATH_MAX - 16], source[PATH_MAX], library[PATH_MAX], log[PATH_MAX];
} workshop;

static void clear_workshop(workshop *shop) {
    if (!shop->library[0]) return;
    unlink(shop->source);
    unlink(shop->library);
    unlink(shop->log);
    rmdir(shop->folder);
}

static lc_status open_workshop(workshop *shop) {
    const char *base = getenv("TMPDIR");
    snprintf(shop->folder, sizeof shop->folder, "%s/luacuda-XXXXXX",
             base && base[0] ? base : "/tmp");
    if (!mkdtemp(shop->folder)) {
        return LC_FAIL(LC_FAILED, "cannot make %s: %s", shop->folder, strerror(errno));
    }
    snprintf(shop->source, sizeof shop->source, "%s/code.c", shop->folder);
    snprintf(shop->library, sizeof shop->library, "%s/code.so", shop->folder);
    snprintf(shop->log, sizeof shop->log, "%s/log", shop->folder);
    return LC_OK;
}

static lc_status read_output(const char *path, lc_text *text) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return LC_FAIL(LC_FAILED, "the C compiler wrote no %s", strrchr(path, '/') + 1);
    return lc_read_and_close(file, SIZE_MAX, text);
}

static const char *compiler_name(void) {
    const char *chosen = getenv("LUACUDA_CC");
    return chosen && chosen[0] ? chosen : "cc";
}

// Looks for a file in a list of folders such as PATH, which may be NULL.
static bool find_in(const char *folders, const char *name, int name_length, struct stat *file) {
    while (folders) {
        char path[PATH_MAX];
        const int length = (int)strcspn(folders, ":");
        snprintf(path, sizeof path, "%.*s%s%.*s", length, folders, length ? "/" : "", name_length,
                 name);
        if (stat(path, file) == 0) return true;
        folders = folders[length] ? folders + length + 1 : NULL;
    }
    return false;
}

// Any other header may be the user's, wherever the compiler finds it.
static bool is_standard_header(const char *name, int length) {
    static const char standard[] =
        " assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h limits.h math.h stdalign.h"
        " stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h tgmath.h "
        "time.h"
        " pthread.h unistd.h omp.h immintrin.h x86intrin.h arm_neon.h ";
    char word[32];
    struct stat file;
    if (snprintf(word, sizeof word, " %.*s ", length, name) >= (int)sizeof word) return false;
    if (!strstr(standard, word) || find_in(getenv("CPATH"), name, length, &file)) return false;
    return !find_in(getenv("C_INCLUDE_PATH"), name, length, &file);
}

// The compiler's file stands for its version, so that a warm cache starts no process.
static void name_compiler(lc_text *key) {
    const char *name = compiler_name();
    struct stat file = {0};
    find_in(strchr(name, '/') ? "" : getenv("PATH"), name, (int)strlen(name), &file);
    lc_text_format(key, "%s %lld %lld %s\n", name, (long long)file.st_size,
                   (long long)file.st_mtime, lc_cpu_levels());
}

static lc_status run_compiler(const lc_kernel_source *source, const workshop *shop) {
    const char *words[source->option_count + 16];
    int count = 0;
    const char *const usual[] = {
        compiler_name(),   "-O3", "-fPIC",       "-shared",   "-ffp-contract=off",
        "-fno-math-errno", "-o",  shop->library, shop->source};
    for (int i = 0; i < LC_COUNT(usual); i++) words[count++] = usual[i];
    if (strstr(lc_cpu_levels(), "avx2")) {
        words[count++] = "-mavx2";
        words[count++] = "-mfma";
    }
    for (int i = 0; i < source->option_count; i++) words[count++] = source->options[i];
    words[count++] = "-lm";
    words[count] = NULL;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 2, shop->log, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, 2, 1);
    pid_t child = 0;
    const int problem =
        posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, lc_environment());
    posix_spawn_file_actions_destroy(&actions);
    if (problem) {
        return LC_FAIL(
            LC_UNAVAILABLE,
            "cannot start the C compiler '%s' (%s); install gcc, or name one in LUACUDA_CC",
            words[0], strerror(problem));
    }
    int status = 0; // stays 0 in a host that reaps its children itself; then the output decides
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (status == 0 && access(shop->library, F_OK) == 0) return LC_OK;
    LC_SCOPED_TEXT log = {0};
    LC_TRY(read_output(shop->log, &log));
    return LC_FAIL(LC_INVALID, "'%s' does not compile:\n%s", source->name, log.data);
}

// With no `library`, it only fills the cache.
static lc_status build(const lc_kernel_source *source, const lc_text *key, void **library,
                       bool *compiled) {
    __attribute__((cleanup(clear_workshop))) workshop shop = {0};
    LC_TRY(open_workshop(&shop));
    LC_SCOPED_TEXT image = {0};
    const bool cacheable = !lc_reads_own_files(source, is_standard_header);
    if (cacheable && lc_cache_load(key, &image)) {
        LC_TRY(lc_create_file(AT_FDCWD, shop.library, &(lc_piece){image.data, image.length}, 1));
    } else {
        LC_TRY(lc_create_file(AT_FDCWD, shop.source,
                              &(lc_piece){source->text, strlen(source->text)}, 1));
        LC_TRY(run_compiler(source, &shop));
        LC_TRY(read_output(shop.library, &image));
        if (cacheable) lc_cache_store(key, &image);
        *compiled = true;
    }
    if (!library) return LC_OK;
    *library = dlopen(shop.library, RTLD_NOW | RTLD_LOCAL);
    return *library ? LC_OK
                    : LC_FAIL(LC_INVALID, "'%s' cannot be loaded: %s", source->name, dlerror());
}

// lc_codes is the number of parameters, the result's code (0 for none), and their types.
static lc_status read_signature(void *library, native *function) {
    const int *codes = dlsym(library, "lc_codes");
    function->entry = dlsym(library, "lc_entry");
    if (!codes || !function->entry) {
        return LC_FAIL(LC_INVALID, "the options hide '%s' from the loader", function->base.name);
    }
    function->base.returns = codes[1] != 0;
    function->base.result = lc_decode_parameter(codes[1]);
    if (function->base.result.kind != LC_PARAMETER_NUMBER) {
        return LC_FAIL(LC_INVALID, "'%s' must return a number or nothing", function->base.name);
    }
    const int *types = codes + 2;
    for (int i = 0; i < codes[0]; i++) {
        LC_TRY(lc_add_parameter(&function->base, types[0]));
        LC_TRY(lc_read_fields(&function->base.parameters[i], &types));
    }
    return LC_OK;
}

static lc_status make_key(const lc_kernel_source *source, lc_text *key) {
    lc_text_format(key, "%s%c", source->name, 0);
    name_compiler(key);
    for (int i = 0; i < source->option_count; i++) {
        lc_text_format(key, "%s%c", source->options[i], 0);
    }
    lc_text_format(key, "%c%s", 0, source->text);
    return lc_text_check(key);
}

void lc_cpu_compile_ahead(const lc_kernel_source *source) {
    LC_SCOPED_TEXT key = {0};
    bool compiled = false;
    if (lc_reads_own_files(source, is_standard_header) || make_key(source, &key) != LC_OK) return;
    (void)build(source, &key, NULL, &compiled);
}

static lc_status find(const lc_kernel_source *source, const lc_kernel **found, bool *compiled) {
    LC_SCOPED_TEXT key = {0};
    LC_TRY(make_key(source, &key));
    for (const native *known = lc_reads_own_files(source, is_standard_header) ? NULL : loaded;
         known; known = known->next) {
        *found = &known->base;
        if (lc_text_equal(&known->key, &key)) return LC_OK;
    }
    void *library = NULL;
    LC_TRY(build(source, &key, &library, compiled));
    native function = {
        .base = {.name = key.data, .on_cpu = true}, .library = library, .key = key, .next = loaded};
    const lc_status status = source->is_generated ? LC_OK : read_signature(library, &function);
    native *kept = status == LC_OK ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        lc_free_fields(&function.base);
        dlclose(library);
        return status == LC_OK ? LC_NO_HOST_MEMORY : status;
    }
    *kept = function;
    key = (lc_text){0};
    loaded = kept;
    *found = &kept->base;
    return LC_OK;
}

lc_status lc_cpu_compile(const lc_kernel_source *source, const lc_kernel **kernel, bool *compiled) {
    LC_LOCKED(LC_LOCK_C_FUNCTIONS);
    return find(source, kernel, compiled);
}

static lc_status link_to(const native *declared, void *library, const char *path,
                         const lc_kernel **linked) {
    void *target = dlsym(library, declared->base.name);
    if (!target) {
        return LC_FAIL(LC_INVALID,
                       "library '%s' has no function '%s' (one in C++ needs extern \"C\")", path,
                       declared->base.name);
    }
    LC_LOCKED(LC_LOCK_C_FUNCTIONS);
    for (const native *known = linked_to_libraries; known; known = known->next) {
        *linked = &known->base;
        if (known->entry == declared->entry && known->target == target) return LC_OK;
    }
    native *kept = malloc(sizeof *kept);
    if (!kept) return LC_NO_HOST_MEMORY;
    *kept = *declared;
    kept->target = target;
    kept->next = linked_to_libraries;
    linked_to_libraries = kept;
    *linked = &kept->base;
    return LC_OK;
}

lc_status lc_cpu_link(const lc_kernel *declared, const char *path, const lc_kernel **linked) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const bool is_here = !strchr(path, '/') && access(path, F_OK) == 0;
        return LC_FAIL(LC_INVALID, "cannot load the library: %s%s", dlerror(),
                       is_here ? " (put ./ before a file in the current folder)" : "");
    }
    const lc_status status = link_to((const native *)declared, library, path, linked);
    if (status != LC_OK) dlclose(library);
    return status;
}

void *lc_cpu_symbol(const lc_kernel *kernel, const char *name) {
    return dlsym(((const native *)kernel)->library, name);
}

lc_status lc_cpu_launch(lc_context *context, const void *work) {
    (void)context;
    const lc_launch_job *job = work;
    const native *function = (const native *)job->kernel;
    function->entry(job->arguments, job->result, function->target);
    return LC_OK;
}
