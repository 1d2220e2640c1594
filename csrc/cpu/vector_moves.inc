// The loops that move elements of type ELEMENT. ZIP_LOW and ZIP_HIGH, where it is narrower than a
// block's side, list the lanes that take turns from the lower and the upper halves of two vectors.

// Inlined with constant strides, it is vectorised.
static inline void NAMED(step)(ELEMENT *to, int64_t to_stride, const ELEMENT *from,
                               int64_t from_stride, int64_t count) {
    LC_INDEPENDENT for (int64_t i = 0; i < count; i++) to[i * to_stride] = from[i * from_stride];
}

static void NAMED(move)(void *target, int64_t to_stride, const void *source, int64_t from_stride,
                        int64_t count) {
    ELEMENT *to = target;
    const ELEMENT *from = source;
    if (count == 0) return;
    if (to_stride == -1) {
        to -= count - 1;
        from += (count - 1) * from_stride;
        to_stride = 1;
        from_stride = -from_stride;
    }
    if (to_stride == 1) {
        const ELEMENT first = *from;
        switch (from_stride) {
        case -1: NAMED(step)(to, 1, from, -1, count); return;
        case 0: NAMED(step)(to, 1, &first, 0, count); return;
        case 1: NAMED(step)(to, 1, from, 1, count); return;
        case 2: NAMED(step)(to, 1, from, 2, count); return;
        default: break;
        }
    }
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) {
        to[i * to_stride] = from[i * from_stride];
    }
}

static void NAMED(move_lines)(void *to, const void *from, const lc_axis *plane) {
    const lc_axis along = plane[0];
    const lc_axis across = plane[1];
    for (int64_t line = 0; line < across.extent; line++) {
        ELEMENT *target = (ELEMENT *)to + line * across.strides[LC_TO];
        const ELEMENT *source = (const ELEMENT *)from + line * across.strides[LC_FROM];
        NAMED(move)(target, along.strides[LC_TO], source, along.strides[LC_FROM], along.extent);
    }
}

static void NAMED(move_rows)(void *to, const void *from, const lc_axis *plane) {
    const int64_t size = sizeof(ELEMENT);
    copy_rows(to, plane[1].strides[LC_TO] * size, from, plane[1].strides[LC_FROM] * size,
              plane[0].extent * size, plane[1].extent);
}

// Each round of zips moves one bit of an element's row number into its column number.
static inline void NAMED(transpose_block)(ELEMENT *to, int64_t to_pitch, const ELEMENT *from,
                                          int64_t from_pitch) {
#ifdef ZIP_LOW
    enum { SIDE = LC_BLOCK_BYTES / sizeof(ELEMENT) };
    typedef ELEMENT row __attribute__((vector_size(LC_BLOCK_BYTES)));
    row rows[SIDE];
    LC_UNROLL for (int64_t i = 0; i < SIDE; i++) {
        memcpy(&rows[i], from + i * from_pitch, sizeof(row));
    }
    LC_UNROLL for (int round = 0; round < __builtin_ctz(SIDE); round++) {
        row zipped[SIDE];
        LC_UNROLL for (int64_t i = 0; i < SIDE / 2; i++) {
            zipped[2 * i] = SHUFFLE(rows[i], rows[SIDE / 2 + i], ZIP_LOW);
            zipped[2 * i + 1] = SHUFFLE(rows[i], rows[SIDE / 2 + i], ZIP_HIGH);
        }
        LC_UNROLL for (int i = 0; i < SIDE; i++) rows[i] = zipped[i];
    }
    LC_UNROLL for (int64_t i = 0; i < SIDE; i++) memcpy(to + i * to_pitch, &rows[i], sizeof(row));
#else
    (void)to_pitch;
    (void)from_pitch;
    *to = *from;
#endif
}

// The last block in each direction overlaps the one before it.
static void NAMED(transpose)(void *to, const void *from, const lc_axis *plane) {
    const int64_t side = LC_BLOCK_BYTES / sizeof(ELEMENT);
    const int64_t width = plane[0].extent;
    const int64_t height = plane[1].extent;
    const int64_t to_pitch = plane[1].strides[LC_TO];
    const int64_t from_pitch = plane[0].strides[LC_FROM];
#ifdef __AVX2__
    if (width * (int64_t)sizeof(ELEMENT) >= LC_VECTOR_BYTES) {
        transpose_in_lanes(to, from, plane, sizeof(ELEMENT));
        return;
    }
#endif
    for (int64_t down = 0; down < height; down += side) {
        const int64_t top = lc_min(down, height - side);
        ELEMENT *target = (ELEMENT *)to + top * to_pitch;
        const ELEMENT *source = (const ELEMENT *)from + top;
        for (int64_t right = 0; right < width; right += side) {
            const int64_t left = lc_min(right, width - side);
            NAMED(transpose_block)(target + left, to_pitch, source + left * from_pitch, from_pitch);
        }
    }
}

static inline void NAMED(weave_lines)(ELEMENT *restrict to, const ELEMENT *restrict from,
                                      int64_t pitch, int64_t lines, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        for (int64_t line = 0; line < lines; line++) to[i * lines + line] = from[line * pitch + i];
    }
}

static void NAMED(weave)(void *to, const void *from, const lc_axis *plane) {
    const int64_t pitch = plane[0].strides[LC_FROM];
    switch (plane[0].extent) {
    case 2: NAMED(weave_lines)(to, from, pitch, 2, plane[1].extent); break;
    case 3: NAMED(weave_lines)(to, from, pitch, 3, plane[1].extent); break;
    default: NAMED(weave_lines)(to, from, pitch, LC_MOST_WOVEN, plane[1].extent);
    }
}

static inline void NAMED(unweave_lines)(ELEMENT *restrict to, const ELEMENT *restrict from,
                                        int64_t pitch, int64_t lines, int64_t count) {
    LC_INDEPENDENT for (int64_t i = 0; i < count; i++) {
        for (int64_t line = 0; line < lines; line++) to[line * pitch + i] = from[i * lines + line];
    }
}

static void NAMED(unweave)(void *to, const void *from, const lc_axis *plane) {
    const int64_t pitch = plane[1].strides[LC_TO];
    switch (plane[1].extent) {
    case 2: NAMED(unweave_lines)(to, from, pitch, 2, plane[0].extent); break;
    case 3: NAMED(unweave_lines)(to, from, pitch, 3, plane[0].extent); break;
    default: NAMED(unweave_lines)(to, from, pitch, LC_MOST_WOVEN, plane[0].extent);
    }
}

#undef ELEMENT
#undef ZIP_LOW
#undef ZIP_HIGH
