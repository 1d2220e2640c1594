// Loops for a real type T that spare it the library's slow ways. `count` is of whole vectors for
// the rows that the library serves.

typedef UNSIGNED_OF(sizeof(T)) NAMED(word);

// Where exp's result is too small to be normal, the library goes over to scalar code, twenty times
// slower; Gaussians and softmax are full of such. Those are made from a larger power instead, whose
// product with `scale`, rounded to a whole number, is their bits. It selects with masks, or GCC
// would call the library once for each branch. It does nothing, and gives false, if there are none.
static bool NAMED(tiny_exponentials)(T *out, const T *xs, int64_t count) {
    typedef NAMED(word) word;
    typedef union {
        T value;
        word bits;
    } either;
    const T least_normal = BY_WIDTH(-87.3366F, -708.3965);
    const T least = BY_WIDTH(-105.0F, -746.0);
    const T shift = BY_WIDTH(32.0F, 256.0);
    const T scale = BY_WIDTH(0x1.c8465p102F, 0x1.9755956ad4e9cp704); // 2^149 / e^32, 2^1074 / e^256
    const T whole = BY_WIDTH(0x1p23F, 0x1p52);
    word has_tiny = 0;
    for (int64_t i = 0; i < count; i++) has_tiny |= xs[i] < least_normal;
    if (!has_tiny) {
        return false;
    }
    LC_INDEPENDENT for (int64_t i = 0; i < count; i++) {
        const word is_tiny = -(word)(xs[i] < least_normal);
        const word is_zero = -(word)(xs[i] < least);
        const either kept = {.bits = (either){xs[i]}.bits & ~is_zero};
        const either added = {.bits = (either){shift}.bits & is_tiny};
        const either power = {exp(kept.value + added.value)};
        const either larger = {.bits = power.bits & is_tiny & ~is_zero};
        const either rounded = {larger.value * scale + whole};
        const word tiny = rounded.bits - (either){whole}.bits;
        out[i] = (either){.bits = (power.bits & ~is_tiny) | tiny}.value;
    }
    return true;
}

// lgamma, in a loop that vectorises. Negative numbers, which are slow, are done again one by one.
static bool NAMED(log_gammas)(T *out, const T *xs, int64_t count) {
    for (int64_t start = 0; start < count; start += PIECE) {
        const int64_t length = lc_min(PIECE, count - start);
        T kept[PIECE];
        memcpy(kept, xs + start, (size_t)length * sizeof(T));
        LC_INDEPENDENT for (int64_t i = 0; i < length; i++) {
            out[start + i] = (T)lc_log_gamma_of_positive(fabs((double)kept[i]));
        }
        for (int64_t i = 0; i < length; i++) {
            if (kept[i] < 0) out[start + i] = (T)lc_log_gamma_of_negative(kept[i]);
        }
    }
    return true;
}

// pow differs from sqrt at -0 and at minus infinity.
static inline T NAMED(half_power)(T x) { return sqrt(x == -INFINITY ? INFINITY : x + 0); }

// The powers 0.5 and -1 are a square root and a quotient, wherever they lie among the others.
static bool NAMED(all_powers)(T *out, const T *xs, const T *ys, int64_t count) {
    const T half = (T)0.5;
    if (count > 0 && ys[0] == half && is_uniform(ys, sizeof(T), count)) {
        LC_SIMD for (int64_t i = 0; i < count; i++) out[i] = NAMED(half_power)(xs[i]);
        return true;
    }
    if (count > 0 && ys[0] == -1 && is_uniform(ys, sizeof(T), count)) {
        LC_SIMD for (int64_t i = 0; i < count; i++) out[i] = 1 / xs[i];
        return true;
    }
    NAMED(word) has_simple = 0;
    for (int64_t i = 0; i < count; i++) has_simple |= (ys[i] == half) | (ys[i] == -1);
    if (!has_simple) {
        NAMED(general_powers)(out, xs, ys, count);
        return true;
    }
    for (int64_t start = 0; start < count; start += PIECE) {
        const int64_t length = lc_min(PIECE, count - start);
        T powers[PIECE];
        NAMED(general_powers)(powers, xs + start, ys + start, length);
        LC_SIMD for (int64_t i = 0; i < length; i++) {
            const T x = xs[start + i];
            const T y = ys[start + i];
            const T other = y == -1 ? 1 / x : powers[i];
            out[start + i] = y == half ? NAMED(half_power)(x) : other;
        }
    }
    return true;
}

// What is left of x once y is taken from it `times` times, with one rounding.
static inline T NAMED(left_over)(T x, T y, T times) {
#ifdef __FP_FAST_FMA
    return fma(-times, y, x);
#else
    return (T)((double)x - (double)times * (double)y);
#endif
}

// fmod, which the library finds a bit at a time. Where the quotient is a whole number that T holds,
// the rounded one is at most one too large, and what either leaves over is exact. It does nothing,
// and gives false, unless all are such.
LC_INLINE bool NAMED(remainders)(bool floors, T *out, const T *xs, const T *ys, int64_t count) {
#ifndef __FP_FAST_FMA
    if (BY_WIDTH(false, true)) return false; // no wider type makes the product exact
#endif
    NAMED(word) is_hard = 0;
    for (int64_t i = 0; i < count; i++) {
        const T y = fabs(ys[i]);
        is_hard |= !(fabs(xs[i]) < y * BY_WIDTH(0x1p23F, 0x1p52)) | (y == INFINITY);
    }
    if (is_hard) return false;
    LC_SIMD for (int64_t i = 0; i < count; i++) {
        const T x = xs[i];
        const T y = ys[i];
        const T left = NAMED(left_over)(fabs(x), fabs(y), trunc(fabs(x) / fabs(y)));
        const T rest = copysign(left + (left < 0 ? fabs(y) : 0), x);
        const bool crosses = floors & (rest != 0) & ((rest < 0) ^ (y < 0));
        out[i] = crosses ? rest + y : rest;
    }
    return true;
}

LC_INLINE bool NAMED(shortcut)(lc_map_op op, void *out, const void *xs, const void *ys,
                               int64_t count) {
    switch (op) {
    case LC_MAP_EXP: return NAMED(tiny_exponentials)(out, xs, count);
    case LC_MAP_LGAMMA: return NAMED(log_gammas)(out, xs, count);
    case LC_MAP_POW: return NAMED(all_powers)(out, xs, ys, count);
    case LC_MAP_MOD: return NAMED(remainders)(true, out, xs, ys, count);
    case LC_MAP_FMOD: return NAMED(remainders)(false, out, xs, ys, count);
    default: return false;
    }
}
