// A pool keeps released blocks in buckets by size, the latest first, since that one is in cache.
#include "core/buffer.h"

#include "core/backend.h"
#include "core/lock.h"
#include "core/text.h"
#include "core/util.h"

#include <string.h>

enum {
    STEP_BITS = 3, // eight sizes to each doubling, so at most an eighth is wasted
    BUCKETS = 64 << STEP_BITS,
    SMALLEST_BLOCK = 256,
    SEARCH_DEPTH = 16,
};

typedef struct {
    lc_memory memory;
    int64_t limit; // the device's memory; 0 until first use
    bool bypassed;
    lc_buffer *buckets[BUCKETS];
} pool;

static pool pools[LC_MAX_DEVICES];
static _Atomic int64_t pinned_bytes;

static pool *lock_pool(lc_device device) {
    lc_lock(LC_LOCK_POOLS + device);
    return &pools[device];
}

static void unlock_pool(const pool *self) { lc_unlock(LC_LOCK_POOLS + (int)(self - pools)); }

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
}

static int step_shift(int64_t bytes) { return 63 - __builtin_clzll((uint64_t)bytes) - STEP_BITS; }

static int64_t capacity_for(const pool *self, const lc_buffer_request *request) {
    const int64_t bytes =
        lc_max(request->bytes, request->pinning == LC_PIN_NOW ? LC_PINNABLE_BYTES : 1);
    if (self->bypassed) return bytes;
    if (bytes <= SMALLEST_BLOCK) return SMALLEST_BLOCK;
    const int64_t step = lc_min((int64_t)1 << step_shift(bytes), 2 * LC_MIB);
    return (bytes + step - 1) & -step;
}

static lc_buffer **bucket_for(pool *self, int64_t capacity) {
    const int shift = step_shift(capacity);
    return &self->buckets[(shift << STEP_BITS) + (capacity >> shift) % (1 << STEP_BITS)];
}

static lc_buffer *take_cached(pool *self, const lc_buffer_request *request, int64_t capacity) {
    if (self->bypassed) return NULL;
    lc_buffer **link = bucket_for(self, capacity);
    for (int depth = 0; *link && depth < SEARCH_DEPTH; depth++, link = &(*link)->next) {
        lc_buffer *buffer = *link;
        if (buffer->capacity < capacity) continue;
        if (buffer->pinned_for && request->pinning == LC_PIN_NEVER) continue;
        // Reusing it would chain two streams that are meant to overlap.
        if (lc_uses_busy_elsewhere(&buffer->uses, request->stream)) continue;
        *link = buffer->next;
        self->memory.cached -= buffer->capacity;
        return buffer;
    }
    return NULL;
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

// Gives cached blocks back, the largest first, until at most `keep` bytes are left.
static void shrink(lc_device device, int64_t keep) {
    lc_buffer *evicted = NULL;
    pool *self = lock_pool(device);
    for (int bucket = BUCKETS - 1; bucket >= 0 && self->memory.cached > keep; bucket--) {
        while (self->buckets[bucket] && self->memory.cached > keep) {
            lc_buffer *buffer = self->buckets[bucket];
            self->buckets[bucket] = buffer->next;
            self->memory.cached -= buffer->capacity;
            buffer->next = evicted;
            evicted = buffer;
        }
    }
    unlock_pool(self);
    while (evicted) {
        lc_buffer *next = evicted->next;
        destroy(evicted);
        evicted = next;
    }
}

static void return_to_pool(lc_buffer *buffer) {
    const lc_device device = buffer->device;
    pool *self = lock_pool(device);
    const int64_t room = self->limit / 4 - buffer->capacity; // others need the device too
    const bool keep = !self->bypassed && room >= 0;
    if (keep && self->memory.cached > room) {
        unlock_pool(self);
        shrink(device, room);
        lock_pool(device);
    }
    self->memory.live -= buffer->bytes;
    if (keep) {
        lc_buffer **bucket = bucket_for(self, buffer->capacity);
        buffer->next = *bucket;
        *bucket = buffer;
        self->memory.cached += buffer->capacity;
    }
    unlock_pool(self);
    if (!keep) destroy(buffer);
}

static lc_status out_of_memory(const lc_buffer_request *request) {
    return LC_FAIL(LC_NO_MEMORY, "out of memory on %s: %s more does not fit (arrays hold %s of %s)",
                   lc_device_name(request->device), lc_bytes_label(request->bytes).text,
                   lc_bytes_label(lc_pool_memory(request->device).live).text,
                   lc_bytes_label(pools[request->device].limit).text);
}

static lc_status create(const lc_buffer_request *request, int64_t capacity, lc_buffer **created) {
    const lc_device device = request->device;
    // Linux would grant more than it has, and kill the process when the pages are touched.
    const int64_t room = pools[device].limit - lc_pool_memory(device).live - capacity;
    if (room < 0) return out_of_memory(request);
    shrink(device, room / 2);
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

static lc_status pin(lc_buffer *buffer, lc_device gpu) {
    LC_TRY(lc_backend_of(gpu)->pin(gpu, buffer->data, buffer->capacity));
    buffer->pinned_for = gpu;
    pinned_bytes += buffer->capacity;
    return LC_OK;
}

void lc_buffer_try_pin(lc_buffer *buffer, lc_device gpu) {
    if (buffer->pinned_for || !buffer->may_pin || buffer->capacity < LC_PINNABLE_BYTES) return;
    if (pinned_bytes + buffer->capacity > pools[LC_CPU].limit / 4) return;
    if (pin(buffer, gpu) != LC_OK) buffer->may_pin = false;
}

lc_status lc_buffer_acquire(const lc_buffer_request *request, lc_buffer **buffer, bool *missed) {
    pool *self = lock_pool(request->device);
    if (!self->limit) prepare(self, request->device);
    if (request->bytes > self->limit) {
        unlock_pool(self);
        return out_of_memory(request);
    }
    const int64_t capacity = capacity_for(self, request);
    lc_buffer *found = take_cached(self, request, capacity);
    *missed = !found;
    if (!found) {
        unlock_pool(self);
        LC_TRY(create(request, capacity, &found));
        lock_pool(request->device);
    }
    self->memory.live += request->bytes;
    self->memory.peak = lc_max(self->memory.peak, self->memory.live);
    self->memory.recent_peak = lc_max(self->memory.recent_peak, self->memory.live);
    unlock_pool(self);

    found->bytes = request->bytes;
    found->may_pin = request->pinning != LC_PIN_NEVER;
    atomic_store_explicit(&found->references, 1, memory_order_relaxed);
    lc_status status = LC_OK;
    if (request->pinning == LC_PIN_NOW && !found->pinned_for && lc_device_count() > 1) {
        status = pin(found, LC_FIRST_GPU);
        if (status != LC_OK) lc_buffer_drop(&found);
    }
    *buffer = found;
    return status;
}

lc_memory lc_pool_memory(lc_device device) {
    pool *self = lock_pool(device);
    const lc_memory memory = self->memory;
    unlock_pool(self);
    return memory;
}

void lc_pool_mark(lc_device device) {
    pool *self = lock_pool(device);
    self->memory.recent_peak = self->memory.live;
    unlock_pool(self);
}

void lc_pool_trim(lc_device device) { shrink(device, 0); }
