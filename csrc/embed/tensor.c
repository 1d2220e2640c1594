#include "embed/tensor.h"

#include <string.h>

_Static_assert(LUACUDA_MAX_DIMS == LC_MAX_DIMS, "a view holds any array's shape");

enum { BOOL_CODE = 6 }; // kDLBool, which DLPack 0.6 has no name for

static DLDataType type_of(lc_dtype dtype) {
    static const uint8_t codes[] = {[LC_BOOLEAN] = BOOL_CODE,
                                    [LC_SIGNED] = kDLInt,
                                    [LC_UNSIGNED] = kDLUInt,
                                    [LC_FLOAT] = kDLFloat,
                                    [LC_COMPLEX] = kDLComplex};
    const uint8_t code = dtype == LC_BFLOAT16 ? kDLBfloat : codes[lc_dtype_kind(dtype)];
    return (DLDataType){code, (uint8_t)(8 * lc_dtype_size(dtype)), 1};
}

static lc_status read_type(DLDataType type, lc_dtype *dtype) {
    for (*dtype = 0; *dtype < LC_DTYPE_COUNT; ++*dtype) {
        const DLDataType known = type_of(*dtype);
        if (known.code == type.code && known.bits == type.bits && type.lanes == 1) return LC_OK;
    }
    return LC_FAIL(LC_INVALID, "there is no dtype for DLPack's code %d with %d bits and %d lanes",
                   type.code, type.bits, type.lanes);
}

static lc_status read_device(DLDevice device, lc_device *found) {
    *found = LC_CPU;
    if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return LC_OK;
    if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged) {
        return lc_find_gpu(device.device_id, found);
    }
    return LC_FAIL(LC_INVALID, "DLPack's device type %d is neither the CPU nor CUDA",
                   (int)device.device_type);
}

lc_status lce_read_tensor(const DLTensor *tensor, lc_array *array) {
    if (!tensor) return LC_FAIL(LC_INVALID, "the tensor is NULL");
    if (tensor->ndim < 0 || tensor->ndim > LC_MAX_DIMS) {
        return LC_FAIL(LC_INVALID, "the tensor has %d dimensions, where an array has 0 to %d",
                       tensor->ndim, LC_MAX_DIMS);
    }
    if (tensor->ndim > 0 && !tensor->shape) {
        return LC_FAIL(LC_INVALID, "the tensor's shape is NULL");
    }
    LC_TRY(read_type(tensor->dtype, &array->dtype));
    LC_TRY(read_device(tensor->device, &array->device));
    lc_shape shape = {.ndim = tensor->ndim};
    for (int axis = 0; axis < shape.ndim; axis++) shape.extents[axis] = tensor->shape[axis];
    LC_TRY(lc_shape_check(&shape, array->dtype));
    lc_array_set_row_major(array, &shape);
    for (int axis = 0; tensor->strides && axis < shape.ndim; axis++) {
        array->strides[axis] = tensor->strides[axis];
    }
    array->data = tensor->data ? (char *)((uintptr_t)tensor->data + tensor->byte_offset) : NULL;
    return LC_OK;
}

void lce_write_view(const lc_array *array, luacuda_view *view) {
    const DLDevice cpu = {kDLCPU, 0};
    const DLDevice gpu = {kDLCUDA, array->device - LC_FIRST_GPU};
    view->tensor = (DLTensor){.data = lc_array_size(array) > 0 ? array->data : NULL,
                              .device = array->device == LC_CPU ? cpu : gpu,
                              .ndim = array->shape.ndim,
                              .dtype = type_of(array->dtype),
                              .shape = view->shape,
                              .strides = view->strides};
    memcpy(view->shape, array->shape.extents, (size_t)array->shape.ndim * sizeof(int64_t));
    memcpy(view->strides, array->strides, (size_t)array->shape.ndim * sizeof(int64_t));
    view->read_only = array->read_only;
}

typedef struct {
    DLManagedTensor managed;
    luacuda_view view;
    lc_buffer *buffer;
} exported;

static void delete_export(DLManagedTensor *tensor) {
    exported *self = tensor->manager_ctx;
    lc_buffer_drop(&self->buffer);
    free(self);
}

lc_status lce_export(const lc_array *array, DLManagedTensor **tensor) {
    exported *self = malloc(sizeof *self);
    if (!self) return LC_NO_HOST_MEMORY;
    lce_write_view(array, &self->view);
    self->managed = (DLManagedTensor){self->view.tensor, self, delete_export};
    self->buffer = lc_source_of(array->buffer);
    lc_buffer_retain(self->buffer);
    *tensor = &self->managed;
    return LC_OK;
}

static void call_deleter(void *owner) {
    DLManagedTensor *tensor = owner;
    tensor->deleter(tensor);
}

lc_lender lce_lender_of(DLManagedTensor *tensor) {
    if (!tensor || !tensor->deleter) return (lc_lender){0};
    const exported *own = tensor->deleter == delete_export ? tensor->manager_ctx : NULL;
    return (lc_lender){call_deleter, tensor, own ? own->buffer : NULL};
}
