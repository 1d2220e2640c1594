// cpu.c's loops for the running total NAME.
#define OWN(part) LC_PASTE(LC_PASTE(lc_, NAME), part)
#define TOTAL OWN(_total)
#define TERM __typeof__(OWN(_value)(OWN(_none)()))
#define WITH(total, term) OWN(_join)(total, OWN(_of)(term))

static void LC_PASTE(clear_, NAME)(void *totals, int64_t width) {
    for (int64_t i = 0; i < width; i++) ((TOTAL *)totals)[i] = OWN(_none)();
}

// Inlined with a constant width, it keeps the totals in registers. `values` may be NULL.
LC_INLINE void LC_PASTE(run_narrow_, NAME)(TOTAL *totals, const TERM *terms, TERM *values,
                                           int64_t rows, int64_t width) {
    TOTAL running[NARROW_BAND];
    LC_UNROLLED for (int64_t i = 0; i < width; i++) running[i] = totals[i];
    for (int64_t row = 0; row < rows; row++) {
        LC_UNROLLED for (int64_t i = 0; i < width; i++) {
            running[i] = WITH(running[i], terms[row * width + i]);
            if (values) values[row * width + i] = OWN(_value)(running[i]);
        }
    }
    LC_UNROLLED for (int64_t i = 0; i < width; i++) totals[i] = running[i];
}

// Gives whether the band is narrow enough for that.
LC_INLINE bool LC_PASTE(run_if_narrow_, NAME)(TOTAL *totals, const TERM *terms, TERM *values,
                                              int64_t rows, int64_t width) {
    switch (width) {
    case 1: LC_PASTE(run_narrow_, NAME)(totals, terms, values, rows, 1); return true;
    case 2: LC_PASTE(run_narrow_, NAME)(totals, terms, values, rows, 2); return true;
    case 3: LC_PASTE(run_narrow_, NAME)(totals, terms, values, rows, 3); return true;
    case 4: LC_PASTE(run_narrow_, NAME)(totals, terms, values, rows, 4); return true;
    default: return false;
    }
}

static void LC_PASTE(fold_, NAME)(void *totals, const void *terms, int64_t rows, int64_t width) {
    TOTAL *total = totals;
    const TERM *term = terms;
    if (width == 1) { // several totals, since one would wait for each of its own steps
        enum { LANES = 8 };
        TOTAL lanes[LANES];
        LC_PASTE(clear_, NAME)(lanes, LANES);
        for (; rows >= LANES; rows -= LANES, term += LANES) {
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++) lanes[i] = WITH(lanes[i], term[i]);
        }
        for (int i = 0; i < LANES; i++) *total = OWN(_join)(*total, lanes[i]);
    }
    if (LC_PASTE(run_if_narrow_, NAME)(total, term, NULL, rows, width)) return;
    for (int64_t row = 0; row < rows; row++, term += width) {
        for (int64_t i = 0; i < width; i++) total[i] = WITH(total[i], term[i]);
    }
}

static void LC_PASTE(scan_, NAME)(void *totals, const void *terms, void *values, int64_t rows,
                                  int64_t width) {
    TOTAL *total = totals;
    const TERM *term = terms;
    TERM *value = values;
    if (LC_PASTE(run_if_narrow_, NAME)(total, term, value, rows, width)) return;
    for (int64_t row = 0; row < rows; row++, term += width, value += width) {
#pragma omp simd
        for (int64_t i = 0; i < width; i++) {
            total[i] = WITH(total[i], term[i]);
            value[i] = OWN(_value)(total[i]);
        }
    }
}

static void LC_PASTE(carry_, NAME)(void *totals, int64_t rows, int64_t width) {
    for (int64_t i = 0; i < width; i++) {
        TOTAL above = OWN(_none)();
        for (int64_t row = 0; row < rows; row++) {
            TOTAL *place = (TOTAL *)totals + row * width + i;
            const TOTAL own = *place;
            *place = above;
            above = OWN(_join)(above, own);
        }
    }
}

#undef NAME
#undef OWN
#undef TOTAL
#undef TERM
#undef WITH
