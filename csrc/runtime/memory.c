#include "runtime/memory.h"

#include "array/portable/dtypes.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/util.h"
#include "runtime/backend.h"
#include "runtime/pool.h"
#include "runtime/zeros.h"

#include <string.h>

typedef struct {
    lc_pool blocks;
    int64_t limit; // the device's memory; 0 until first use
    bool bypassed;
} pool;

_Static_assert((int)LC_MAX_DEVICES <= (int)LC_POOL_LOCKS, "each pool has a lock");

static pool pools[LC_MAX_DEVICES];
static _Atomic int64_t pinned_bytes;

LC_INLINE pool *lock_pool(lc_device device) {
    lc_lock(LC_LOCK_POOLS + device);
    return &pools[device];
}

LC_INLINE void unlock_pool(const pool *self) { lc_unlock(LC_LOCK_POOLS + (int)(self - pools)); }

// Rounded sizes and reuse hide stray accesses from a sanitizer.
static bool pools_are_off(void) {
#ifdef __SANITIZE_ADDRESS__
    return true;
#else
    const char *setting = getenv("LUACUDA_POOL");
    return setting && strcmp(setting, "0") == 0;
#endif
}

static void prepare(pool *self, lc_device device) {
    lc_hardware hardware;
    lc_backend_of(device)->hardware(device, &hardware);
    self->limit = hardware.memory;
    self->bypassed = pools_are_off();
    lc_pool_start(&self->blocks);
}

static int64_t capacity_for(const pool *self, const lc_buffer_request *request) {
    const int64_t least = request->pinning == LC_PIN_NOW ? LC_PINNABLE_BYTES : 1;
    const int64_t bytes = lc_max(request->bytes, least);
    return self->bypassed ? bytes : lc_pool_capacity(bytes);
}

static void destroy(lc_buffer *buffer) {
    lc_uses_finish(&buffer->uses);
    if (buffer->pinned_for) {
        lc_backend_of(buffer->pinned_for)->unpin(buffer->pinned_for, buffer->data);
        pinned_bytes -= buffer->capacity;
    }
    lc_backend_of(buffer->device)->deallocate(buffer);
    free(buffer);
}

static void destroy_all(lc_buffer *evicted) {
    while (evicted) {
        lc_buffer *next = evicted->next;
        destroy(evicted);
        evicted = next;
    }
}

// Destroying waits for devices, so it comes after the unlocking.
LC_INLINE void unlock_and_destroy(const pool *self, lc_buffer *evicted) {
    unlock_pool(self);
    if (evicted) destroy_all(evicted);
}

static void return_to_pool(lc_buffer *buffer) {
    if (buffer->is_lazily_zeroed) lc_review_lazy_zeros(buffer);
    pool *self = lock_pool(buffer->device);
    lc_buffer *evicted = NULL;
    const int64_t room = self->limit / 4 - buffer->capacity; // others need the device too
    lc_pool_count_live(&self->blocks, -1, buffer->bytes);
    if (self->bypassed || room < 0) {
        buffer->next = NULL;
        evicted = buffer;
    } else {
        lc_pool_evict(&self->blocks, room, &evicted);
        lc_pool_put(&self->blocks, buffer);
    }
    unlock_and_destroy(self, evicted);
}

static lc_status out_of_memory(const lc_buffer_request *request) {
    return LC_FAIL(LC_NO_MEMORY, "out of memory on %s: %s more does not fit (arrays hold %s of %s)",
                   lc_device_name(request->device), lc_bytes_label(request->bytes).text,
                   lc_bytes_label(lc_pool_memory(request->device).live).text,
                   lc_bytes_label(pools[request->device].limit).text);
}

