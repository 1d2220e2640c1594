// Chooses an elementwise job's kernel: dense, transposing or strided.
#include "cuda/catalogue.h"
#include "ops/elementwise/map.h"
#include "ops/elementwise/portable_arguments.h"

#define IS_ROW(NAME, ...) || op == LC_MAP_##NAME

// Whether a job can have this operation and dtype.
static bool is_used(lc_map_op op, lc_dtype dtype) {
    switch (op) {
    case LC_MAP_FMOD: return false;
    case LC_MAP_NEXT_FLOAT16: return dtype == LC_FLOAT16;
    case LC_MAP_NEXT_BFLOAT16: return dtype == LC_BFLOAT16;
    case LC_MAP_NEXT:
    case LC_MAP_COMPLEX: return lc_is_float(dtype) && !lc_is_half(dtype);
    default: return lc_map_accepts(op, dtype);
    }
}

// A rare row has one only for real floats, which keeps the variants few.
static bool has_dense_kernel(lc_map_op op, lc_dtype dtype) {
    const bool is_rare = false LC_MAP_RARE(IS_ROW);
    return !is_rare || lc_is_float(dtype);
}

static bool is_bits(lc_dtype dtype) { return lc_bits_dtype(dtype) == dtype; }

static void name_dense(int variant, lc_text *name) {
    const lc_map_op op = variant / LC_DTYPE_COUNT;
    const lc_dtype dtype = variant % LC_DTYPE_COUNT;
    if (op == LC_MAP_COPY || !is_used(op, dtype) || !has_dense_kernel(op, dtype)) return;
    lc_text_format(name, "map_dense<map_%s, %s, %s>", lc_map_ops[op].symbol, lc_dtype_symbol(dtype),
                   lc_dtype_symbol(lc_map_result_dtype(op, dtype)));
}

static void name_cast(int variant, lc_text *name) {
    const lc_dtype from = variant / LC_DTYPE_COUNT;
    const lc_dtype to = variant % LC_DTYPE_COUNT;
    if (from == to ? !is_bits(from) : lc_check_conversion(from, to) != LC_OK) return;
    lc_text_format(name, "map_dense<map_COPY, %s, %s>", lc_dtype_symbol(from), lc_dtype_symbol(to));
}

static void name_strided(int variant, lc_text *name) {
    const lc_map_op op = variant / LC_DTYPE_COUNT;
    const lc_dtype dtype = variant % LC_DTYPE_COUNT;
    if (!is_used(op, dtype)) return;
    lc_text_format(name, "map_strided<map_%s, %s, %s>", lc_map_ops[op].symbol,
                   lc_dtype_symbol(dtype), lc_dtype_symbol(lc_map_result_dtype(op, dtype)));
}

static void name_transpose(int dtype, lc_text *name) {
    if (is_bits(dtype)) lc_text_format(name, "transpose<%s>", lc_dtype_symbol(dtype));
}

LC_KERNEL_SET(map_dense_kernels, "elementwise.cuh", LC_MAP_OP_COUNT *LC_DTYPE_COUNT,
              .name = name_dense)
LC_KERNEL_SET(cast_dense_kernels, "elementwise.cuh", LC_DTYPE_COUNT *LC_DTYPE_COUNT,
              .name = name_cast)
LC_KERNEL_SET(map_strided_kernels, "elementwise.cuh", LC_MAP_OP_COUNT *LC_DTYPE_COUNT,
              .name = name_strided)
LC_KERNEL_SET(transpose_kernels, "elementwise_transpose.cuh", LC_DTYPE_COUNT,
              .name = name_transpose)

static int64_t elements_in_pack(const lc_map_job *job) {
    return 16 / lc_max(lc_dtype_size(job->dtype), lc_dtype_size(job->operands[0].dtype));
}

