// Shares rows between threads or, where there are few, the buckets of each row.
#include "ops/sort/cpu.h"

#include "base/interrupt.h"
#include "ops/sort/sort.h"
#include "runtime/parallel.h"

#include <stdatomic.h>
#include <string.h>

enum { LEAST_PIECE = 1 << 14, ROWS_TOGETHER = 32 };

// What a thread learns of its piece of some items.
typedef struct {
    lc_key_range range;
    int64_t places[LC_MOST_BUCKETS];
} piece_facts;

typedef struct {
    const lc_sort_job *job;
    const lc_item_loops *loops;
    char *room; // for twice a row's items; with rows shared out, that for each worker
    int threads;
    piece_facts *facts; // one a thread
    int64_t row;
    atomic_bool *loses_bits;
} sorter;

// Some items that all threads sort.
typedef struct {
    const sorter *owner;
    char *items, *spare;
    int64_t count;
    lc_ranks wanted;
    bool ends_in_spare;
    int64_t piece;
    lc_digits digits;
    int64_t starts[LC_MOST_BUCKETS + 1];
} spread;

static int64_t row_bytes(const sorter *self) { return self->job->length * self->loops->size; }

// Workers that shared a cache line, or the pair that is fetched together, would stall each other.
static int64_t worker_bytes(const sorter *self) { return lc_round_up(2 * row_bytes(self), 128); }

static lc_ranks wanted_of(const lc_sort_job *job) {
    return (lc_ranks){job->first, job->first + job->count};
}

static int64_t first_with_key(const lc_sort_job *job, const char *sorted, uint64_t key) {
    lc_ranks left = {0, job->length};
    while (left.begin < left.end) {
        const int64_t middle = left.begin + (left.end - left.begin) / 2;
        if (lc_wide_key(lc_load_bits(sorted, middle, job->size), job->order) < key) {
            left.begin = middle + 1;
        } else {
            left.end = middle;
        }
    }
    return left.begin;
}

// Gives a sorted row's zeros and NaNs the bits that their keys have lost.
static void restore_bits(const lc_sort_job *job, int64_t row) {
    if (job->positions || job->count < job->length) return;
    const char *from = job->from + row * job->length * job->size;
    char *sorted = job->values + row * job->length * job->size;
    const lc_order order = job->order;
    int64_t zero = first_with_key(job, sorted, lc_wide_key(0, order));
    int64_t nan = first_with_key(job, sorted, lc_wide_key(order.infinity + 1, order));
    for (int64_t i = 0; i < job->length; i++) {
        const uint64_t bits = lc_load_bits(from, i, job->size);
        const uint64_t magnitude = bits & ~order.sign;
        if (magnitude == 0) lc_store_bits(sorted, zero++, job->size, bits);
        if (magnitude > order.infinity) lc_store_bits(sorted, nan++, job->size, bits);
    }
}

static void sort_whole_rows(const void *work, int64_t begin, int64_t end, int worker) {
    const sorter *self = work;
    const lc_sort_job *job = self->job;
    char *items = self->room + worker_bytes(self) * worker;
    for (int64_t row = begin; row < end; row++) {
        const bool loses_bits = self->loops->encode(job, row, (lc_ranks){0, job->length}, items);
        self->loops->sort(items, items + row_bytes(self), job->length, wanted_of(job));
        self->loops->decode(job, row, wanted_of(job), items);
        if (loses_bits) restore_bits(job, row);
    }
}

// A short row has too few keys to fill a vector, so several are made, sorted and written together.
static void sort_short_rows(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const sorter *self = work;
    const lc_sort_job *job = self->job;
    _Alignas(64) char items[ROWS_TOGETHER * sizeof(uint64_t) * LC_LONGEST_SHORT_ROW];
    const bool is_all_wanted = job->count == job->length;
    for (int64_t first = begin; first < end; first += ROWS_TOGETHER) {
        const int64_t rows = lc_min(ROWS_TOGETHER, end - first);
        const lc_ranks all = {0, rows * job->length};
        const bool loses_bits = self->loops->encode(job, first, all, items);
        self->loops->sort_rows(items, rows, job->length);
        if (is_all_wanted) self->loops->decode(job, first, all, items);
        for (int64_t i = 0; !is_all_wanted && i < rows; i++) {
            self->loops->decode(job, first + i, wanted_of(job), items + i * row_bytes(self));
        }
        for (int64_t i = 0; loses_bits && i < rows; i++) restore_bits(job, first + i);
    }
}

