// Arrays whose values follow from a few numbers. docs/reference.md says what each function makes.
#pragma once

#include "ops/create/portable.h"
#include "ops/result.h"

lc_status lc_full(lc_context *context, const lc_shape *shape, lc_scalar value,
                  lc_placement placement, lc_array *out);
lc_status lc_eye(lc_context *context, int64_t n, lc_placement placement, lc_array *out);
lc_status lc_range(lc_context *context, lc_scalar first, lc_scalar last, lc_scalar step,
                   lc_placement placement, lc_array *out);
lc_status lc_linspace(lc_context *context, lc_scalar first, lc_scalar last, int64_t count,
                      lc_placement placement, lc_array *out);
lc_status lc_from_bytes(lc_context *context, const void *bytes, size_t length,
                        const lc_shape *shape, lc_placement placement, lc_array *out);

lc_cpu_runner lc_cpu_sequence;
lc_gpu_runner lc_cuda_sequence;
