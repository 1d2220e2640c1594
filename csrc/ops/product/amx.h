// AMX's eight tile registers, each 16 rows of 64 bytes. Below the AVX-512 level they are imitated,
// so that what uses them can be tested on any CPU. Registers are named by literal numbers.
#pragma once

#include "ops/product/cpu.h"

#include <string.h>

#ifdef __AVX512F__

// The macros below want a pointer to one of these, named `tiles`.
typedef struct {
    char unused;
} lc_tiles;

static inline void lc_claim_tiles(void) {
    static const struct {
        _Alignas(64) uint8_t palette[16];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {{1}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    __asm__ volatile("ldtilecfg %0" ::"m"(shapes));
}

// Tiles in use make each context switch save 8 KiB more.
static inline void lc_release_tiles(void) { __asm__ volatile("tilerelease"); }

#define LC_ZERO_TILE(tile) __asm__ volatile("tilezero %%tmm" #tile ::"X"(tiles))
#define LC_LOAD_TILE(tile, from) \
    __asm__ volatile("tileloadd (%0,%1), %%tmm" #tile ::"r"(from), "r"(64L) : "memory")
// For what is not read again before the first-level cache would have lost it.
#define LC_STREAM_TILE(tile, from) \
    __asm__ volatile("tileloaddt1 (%0,%1), %%tmm" #tile ::"r"(from), "r"(64L) : "memory")
#define LC_STORE_TILE(tile, to) \
    __asm__ volatile("tilestored %%tmm" #tile ", (%0,%1)" ::"r"(to), "r"(64L), "X"(tiles) \
                     : "memory")
// Adds to the word in row i and column j of `sums` the products of the bytes of word g in a's row i
// and word j in b's row g, for every g. The bytes are unsigned, and the sums wrap.
#define LC_MULTIPLY_TILES(sums, a, b) \
    __asm__ volatile("tdpbuud %%tmm" #b ", %%tmm" #a ", %%tmm" #sums ::)

#else

typedef uint32_t lc_imitated_tile[LC_TILE_SIDE][LC_TILE_SIDE];
typedef struct {
    lc_imitated_tile at[8];
} lc_tiles;

static inline void lc_claim_tiles(void) {}
static inline void lc_release_tiles(void) {}

static void lc_imitate_product(lc_imitated_tile sums, const lc_imitated_tile a,
                               const lc_imitated_tile b) {
    for (int i = 0; i < LC_TILE_SIDE; i++) {
        for (int g = 0; g < LC_TILE_SIDE; g++) {
            for (int shift = 0; shift < 32; shift += 8) {
                const uint32_t factor = a[i][g] >> shift & 0xff;
                LC_SIMD for (int j = 0; j < LC_TILE_SIDE; j++) {
                    sums[i][j] += (uint16_t)(factor * (b[g][j] >> shift & 0xff));
                }
            }
        }
    }
}

#define LC_ZERO_TILE(tile) memset(tiles->at[tile], 0, LC_TILE_BYTES)
#define LC_LOAD_TILE(tile, from) memcpy(tiles->at[tile], from, LC_TILE_BYTES)
#define LC_STREAM_TILE LC_LOAD_TILE
#define LC_STORE_TILE(tile, to) memcpy(to, tiles->at[tile], LC_TILE_BYTES)
#define LC_MULTIPLY_TILES(sums, a, b) \
    lc_imitate_product(tiles->at[sums], tiles->at[a], tiles->at[b])

#endif