typedef enum { MEASURE, COUNT, SCATTER } phase;

typedef struct {
    const spread *all;
    phase phase;
} phase_work;

static void do_pieces(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const phase_work *given = work;
    const spread *self = given->all;
    const lc_item_loops *loops = self->owner->loops;
    for (int64_t number = begin; number < end; number++) {
        const char *items = self->items + number * self->piece * loops->size;
        const int64_t count = lc_min(self->piece, self->count - number * self->piece);
        piece_facts *facts = &self->owner->facts[number];
        switch (given->phase) {
        case MEASURE: facts->range = loops->find_range(items, count); break;
        case COUNT: loops->count(items, count, self->digits, facts->places); break;
        case SCATTER: loops->scatter(items, count, self->digits, facts->places, self->spare);
        }
    }
}

static lc_status run_phase(const spread *self, phase which) {
    const phase_work work = {self, which};
    lc_parallel_for(lc_ceil_div(self->count, self->piece), 1, lc_threads(), do_pieces, &work);
    return lc_check_interrupt();
}

// Moves the items to their buckets, in `spare`.
static lc_status distribute(spread *self) {
    const int64_t pieces = lc_ceil_div(self->count, self->piece);
    piece_facts *facts = self->owner->facts;
    LC_TRY(run_phase(self, MEASURE));
    lc_key_range range = facts[0].range;
    for (int64_t i = 1; i < pieces; i++) {
        if (facts[i].range.least < range.least) range.least = facts[i].range.least;
        if (facts[i].range.greatest > range.greatest) range.greatest = facts[i].range.greatest;
    }
    self->digits = lc_leading_digits(range, LC_MOST_DIGIT_BITS);
    LC_TRY(run_phase(self, COUNT));
    int64_t start = 0;
    for (int digit = 0; digit < self->digits.buckets; digit++) {
        for (int64_t i = 0; i < pieces; i++) {
            const int64_t size = facts[i].places[digit];
            facts[i].places[digit] = start;
            start += size;
        }
        self->starts[digit + 1] = start;
    }
    return run_phase(self, SCATTER);
}

static lc_ranks bucket_of(const spread *self, int64_t digit) {
    return (lc_ranks){self->starts[digit], self->starts[digit + 1]};
}

static bool needs_all_threads(const spread *self, lc_ranks bucket) {
    const int64_t share = self->owner->job->count / self->owner->threads / 2;
    const int64_t most = lc_max(share, 8 * (int64_t)LEAST_PIECE);
    return self->digits.shift > 0 && bucket.end - bucket.begin > most;
}

static void sort_buckets(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const spread *self = work;
    const lc_item_loops *loops = self->owner->loops;
    for (int64_t digit = begin; digit < end; digit++) {
        const lc_ranks bucket = bucket_of(self, digit);
        if (!lc_ranks_meet(bucket, self->wanted) || needs_all_threads(self, bucket)) continue;
        const int64_t count = bucket.end - bucket.begin;
        char *items = self->spare + bucket.begin * loops->size;
        char *other = self->items + bucket.begin * loops->size;
        if (self->digits.shift > 0) {
            loops->sort(items, other, count, lc_ranks_within(self->wanted, bucket));
        }
        if (!self->ends_in_spare) memcpy(other, items, (size_t)(count * loops->size));
    }
}

