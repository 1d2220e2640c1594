#include "core/jobs.h"

#define MAP_TRAITS(NAME, inputs, result, domain, ...) \
    {#NAME, inputs, LC_RESULT_##result, LC_DOMAIN_##domain},
const lc_map_traits lc_map_ops[LC_MAP_OP_COUNT] = {LC_MAP_OPS(MAP_TRAITS)};

#define REDUCE_TRAITS(NAME, second, total, fold, ...) \
    {#NAME, LC_SECOND_##second, LC_TOTAL_##total, LC_REDUCE_##fold},
const lc_reduce_traits lc_reduce_ops[LC_REDUCE_OP_COUNT] = {LC_REDUCE_OPS(REDUCE_TRAITS)};

bool lc_map_accepts(lc_map_op op, lc_dtype dtype) {
    switch (lc_map_ops[op].domain) {
    case LC_DOMAIN_NUMBERS: return dtype != LC_BOOL;
    case LC_DOMAIN_INTEGERS: return !lc_is_float(dtype);
    case LC_DOMAIN_FLOATS: return lc_is_float(dtype);
    default: return true;
    }
}

lc_dtype lc_total_dtype(lc_reduce_op op, lc_dtype input) {
    const lc_total_type total = lc_reduce_ops[op].total;
    if (total == LC_TOTAL_COUNT) return LC_INT64;
    if (total == LC_TOTAL_REAL || lc_is_float(input)) return LC_FLOAT64;
    return total == LC_TOTAL_RING || input == LC_UINT64 ? LC_UINT64 : LC_INT64;
}

void lc_plan_matrix_copy(lc_map_job *job, int64_t rows, int64_t columns, lc_matrix to,
                         lc_dtype to_dtype, lc_matrix from, lc_dtype from_dtype) {
    job->op = LC_MAP_COPY;
    job->dtype = from_dtype;
    job->operands[0] = (lc_operand){.data = to.data, .dtype = to_dtype};
    job->operands[1] = (lc_operand){.data = from.data, .dtype = from_dtype};
    lc_layout_start(&job->layout);
    lc_layout_add(&job->layout, &(lc_axis){columns, {to.column_stride, from.column_stride}});
    lc_layout_add(&job->layout, &(lc_axis){rows, {to.row_stride, from.row_stride}});
    lc_layout_sort(&job->layout, 0);
    lc_layout_collapse(&job->layout);
}

lc_product lc_matmul_product(const lc_matmul_job *job, int64_t index) {
    int64_t offsets[LC_MAX_OPERANDS];
    lc_layout_offsets(&job->batch, index, offsets);
    const int64_t size = lc_dtype_size(job->dtype);
    lc_product product = {job->c, job->a, job->b};
    product.c.data += offsets[0] * size;
    product.a.data += offsets[1] * size;
    product.b.data += offsets[2] * size;
    return product;
}

static int64_t leading_dimension(lc_matrix matrix, int64_t rows, int64_t columns) {
    if (columns > 1 && matrix.column_stride != 1) return 0;
    if (rows == 1) return columns;
    return matrix.row_stride >= columns ? matrix.row_stride : 0;
}

lc_blas_form lc_blas_form_of(lc_matrix matrix, int64_t rows, int64_t columns) {
    const int64_t by_rows = leading_dimension(matrix, rows, columns);
    if (by_rows) return (lc_blas_form){by_rows, false};
    // NOLINTNEXTLINE(readability-suspicious-call-argument): the transpose swaps them
    return (lc_blas_form){leading_dimension(lc_matrix_transposed(matrix), columns, rows), true};
}
