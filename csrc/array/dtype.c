#include "array/dtype.h"

#define TRAITS(NAME, name, type, kind, digits, exponent, working, accumulator, part, bits) \
    {#name,        sizeof(type),     LC_##kind, digits,   exponent, \
     LC_##working, LC_##accumulator, LC_##part, LC_##bits},
const lc_dtype_traits lc_dtypes[LC_DTYPE_COUNT] = {LC_DTYPES(TRAITS)};

// A kind can stand for those of a lower rank, given digits enough.
static int rank(lc_dtype dtype) {
    static const int ranks[] = {
        [LC_BOOLEAN] = 0, [LC_UNSIGNED] = 1, [LC_SIGNED] = 2, [LC_FLOAT] = 3, [LC_COMPLEX] = 4};
    return ranks[lc_dtype_kind(dtype)];
}

// Whether `wide` has every value of `narrow`.
static bool holds(lc_dtype wide, lc_dtype narrow) {
    return rank(wide) >= rank(narrow) && lc_dtypes[wide].digits >= lc_dtypes[narrow].digits &&
           lc_dtypes[wide].exponent >= lc_dtypes[narrow].exponent;
}

static bool is_simpler(lc_dtype a, lc_dtype b) {
    return rank(a) != rank(b) ? rank(a) < rank(b) : lc_dtype_size(a) < lc_dtype_size(b);
}

// Whether `wide` holds every dtype of a set.
static bool holds_all(lc_dtype wide, lc_dtype_set dtypes) {
    for (; dtypes; dtypes &= dtypes - 1) {
        if (!holds(wide, (lc_dtype)__builtin_ctz(dtypes))) return false;
    }
    return true;
}

// The simplest dtype that holds them all, or else the widest inexact one of their kind.
lc_dtype lc_promote_several(lc_dtype_set dtypes) {
    lc_dtype best = LC_FLOAT64;
    for (lc_dtype_set rest = dtypes; rest; rest &= rest - 1) {
        const lc_dtype member = (lc_dtype)__builtin_ctz(rest);
        if (holds_all(member, dtypes)) return member;
        if (lc_is_complex(member)) best = LC_COMPLEX128;
    }
    for (lc_dtype each = 0; each < LC_DTYPE_COUNT; each++) {
        if (is_simpler(each, best) && holds_all(each, dtypes)) best = each;
    }
    return best;
}

lc_status lc_check_conversion(lc_dtype from, lc_dtype to) {
    if (!lc_is_complex(from) || lc_is_complex(to) || to == LC_BOOL) return LC_OK;
    return LC_FAIL(LC_INVALID,
                   "cannot convert a complex value to %s: its imaginary part would be lost (take "
                   ".real, .imag or cu.abs)",
                   lc_dtype_name(to));
}
