// The loops of choice.h for keys of type K, of floats if IS_FLOAT.
#define OWN(name) LC_PASTE(LC_PASTE(name##_, K), LC_PASTE(_, IS_FLOAT))
#define GREATEST_KEY ((K)(UINT64_MAX >> (65 - 8 * sizeof(K))))
#define LEAST_KEY ((K)~GREATEST_KEY)

// The rule in the keys' own width. As a local, no store to a key can alias it.
typedef struct {
    K mask, flip, offset, enough, low_zero;
} OWN(rule);

LC_INLINE OWN(rule) OWN(narrowed)(const lc_key_rule *rule) {
    return (OWN(rule)){(K)rule->mask, (K)rule->flip, (K)rule->offset, (K)rule->enough,
                       (K)rule->low_zero};
}

// Flips a negative float's magnitude, after which its bits are in the order of integers.
LC_INLINE K OWN(in_order)(K bits) {
    return (K)(bits ^ (bits >> (8 * sizeof(K) - 1) & GREATEST_KEY));
}

LC_INLINE K OWN(key)(OWN(rule) rule, K bits) {
    if (!IS_FLOAT) return (K)((bits & rule.mask) ^ rule.flip);
    return (K)((uint64_t)(OWN(in_order)(bits) ^ rule.flip) - (uint64_t)rule.offset);
}

// The least key that ties with this one, as all NaNs do, and both zeros.
LC_INLINE K OWN(rank)(OWN(rule) rule, K key) {
    if (!IS_FLOAT) return key;
    const K capped = (K)(key > rule.enough ? rule.enough : key);
    return (K)(capped == (K)(rule.low_zero + 1) ? rule.low_zero : capped);
}

LC_INLINE K OWN(greater)(K a, K b) { return (K)(a > b ? a : b); }

LC_INLINE K OWN(greatest)(OWN(rule) rule, const K *x, int64_t count) {
    // A choice of 64 bits takes several cycles, so many go on at once.
    enum { LINE = LC_CACHE_LINE / sizeof(K), CHAINS = 2 * LINE, AHEAD = 32 * LINE };
    K best = LEAST_KEY;
    int64_t at = 0;
    if (count >= 4 * (int64_t)CHAINS) {
        K chains[CHAINS];
        for (int i = 0; i < CHAINS; i++) chains[i] = LEAST_KEY;
        for (; at + CHAINS <= count; at += CHAINS) {
            __builtin_prefetch(x + at + AHEAD);
            __builtin_prefetch(x + at + AHEAD + LINE);
            LC_SIMD for (int i = 0; i < CHAINS; i++) {
                chains[i] = OWN(greater)(chains[i], OWN(key)(rule, x[at + i]));
            }
        }
#pragma GCC unroll 1 // or it is unrolled before it can be vectorised
        for (int i = 0; i < CHAINS; i++) best = OWN(greater)(best, chains[i]);
    }
#pragma GCC unroll 1
    for (; at < count; at++) best = OWN(greater)(best, OWN(key)(rule, x[at]));
    return best;
}

// Where the first key is that reaches `rank`, as one of them does.
LC_INLINE int64_t OWN(first_to_reach)(OWN(rule) rule, const K *x, int64_t count, K rank) {
    enum { GROUP = sizeof(K) == 1 ? 32 : 16 };
    int64_t at = 0;
    while (at + GROUP < count && OWN(greatest)(rule, x + at, GROUP) < rank) at += GROUP;
    while (at + 1 < count && OWN(key)(rule, x[at]) < rank) at++;
    return at;
}

static void OWN(start)(lc_choices best, int64_t count, int64_t position) {
    K *keys = best.keys;
    for (int64_t i = 0; i < count; i++) keys[i] = LEAST_KEY;
    for (int64_t i = 0; best.positions && i < count; i++) best.positions[i] = position;
}

