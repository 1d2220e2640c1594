// A block with few pages in memory loses nothing by giving them up. For one that has most of them,
// that is a gain only if the zeros stay untouched, since a fault costs more than a fill. Only
// trying can tell, so each time that lazy zeros turn out to be used, the next try waits twice as
// long.
#include "runtime/zeros.h"

#include "runtime/backend.h"

#define LEAST_BYTES (8 * LC_MIB) // one touch brings in a huge page
enum { LEAST_PATIENCE = 4, MOST_PATIENCE = 256, SMALLEST_PAGE = 4096 };

static atomic_int patience;   // how many fills come between two tries
static atomic_int fills_left; // before the next one

static bool is_time_to_try(void) {
    const int left = fills_left;
    fills_left = left > 0 ? left - 1 : patience;
    return left == 0;
}

bool lc_zero_lazily(lc_buffer *buffer) {
    const lc_backend *backend = lc_backend_of(buffer->device);
    if (buffer->bytes < LEAST_BYTES || !backend->discard_pages) return false;
    if (buffer->pinned_for || buffer->uses.count > 0) return false; // a GPU may know its pages
    if (backend->is_mostly_resident(buffer) && !is_time_to_try()) return false;
    buffer->is_lazily_zeroed = backend->discard_pages(buffer);
    return buffer->is_lazily_zeroed;
}

void lc_settle_lazy_zeros(lc_buffer *buffer) {
    if (!buffer->is_lazily_zeroed) return;
    buffer->is_lazily_zeroed = false;
    // Atomically, since a transfer may be writing there.
    for (int64_t at = 0; at < buffer->bytes; at += SMALLEST_PAGE) {
        atomic_fetch_or((volatile atomic_char *)buffer->data + at, 0);
    }
}

void lc_review_lazy_zeros(lc_buffer *buffer) {
    buffer->is_lazily_zeroed = false;
    if (!lc_backend_of(buffer->device)->is_mostly_resident(buffer)) {
        patience = patience / 2;
        return;
    }
    const int longer = (int)lc_min(lc_max(2 * (int64_t)patience, LEAST_PATIENCE), MOST_PATIENCE);
    patience = longer;
    fills_left = longer;
}
