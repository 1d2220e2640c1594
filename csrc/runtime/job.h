// What a device is asked to do. A job is plain data that its family has checked: shapes agree, the
// result is not empty, and it does not overlap an input in a way that matters. A copy of it can be
// run again while its buffers live.
#pragma once

#include "array/array.h"

typedef struct lc_context lc_context;
typedef struct lc_queue lc_queue; // see cuda/queue.h

// What a profile says of a job.
typedef struct {
    char name[48];
    double bytes;      // that it must read and write
    double operations; // of a product
    lc_dtype dtype;    // of those operations
    double arithmetic; // of other work: about how many simple operations, or 0 if that is unknown
    const void *code;  // tells apart compiled kernels that share a name
    int64_t blocks, threads; // of a user's launch, and in each block; 0 where they do not apply
} lc_cost;

// Which random numbers a job draws.
typedef struct {
    uint64_t seed;
    uint64_t number;
    bool is_fresh;        // it takes the context's next draw, and another at each replay
    const uint64_t *base; // in a device graph: the seed, and what to add to `number`
} lc_draw;

// Does a job.
typedef lc_status lc_cpu_runner(lc_context *context, const void *job);
// Queues a job, and returns.
typedef lc_status lc_gpu_runner(const lc_queue *queue, const void *job);

// All that the runtime knows of one type of job.
typedef struct {
    const char *name;
    size_t size;
    int outputs; // it writes this many of the arrays that it is submitted with, and reads the rest
    // Adds to a cost that has only the type's name. May be NULL.
    void (*cost)(const void *job, lc_cost *cost);
    lc_cpu_runner *on_cpu;
    lc_gpu_runner *on_gpu;

    // Few types need the rest.
    lc_gpu_runner *before_capture; // sets up what a capturing stream cannot
    lc_draw *(*draw_of)(void *job);
    bool meets_host; // it must be ordered against the host, so no device graph takes it in
    bool is_users;   // it runs the user's code
} lc_job_type;

// For what exists only in a build with CUDA.
#ifdef LC_WITH_CUDA
#define LC_IF_CUDA(name) name
#else
#define LC_IF_CUDA(name) NULL
#endif

typedef struct {
    const lc_job_type *type;
    const void *job;
} lc_any_job;

// Replaces the name that the job's type gave.
void lc_name_cost(lc_cost *cost, const char *name);
