// The loops for items of type ITEM, whose keys have type KEY.

#if HAS_NETWORK
#include "ops/sort/vector_network.inc"
#else
static bool NAMED(sort_by_network)(const ITEM *items, int64_t count, int passes) {
    (void)items;
    (void)count;
    (void)passes;
    return false;
}
#endif

// Inlined with a constant `size`, it is vectorised.
LC_INLINE bool NAMED(encode_sized)(const char *from, int size, lc_order order, lc_ranks part,
                                   ITEM *restrict items) {
    KEY lost = 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        const KEY bits = (KEY)lc_load_bits(from, i, size);
        const KEY key = (KEY)(size > 4 ? lc_wide_key(bits, order) : lc_narrow_key(bits, order));
        const KEY magnitude = bits & (KEY)(order.sign - 1);
        lost |= (bits == (KEY)order.sign) | (magnitude > (KEY)order.infinity);
        items[i] = MAKE_ITEM(key, i);
    }
    return order.sign && lost;
}

static bool NAMED(encode)(const lc_sort_job *job, int64_t row, lc_ranks part, void *items) {
    const char *from = job->from + row * job->length * job->size;
    if (job->size == 1) return NAMED(encode_sized)(from, 1, job->order, part, items);
    if (job->size != sizeof(KEY)) {
        return NAMED(encode_sized)(from, job->size, job->order, part, items);
    }
    return NAMED(encode_sized)(from, sizeof(KEY), job->order, part, items);
}

LC_INLINE void NAMED(decode_sized)(const ITEM *items, int size, lc_order order, int64_t count,
                                   char *restrict to) {
    for (int64_t i = 0; i < count; i++) {
        lc_store_bits(to, i, size, lc_element_of_key(KEY_OF(items[i]), order));
    }
}

static void NAMED(decode)(const lc_sort_job *job, int64_t row, lc_ranks part, const void *all) {
    const ITEM *items = (const ITEM *)all + part.begin;
    const int64_t start = row * job->count + part.begin - job->first;
    const int64_t count = part.end - part.begin;
    const int size = job->size;
    char *values = job->values ? job->values + start * size : NULL;
    const size_t item_size = sizeof(ITEM);
    const bool is_bare_key = item_size == sizeof(KEY);
    if (is_bare_key && size == sizeof(KEY)) {
        NAMED(decode_sized)(items, sizeof(KEY), job->order, count, values);
    } else if (is_bare_key) {
        NAMED(decode_sized)(items, 1, job->order, count, values);
    } else {
        const char *from = job->from + row * job->length * size;
        int64_t *positions = job->positions + start;
        for (int64_t i = 0; i < count; i++) positions[i] = (int64_t)POSITION_OF(items[i]) + 1;
        for (int64_t i = 0; values && i < count; i++) {
            lc_store_bits(values, i, size, lc_load_bits(from, positions[i] - 1, size));
        }
    }
}

static lc_key_range NAMED(find_range)(const void *all, int64_t count) {
    const ITEM *items = all;
    KEY least = (KEY)-1;
    KEY greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        const KEY key = KEY_OF(items[i]);
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    return (lc_key_range){least, greatest};
}

LC_INLINE uint64_t NAMED(digit)(ITEM item, lc_digits digits) {
    return (KEY)(KEY_OF(item) - (KEY)digits.least) >> digits.shift;
}

static void NAMED(count)(const void *all, int64_t count, lc_digits digits, int64_t *counts) {
    const ITEM *items = all;
    memset(counts, 0, (size_t)digits.buckets * sizeof *counts);
    for (int64_t i = 0; i < count; i++) counts[NAMED(digit)(items[i], digits)]++;
}

static void NAMED(scatter)(const void *all, int64_t count, lc_digits digits, int64_t *places,
                           void *to) {
    const ITEM *items = all;
    for (int64_t i = 0; i < count; i++) {
        const ITEM item = items[i];
        ((ITEM *)to)[places[NAMED(digit)(item, digits)]++] = item;
    }
}

