// A block of an integer product on AMX. With each value written in d base-256 digits, a times b
// modulo 256^d is the sum over weights w < d of 256^w times the products of digit i of a and digit
// w - i of b. A panel is 16 rows of a, or columns of b: [step of k][digit], each a tile.
#include "ops/product/amx.h"

#ifdef __AVX512F__
#include <immintrin.h>
#endif

typedef uint32_t words __attribute__((vector_size(64), may_alias));
typedef struct {
    words rows[LC_TILE_SIDE];
} tile;

// Puts byte i of each of four words together, as a word of a row of digit i's tile.
static inline __attribute__((always_inline)) void write_digits(tile *tiles, int row, int digits,
                                                               const words four[4]) {
    const uint32_t even = 0x00ff00ff;
    const words pairs[2][2] = {
        {(four[0] & even) | (four[1] << 8 & ~even), (four[2] & even) | (four[3] << 8 & ~even)},
        {(four[0] >> 8 & even) | (four[1] & ~even), (four[2] >> 8 & even) | (four[3] & ~even)}};
    LC_UNROLL for (int digit = 0; digit < digits; digit++) {
        const words *pair = pairs[digit % 2];
        tiles[digit].rows[row] =
            digit < 2 ? (pair[0] & 0xffff) | pair[1] << 16 : pair[0] >> 16 | (pair[1] & ~0xffffU);
    }
}

typedef struct {
    // Row r of the tiles takes its words' four bytes from the 16 elements that start at each of
    // from + r * stride + (0, 1, 2 and 3) * spacing. That shuffles k, but alike in a and in b.
    void (*split)(tile *tiles, const void *from, int64_t stride, int64_t spacing);
    // Copies up to 16 rows by 64 elements.
    void (*gather)(void *to, lc_matrix from, int64_t rows, int64_t depth);
    // Puts the weights together, and sets or adds to up to 16 by 16 results.
    void (*store)(lc_matrix c, int64_t rows, int64_t columns, const tile *weights, bool add);
} typed_loops;

// GCC widens bytes one at a time unless it is told how.
#ifdef __AVX512F__
#define BYTES_AS_WORDS(bytes) ((words)_mm512_cvtepu8_epi32((__m128i)(bytes)))
#else
#define BYTES_AS_WORDS(bytes) __builtin_convertvector(bytes, words)
#endif

#define TYPED(name) LC_PASTE(name##_, NAME)

#define AS_WORDS BYTES_AS_WORDS
#define JOINED(earlier, total) ((earlier) | ((total) != 0))
#define NAME boolean
#define T uint8_t
#include "ops/product/vector_digits.inc"
#undef JOINED

#define JOINED(earlier, total) ((earlier) + (total))
#define NAME bits8
#define T uint8_t
#include "ops/product/vector_digits.inc"
#undef AS_WORDS

#define AS_WORDS(values) __builtin_convertvector(values, words)
#define NAME bits16
#define T uint16_t
#include "ops/product/vector_digits.inc"
#define NAME bits32
#define T uint32_t
#include "ops/product/vector_digits.inc"
#define NAME bits64
#define T uint64_t
#include "ops/product/vector_digits.inc"

static const typed_loops *loops_of(lc_dtype dtype) {
    static const typed_loops *const by_size[] = {
        [1] = &loops_bits8, [2] = &loops_bits16, [4] = &loops_bits32, [8] = &loops_bits64};
    return dtype == LC_BOOL ? &loops_boolean : by_size[lc_dtype_size(dtype)];
}

// Interleaving the two halves of 16 by 16 words, four times over, transposes them.
static void transpose_words(tile *self) {
    enum { HALF = LC_TILE_SIDE * LC_TILE_SIDE / 2 };
    tile other;
    LC_UNROLL for (int round = 0; round < 4; round++) {
        const uint32_t *from = (uint32_t *)(round % 2 ? &other : self);
        uint32_t *to = (uint32_t *)(round % 2 ? self : &other);
        LC_SIMD for (size_t i = 0; i < HALF; i++) {
            to[2 * i] = from[i];
            to[2 * i + 1] = from[HALF + i];
        }
    }
}

