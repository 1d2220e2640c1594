// Copies, within a device and between devices.
#pragma once

#include "ops/result.h"

// A copy with any dtype, on any device. Between devices it has finished on return unless `async`.
lc_status lc_transfer(lc_context *context, const lc_array *from, lc_placement placement, bool async,
                      lc_array *out);
static inline lc_status lc_copy(lc_context *context, const lc_array *from, lc_placement placement,
                                lc_array *out) {
    return lc_transfer(context, from, placement, false, out);
}
// `element` is a 0-d view.
lc_status lc_read_element(lc_context *context, const lc_array *element, lc_scalar *value);

// Moves bytes to or from a GPU.
typedef struct {
    void *to;
    const void *from;
    lc_device to_device, from_device;
    int64_t bytes;
} lc_transfer_job;

lc_gpu_runner lc_cuda_transfer;