// Evicts what a new block should replace. False if it cannot fit: Linux would grant more than it
// has, and kill the process when the pages are touched.
static bool make_room(lc_device device, int64_t capacity) {
    pool *self = lock_pool(device);
    lc_buffer *evicted = NULL;
    const int64_t room = self->limit - self->blocks.memory.live - capacity;
    if (room >= 0) {
        lc_pool_evict_for(&self->blocks, capacity, &evicted);
        lc_pool_evict(&self->blocks, room / 2, &evicted);
    }
    unlock_and_destroy(self, evicted);
    return room >= 0;
}

static lc_status create(const lc_buffer_request *request, int64_t capacity, lc_buffer **created) {
    const lc_device device = request->device;
    if (!make_room(device, capacity)) return out_of_memory(request);
    lc_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer) return out_of_memory(request);
    buffer->device = device;
    buffer->capacity = capacity;
    buffer->release = return_to_pool;
    lc_status status = lc_backend_of(device)->allocate(buffer);
    if (status == LC_NO_MEMORY) {
        lc_pool_trim(device);
        status = lc_backend_of(device)->allocate(buffer);
    }
    if (status != LC_OK) {
        free(buffer);
        return status == LC_NO_MEMORY ? out_of_memory(request) : status;
    }
    *created = buffer;
    return LC_OK;
}

// Some systems, such as WSL2, allow little page-locking. Transfers are then only slower.
static void try_pin(lc_buffer *buffer, lc_device gpu) {
    if (lc_backend_of(gpu)->pin(gpu, buffer->data, buffer->capacity) != LC_OK) {
        buffer->may_pin = false;
        return;
    }
    buffer->pinned_for = gpu;
    pinned_bytes += buffer->capacity;
}

void lc_buffer_try_pin(lc_buffer *buffer, lc_device gpu) {
    if (buffer->pinned_for || !buffer->may_pin || buffer->capacity < LC_PINNABLE_BYTES) return;
    if (pinned_bytes + buffer->capacity > pools[LC_CPU].limit / 4) return;
    try_pin(buffer, gpu);
}

lc_status lc_buffer_acquire(const lc_buffer_request *request, lc_buffer **buffer, bool *missed) {
    pool *self = lock_pool(request->device);
    if (!self->limit) prepare(self, request->device);
    if (request->bytes > self->limit) {
        unlock_pool(self);
        return out_of_memory(request);
    }
    const int64_t capacity = capacity_for(self, request);
    lc_buffer *found = self->bypassed ? NULL : lc_pool_take(&self->blocks, request, capacity);
    *missed = !found;
    if (!found) {
        unlock_pool(self);
        LC_TRY(create(request, capacity, &found));
        lock_pool(request->device);
    }
    lc_buffer *evicted = NULL;
    lc_pool_count_live(&self->blocks, 1, request->bytes);
    lc_pool_evict_stale(&self->blocks, &evicted);
    unlock_and_destroy(self, evicted);

    found->bytes = request->bytes;
    found->blank = false;
    found->may_pin = request->pinning != LC_PIN_NEVER;
    atomic_store_explicit(&found->references, 1, memory_order_relaxed);
    if (request->pinning == LC_PIN_NOW && !found->pinned_for && lc_has_gpu()) {
        try_pin(found, lc_usual_gpu());
    }
    *buffer = found;
    return LC_OK;
}

lc_memory lc_pool_memory(lc_device device) {
    LC_LOCKED(LC_LOCK_POOLS + device);
    return pools[device].blocks.memory;
}

int64_t lc_pool_limit(lc_device device) {
    LC_LOCKED(LC_LOCK_POOLS + device);
    return pools[device].limit;
}

void lc_pool_mark(lc_device device) {
    LC_LOCKED(LC_LOCK_POOLS + device);
    lc_memory *memory = &pools[device].blocks.memory;
    memory->recent_peak = memory->live;
}

void lc_pool_trim(lc_device device) {
    pool *self = lock_pool(device);
    lc_buffer *evicted = NULL;
    lc_pool_evict(&self->blocks, 0, &evicted);
    unlock_and_destroy(self, evicted);
}
