#include "ops/mandelbrot/mandelbrot.h"

#include <math.h>

static void count_bytes(const void *work, lc_cost *cost) {
    const lc_mandelbrot_job *job = work;
    cost->bytes = (double)(job->rows * job->columns * lc_dtype_size(LC_INT32));
}

static const lc_job_type mandelbrot_type = {
    .name = "mandelbrot",
    .size = sizeof(lc_mandelbrot_job),
    .outputs = 1,
    .cost = count_bytes,
    .on_cpu = lc_cpu_mandelbrot,
    .on_gpu = LC_IF_CUDA(lc_cuda_mandelbrot),
};

static bool is_finite_span(double low, double high, bool single_precision) {
    return single_precision ? isfinite((float)high - (float)low) : isfinite(high - low);
}

lc_status lc_mandelbrot(lc_context *context, const lc_mandelbrot_job *picture,
                        lc_placement placement, lc_array *out) {
    lc_mandelbrot_job job = *picture;
    if (!is_finite_span(job.xmin, job.xmax, job.single_precision) ||
        !is_finite_span(job.ymin, job.ymax, job.single_precision)) {
        return LC_FAIL(LC_INVALID, "the region must be finite, got {%g, %g, %g, %g}", job.xmin,
                       job.xmax, job.ymin, job.ymax);
    }
    LC_TRY(lc_result_prepare(context, out, &(lc_shape){2, {job.rows, job.columns}}, placement));
    if (lc_array_size(out) == 0) return LC_OK;
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, lc_array_is_contiguous(out), &stand_in, &target));
    job.out = (int32_t *)target->data;
    LC_TRY(LC_SUBMIT(context, &mandelbrot_type, out->device, job, target));
    return lc_result_deliver(context, out, &stand_in);
}
