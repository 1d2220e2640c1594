#include "ops/product/job.h"

#include "runtime/trace.h"

#include <string.h>

enum { SHORT_K = 64, LONG_K = 16384, FEW_RESULTS = 16 };

static void count_work(const void *work, lc_cost *cost) {
    const lc_product_job *job = work;
    const double m = (double)job->m;
    const double n = (double)job->n;
    const double k = (double)job->k;
    const double count = (double)job->batch.size;
    cost->dtype = job->dtype;
    cost->operations = 2 * m * n * k * count * (double)lc_multiplication_cost(job->dtype);
    cost->bytes = (m * k + k * n + m * n) * count * (double)lc_dtype_size(job->dtype);
}

const lc_job_type lc_product_type = {
    .name = "matmul",
    .size = sizeof(lc_product_job),
    .outputs = 1,
    .cost = count_work,
    .on_cpu = lc_cpu_product,
    .on_gpu = LC_IF_CUDA(lc_cuda_product),
    .before_capture = LC_IF_CUDA(lc_cuda_prepare_product),
};

lc_product lc_product_at(const lc_product_job *job, int64_t index) {
    int64_t offsets[LC_MAX_OPERANDS];
    lc_layout_offsets(&job->batch, index, offsets);
    const int64_t size = lc_dtype_size(job->dtype);
    lc_product product = {job->c, job->a, job->b};
    product.c.data += offsets[0] * size;
    product.a.data += offsets[1] * size;
    product.b.data += offsets[2] * size;
    return product;
}

lc_status lc_find_algorithm(lc_device device, const char *name, const lc_algorithm **found) {
    const lc_algorithm *row = device == LC_CPU ? lc_cpu_algorithms : LC_IF_CUDA(lc_cuda_algorithms);
    LC_SCOPED_TEXT names = {0};
    for (*found = row; *found && (*found)->name; ++*found) {
        if (strcmp((*found)->name, name) == 0) return LC_OK;
    }
    for (; row && row->name; row++) {
        lc_text_format(&names, "%s'%s'",
                       !names.length ? ""
                       : row[1].name ? ", "
                                     : " or ",
                       row->name);
    }
    LC_TRY(lc_text_check(&names));
    return LC_FAIL(LC_INVALID, "unknown algorithm '%.60s' for %s (want %s)", name,
                   lc_device_name(device), names.data ? names.data : "none");
}

bool lc_has_inexact_dtype(const lc_product_job *job, lc_device device) {
    (void)device;
    return lc_is_inexact(job->dtype);
}

bool lc_has_exact_dtype(const lc_product_job *job, lc_device device) {
    return !lc_has_inexact_dtype(job, device);
}

static bool applies(const lc_algorithm *row, const lc_product_job *job, lc_device device) {
    return !row->applies || row->applies(job, device);
}

lc_status lc_check_algorithm(const lc_product_job *job, lc_device device) {
    if (!job->forced || applies(job->forced, job, device)) return LC_OK;
    return LC_FAIL(LC_INVALID, "algorithm '%s' cannot multiply these %s operands on %s",
                   job->forced->name, lc_dtype_name(job->dtype), lc_device_name(device));
}

const lc_algorithm *lc_next_algorithm(const lc_algorithm *row, const lc_product_job *job,
                                      lc_device device) {
    if (job->forced) return row <= job->forced ? job->forced : NULL;
    for (; row->name; row++) {
        if (!applies(row, job, device)) continue;
        if (!row->is_cheapest || row->is_cheapest(job, device)) return row;
    }
    return NULL;
}

void lc_note_algorithm(const lc_context *context, const lc_algorithm *algorithm) {
    lc_event *traced = lc_traced_job(context);
    if (traced) traced->algorithm = algorithm->name;
}

// For few results over a long k, the reduction shares k between threads, and its error does not
// grow in step with k, as BLAS's does. It also spares thin integer products a tile's waste.
bool lc_suits_dots(const lc_product_job *job) {
    if (job->k <= SHORT_K) return false;
    const bool has_gemv = lc_is_inexact(job->dtype) && !lc_is_half(job->dtype);
    if (job->m == 1 || job->n == 1) return job->m == job->n || !has_gemv || job->k > LONG_K;
    return job->m * job->n <= FEW_RESULTS && job->k > LONG_K;
}

// Adds an axis with the strides of c, a and b, the last two changing places if `swapped`.
static void add_axis(lc_layout *layout, lc_axis axis, bool swapped) {
    const lc_axis other = {axis.extent, {axis.strides[0], axis.strides[2], axis.strides[1]}};
    lc_layout_add(layout, swapped ? &other : &axis);
}

void lc_plan_dots(const lc_product_job *job, lc_reduce_job *dots) {
    const lc_matrix a = job->a;
    const lc_matrix b = job->b;
    const bool b_first = job->n > 1; // the first input decides the order of reading
    lc_start_reduce_job(dots, LC_REDUCE_DOT, job->dtype);
    dots->operands[0] = (lc_operand){job->c.data, .dtype = job->dtype};
    dots->operands[1] = (lc_operand){b_first ? b.data : a.data, .dtype = job->dtype};
    dots->operands[2] = (lc_operand){b_first ? a.data : b.data, .dtype = job->dtype};
    lc_layout_start(&dots->reduced);
    add_axis(&dots->reduced, (lc_axis){job->k, {0, a.column_stride, b.row_stride}}, b_first);
    lc_layout_start(&dots->kept);
    add_axis(&dots->kept, (lc_axis){job->n, {1, 0, b.column_stride}}, b_first);
    add_axis(&dots->kept, (lc_axis){job->m, {job->c.row_stride, a.row_stride, 0}}, b_first);
    for (int i = 0; i < job->batch.ndim; i++) add_axis(&dots->kept, job->batch.axes[i], b_first);
    lc_order_reduce_job(dots);
}
