// The one table of functions behind which the CPU and CUDA are peers.
#pragma once

#include "runtime/context.h"

// Named lines of text for cu.info().
typedef struct {
    int count;
    struct {
        const char *name;
        char value[256];
    } lines[16];
} lc_facts;

void lc_add_fact(lc_facts *facts, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

typedef struct {
    char name[128];
    int64_t memory, cache; // bytes; `cache` is the last level's
    int cores;             // threads on a CPU, multiprocessors on a GPU
    int arch;              // 90 for sm_90; 0 on a CPU
    int float64_slowdown;  // against float32's arithmetic; 0 on a CPU
} lc_hardware;

// The job that a backend has made of several.
typedef struct {
    const lc_job_type *type;
    void *handle;
    int64_t launches;
    // For its random jobs: their lc_draw's `base`, or NULL, and what to put there before they run.
    uint64_t *draw_base;
    uint64_t seed;
    uint64_t draws;
} lc_device_graph;

typedef struct {
    // Fails, with the reason, when no device is usable. Otherwise it counts the unusable too.
    lc_status (*count)(int *count);
    lc_status (*check_usable)(lc_device gpu); // for one that was counted
    void (*describe)(lc_facts *facts);
    void (*hardware)(lc_device device, lc_hardware *hardware);

    // Whether its BLAS runs kernels for an older processor. NULL where that cannot be.
    bool (*is_blas_held_back)(void);

    // Both read the buffer's device and capacity.
    lc_status (*allocate)(lc_buffer *buffer);
    void (*deallocate)(lc_buffer *buffer);
    // Gives a buffer's pages back, so that it reads as zeros; false if it cannot. Both may be NULL.
    bool (*discard_pages)(lc_buffer *buffer);
    bool (*is_mostly_resident)(const lc_buffer *buffer);

    // Runs a job, or queues it on `stream`, which is NULL on the CPU.
    lc_status (*run)(lc_context *context, lc_stream *stream, const lc_job_type *type,
                     const void *job);

    // Copies one buffer of the device to another, or with `from` NULL fills it with a byte. It is
    // queued as a job is, but nothing counts or times it.
    lc_status (*overwrite)(lc_stream *stream, lc_buffer *to, const lc_buffer *from, uint8_t filler);

    // The rest is for backends that queue their work.
    // Makes a resting or closed stream ready for work, or if `*stream` is NULL a new one. After a
    // failure it is closed.
    lc_status (*open_stream)(lc_device device, lc_stream **stream);
    // Gives back its place among the streams that can run at once. Its work has finished.
    void (*rest_stream)(lc_stream *stream);
    // Gives back all that it holds of the device. Its work has finished.
    void (*close_stream)(lc_stream *stream);
    lc_status (*drain)(lc_stream *stream, bool interruptible);
    // Fails with LC_DEVICE_LOST if any wait has found that a kernel spoilt the device.
    lc_status (*check_health)(lc_device device);
    // Gives back memory that the driver keeps for graphs.
    void (*trim)(lc_device device);
    // The device's clock now, as a share of the best that it is known to run at.
    lc_status (*read_clock)(lc_context *context, lc_stream *stream, double *share);
    // Work queued on `stream` from now on starts after all that `earlier` holds now.
    lc_status (*follow)(lc_stream *stream, lc_stream *earlier);
    // The same between `stream` and one of the host program's, whichever goes first.
    lc_status (*order_with_host)(lc_stream *stream, void *host_stream, bool host_first);
    // Fails unless the device's kernels can reach this byte.
    lc_status (*check_address)(lc_device device, const void *address);
    // Waits for the jobs queued while the context was metering; adds their time on the device.
    lc_status (*read_meter)(lc_stream *stream, double *seconds);
    // Makes one job of several, with `stream`'s help, which stays reserved until free_graph.
    lc_status (*build_graph)(lc_context *context, lc_stream *stream, const lc_any_job *jobs,
                             int64_t count, lc_device_graph *graph);
    void (*free_graph)(lc_device device, const lc_device_graph *graph);
    // Opens a named range for a profiler, or with NULL closes it. May be NULL itself.
    void (*mark)(const char *name);
    // Page-locks host memory for transfers with `device`.
    lc_status (*pin)(lc_device device, void *data, int64_t bytes);
    void (*unpin)(lc_device device, void *data);

    // Puts the built-in kernels for an architecture in the disk cache. `sample` takes a few
    // telling variants of every kernel, even of one that is for another architecture.
    lc_status (*precompile)(int arch, bool sample, int *count);
} lc_backend;

const lc_backend *lc_backend_of(lc_device device);
