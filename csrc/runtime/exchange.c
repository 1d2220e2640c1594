#include "runtime/exchange.h"

#include "array/layout.h"
#include "runtime/backend.h"

typedef struct {
    lc_buffer base;
    lc_lender lender;
} loan;

static _Atomic int64_t borrowed_bytes[LC_MAX_DEVICES];

int64_t lc_borrowed_bytes(lc_device device) { return borrowed_bytes[device]; }

// What a collection could hand back. A few elements may span any distance, hence the cap.
static int64_t weight(const loan *self) {
    return self->lender.release ? lc_min(self->base.bytes, 64 * LC_GIB) : 0;
}

lc_buffer *lc_source_of(lc_buffer *buffer) {
    lc_buffer *source = buffer->borrowed ? ((loan *)buffer)->lender.source : NULL;
    return source ? source : buffer;
}

static void give_back(lc_buffer *buffer) {
    const lc_lender lender = ((loan *)buffer)->lender;
    lc_uses_finish(&buffer->uses);
    borrowed_bytes[buffer->device] -= weight((loan *)buffer);
    free(buffer);
    if (lender.release) lender.release(lender.owner);
}

// The bytes from the first element down to the lowest, and from there to the end of the highest.
static lc_status measure(const lc_array *array, int64_t *below, int64_t *bytes) {
    const int64_t size = lc_dtype_size(array->dtype);
    *below = 0;
    *bytes = size;
    for (int axis = 0; axis < array->shape.ndim; axis++) {
        int64_t reach = 0;
        if (__builtin_mul_overflow(array->strides[axis], (array->shape.extents[axis] - 1) * size,
                                   &reach) ||
            reach == INT64_MIN || __builtin_add_overflow(*bytes, llabs(reach), bytes)) {
            return LC_FAIL(LC_INVALID, "the strides are too large: the span in bytes overflows");
        }
        if (reach < 0) *below -= reach;
    }
    uintptr_t end = 0;
    if ((uintptr_t)array->data <= (uintptr_t)*below ||
        __builtin_add_overflow((uintptr_t)array->data - (uintptr_t)*below, (uintptr_t)*bytes,
                               &end)) {
        return LC_FAIL(LC_INVALID, "the data pointer is NULL, or the strides lead out of memory");
    }
    if ((uintptr_t)array->data % (uintptr_t)size == 0) return LC_OK;
    return LC_FAIL(LC_INVALID, "the data must be aligned to %d bytes for %s", (int)size,
                   lc_dtype_name(array->dtype));
}

// Whether two indexes may name one element: unless each stride clears all the smaller ones' reach.
static bool may_repeat_elements(const lc_array *array) {
    lc_layout layout;
    lc_layout_start(&layout);
    for (int axis = 0; axis < array->shape.ndim; axis++) {
        lc_layout_add(&layout, &(lc_axis){array->shape.extents[axis], {array->strides[axis]}});
    }
    lc_layout_sort(&layout, 0);
    int64_t reach = 0;
    for (int i = 0; i < layout.ndim; i++) {
        const int64_t stride = llabs(layout.axes[i].strides[0]);
        if (stride <= reach) return true;
        reach += stride * (layout.axes[i].extent - 1);
    }
    return false;
}

// Checks a lent array, and gives the bytes that it spans.
static lc_status examine(lc_array *array, int64_t *below, int64_t *bytes) {
    static _Alignas(256) char nowhere[1]; // to a job, a NULL operand is a constant
    LC_TRY(lc_shape_check(&array->shape, array->dtype));
    if (lc_array_size(array) == 0) {
        lc_array_set_row_major(array, &array->shape);
        array->data = nowhere;
        return LC_OK;
    }
    // Lenders leave any value as the stride of an extent of 1.
    for (int axis = 0; axis < array->shape.ndim; axis++) {
        if (array->shape.extents[axis] == 1) array->strides[axis] = 1;
    }
    LC_TRY(measure(array, below, bytes));
    array->read_only = array->read_only || may_repeat_elements(array);
    if (array->device == LC_CPU) return LC_OK;
    // A stray pointer would spoil the host's context too.
    const lc_backend *backend = lc_backend_of(array->device);
    LC_TRY(backend->check_address(array->device, array->data - *below));
    return backend->check_address(array->device, array->data - *below + *bytes - 1);
}

lc_status lc_borrow(lc_context *context, lc_array *array, lc_lender lender) {
    int64_t below = 0;
    int64_t bytes = 0;
    LC_TRY(examine(array, &below, &bytes));
    loan *made = calloc(1, sizeof *made);
    if (!made) return LC_NO_HOST_MEMORY;
    made->base = (lc_buffer){.data = array->data - below,
                             .bytes = bytes,
                             .capacity = bytes,
                             .device = array->device,
                             .references = 1,
                             .release = give_back,
                             .borrowed = true};
    made->lender = lender;
    array->buffer = &made->base;
    lc_context_hold(context, array->buffer);
    borrowed_bytes[array->device] += weight(made);
    context->counters.allocated += weight(made);
    context->allocated_on |= 1U << array->device;
    return LC_OK;
}

static lc_status order_each(lc_context *context, lc_device gpu, void *host_stream,
                            bool host_first) {
    if (context->recording) {
        return LC_FAIL(LC_INVALID, "streams cannot be ordered while cu.capture is recording");
    }
    LC_TRY(lc_finish_deferred(context, LC_FINISH_WRITES));
    for (lc_stream *stream = context->streams; stream; stream = stream->next) {
        if (stream->device != gpu) continue;
        LC_TRY(lc_backend_of(gpu)->order_with_host(stream, host_stream, host_first));
    }
    return LC_OK;
}

lc_status lc_follow_host(lc_context *context, lc_device gpu, void *host_stream) {
    lc_stream *current = NULL;
    LC_TRY(lc_context_stream(context, gpu, &current)); // so that later streams have one to follow
    context->follows_host |= 1U << gpu;
    return order_each(context, gpu, host_stream, true);
}

lc_status lc_lead_host(lc_context *context, lc_device gpu, void *host_stream) {
    return order_each(context, gpu, host_stream, false);
}
