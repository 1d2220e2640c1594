// Part of vector.c: transposes a block in each 16-byte lane of a vector at once, so that the target
// is written in whole vectors.
#pragma once

#include "cpu/chunk.h"
#include "cpu/prefetch.h"

#ifdef __AVX2__
#include <immintrin.h>
#include <string.h>

#if LC_VECTOR_BYTES == 64
typedef __m512i lanes;
#define ON_LANES(name) _mm512_##name
#else
typedef __m256i lanes;
#define ON_LANES(name) _mm256_##name
#endif

LC_INLINE __m128i load_lane(const char *from) { return _mm_loadu_si128((const __m128i *)from); }

LC_INLINE lanes load_lanes(const char *from, int64_t pitch) {
    const __m256i low = _mm256_set_m128i(load_lane(from + pitch), load_lane(from));
#if LC_VECTOR_BYTES == 64
    const lanes three =
        _mm512_inserti32x4(_mm512_castsi256_si512(low), load_lane(from + 2 * pitch), 2);
    return _mm512_inserti32x4(three, load_lane(from + 3 * pitch), 3);
#else
    return low;
#endif
}

// Within each lane, elements of `size` bytes take turns: the lower halves', then the upper ones'.
LC_INLINE void zip_lanes(lanes *zipped, lanes a, lanes b, int64_t size) {
#define ZIP(bits) \
    zipped[0] = ON_LANES(unpacklo_epi##bits)(a, b); \
    zipped[1] = ON_LANES(unpackhi_epi##bits)(a, b)
    switch (size) {
    case 1: ZIP(8); break;
    case 2: ZIP(16); break;
    case 4: ZIP(32); break;
    default: ZIP(64);
    }
#undef ZIP
}

// The pitches are in bytes.
LC_INLINE void transpose_lanes(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                               int64_t size) {
    const int64_t side = LC_BLOCK_BYTES / size;
    lanes rows[LC_BLOCK_BYTES];
    LC_UNROLL for (int64_t i = 0; i < side; i++) {
        rows[i] = load_lanes(from + i * from_pitch, side * from_pitch);
    }
    LC_UNROLL for (int round = 0; round < __builtin_ctzll((uint64_t)side); round++) {
        lanes zipped[LC_BLOCK_BYTES];
        LC_UNROLL for (int64_t i = 0; i < side / 2; i++) {
            zip_lanes(&zipped[2 * i], rows[i], rows[side / 2 + i], size);
        }
        LC_UNROLL for (int64_t i = 0; i < side; i++) rows[i] = zipped[i];
    }
    LC_UNROLL for (int64_t i = 0; i < side; i++) {
        memcpy(to + i * to_pitch, &rows[i], sizeof(lanes));
    }
}

// For a target whose rows fill a vector. The last block in each direction overlaps the one before.
LC_INLINE void transpose_in_lanes(char *to, const char *from, const lc_axis *plane, int64_t size) {
    const int64_t block_width = LC_VECTOR_BYTES / size;
    const int64_t block_height = LC_BLOCK_BYTES / size;
    const int64_t width = plane[0].extent;
    const int64_t height = plane[1].extent;
    const int64_t to_pitch = plane[1].strides[LC_TO] * size;
    const int64_t from_pitch = plane[0].strides[LC_FROM] * size;
    for (int64_t down = 0; down < height; down += block_height) {
        const int64_t top = lc_min(down, height - block_height);
        // Without this, a Xeon takes up to three times as long over unaligned rows.
        for (int64_t row = top; row < top + block_height; row++) {
            prefetch_row(to, to_pitch, row + 2 * ROWS_AHEAD, width * size);
        }
        for (int64_t right = 0; right < width; right += block_width) {
            const int64_t left = lc_min(right, width - block_width);
            transpose_lanes(to + top * to_pitch + left * size, to_pitch,
                            from + left * from_pitch + top * size, from_pitch, size);
        }
    }
}
#endif