// Writes one step of a panel. A tile of a has k along its rows, and one of b down them.
static void pack_step(tile *tiles, lc_dtype dtype, lc_matrix from, int64_t rows, int64_t depth,
                      bool is_b) {
    const typed_loops *loops = loops_of(dtype);
    const bool is_whole = rows == LC_TILE_SIDE && depth == LC_TILE_DEPTH;
    const bool has_k_down = is_whole && from.row_stride == 1;
    if (has_k_down) {
        loops->split(tiles, from.data, from.column_stride, LC_TILE_SIDE * from.column_stride);
    } else if (is_whole && from.column_stride == 1) {
        loops->split(tiles, from.data, from.row_stride, LC_TILE_SIDE);
    } else {
        uint64_t padded[LC_TILE_BYTES];
        memset(padded, 0, LC_TILE_BYTES * (size_t)lc_dtype_size(dtype));
        loops->gather(padded, from, rows, depth);
        loops->split(tiles, padded, LC_TILE_DEPTH, LC_TILE_SIDE);
    }
    if (has_k_down == is_b) return;
    for (int digit = 0; digit < lc_dtype_size(dtype); digit++) transpose_words(&tiles[digit]);
}

// Writes an operand's panels, in the order in which it lies in memory.
static void pack(tile *panels, const lc_digit_block *block, lc_matrix from, int64_t rows,
                 bool is_b) {
    const int64_t steps = lc_ceil_div(block->k, LC_TILE_DEPTH);
    const int64_t count = lc_ceil_div(rows, LC_TILE_SIDE);
    const bool by_rows = llabs(from.column_stride) < llabs(from.row_stride);
    for (int64_t i = 0; i < count * steps; i++) {
        const int64_t panel = by_rows ? i / steps : i % count;
        const int64_t step = by_rows ? i % steps : i / count;
        const int64_t top = panel * LC_TILE_SIDE;
        const int64_t left = step * LC_TILE_DEPTH;
        pack_step(panels + (panel * steps + step) * lc_dtype_size(block->dtype), block->dtype,
                  lc_matrix_at(from, block->dtype, top, left), lc_min(LC_TILE_SIDE, rows - top),
                  lc_min(LC_TILE_DEPTH, block->k - left), is_b);
    }
}

// Two panels whose product is wanted.
typedef struct {
    const tile *a, *b;
    int64_t length; // of each, in tiles
    int digits;
} panel_pair;

// Tiles 0 to 3 hold sums.
static void zero_sums(lc_tiles *tiles) {
    LC_ZERO_TILE(0);
    LC_ZERO_TILE(1);
    LC_ZERO_TILE(2);
    LC_ZERO_TILE(3);
}

static void save_sums(lc_tiles *tiles, tile *to, int64_t apart) {
    LC_STORE_TILE(0, to);
    LC_STORE_TILE(1, to + apart);
    LC_STORE_TILE(2, to + 2 * apart);
    LC_STORE_TILE(3, to + 3 * apart);
}

// Four weights from `first` on. Two digits of b stay in registers while a's pass them, so most
// loads serve two products.
static void sum_four_weights(lc_tiles *tiles, const panel_pair *pair, int first) {
    zero_sums(tiles);
    for (int64_t at = 0; at < pair->length; at += pair->digits) {
        const tile *b = pair->b + at;
        for (int i = first; i >= 0; i -= 2, b += 2) { // a's digit i and b's make the first weight
            const tile *a = pair->a + at + i;
            LC_STREAM_TILE(6, b);
            LC_LOAD_TILE(4, a + 3);
            LC_MULTIPLY_TILES(3, 4, 6);
            LC_LOAD_TILE(5, a + 2);
            LC_MULTIPLY_TILES(2, 5, 6);
            LC_STREAM_TILE(7, b + 1);
            LC_MULTIPLY_TILES(3, 5, 7);
            LC_LOAD_TILE(4, a + 1);
            LC_MULTIPLY_TILES(1, 4, 6);
            LC_MULTIPLY_TILES(2, 4, 7);
            LC_LOAD_TILE(5, a);
            LC_MULTIPLY_TILES(0, 5, 6);
            LC_MULTIPLY_TILES(1, 5, 7);
            if (i == 0) continue;
            LC_LOAD_TILE(4, a - 1);
            LC_MULTIPLY_TILES(0, 4, 7);
        }
        // b's last two digits meet only a's first two, which are still in tiles 5 and 4.
        LC_STREAM_TILE(6, b);
        LC_MULTIPLY_TILES(3, 4, 6);
        LC_MULTIPLY_TILES(2, 5, 6);
        LC_STREAM_TILE(7, b + 1);
        LC_MULTIPLY_TILES(3, 5, 7);
    }
}