static lc_status sort_together(spread *self) {
    self->piece = lc_max(lc_ceil_div(self->count, self->owner->threads), LEAST_PIECE);
    LC_TRY(distribute(self));
    lc_parallel_for(self->digits.buckets, 2, lc_threads(), sort_buckets, self);
    for (int digit = 0; digit < self->digits.buckets; digit++) {
        const lc_ranks bucket = bucket_of(self, digit);
        if (!lc_ranks_meet(bucket, self->wanted) || !needs_all_threads(self, bucket)) continue;
        const int64_t offset = bucket.begin * self->owner->loops->size;
        LC_TRY(sort_together(&(spread){.owner = self->owner,
                                       .items = self->spare + offset,
                                       .spare = self->items + offset,
                                       .count = bucket.end - bucket.begin,
                                       .wanted = lc_ranks_within(self->wanted, bucket),
                                       .ends_in_spare = !self->ends_in_spare}));
    }
    return LC_OK;
}

static void encode_part(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const sorter *self = work;
    if (self->loops->encode(self->job, self->row, (lc_ranks){begin, end}, self->room)) {
        *self->loses_bits = true;
    }
}

static void decode_part(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const sorter *self = work;
    const lc_ranks part = {self->job->first + begin, self->job->first + end};
    self->loops->decode(self->job, self->row, part, self->room + row_bytes(self));
}

static lc_status share_row(const sorter *self) {
    const lc_sort_job *job = self->job;
    const int64_t grain = lc_coarse_grain(job->length, LEAST_PIECE);
    *self->loses_bits = false;
    lc_parallel_for(job->length, grain, lc_threads(), encode_part, self);
    LC_TRY(sort_together(&(spread){.owner = self,
                                   .items = self->room,
                                   .spare = self->room + row_bytes(self),
                                   .count = job->length,
                                   .wanted = wanted_of(job),
                                   .ends_in_spare = true}));
    lc_parallel_for(job->count, grain, lc_threads(), decode_part, self);
    LC_TRY(lc_check_interrupt());
    if (*self->loses_bits) restore_bits(job, self->row);
    return LC_OK;
}

static const lc_item_loops *loops_for(const lc_sort_job *job) {
    const lc_sort_table *table = lc_sort_loops();
    if (job->positions) {
        return job->size <= 4 && job->length <= UINT32_MAX ? &table->pair32 : &table->pair64;
    }
    return job->size <= 2 ? &table->key16 : job->size == 4 ? &table->key32 : &table->key64;
}

lc_status lc_cpu_sort(lc_context *context, const void *work) {
    const lc_sort_job *job = work;
    const int threads = lc_threads();
    atomic_bool loses_bits = false;
    sorter self = {job, loops_for(job), .threads = threads, .loses_bits = &loses_bits};
    const int64_t grain = lc_ceil_div(LEAST_PIECE / 4, job->length);
    if (self.loops->sort_rows && job->length <= LC_LONGEST_SHORT_ROW &&
        job->rows >= ROWS_TOGETHER) {
        lc_parallel_for(job->rows, lc_round_up(grain, ROWS_TOGETHER), threads, sort_short_rows,
                        &self);
        return LC_OK;
    }
    const bool shares_rows = threads == 1 || job->rows >= 2 * (int64_t)threads ||
                             job->length < 2 * (int64_t)LEAST_PIECE * job->rows;
    const int workers = shares_rows ? (int)lc_min(threads, lc_ceil_div(job->rows, grain)) : 1;
    LC_SCOPED_BUFFER *room = NULL;
    LC_SCOPED_BUFFER *facts = NULL;
    LC_TRY(lc_context_workspace(context, LC_CPU, worker_bytes(&self) * workers, &room));
    self.room = room->data;
    if (shares_rows) {
        lc_parallel_for(job->rows, grain, workers, sort_whole_rows, &self);
        return LC_OK;
    }
    LC_TRY(lc_context_workspace(context, LC_CPU, threads * (int64_t)sizeof(piece_facts), &facts));
    self.facts = (piece_facts *)facts->data;
    for (self.row = 0; self.row < job->rows; self.row++) LC_TRY(share_row(&self));
    return LC_OK;
}