// The two may be the same.
static void NAMED(insert)(const ITEM *from, ITEM *to, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const ITEM item = from[i];
        int64_t place = i;
        for (; place > 0 && KEY_OF(to[place - 1]) > KEY_OF(item); place--) {
            to[place] = to[place - 1];
        }
        to[place] = item;
    }
}

// The lowest digit first. It has no branch to mispredict, but each pass goes over all the items.
static void NAMED(sort_upwards)(ITEM *items, ITEM *spare, int count, lc_key_range range,
                                int passes) {
    const int bits = (int)lc_ceil_div(lc_spread_bits(range), passes);
    const unsigned mask = (1U << bits) - 1;
    ITEM *from = items;
    ITEM *to = spare;
    for (int pass = 0; pass < passes; pass++) {
        const lc_digits digits = {range.least, .shift = pass * bits};
        uint32_t places[LC_MOST_BUCKETS];
        memset(places, 0, (mask + 1) * sizeof *places);
        for (int i = 0; i < count; i++) places[NAMED(digit)(from[i], digits) & mask]++;
        for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
            const uint32_t size = places[digit];
            places[digit] = start;
            start += size;
        }
        for (int i = 0; i < count; i++) {
            const ITEM item = from[i];
            to[places[NAMED(digit)(item, digits) & mask]++] = item;
        }
        ITEM *const emptied = from;
        from = to;
        to = emptied;
    }
    if (from != items) memcpy(items, from, (size_t)count * sizeof *items);
}

static void NAMED(sort)(void *all, void *room, int64_t count, lc_ranks wanted);

// The highest digit first. Small buckets are then sorted by one insertion over them all.
static void NAMED(sort_downwards)(ITEM *items, ITEM *spare, int64_t count, lc_digits digits,
                                  lc_ranks wanted) {
    int64_t ends[digits.buckets];
    NAMED(count)(items, count, digits, ends);
    for (int64_t digit = 0, start = 0; digit < digits.buckets; digit++) {
        const int64_t size = ends[digit];
        ends[digit] = start;
        start += size;
    }
    NAMED(scatter)(items, count, digits, ends, spare);
    lc_ranks unsorted = {0, 0};
    for (int digit = 0; digit < digits.buckets && unsorted.end < wanted.end; digit++) {
        const lc_ranks bucket = {unsorted.end, ends[digit]};
        const int64_t size = bucket.end - bucket.begin;
        unsorted.end = bucket.end;
        if (bucket.end <= wanted.begin) {
            unsorted.begin = bucket.end;
        } else if (size > FEW && digits.shift > 0) {
            const int64_t begin = unsorted.begin;
            NAMED(insert)(spare + begin, items + begin, bucket.begin - begin);
            NAMED(sort)
            (spare + bucket.begin, items + bucket.begin, size, lc_ranks_within(wanted, bucket));
            memcpy(items + bucket.begin, spare + bucket.begin, (size_t)size * sizeof *items);
            unsorted.begin = bucket.end;
        }
    }
    NAMED(insert)(spare + unsorted.begin, items + unsorted.begin, unsorted.end - unsorted.begin);
}

static void NAMED(sort)(void *all, void *room, int64_t count, lc_ranks wanted) {
    enum { CACHED_BYTES = 1 << 20, MOST_PASSES = 3 };
    if (count <= FEW) {
        if (!NAMED(sort_by_network)(all, count, MOST_PASSES)) NAMED(insert)(all, all, count);
        return;
    }
    const lc_key_range range = NAMED(find_range)(all, count);
    if (range.least == range.greatest) return;
    const int bits = (int)lc_min(lc_bits_to_cover(count), LC_MOST_DIGIT_BITS);
    const int passes = (int)lc_ceil_div(lc_spread_bits(range), bits);
    if (NAMED(sort_by_network)(all, count, passes)) return;
    const bool is_all_wanted = wanted.begin <= 0 && wanted.end >= count;
    if (is_all_wanted && passes <= MOST_PASSES && count <= CACHED_BYTES / (int64_t)sizeof(ITEM)) {
        NAMED(sort_upwards)(all, room, (int)count, range, passes);
    } else {
        NAMED(sort_downwards)(all, room, count, lc_leading_digits(range, bits), wanted);
    }
}

#undef KIND
#undef ITEM
#undef KEY
