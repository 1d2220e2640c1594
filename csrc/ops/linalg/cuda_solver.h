// cuSOLVER, and cuBLAS's batched factorisations, as one job uses them.
#pragma once

#include "cuda/queue.h"
#include "ops/linalg/job.h"
#include "ops/linalg/portable_arguments.h"

#if __has_include(<cusolverDn.h>)
#include <cusolverDn.h>
#define LC_WITH_SOLVER
// geev and syevBatched came with CUDA 12.6.2.
#define LC_SOLVER_IS_RECENT (CUSOLVER_VERSION >= 11701)

// A stream's. The three sets of options are left at their defaults.
typedef struct {
    cusolverDnHandle_t handle;
    cusolverDnParams_t options;
    syevjInfo_t eigh_options;
    gesvdjInfo_t svd_options;
} lc_solver;

// clang-format off
#define LC_SOLVER_FUNCTIONS(X) \
    X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream) \
    X(cusolverDnCreateParams) X(cusolverDnDestroyParams) \
    X(cusolverDnCreateSyevjInfo) X(cusolverDnDestroySyevjInfo) \
    X(cusolverDnCreateGesvdjInfo) X(cusolverDnDestroyGesvdjInfo) \
    X(cusolverDnXpotrf) X(cusolverDnXpotrf_bufferSize) \
    X(cusolverDnXgetrf) X(cusolverDnXgetrf_bufferSize) X(cusolverDnXgetrs) \
    X(cusolverDnXgeqrf) X(cusolverDnXgeqrf_bufferSize) \
    X(cusolverDnXsyevd) X(cusolverDnXsyevd_bufferSize) \
    X(cusolverDnXgesvd) X(cusolverDnXgesvd_bufferSize)
#define LC_RECENT_SOLVER_FUNCTIONS(X) \
    X(cusolverDnXgeev) X(cusolverDnXgeev_bufferSize) \
    X(cusolverDnXsyevBatched) X(cusolverDnXsyevBatched_bufferSize)
// clang-format on

// A list has a function for each dtype. They differ from float32's only in what they point to.
typedef struct {
    LC_SOLVER_FUNCTIONS(LC_SYMBOL_FIELD)
#if LC_SOLVER_IS_RECENT
    LC_RECENT_SOLVER_FUNCTIONS(LC_SYMBOL_FIELD)
#endif
    __typeof__(cusolverDnSorgqr) *orgqr[4];
    __typeof__(cusolverDnSorgqr_bufferSize) *orgqr_size[4];
    __typeof__(cusolverDnSormqr) *ormqr[4];
    __typeof__(cusolverDnSormqr_bufferSize) *ormqr_size[4];
    __typeof__(cusolverDnSpotrfBatched) *potrf_batched[4];
    __typeof__(cusolverDnSsyevjBatched) *syevj_batched[4];
    __typeof__(cusolverDnSsyevjBatched_bufferSize) *syevj_size[4];
    __typeof__(cusolverDnSgesvdjBatched) *gesvdj_batched[4];
    __typeof__(cusolverDnSgesvdjBatched_bufferSize) *gesvdj_size[4];
    __typeof__(cublasSgetrfBatched) *getrf_batched[4];
    __typeof__(cublasSgetrsBatched) *getrs_batched[4];
    __typeof__(cublasSgetriBatched) *getri_batched[4];
    bool is_recent; // it has those functions too
} lc_solver_functions;

extern lc_solver_functions lc_cusolver;

// A job in progress.
typedef struct {
    const lc_queue *queue;
    lc_solver solver;
    lc_step_room room;
    int *spare_info; // for routines that tell only of bad arguments, as their status does
    lc_buffer *lists;
    // The workspace that the last routine asked for.
    lc_buffer *on_device, *on_host;
    size_t device_bytes, host_bytes;
} lc_solving;

// Gives the job its stream's solver.
lc_status lc_open_solver(lc_solving *self);
lc_status lc_check_solver(const lc_queue *queue, cusolverStatus_t result);
#define LC_SOLVER(self, name, ...) \
    lc_check_solver((self)->queue, lc_cusolver.name((self)->solver.handle, __VA_ARGS__))

// Makes the workspace as large as `device_bytes` and `host_bytes` say.
lc_status lc_reserve_workspace(lc_solving *self);
// The arguments with which a 64-bit routine says what it needs, and then is given that.
#define LC_WORKSPACE_SIZES(self) &(self)->device_bytes, &(self)->host_bytes
#define LC_WORKSPACE(self) \
    (self)->on_device->data, (self)->device_bytes, (self)->on_host->data, (self)->host_bytes
// The same for an older routine, which counts in elements.
lc_status lc_reserve_elements(lc_solving *self, lc_dtype dtype, int64_t count);

cudaDataType lc_cuda_type(lc_dtype dtype);
static inline cusolverEigMode_t lc_vector_mode(bool wanted) {
    return wanted ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

lc_status lc_launch_step(const lc_solving *self, const lc_problems *problems, lc_step step,
                         int64_t lanes);

// Both queue the library's part of the work. The first does one problem of those in the room.
lc_status lc_solve_alone(lc_solving *self, const lc_problems *one, int64_t place_in_room);
lc_status lc_solve_together(lc_solving *self, const lc_problems *some);
// How many of the problems lc_solve_together takes at a time; 0 if they are better done alone.
int64_t lc_most_together(const lc_problems *all);
#endif
