// A job in the making, with the column-major arrays that it works in.
#pragma once

#include "ops/linalg/matrices.h"
#include "ops/linalg/portable.h"
#include "ops/result.h"

typedef struct {
    lc_context *context;
    lc_routine routine;
    lc_placement placement;
    lc_shape batch;
    int64_t m, n;
    bool keeps_vectors;                 // see LC_EIGH
    lc_array a, b, values, left, right; // see lc_routine
} lc_draft;

void lc_draft_release(lc_draft *self);

#define LC_DRAFT(name, its_context, its_routine) \
    __attribute__((cleanup(lc_draft_release))) \
    lc_draft name = {.context = (its_context), .routine = (its_routine)}

// Checks `a`, and takes the shape and placement from it. `b`, which may be NULL, joins in the
// dtype.
lc_status lc_draft_start(lc_draft *self, const lc_array *a, const lc_array *b);

// These three allocate one of the draft's arrays, with the batch's axes and then their own.
lc_status lc_draft_matrices(const lc_draft *self, int64_t rows, int64_t columns, lc_dtype dtype,
                            lc_array *array);
lc_status lc_draft_vectors(const lc_draft *self, int64_t length, lc_dtype dtype, lc_array *array);
lc_status lc_draft_numbers(const lc_draft *self, lc_dtype dtype, lc_array *array);
// Allocates one, and copies matrices that broadcast to the batch into it.
lc_status lc_draft_pack(const lc_draft *self, const lc_array *from, lc_array *array);
lc_status lc_draft_set_identity(const lc_draft *self, const lc_array *array);

// Runs the job, unless `a` is empty.
lc_status lc_draft_run(const lc_draft *self);
// Copies a view of one of its arrays to a result. NULL takes nothing.
lc_status lc_draft_deliver(const lc_draft *self, const lc_array *view, lc_array *out);
