// An exact integer product on int8 tensor cores in one launch: it cuts the operands into base-256
// digits as it reads them, sums the digits' products by weight, and puts the weights together.
// The digits are unsigned, and a sum that passes 32 bits wraps.
#pragma once

#include "kernels/product.cuh"
#include "kernels/product_mma_hopper.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool HAS_WARP_GROUPS = true;
#else
constexpr bool HAS_WARP_GROUPS = false;
#endif

// One instruction multiplies 16 by 32 digits and 32 by 8. A chunk is half its depth.
constexpr int MMA_ROWS = 16, MMA_COLUMNS = 8, CHUNK = 16, WARPS = LC_BLOCK / 32;
// After this many values of k, the four lowest weights of 64-bit integers could soon wrap.
constexpr int BETWEEN_CARRIES = 8192;

// Turns four words of four bytes about their diagonal.
LC_INLINE void transpose_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t *out) {
    const uint32_t ab_low = __byte_perm(a, b, 0x5140), ab_high = __byte_perm(a, b, 0x7362);
    const uint32_t cd_low = __byte_perm(c, d, 0x5140), cd_high = __byte_perm(c, d, 0x7362);
    out[0] = __byte_perm(ab_low, cd_low, 0x5410);
    out[1] = __byte_perm(ab_low, cd_low, 0x7632);
    out[2] = __byte_perm(ab_high, cd_high, 0x5410);
    out[3] = __byte_perm(ab_high, cd_high, 0x7632);
}

// Shared memory has a step of an operand as [digit][chunk][row][16], with padding after each chunk.
template <int Rows> constexpr int chunk_bytes = Rows *CHUNK + LC_MMA_CHUNK_PADDING;

// Brings a step of one operand from memory to registers, and from there to shared memory. Each word
// there has a digit of four values of k, which one thread reads.
template <class T, int Rows, int Chunks> struct operand_reader {
    static constexpr int count = Rows * Chunks * 4 / LC_BLOCK;
    static constexpr int in_load = sizeof(T) == 8 ? 2 : 4;
    using held_type = either<sizeof(T) == 8, uint64_t, uint32_t>;

    const T *next[count]; // a row beyond the last repeats it, and its results are not stored
    int first_k[count], place[count];
    int stride;
    bool loads_packs;
    held_type held[count][4];

    // Where a word's values lie along k, from its first. Neighbouring words' loads are neighbours.
    static LC_INLINE int spread(int j) { return j / in_load * CHUNK + j % in_load; }

    // A warp takes 2^`across` words of each of its rows at a time.
    LC_INLINE operand_reader(const T *first, int row_stride, int column_stride, int rows,
                             int across) {
        stride = column_stride;
        loads_packs = stride == 1 && ((uintptr_t)first / sizeof(T) | row_stride) % in_load == 0;
        const int lane = threadIdx.x % 32;
#pragma unroll
        for (int i = 0; i < count; i++) {
            const unsigned words_before = (threadIdx.x / 32 + i * WARPS) << across;
            const int word = words_before % (4 * Chunks) + (lane & (1 << across) - 1);
            const int row = (words_before / (4 * Chunks) * 32 + lane) >> across;
            first_k[i] = word / 8 * 2 * CHUNK + word % 8 * in_load;
            place[i] = word / 4 * chunk_bytes<Rows> + row * CHUNK + word % 4 * 4;
            next[i] =
                first + (int64_t)min(row, rows - 1) * row_stride + (int64_t)first_k[i] * stride;
        }
    }

    // The values of k from `start` to `end`, at most a step of them, and then zeros.
    LC_INLINE void fetch_some(int start, int end) {
#pragma unroll
        for (int j = 0; j < 4; j++) {
            int64_t offset = (int64_t)(start + spread(j)) * stride;
            asm("" : "+l"(offset)); // or each load gets a branch, with this product inside it
#pragma unroll
            for (int i = 0; i < count; i++) {
                held[i][j] = first_k[i] + spread(j) < end - start ? next[i][offset] : 0;
            }
        }
    }

    LC_INLINE void fetch_next() {
        if (loads_packs) {
#pragma unroll
            for (int i = 0; i < count * 4; i += in_load) {
                const auto values = *(const pack<T, in_load> *)(next[i / 4] + spread(i % 4));
                for (int j = 0; j < in_load; j++) held[i / 4][i % 4 + j] = values.at[j];
            }
        } else {
#pragma unroll
            for (int i = 0; i < count * 4; i++) {
                held[i / 4][i % 4] = next[i / 4][(int64_t)stride * spread(i % 4)];
            }
        }
#pragma unroll
        for (int i = 0; i < count; i++) next[i] += (int64_t)stride * (Chunks * CHUNK);
    }

    LC_INLINE void put(char *planes) const {
#pragma unroll
        for (int i = 0; i < count; i++) {
            const held_type(&four)[4] = held[i];
            uint32_t words[8];
            transpose_bytes(four[0], four[1], four[2], four[3], words);
            if constexpr (sizeof(T) == 8) {
                transpose_bytes(four[0] >> 32, four[1] >> 32, four[2] >> 32, four[3] >> 32,
                                words + 4);
            }
#pragma unroll
            for (int digit = 0; digit < sizeof(T); digit++) {
                *(uint32_t *)(planes + place[i] + digit * Chunks * chunk_bytes<Rows>) =
                    words[digit];
            }
        }
    }
};

