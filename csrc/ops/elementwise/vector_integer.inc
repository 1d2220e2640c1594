// Loops for an integer type T whose rows in portable.h compute in 64 bits, and do not vectorise.
// They give the same values.

typedef UNSIGNED_OF(sizeof(T)) NAMED(word);

// All ones if the word's top bit is set.
static inline T NAMED(sign_mask)(T value) { return LC_SIGNED_T && value < 1 && value ? (T)-1 : 0; }

// What divides by multiplying.
typedef struct {
    NAMED(word) size;
    UNSIGNED_OF(sizeof(T) == 1 ? 2 : sizeof(T)) reciprocal; // its type's largest, over the size
    T negative;                                             // a mask
} NAMED(divisor);

// `y` is not 0. Inlined, this would lead GCC to multiply in wider lanes.
LC_OUT_OF_LINE void NAMED(prepare_divisor)(NAMED(divisor) * by, T y) {
    by->negative = NAMED(sign_mask)(y);
    by->size = (NAMED(word))((U)(y ^ by->negative) - (U)by->negative);
    by->reciprocal = (__typeof__(by->reciprocal))-1 / by->size;
}

// The estimate is at most one too small. A byte's reciprocal has the digits to need no mending.
static inline NAMED(word) NAMED(divide_sizes)(NAMED(word) x, NAMED(divisor) by) {
    typedef NAMED(word) word;
    typedef UNSIGNED_OF(2 * sizeof(T)) doubled;
    if (sizeof(T) == 1) return (word)((uint32_t)(uint16_t)(x + 1) * by.reciprocal >> 16);
    const word estimate = (word)((doubled)x * by.reciprocal >> 8 * sizeof(T));
    const word rest = (word)(x - (U)estimate * by.size);
    return (word)(estimate + (rest >= by.size));
}

// The floor of a negative quotient is the complement of that of the dividend's complement.
static inline T NAMED(divide_by)(T x, NAMED(divisor) by) {
    const T dividend = (T)((U)(x ^ by.negative) - (U)by.negative);
    const T below_zero = NAMED(sign_mask)((T)(dividend & (x ^ by.negative)));
    return (T)(NAMED(divide_sizes)((NAMED(word))(dividend ^ below_zero), by) ^ below_zero);
}

// The float has enough digits that no quotient rounds up to a whole number. The last bits of the
// biased sum are the quotient's, even where that wraps; over 0 they mean nothing.
static inline T NAMED(divide_as_reals)(T x, T y) {
    if (sizeof(T) <= 2) return (T)lc_bits_of(floorf((float)x / (float)y) + 0x1.8p23F);
    return (T)lc_bits_of_double(floor((double)x / (double)y) + 0x1.8p52);
}

LC_INLINE bool NAMED(divide)(bool gives_rest, T *out, const T *xs, const T *ys, int64_t count) {
    if (count >= WORTH_PREPARING && ys[0] != 0 && is_uniform(ys, sizeof(T), count)) {
        const T y = ys[0];
        NAMED(divisor) prepared;
        NAMED(prepare_divisor)(&prepared, y);
        const NAMED(divisor) by = prepared;
        LC_INDEPENDENT for (int64_t i = 0; i < count; i++) {
            const T quotient = NAMED(divide_by)(xs[i], by);
            const T rest = (T)((U)xs[i] - (U)quotient * (U)y);
            out[i] = (T)(gives_rest ? rest : quotient);
        }
        return true;
    }
    if (sizeof(T) > 4) return false;
    LC_SIMD for (int64_t i = 0; i < count; i++) {
        const T quotient = NAMED(divide_as_reals)(xs[i], ys[i]);
        const T rest = (T)((U)xs[i] - (U)quotient * (U)ys[i]);
        out[i] = (T)((gives_rest ? rest : quotient) & (T)(0 - (ys[i] != 0)));
    }
    return true;
}

LC_INLINE bool NAMED(shift)(bool left, T *out, const T *xs, const T *ys, int64_t count) {
    const bool is_narrow = sizeof(T) <= 2; // its lanes must widen to take a count each
    if (is_narrow && count >= WORTH_PREPARING && (U)ys[0] < 8 * sizeof(T) &&
        is_uniform(ys, sizeof(T), count)) {
        const int distance = (int)((U)ys[0] & (8 * sizeof(T) - 1));
        LC_SIMD for (int64_t i = 0; i < count; i++) {
            const NAMED(word) own = (NAMED(word))xs[i];
            out[i] = (T)(left ? own << distance : own >> distance);
        }
        return true;
    }
    LC_SIMD for (int64_t i = 0; i < count; i++) {
        const U own = (NAMED(word))xs[i];
        const U reversed = (U)NAMED(sign_mask)(ys[i]);
        const U distance = ((U)ys[i] ^ reversed) - reversed;
        const U bounded = distance & (8 * sizeof(U) - 1);
        const U shifted = left == !reversed ? own << bounded : own >> bounded;
        out[i] = (T)(distance < 8 * sizeof(T) ? shifted : 0);
    }
    return true;
}

LC_INLINE bool NAMED(shortcut)(lc_map_op op, void *out, const void *xs, const void *ys,
                               int64_t count) {
    switch (op) {
    case LC_MAP_IDIV: return NAMED(divide)(false, out, xs, ys, count);
    case LC_MAP_MOD: return NAMED(divide)(true, out, xs, ys, count);
    case LC_MAP_SHL: return NAMED(shift)(true, out, xs, ys, count);
    case LC_MAP_SHR: return NAMED(shift)(false, out, xs, ys, count);
    default: return false;
    }
}
