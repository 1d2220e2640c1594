// The CPU as a backend: its memory, and what it is.
#include "base/allowance.h"
#include "base/interrupt.h"
#include "cpu/blas.h"
#include "cpu/level.h"
#include "runtime/parallel.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#define HUGE_PAGE (2 * LC_MIB)

static bool is_mapped(const lc_buffer *buffer) {
#ifdef __SANITIZE_ADDRESS__ // it guards only what malloc gives
    (void)buffer;
    return false;
#else
    return buffer->capacity >= LC_PINNABLE_BYTES;
#endif
}

// Blocks start at different small pages of their first huge one. A core takes a load for one that
// must wait for a store if their addresses agree that far, which slows a stencil by a third.
static int64_t next_stagger(int64_t page) {
    enum { PLACES = 16 };
    static atomic_uint blocks;
    return page * (blocks++ % PLACES);
}

static char *map_pages(int64_t bytes) {
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t slack = bytes >= HUGE_PAGE ? HUGE_PAGE : 0;
    const int64_t stagger = slack ? next_stagger(page) : 0;
    const int64_t length = stagger + lc_round_up(bytes, page);
    char *start = mmap(NULL, (size_t)(length + slack), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    if (!slack) return start;
    // Huge pages fault in, and are page-locked, 512 small ones at a time.
    const int64_t before = -(intptr_t)start & (HUGE_PAGE - 1);
    if (before) munmap(start, (size_t)before);
    munmap(start + before + length, (size_t)(slack - before));
    madvise(start + before, (size_t)length, MADV_HUGEPAGE);
    return start + before + stagger;
}

static lc_status allocate(lc_buffer *buffer) {
    void *data = NULL;
    if (is_mapped(buffer)) {
        data = map_pages(buffer->capacity);
    } else if (posix_memalign(&data, 64, (size_t)buffer->capacity) != 0) {
        data = NULL;
    }
    buffer->data = data;
    return data ? LC_OK : LC_NO_MEMORY;
}

static int64_t stagger_of(const lc_buffer *buffer) {
    return buffer->capacity >= HUGE_PAGE ? (intptr_t)buffer->data % HUGE_PAGE : 0;
}

static void deallocate(lc_buffer *buffer) {
    if (is_mapped(buffer)) {
        const int64_t stagger = stagger_of(buffer);
        munmap(buffer->data - stagger, (size_t)(stagger + buffer->capacity));
    } else {
        free(buffer->data);
    }
}

static bool discard_pages(lc_buffer *buffer) {
    if (!is_mapped(buffer)) return false;
    const int64_t stagger = stagger_of(buffer); // leaving it out would split the first huge page
    return madvise(buffer->data - stagger, (size_t)(stagger + buffer->capacity), MADV_DONTNEED) ==
           0;
}

// By a sample of its pages. One that the system will not tell of counts as resident.
static bool is_mostly_resident(const lc_buffer *buffer) {
    enum { SAMPLES = 5 };
    const int64_t page = sysconf(_SC_PAGESIZE);
    int resident = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const int64_t middle = buffer->bytes / SAMPLES * i + buffer->bytes / SAMPLES / 2;
        unsigned char state = 1;
        (void)mincore(buffer->data + middle / page * page, 1, &state);
        resident += state & 1;
    }
    return resident > SAMPLES / 2;
}

static void read_model(char *name, size_t size) {
    struct utsname system;
    snprintf(name, size, "%s", uname(&system) == 0 ? system.machine : "unknown");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) return;
    for (char line[256]; fgets(line, sizeof line, file);) {
        const char *value = strstr(line, ": ");
        if (strncmp(line, "model name", 10) != 0 || !value) continue;
        snprintf(name, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
        break;
    }
    fclose(file);
}

static void hardware(lc_device device, lc_hardware *about) {
    (void)device;
    *about = (lc_hardware){.memory = lc_host_memory(), .cores = lc_threads()};
    read_model(about->name, sizeof about->name);
#ifdef _SC_LEVEL3_CACHE_SIZE
    about->cache = lc_max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
#endif
    if (about->cache <= 0) about->cache = 32 * LC_MIB;
}

static void describe(lc_facts *facts) {
    lc_add_fact(facts, "vector", "%s", lc_cpu_level_name());
    lc_add_fact(facts, "vector_levels", "%s", lc_cpu_levels());
    lc_blas_describe(facts);
}

static lc_status overwrite(lc_stream *stream, lc_buffer *to, const lc_buffer *from,
                           uint8_t filler) {
    (void)stream;
    if (from) {
        memcpy(to->data, from->data, (size_t)to->bytes);
    } else {
        memset(to->data, filler, (size_t)to->bytes);
    }
    return lc_check_interrupt();
}

static lc_status run(lc_context *context, lc_stream *stream, const lc_job_type *type,
                     const void *job) {
    (void)stream;
    LC_TRY(type->on_cpu(context, job));
    return lc_check_interrupt(); // or its result, which is incomplete, would be used
}

const lc_backend lc_cpu_backend = {
    .describe = describe,
    .hardware = hardware,
    .is_blas_held_back = lc_blas_is_held_back,
    .allocate = allocate,
    .deallocate = deallocate,
    .discard_pages = discard_pages,
    .is_mostly_resident = is_mostly_resident,
    .run = run,
    .overwrite = overwrite,
};