LC_INLINE void load_fragment(uint32_t (&to)[4], const char *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"((uint32_t)__cvta_generic_to_shared(row))
                 : "memory");
}

LC_INLINE void load_fragment(uint32_t (&to)[2], const char *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(to[0]), "=r"(to[1])
                 : "r"((uint32_t)__cvta_generic_to_shared(row))
                 : "memory");
}

LC_INLINE void add_product(uint32_t (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// A warp's part of a Rows by Columns tile, which is 16 rows. Warps that have the same part share k.
template <int Digits, int Rows, int Columns, int WarpsAcross> struct warp_sums {
    static constexpr int warps_down = Rows / MMA_ROWS;
    static constexpr int layers = WARPS / warps_down / WarpsAcross;
    static constexpr int across = Columns / WarpsAcross / MMA_COLUMNS;
    static constexpr bool works_in_groups = HAS_WARP_GROUPS && warps_down >= 4 && across >= 4;
    uint32_t sums[Digits][across][4] = {};

    static LC_INLINE int top() { return threadIdx.x / 32 % warps_down * MMA_ROWS; }
    static LC_INLINE int left() {
        return threadIdx.x / 32 / warps_down % WarpsAcross * across * MMA_COLUMNS;
    }
    static LC_INLINE int layer() { return threadIdx.x / 32 / warps_down / WarpsAcross; }

    LC_INLINE void multiply(const char *a_planes, const char *b_planes) {
        constexpr int a_chunk = chunk_bytes<Rows>, b_chunk = chunk_bytes<Columns>;
        const int lane = threadIdx.x % 32;
        const char *a_row =
            a_planes + (2 * layer() + lane / 16) * a_chunk + (top() + lane % 16) * CHUNK;
        uint32_t a[Digits][4];
#pragma unroll
        for (int i = 0; i < Digits; i++) load_fragment(a[i], a_row + i * 2 * layers * a_chunk);
        const char *b_corner = b_planes + 2 * layer() * b_chunk + left() * CHUNK;
        if constexpr (works_in_groups) {
            multiply_as_group(sums, a, b_corner, b_chunk);
        } else {
            const char *b_row = b_corner + lane / 8 % 2 * b_chunk + lane % 8 * CHUNK;
#pragma unroll
            for (int j = 0; j < Digits; j++) {
#pragma unroll
                for (int x = 0; x < across; x++) {
                    uint32_t b[2];
                    load_fragment(b, b_row + j * 2 * layers * b_chunk + x * MMA_COLUMNS * CHUNK);
#pragma unroll
                    for (int i = 0; i + j < Digits; i++) add_product(sums[i + j][x], a[i], b);
                }
            }
        }
    }

    // The sum of one weight of one of the thread's results.
    static constexpr int results = across * 4;
    LC_INLINE uint32_t &sum(int result, int weight) { return sums[weight][result / 4][result % 4]; }

    // From the fifth weight on, what wraps is beyond 64 bits.
    LC_INLINE void carry() {
#pragma unroll
        for (int i = 0; i < results; i++) {
#pragma unroll
            for (int weight = 0; weight < Digits - 4; weight++) {
                sum(i, weight + 1) += sum(i, weight) >> 8;
                sum(i, weight) &= 0xff;
            }
        }
    }

    // Puts the weights together, and writes [layer][row][column] with padded rows.
    template <class S> LC_INLINE void write(S *totals) {
        const int lane = threadIdx.x % 32;
#pragma unroll
        for (int i = 0; i < results; i++) {
            const int row = top() + i % 4 / 2 * 8 + lane / 4;
            const int column = left() + i / 4 * MMA_COLUMNS + lane % 4 * 2 + i % 2;
            S total = 0;
#pragma unroll
            for (int weight = 0; weight < Digits; weight++)
                total += (S)sum(i, weight) << 8 * weight;
            totals[(layer() * Rows + row) * (Columns + LC_MMA_ROW_PADDING) + column] = total;
        }
    }
};

// Whether this block is the last of those that share its tile's k to have added its totals.
LC_INLINE bool arrives_last(unsigned *arrivals) {
    __threadfence();
    __syncthreads();
    const bool is_last = threadIdx.x == 0 && atomicInc(arrivals, gridDim.y - 1) == gridDim.y - 1;
    if (!__syncthreads_or(is_last)) return false;
    __threadfence();
    return true;
}

// Adds up the layers, and the blocks that share k, and stores the tile.
template <lc_dtype D, int Rows, int Columns, int Layers>
LC_INLINE void store_totals(const lc_mma_arguments &job, const sum_of<D> *layers, stored<D> *c,
                            int rows, int columns) {
    using S = sum_of<D>;
    constexpr int pitch = Columns + LC_MMA_ROW_PADDING;
    constexpr int apart = LC_BLOCK / Columns;
    constexpr int count = Rows / apart;
    const int row = threadIdx.x / Columns;
    const int column = threadIdx.x % Columns;
    const int rows_left = column < columns ? rows - row : 0;
    S totals[count] = {};
#pragma unroll
    for (int i = 0; i < count * Layers; i++) {
        totals[i % count] += layers[(i * apart + row) * pitch + column];
    }
    if (gridDim.y > 1) {
        S *shared = (S *)job.shared_totals + blockIdx.x * Rows * Columns + threadIdx.x;
#pragma unroll
        for (int i = 0; i < count; i++) {
            if (i * apart >= rows_left) break;
            atomicAdd(shared + i * LC_BLOCK, totals[i]);
        }
        if (!arrives_last(job.arrivals + blockIdx.x)) return;
#pragma unroll
        for (int i = 0; i < count; i++) totals[i] = __ldcg(shared + i * LC_BLOCK);
    }
    c += row * job.product.c.row_stride + column;
    int64_t jump = apart * job.product.c.row_stride;
    asm("" : "+l"(jump)); // or it is multiplied out for each store
#pragma unroll
    for (int i = 0; i < count; i++, c += jump) {
        if (i * apart >= rows_left) break;
        *c = element<D>::from(totals[i]);
    }
}

// A block has a tile, by blockIdx.x, and a share of k, by blockIdx.y. The extents and strides of a
// matrix fit 32 bits.
template <lc_dtype D, int Rows, int Columns, int WarpsAcross>
__global__ void __launch_bounds__(LC_BLOCK, LC_MMA_BLOCKS(sizeof(stored<D>), Columns / WarpsAcross))
    product_mma(LC_ARGUMENTS lc_mma_arguments job) {
    using T = stored<D>;
    using sums_type = warp_sums<sizeof(T), Rows, Columns, WarpsAcross>;
    constexpr int chunks = 2 * sums_type::layers;
    constexpr int step = chunks * CHUNK;
    constexpr int a_bytes = sizeof(T) * chunks * chunk_bytes<Rows>;
    constexpr int stage_bytes = a_bytes + sizeof(T) * chunks * chunk_bytes<Columns>;
    extern __shared__ __align__(16) char space[];

    const lc_product_arguments &product = job.product;
    const tile_place tile = find_tile<Rows, Columns>(product);
    const int rows = (int)product.m - (int)tile.top;
    const int columns = (int)product.n - (int)tile.left;
    const int start = blockIdx.y * job.share;
    const int depth = min(job.share, (int)product.k - start);
    const auto corner = [&](const lc_gpu_matrix &matrix, int operand, int row, int column) {
        return (T *)matrix.data + tile.offsets[operand] + (int64_t)row * (int)matrix.row_stride +
               (int64_t)column * (int)matrix.column_stride;
    };
    operand_reader<T, Rows, chunks> a(corner(product.a, 1, tile.top, start), product.a.row_stride,
                                      product.a.column_stride, rows, job.words_across[0]);
    operand_reader<T, Columns, chunks> b(corner(product.b, 2, start, tile.left),
                                         product.b.column_stride, product.b.row_stride, columns,
                                         job.words_across[1]);
    T *c = corner(product.c, 0, tile.top, tile.left);

    // Puts the step that is held in its stage, and starts to fetch the next.
    const int steps = (depth + step - 1) / step;
    const auto refill = [&](unsigned held) {
        char *stage = space + held % 2 * stage_bytes;
        a.put(stage);
        b.put(stage + a_bytes);
        if constexpr (sums_type::works_in_groups) show_digits_to_group();
        if (held + 1 >= steps) return;
        a.fetch_next();
        b.fetch_next();
    };
    // The last step, which may be short, goes first: the loop then has no edges to look for.
    a.fetch_some((steps - 1) * step, depth);
    b.fetch_some((steps - 1) * step, depth);
    refill(0);
    __syncthreads();

    // Of two warps on a scheduler, one multiplies while the other refills.
    const bool refills_first = threadIdx.x < LC_BLOCK / 2;
    sums_type sums;
#pragma unroll 1
    for (unsigned next = 1;; next++) {
        const char *stage = space + (next - 1) % 2 * stage_bytes;
        const bool has_next = next < steps;
        if (has_next && refills_first) refill(next);
        sums.multiply(stage, stage + a_bytes);
        if (has_next && !refills_first) refill(next);
        if (next % (BETWEEN_CARRIES / step) == 0) sums.carry();
        __syncthreads();
        if (!has_next) break;
    }

    sums.write((sum_of<D> *)space);
    __syncthreads();
    store_totals<D, Rows, Columns, sums_type::layers>(job, (const sum_of<D> *)space, c, rows,
                                                      columns);
}