// One weight of four products: of each of the pair, and of the panel that follows it.
static void sum_four_products(lc_tiles *tiles, const panel_pair *pair, int weight) {
    zero_sums(tiles);
    for (int64_t at = 0; at < pair->length; at += pair->digits) {
        for (int i = 0; i <= weight; i++) {
            const tile *a = pair->a + at + i;
            const tile *b = pair->b + at + weight - i;
            LC_LOAD_TILE(4, a);
            LC_STREAM_TILE(6, b);
            LC_MULTIPLY_TILES(0, 4, 6);
            LC_STREAM_TILE(7, b + pair->length);
            LC_MULTIPLY_TILES(1, 4, 7);
            LC_LOAD_TILE(5, a + pair->length);
            LC_MULTIPLY_TILES(2, 5, 6);
            LC_MULTIPLY_TILES(3, 5, 7);
        }
    }
}

// The sums of a square of results: [product][weight]. It is one product if that has four weights to
// sum at a time, and otherwise two by two.
typedef struct {
    tile sums[8];
    int64_t top, left, side;
} square;

static void store(const lc_digit_block *block, const square *done) {
    const tile *weights = done->sums;
    for (int64_t top = done->top; top < done->top + done->side; top += LC_TILE_SIDE) {
        for (int64_t left = done->left; left < done->left + done->side; left += LC_TILE_SIDE) {
            const int64_t rows = lc_min(LC_TILE_SIDE, block->m - top);
            const int64_t columns = lc_min(LC_TILE_SIDE, block->n - left);
            if (rows > 0 && columns > 0) {
                const lc_matrix c = lc_matrix_at(block->matrices.c, block->dtype, top, left);
                loops_of(block->dtype)->store(c, rows, columns, weights, block->add);
            }
            weights += lc_dtype_size(block->dtype);
        }
    }
}

static void multiply(const lc_digit_block *block) {
    tile *a_panels = (tile *)block->a_tiles;
    tile *b_panels = (tile *)block->b_tiles;
    pack(a_panels, block, block->matrices.a, block->m, false);
    pack(b_panels, block, lc_matrix_transposed(block->matrices.b), block->n, true);
    const int digits = (int)lc_dtype_size(block->dtype);
    const int64_t length = lc_ceil_div(block->k, LC_TILE_DEPTH) * digits;
    const bool is_narrow = digits < 4;
    const int64_t side = lc_digit_square(block->dtype);
    lc_tiles tiles;
    square last;
    last.top = last.left = last.side = 0;
    lc_claim_tiles();
    for (int64_t top = 0; top < block->m; top += side) {
        for (int64_t left = 0; left < block->n; left += side) {
            const panel_pair pair = {a_panels + top / LC_TILE_SIDE * length,
                                     b_panels + left / LC_TILE_SIDE * length, length, digits};
            for (int weight = 0; weight < digits; weight += is_narrow ? 1 : 4) {
                (is_narrow ? sum_four_products : sum_four_weights)(&tiles, &pair, weight);
                if (weight == 0) store(block, &last); // while the tiles are busy
                save_sums(&tiles, last.sums + weight, is_narrow ? digits : 1);
            }
            last.top = top;
            last.left = left;
            last.side = side;
        }
    }
    lc_release_tiles();
    store(block, &last);
}

const lc_digit_table LC_LEVELLED(lc_digit_loops) = {multiply};