// Whether every operand is contiguous or one value, aligned, and needs no conversion.
static bool is_dense(const lc_map_job *job) {
    if (job->layout.ndim > 1) return false;
    const bool is_usual = job->operands[0].dtype == lc_map_result_dtype(job->op, job->dtype);
    if (!is_usual && job->op != LC_MAP_COPY) return false;
    const lc_map_traits *op = &lc_map_ops[job->op];
    for (int i = 0; i <= op->inputs; i++) {
        const lc_operand *operand = &job->operands[i];
        const lc_dtype wanted = i == 1 && op->result == LC_RESULT_SELECT ? LC_BOOL : job->dtype;
        if (i > 0 && operand->dtype != wanted) return false;
        const int64_t stride = job->layout.axes[0].strides[i];
        if (stride == 0) continue;
        const int64_t alignment = elements_in_pack(job) * lc_dtype_size(operand->dtype);
        if (stride != 1 || (intptr_t)operand->data & (alignment - 1)) return false;
    }
    return true;
}

static lc_status map_dense(const lc_queue *queue, const lc_map_job *job,
                           lc_wide_map_operands *operands) {
    const int64_t in_block = elements_in_pack(job) * LC_BLOCK * LC_DENSE_PACKS;
    const int64_t size = operands->narrow.size;
    const lc_grid grid = {.x = size / in_block + lc_ceil_div(size % in_block, LC_BLOCK)};
    const bool copies = job->op == LC_MAP_COPY;
    const unsigned variant = copies ? job->dtype * LC_DTYPE_COUNT + job->operands[0].dtype
                                    : job->op * LC_DTYPE_COUNT + job->dtype;
    return lc_launch_builtin(queue, copies ? &cast_dense_kernels : &map_dense_kernels, (int)variant,
                             grid, (void *[]){operands});
}

// The axis along which a plain copy's source is contiguous, if tiles suit it; else 0.
static int transposing_axis(const lc_map_job *job) {
    const lc_axis *axes = job->layout.axes;
    if (job->op != LC_MAP_COPY || job->dtype != job->operands[0].dtype) return 0;
    if (axes[0].strides[0] != 1 || axes[0].extent < 16) return 0;
    const int axis = lc_layout_crossing_axis(&job->layout, 1);
    return axes[axis].extent >= 16 ? axis : 0;
}

static lc_status transpose(const lc_queue *queue, const lc_map_job *job, int axis) {
    const lc_axis *row = &job->layout.axes[0];
    const lc_axis *column = &job->layout.axes[axis];
    lc_transpose_arguments arguments = {.to = job->operands[0].data,
                                        .from = job->operands[1].data,
                                        .rows = column->extent,
                                        .columns = row->extent,
                                        .to_stride = column->strides[0],
                                        .from_stride = row->strides[1]};
    lc_layout rest = job->layout;
    lc_layout_remove(&rest, axis);
    lc_layout_remove(&rest, 0);
    lc_layout_collapse(&rest);
    lc_gpu_layout_of(&arguments.rest, &rest);
    const int64_t side = LC_TRANSPOSE_TILE(lc_dtype_size(job->dtype));
    const int64_t tiles = lc_ceil_div(arguments.rows, side) * lc_ceil_div(arguments.columns, side);
    const lc_grid grid = {.x = rest.size * tiles};
    return lc_launch_builtin(queue, &transpose_kernels, (int)lc_bits_dtype(job->dtype), grid,
                             (void *[]){&arguments});
}

static int longest_axis(const lc_layout *layout) {
    int longest = 0;
    for (int i = 1; i < layout->ndim; i++) {
        if (layout->axes[i].extent >= layout->axes[longest].extent) longest = i;
    }
    return longest;
}

// The slowest axis that is long enough to waste few threads, since cutting a faster one breaks up
// the runs that a warp reads.
static int axis_to_cut(const lc_layout *layout, int64_t parts) {
    for (int i = layout->ndim - 1; i > 0; i--) {
        if (layout->axes[i].extent >= 8 * parts) return i;
    }
    return longest_axis(layout);
}

