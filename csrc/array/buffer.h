// Counted blocks of memory.
#pragma once

#include "array/place.h"
#include "base/holding.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Bytes [begin, end) of a buffer, and whether they are written.
typedef struct {
    int64_t begin, end;
    bool writes;
} lc_access;

enum { LC_MAX_USES = 4 };

// The queued work that may still touch one buffer, an entry a stream.
typedef struct {
    int count;
    struct {
        struct lc_stream *stream;
        const struct lc_stream *follower; // a stream that already waits for this entry
        uint64_t job;
        lc_access access;
    } entries[LC_MAX_USES];
} lc_uses;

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
    bool is_lazily_zeroed; // see runtime/zeros.h
    uint32_t made_in_case; // see runtime/checking.h
    int32_t place_on_tape; // from 1, or 0; see ops/compile/tape.h
    int64_t allocated_at;  // its context's count of allocated bytes, at the time
    struct lc_check_record *check_record;
    lc_holding holding;     // in its context while an array owns it, or in a pool's bucket
    lc_holding age;         // in a pool
    int64_t pooled_in;      // that pool's period
    struct lc_buffer *next; // among those being evicted
    lc_uses uses;           // these outlive a stay in the pool, which makes reuse safe
} lc_buffer;

// The buffer of every array that cu.compile has given no memory yet. It is never written.
extern lc_buffer lc_placeholder;

static inline void lc_buffer_retain(lc_buffer *buffer) { buffer->references++; }

// Drops the reference, if there is one, and clears the pointer.
static inline void lc_buffer_drop(lc_buffer **buffer) {
    if (!*buffer) return;
    // No other thread can take a reference from the only one, so that needs no locked instruction.
    if ((*buffer)->references == 1 || --(*buffer)->references == 0) (*buffer)->release(*buffer);
    *buffer = NULL;
}

#define LC_SCOPED_BUFFER __attribute__((cleanup(lc_buffer_drop))) lc_buffer
