// What belongs to one Lua state: its streams, random state and counters. All work goes to a
// backend through lc_submit, which orders it against other streams and counts it.
#pragma once

#include "base/util.h"
#include "runtime/checking.h"
#include "runtime/deferral.h"

typedef struct {
    int64_t launches, compilations;
    int64_t blas_products;
    int64_t float64_jobs;         // of GPUs, and only while metering
    int64_t uploaded, downloaded; // bytes
    int64_t allocated, missed;    // bytes; `missed` is the part the pools did not have
    int64_t jobs[LC_MAX_DEVICES];
} lc_counters;

// What :explain says of a job: how many of the user's operations it does, and why no more.
typedef struct {
    int operations;
    const char *ending; // NULL for a job that cu.compile did not plan
} lc_remark;

struct lc_context {
    lc_stream *current[LC_MAX_DEVICES]; // made on first use
    lc_stream *streams;                 // all that it owns
    lc_holding holdings;                // its arrays' buffers and its graphs
    uint32_t allocated_on;              // a bit a device
    uint32_t follows_host;              // a bit for each GPU where lc_follow_host was called
    uint32_t known_lost;                // a bit for each spoilt GPU that the user has been told of
    int spare_streams;
    uint32_t dtypes_read;   // a bit for each dtype of which Lua was given a value
    bool marking;           // one of NVIDIA's profilers is listening
    struct lc_trace *trace; // see trace.h
    bool metering;          // GPU jobs are timed on the device, and the CPU's count their bytes
    double metered_bytes;
    struct lc_graph *recording;  // see graph.h
    struct lc_graph *building;   // whose jobs a backend is making a device graph of
    struct lc_tape *tape;        // see ops/compile/tape.h
    const lc_deferral *deferral; // NULL unless work may have been put off
    bool defers;                 // the operation in progress is to be put off
    bool is_paused;   // none is, for now: they are so small that the runs between them cost more
    lc_remark remark; // on the job that is being submitted
    uint64_t seed, draws;
    lc_counters counters;
    lc_checking checking;
};

void lc_context_open(lc_context *context);
// Fails if its work left an error that no wait had reported, and closes all the same.
lc_status lc_context_close(lc_context *context);

enum { LC_ALL_DEVICES = -1 };

// lc_stream_acquire, counted as an allocation so that the collector hears of it.
lc_status lc_context_take_stream(lc_context *context, lc_device gpu, lc_stream **stream);
lc_status lc_context_new_stream(lc_context *context, lc_device gpu, lc_stream **stream);
// Takes a new stream back. Its work goes on.
void lc_context_spare_stream(lc_context *context, lc_stream *stream);
// The current one.
lc_status lc_context_stream(lc_context *context, lc_device gpu, lc_stream **stream);
// Waits for the device's work, or all devices', and reports an error that it left.
lc_status lc_context_sync(lc_context *context, lc_device device);
// Follows the report of LC_DEVICE_LOST. Only work on that GPU fails from now on, and no wait.
void lc_context_accept_losses(lc_context *context);
// Gives back what is kept for reuse, on one device or all: memory, and streams.
void lc_context_trim(lc_context *context, lc_device device);
// For lc_context_close.
void lc_context_release_streams(lc_context *context);
// Ends metering, and gives the time that GPUs spent on the jobs queued during it.
lc_status lc_context_read_meter(lc_context *context, double *seconds);

typedef struct {
    const lc_job_type *type;
    lc_device device;
    const void *job;
    const lc_array *const *arrays; // all that the job touches; NULL entries are skipped
    int array_count;
    uint64_t written; // a bit an array
} lc_command;

// Orders the job against other streams and runs it, or while cu.capture records keeps a copy.
lc_status lc_submit(lc_context *context, const lc_command *command);
// For a launch of no threads. It runs nothing, but a check must know what it was meant to write.
lc_status lc_submit_empty(lc_context *context, const lc_command *command);

// Both run work that cu.compile has put off: what must come before a use of an array, which may be
// NULL or in no buffer, and a whole kind of it.
lc_status lc_before_use(lc_context *context, const lc_array *array, bool writes);
static inline lc_status lc_finish_deferred(lc_context *context, lc_finishing what) {
    return context->deferral ? context->deferral->finish(context, what) : LC_OK;
}

// Comes before each use of a buffer by the next job on `stream`, or for NULL by the host.
lc_status lc_context_use(lc_context *context, lc_buffer *buffer, lc_stream *stream,
                         lc_access access);

// Runs a job whose buffers have been ordered, on `stream` or, for NULL, on the CPU.
lc_status lc_context_run(lc_context *context, lc_stream *stream, const lc_job_type *type,
                         const void *job);

// Submits `job` with the arrays that follow, its outputs first.
#define LC_SUBMIT(context, job_type, on_device, its_job, ...) \
    lc_submit(context, &(const lc_command){.type = (job_type), \
                                           .device = (on_device), \
                                           .job = &(its_job), \
                                           .arrays = (const lc_array *const[]){__VA_ARGS__}, \
                                           .array_count = \
                                               LC_COUNT(((const lc_array *const[]){__VA_ARGS__})), \
                                           .written = ((uint64_t)1 << (job_type)->outputs) - 1})

// Follows a read of a value into Lua, whose precision cu.compare wants to know.
static inline void lc_note_read(lc_context *context, lc_dtype dtype) {
    context->dtypes_read |= 1U << lc_part_dtype(dtype);
}

// Comes before any read of a value into Lua.
lc_status lc_check_not_recording(const lc_context *context);
// Waits until the host may read, or write, an array that is on the CPU.
lc_status lc_host_access(lc_context *context, const lc_array *array, bool writes);

// Takes a buffer from the device's pool, and counts it.
lc_status lc_context_allocate(lc_context *context, lc_device device, int64_t bytes,
                              lc_pinning pinning, lc_buffer **buffer);
// For the buffer of an array that lc_array_release will end.
void lc_context_hold(lc_context *context, lc_buffer *buffer);

// Comes before a measurement, in which zeros that have no pages yet would be read too fast.
void lc_context_settle_zeros(lc_context *context);

// For an array that holds a reference to its buffer. A view of it borrows that reference.
static inline void lc_array_release(lc_array *array) {
    if (!array->buffer || array->buffer == &lc_placeholder) return;
    if (array->buffer->check_record) lc_check_forget(array->buffer);
    lc_let_go(&array->buffer->holding);
    lc_buffer_drop(&array->buffer);
}

// Declares an array that is yet to be allocated and is released at the end of its scope.
#define LC_TEMPORARY(name) \
    __attribute__((cleanup(lc_array_release))) lc_array name; \
    (name).buffer = NULL

// Scratch memory for the job that a backend is running. It may be dropped once the job is queued.
lc_status lc_context_workspace(lc_context *context, lc_device device, int64_t bytes,
                               lc_buffer **buffer);
