// A bitonic network for bare keys of type KEY, whose equals cannot be told apart. Ranks run down
// each lane in turn, so all but the few widest steps compare whole vectors and shuffle nothing.

#define VECTOR NAMED(vector)
#define LANES ((int)(LC_VECTOR_BYTES / sizeof(KEY)))
typedef KEY VECTOR __attribute__((vector_size(LC_VECTOR_BYTES)));

// Leaves the lesser of each lane in `low`.
LC_INLINE void NAMED(order)(VECTOR *low, VECTOR *high) {
    const VECTOR a = *low;
    const VECTOR b = *high;
    VECTOR least;
    VECTOR greatest;
    LC_SIMD for (int lane = 0; lane < LANES; lane++) {
        least[lane] = a[lane] < b[lane] ? a[lane] : b[lane];
        greatest[lane] = a[lane] < b[lane] ? b[lane] : a[lane];
    }
    *low = least;
    *high = greatest;
}

// Lane i of the result is lane `i ^ flipped` of `a`, or of `b` if i has the bit `of_b`.
LC_INLINE VECTOR NAMED(mix)(VECTOR a, VECTOR b, int flipped, int of_b) {
    VECTOR sources;
    LC_UNROLLED for (int lane = 0; lane < LANES; lane++) {
        sources[lane] = (KEY)((lane ^ flipped) + (lane & of_b ? LANES : 0));
    }
#ifdef __clang__
    VECTOR mixed;
    LC_UNROLLED for (int lane = 0; lane < LANES; lane++) {
        mixed[lane] = (sources[lane] < LANES ? a : b)[sources[lane] % LANES];
    }
    return mixed;
#else
    return __builtin_shuffle(a, b, sources);
#endif
}

// The steps of a merge from `gap` vectors apart down to 1, two at a time where it can.
static void NAMED(close_gaps)(VECTOR *rows, int64_t height, int64_t gap) {
    for (; gap >= 2; gap /= 4) {
        const int64_t half = gap / 2;
        for (int64_t i = 0; i < height; i = (i + 1 + 3 * half) & ~(3 * half)) {
            VECTOR four[] = {rows[i], rows[i + half], rows[i + gap], rows[i + gap + half]};
            NAMED(order)(&four[0], &four[2]);
            NAMED(order)(&four[1], &four[3]);
            NAMED(order)(&four[0], &four[1]);
            NAMED(order)(&four[2], &four[3]);
            LC_UNROLLED for (int j = 0; j < 4; j++) rows[i + j * half] = four[j];
        }
    }
    for (int64_t i = 0; gap == 1 && i < height; i += 2) NAMED(order)(&rows[i], &rows[i + 1]);
}

static void NAMED(sort_each_lane)(VECTOR *rows, int64_t height) {
    for (int64_t half = 1; half < height; half *= 2) {
        for (int64_t i = 0; i < height; i = (i + 1 + half) & ~half) {
            NAMED(order)(&rows[i], &rows[i ^ (2 * half - 1)]);
        }
        NAMED(close_gaps)(rows, height, half / 2);
    }
}

// With a row in each lane, there is nothing to merge.
static void NAMED(sort_rows)(void *all, int64_t count, int64_t length) {
    VECTOR ranks[LC_LONGEST_SHORT_ROW];
    const int64_t height = (int64_t)1 << lc_bits_to_cover(length);
    for (int64_t first = 0; first < count; first += LANES) {
        KEY *keys = (KEY *)all + first * length;
        const int64_t lanes = lc_min(LANES, count - first);
        for (int64_t i = 0; i < height; i++) ranks[i] = ~(VECTOR){0};
        for (int64_t i = 0; i < length; i++) {
            for (int64_t lane = 0; lane < lanes; lane++) ranks[i][lane] = keys[lane * length + i];
        }
        NAMED(sort_each_lane)(ranks, height);
        for (int64_t i = 0; i < length; i++) {
            for (int64_t lane = 0; lane < lanes; lane++) keys[lane * length + i] = ranks[i][lane];
        }
    }
}

// The steps of a merge from `gap` lanes apart down to 1.
LC_INLINE VECTOR NAMED(close_lane_gaps)(VECTOR row, int gap) {
    LC_UNROLLED for (int power = __builtin_ctz(LANES) - 1; power >= 0; power--) {
        if (1 << power > gap) continue;
        VECTOR other = NAMED(mix)(row, row, 1 << power, 0);
        NAMED(order)(&row, &other);
        row = NAMED(mix)(row, other, 0, 1 << power);
    }
    return row;
}

// Merges sorted runs of `half` lanes in pairs.
LC_INLINE void NAMED(merge_lanes)(VECTOR *rows, int64_t height, int half) {
    const int mirror = 2 * half - 1;
    for (int64_t top = 0, bottom = height - 1; top < bottom; top++, bottom--) {
        VECTOR low = rows[top];
        VECTOR high = NAMED(mix)(rows[bottom], rows[bottom], mirror, 0);
        NAMED(order)(&low, &high);
        const VECTOR mirrored = NAMED(mix)(high, low, 0, half);
        rows[top] = NAMED(close_lane_gaps)(NAMED(mix)(low, high, 0, half), half / 2);
        rows[bottom] = NAMED(close_lane_gaps)(NAMED(mix)(mirrored, mirrored, mirror, 0), half / 2);
    }
    NAMED(close_gaps)(rows, height, height / 2);
}

// Of the vectors that hold `count` keys and their padding.
static int64_t NAMED(network_height)(int64_t count) {
    return lc_max(((int64_t)1 << lc_bits_to_cover(count)) / LANES, 2);
}

// It has a frame of its own, since its caller is recursive.
static __attribute__((noinline)) void NAMED(run_network)(KEY *keys, int64_t count) {
    VECTOR rows[NETWORK_BYTES / LC_VECTOR_BYTES];
    const int64_t height = NAMED(network_height)(count);
    for (int64_t i = count / LANES; i < height; i++) rows[i] = ~(VECTOR){0};
    memcpy(rows, keys, (size_t)count * sizeof(KEY));
    NAMED(sort_each_lane)(rows, height);
    LC_UNROLLED for (int power = 0; power < __builtin_ctz(LANES); power++) {
        NAMED(merge_lanes)(rows, height, 1 << power);
    }
    for (int lane = 0; lane < LANES; lane++) {
        const int64_t length = lc_min(height, count - lane * height);
        for (int64_t i = 0; i < length; i++) keys[lane * height + i] = rows[i][lane];
    }
}

// Sorts the keys if that is quicker than so many passes by digits. Gives whether it has.
static bool NAMED(sort_by_network)(KEY *keys, int64_t count, int passes) {
    enum { STEPS_IN_A_PASS = 6 }; // steps of a vector that take as long as one key's pass
    if (count < LEAST_FOR_NETWORK || count > NETWORK_BYTES / (int64_t)sizeof(KEY)) return false;
    const int64_t levels = lc_bits_to_cover(count);
    const int64_t steps = NAMED(network_height)(count) * levels * (levels + 1) / 2;
    if (steps >= count * passes * STEPS_IN_A_PASS) return false;
    NAMED(run_network)(keys, count);
    return true;
}

#undef VECTOR
#undef LANES