static lc_status map_strided(const lc_queue *queue, const lc_map_job *job,
                             lc_wide_map_operands *operands, lc_layout layout) {
    const int64_t parts = LC_STRIDED_ELEMENTS(lc_dtype_size(job->dtype));
    lc_strided_walk walk = {.cut_axis = axis_to_cut(&layout, parts)};
    lc_axis *cut = &layout.axes[walk.cut_axis];
    walk.cut_extent = cut->extent;
    cut->extent = lc_ceil_div(cut->extent, parts);
    layout.size = layout.size / walk.cut_extent * cut->extent;
    for (int i = 0; i < LC_MAX_OPERANDS; i++) walk.steps[i] = cut->extent * cut->strides[i];
    lc_gpu_layout_of(&walk.layout, &layout);
    return lc_launch_builtin(
        queue, &map_strided_kernels, (int)(job->op * LC_DTYPE_COUNT + job->dtype),
        (lc_grid){.x = lc_ceil_div(layout.size, LC_BLOCK)}, (void *[]){operands, &walk});
}

// The axis along which an input is contiguous when the result is not, if that repays a second
// launch; else 0.
static int crossing_axis(const lc_map_job *job) {
    const lc_layout *layout = &job->layout;
    if (layout->size < LC_MIB || layout->axes[0].extent < 64) return 0;
    if (layout->ndim == LC_MAX_DIMS) return 0; // bands take an axis more
    int axis = 0;
    for (int i = 1; i <= lc_map_ops[job->op].inputs && !axis; i++) {
        axis = lc_layout_crossing_axis(layout, i);
    }
    return axis;
}

enum { BAND_WIDTH = 16 };

// A warp takes a short run of the first axis in each of a few neighbouring places of the crossing
// one, so that it uses most of each sector of every operand. What is left over takes a launch more.
static lc_status map_in_bands(const lc_queue *queue, const lc_map_job *job,
                              lc_wide_map_operands *operands, int crossing) {
    const lc_layout *whole = &job->layout;
    const lc_axis *first = &whole->axes[0];
    lc_axis within = *first;
    lc_axis bands = {.extent = first->extent / BAND_WIDTH};
    within.extent = BAND_WIDTH;
    for (int i = 0; i < LC_MAX_OPERANDS; i++) bands.strides[i] = BAND_WIDTH * first->strides[i];
    lc_layout layout;
    lc_layout_start(&layout);
    lc_layout_add(&layout, &within);
    lc_layout_add(&layout, &whole->axes[crossing]);
    lc_layout_add(&layout, &bands);
    for (int i = 1; i < whole->ndim; i++) {
        if (i != crossing) lc_layout_add(&layout, &whole->axes[i]);
    }
    LC_TRY(map_strided(queue, job, operands, layout));

    layout = *whole;
    layout.axes[0].extent = first->extent % BAND_WIDTH;
    layout.size = whole->size / first->extent * layout.axes[0].extent;
    if (layout.size == 0) return LC_OK;
    for (int i = 0; i <= lc_map_ops[job->op].inputs; i++) {
        if (!operands->narrow.data[i]) continue;
        const int64_t size = lc_dtype_size(job->operands[i].dtype);
        operands->narrow.data[i] += bands.extent * bands.strides[i] * size;
    }
    return map_strided(queue, job, operands, layout);
}

lc_status lc_cuda_map(const lc_queue *queue, const void *work) {
    const lc_map_job *job = work;
    lc_wide_map_operands operands = {.narrow.size = job->layout.size};
    for (int i = 0; i <= lc_map_ops[job->op].inputs; i++) {
        operands.narrow.data[i] = job->operands[i].data;
        operands.narrow.constants[i] = job->operands[i].constant.words[0];
        operands.second_words[i] = job->operands[i].constant.words[1];
        operands.narrow.dtypes[i] = job->operands[i].dtype;
        operands.narrow.repeated[i] = job->layout.axes[0].strides[i] == 0;
    }
    if (is_dense(job) && has_dense_kernel(job->op, job->dtype)) {
        return map_dense(queue, job, &operands);
    }
    const int axis = transposing_axis(job);
    if (axis) return transpose(queue, job, axis);
    const int crossing = crossing_axis(job);
    if (crossing) return map_in_bands(queue, job, &operands, crossing);
    return map_strided(queue, job, &operands, job->layout);
}