// A row is read once, in pieces, and then the best piece again for a position. Integers' first is
// short, since it often settles the row.
static bool OWN(along)(const lc_key_rule *wide, lc_choices best, const lc_term_block *terms) {
    enum { PIECE = 4096 / sizeof(K), FIRST_PIECE = IS_FLOAT ? PIECE : 64 / sizeof(K) };
    const OWN(rule) rule = OWN(narrowed)(wide);
    const lc_term_block block = *terms;
    K *keys = best.keys;
    bool are_settled = true;
    for (int64_t row = 0; row < block.rows; row++) {
        const K *x = (const K *)block.data + row * block.row_stride;
        K chosen = keys[row];
        int64_t best_piece = -1;
        int64_t length = FIRST_PIECE;
        for (int64_t at = 0; at < block.columns && chosen < rule.enough;) {
            const K key = OWN(greatest)(rule, x + at, lc_min(length, block.columns - at));
            const K rank = (K)(best.positions ? OWN(rank)(rule, key) : key);
            best_piece = rank > chosen ? at : best_piece;
            chosen = OWN(greater)(chosen, rank);
            at += length;
            length = PIECE;
        }
        keys[row] = chosen;
        are_settled &= chosen >= rule.enough;
        if (!best.positions || best_piece < 0) continue;
        const int64_t rest = block.columns - best_piece;
        best.positions[row] =
            block.position + best_piece + OWN(first_to_reach)(rule, x + best_piece, rest, chosen);
    }
    return are_settled;
}

LC_INLINE void OWN(keys_across)(OWN(rule) rule, K *keys, lc_term_block block) {
    for (int64_t row = 0; row < block.rows; row += 2) { // an odd one out is read twice
        const K *x = (const K *)block.data + row * block.row_stride;
        const K *next = row + 1 < block.rows ? x + block.row_stride : x;
        LC_SIMD for (int64_t i = 0; i < block.columns; i++) {
            const K better = OWN(greater)(OWN(key)(rule, x[i]), OWN(key)(rule, next[i]));
            keys[i] = OWN(greater)(keys[i], better);
        }
    }
}

// Rows are counted in the keys' width, so that the lanes are as many, and widened at the end.
LC_INLINE void OWN(positions_across)(OWN(rule) rule, lc_choices best, lc_term_block block) {
    K *keys = best.keys;
    K best_rows[LC_CHUNK]; // from 1
    for (int64_t i = 0; i < block.columns; i++) best_rows[i] = 0;
    for (int64_t row = 0; row < block.rows; row++) {
        const K *x = (const K *)block.data + row * block.row_stride;
        const K number = (K)(row + 1);
        LC_SIMD for (int64_t i = 0; i < block.columns; i++) {
            const K rank = OWN(rank)(rule, OWN(key)(rule, x[i]));
            const K so_far = keys[i];
            const K earlier = best_rows[i];
            best_rows[i] = (K)(rank > so_far ? number : earlier);
            keys[i] = OWN(greater)(so_far, rank);
        }
    }
    LC_SIMD for (int64_t i = 0; i < block.columns; i++) {
        const int64_t so_far = best.positions[i];
        best.positions[i] = best_rows[i] ? block.position - 1 + best_rows[i] : so_far;
    }
}

static bool OWN(across)(const lc_key_rule *wide, lc_choices best, const lc_term_block *block) {
    const OWN(rule) rule = OWN(narrowed)(wide);
    const K *keys = best.keys;
    if (best.positions) {
        OWN(positions_across)(rule, best, *block);
    } else {
        OWN(keys_across)(rule, best.keys, *block);
    }
    if (block->rows < LC_MOST_ROWS_ACROSS) return false; // looking would cost as much as they did
    int64_t settled = 0;
    while (settled < block->columns && keys[settled] >= rule.enough) settled++;
    return settled == block->columns;
}

static void OWN(join)(lc_choices best, lc_choices later, int64_t count) {
    K *keys = best.keys;
    const K *later_keys = later.keys;
    for (int64_t i = 0; best.positions && i < count; i++) {
        if (later_keys[i] > keys[i]) best.positions[i] = later.positions[i];
    }
    for (int64_t i = 0; i < count; i++) keys[i] = OWN(greater)(keys[i], later_keys[i]);
}

static void OWN(finish)(const lc_key_rule *wide, void *chosen, int64_t count) {
    const OWN(rule) rule = OWN(narrowed)(wide);
    K *keys = chosen;
    for (int64_t i = 0; i < count; i++) {
        const K key = keys[i];
        if (!IS_FLOAT) {
            keys[i] = (K)(key ^ rule.flip);
            continue;
        }
        const K bits = OWN(in_order)((K)((K)((uint64_t)key + (uint64_t)rule.offset) ^ rule.flip));
        const K quiet_nan = (K)(GREATEST_KEY ^ (rule.offset >> 1)); // whichever NaN was met first
        keys[i] = (K)(key >= rule.enough ? quiet_nan : bits);
    }
}

static const lc_choice_loops OWN(choices) = {OWN(start), OWN(along), OWN(across), OWN(join),
                                             OWN(finish)};

#undef K
#undef OWN
#undef GREATEST_KEY
#undef LEAST_KEY
