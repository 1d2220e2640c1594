// Between arrays and DLPack's tensors.
#pragma once

#include "embed/luacuda.h"
#include "runtime/exchange.h"

// Sets all of `array` but its buffer and `read_only`.
lc_status lce_read_tensor(const DLTensor *tensor, lc_array *array);
void lce_write_view(const lc_array *array, luacuda_view *view);
// A tensor that holds a reference to the array's buffer.
lc_status lce_export(const lc_array *array, DLManagedTensor **tensor);
// One that calls the tensor's deleter. Takes NULL.
lc_lender lce_lender_of(DLManagedTensor *tensor);
