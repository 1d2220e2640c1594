// Where buffers come from: a pool on each device.
#pragma once

#include "runtime/uses.h"

typedef enum { LC_PIN_ON_TRANSFER, LC_PIN_NOW, LC_PIN_NEVER } lc_pinning;

// Host blocks of this size and more have whole pages to themselves, so they can be page-locked.
enum { LC_PINNABLE_BYTES = 128 * 1024 };

typedef struct {
    lc_device device;
    int64_t bytes;
    lc_pinning pinning;
    const lc_stream *stream; // where it will be used first; NULL for the host
} lc_buffer_request;

// `missed` tells whether the pool had to ask the system.
lc_status lc_buffer_acquire(const lc_buffer_request *request, lc_buffer **buffer, bool *missed);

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
