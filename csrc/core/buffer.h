// Counted blocks of memory, and the pool on each device that they come from.
#pragma once

#include "core/holding.h"
#include "core/uses.h"

#include <stddef.h>

typedef enum { LC_PIN_ON_TRANSFER, LC_PIN_NOW, LC_PIN_NEVER } lc_pinning;

// Host blocks of this size and more have whole pages to themselves, so they can be page-locked.
enum { LC_PINNABLE_BYTES = 128 * 1024 };

typedef struct lc_buffer {
    char *data;
    int64_t bytes;    // as asked for
    int64_t capacity; // as allocated
    lc_device device;
    atomic_int references;
    void (*release)(struct lc_buffer *buffer); // runs after the last reference
    lc_device pinned_for;                      // the GPU it is page-locked through, or LC_CPU
    bool may_pin;
    bool borrowed;         // from the host program, so another buffer may be the same memory
    bool blank;            // cu.empty made it, and nothing has written it
    uint32_t made_in_case; // see checking.h
    struct lc_check_record *check_record;
    lc_holding holding;     // in its context while an array owns it, or in a pool's bucket
    lc_holding age;         // in a pool
    int64_t pooled_in;      // that pool's period
    struct lc_buffer *next; // among those being evicted
    lc_uses uses;           // these outlive a stay in the pool, which makes reuse safe
} lc_buffer;

typedef struct {
    lc_device device;
    int64_t bytes;
    lc_pinning pinning;
    const lc_stream *stream; // where it will be used first; NULL for the host
} lc_buffer_request;

// `missed` tells whether the pool had to ask the system.
lc_status lc_buffer_acquire(const lc_buffer_request *request, lc_buffer **buffer, bool *missed);

static inline void lc_buffer_retain(lc_buffer *buffer) { buffer->references++; }

// Drops the reference, if there is one, and clears the pointer.
static inline void lc_buffer_drop(lc_buffer **buffer) {
    if (*buffer && --(*buffer)->references == 0) (*buffer)->release(*buffer);
    *buffer = NULL;
}

#define LC_SCOPED_BUFFER __attribute__((cleanup(lc_buffer_drop))) lc_buffer

// Page-locks a host buffer if it is large enough and the cap allows. Transfers work either way.
void lc_buffer_try_pin(lc_buffer *buffer, lc_device gpu);

typedef struct {
    int64_t live, cached, peak;
    int64_t blocks;      // how many are live
    int64_t recent_peak; // since lc_pool_mark
} lc_memory;

lc_memory lc_pool_memory(lc_device device);
// The most that arrays may take of the device; 0 before its first allocation.
int64_t lc_pool_limit(lc_device device);
void lc_pool_mark(lc_device device);
void lc_pool_trim(lc_device device);
