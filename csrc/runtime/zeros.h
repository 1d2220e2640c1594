// Large zeros that are not written: the system gives zeroed pages as they are first touched.
#pragma once

#include "array/buffer.h"

// For a buffer that has just been acquired. False if it is to be filled as any other.
bool lc_zero_lazily(lc_buffer *buffer);
// Comes before a buffer that was zeroed so goes back to its pool.
void lc_review_lazy_zeros(lc_buffer *buffer);
// Gives such a buffer all its pages. Until then, its reads all find one page of zeros, in cache.
void lc_settle_lazy_zeros(lc_buffer *buffer);
