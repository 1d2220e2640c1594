// Part of vector.c: conversions between float16 and float32 by the instructions that every CPU with
// AVX2 has for them. NaNs get the bits that convert.h gives them. Each does the elements that fill
// whole vectors, and returns their number.
#pragma once

#include <stdint.h>

#ifdef __AVX2__
#include <immintrin.h>

enum { HALF_LANES = 8 };

__attribute__((target("f16c"))) static int64_t widen_halves(float *out, const uint16_t *in,
                                                            int64_t count) {
    const __m256i quiet_bit = _mm256_set1_epi32(0x400000);
    const int64_t whole = count - count % HALF_LANES;
    for (int64_t i = 0; i < whole; i += HALF_LANES) {
        const __m128i halves = _mm_loadu_si128((const __m128i *)(in + i));
        const __m256i widened = (__m256i)_mm256_cvtph_ps(halves);
        const __m256i is_nan =
            (__m256i)_mm256_cmp_ps((__m256)widened, (__m256)widened, _CMP_UNORD_Q);
        const __m256i was_clear = ~_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 13) & quiet_bit;
        _mm256_storeu_si256((__m256i *)(out + i), widened & ~(is_nan & was_clear));
    }
    return whole;
}

__attribute__((target("f16c"))) static int64_t narrow_to_halves(uint16_t *out, const float *in,
                                                                int64_t count) {
    const __m256i payload = _mm256_set1_epi32(0x3fe000);
    const __m256i lowest_bit = _mm256_set1_epi32(1); // keeps it a NaN, and is rounded off
    const int64_t whole = count - count % HALF_LANES;
    for (int64_t i = 0; i < whole; i += HALF_LANES) {
        const __m256 values = _mm256_loadu_ps(in + i);
        const __m256i is_nan = (__m256i)_mm256_cmp_ps(values, values, _CMP_UNORD_Q);
        const __m256i plain = ((__m256i)values & ~(is_nan & payload)) | (is_nan & lowest_bit);
        const __m128i halves = _mm256_cvtps_ph((__m256)plain, _MM_FROUND_TO_NEAREST_INT);
        _mm_storeu_si128((__m128i *)(out + i), halves);
    }
    return whole;
}
#endif
