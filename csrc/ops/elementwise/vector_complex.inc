// Loops for a complex type T that leave out what only the wider one needs.

// The squares of floats neither overflow nor vanish in a double, so they need no scaling.
static inline bool NAMED(sizes)(PART_TYPE *out, const T *xs, int64_t count) {
    if (BY_WIDTH(false, true)) return false;
    LC_INDEPENDENT for (int64_t i = 0; i < count; i++) {
        const PART_TYPE size = (PART_TYPE)sqrt(lc_squared_size(LC_WIDENED(xs[i])));
        const bool is_infinite = (fabs(xs[i].re) == INFINITY) | (fabs(xs[i].im) == INFINITY);
        out[i] = is_infinite ? INFINITY : size;
    }
    return true;
}

LC_INLINE bool NAMED(shortcut)(lc_map_op op, void *out, const void *xs, const void *ys,
                               int64_t count) {
    (void)ys;
    return op == LC_MAP_ABS && NAMED(sizes)(out, xs, count);
}
