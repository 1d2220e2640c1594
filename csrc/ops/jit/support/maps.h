// The elementwise table's rows, through the loops that arrays use. Those may work a vector at a
// time with a library of their own, so a lone value fills a whole vector: it then gets the same
// bits as it would in any lane.
#pragma once

#include "ops/elementwise/portable.h"
#include "ops/jit/support/cpu.h"

#define LC_DTYPE_f32 LC_FLOAT32
#define LC_DTYPE_f64 LC_FLOAT64
#define LC_PAIRS_f32 LC_COMPLEX64
#define LC_PAIRS_f64 LC_COMPLEX128
#define LC_C_f32 float
#define LC_C_f64 double

#define LC_LOOP(dtype, op) ((const lc_map_loop *const *)worker->loops)[dtype][op]

// A load that spans several narrower stores must wait for them to reach the cache.
#if LC_VECTOR_BYTES == 64 && !defined(__AVX512F__)
#define LC_WHOLE_VECTORS static __attribute__((noinline, unused, target("avx512f")))
#else
#define LC_WHOLE_VECTORS static __attribute__((noinline, unused))
#endif

#define LC_LONE_MAP(type, T) \
    LC_WHOLE_VECTORS T lc_lone_map_##type(lc_map_loop loop, T x, T y) { \
        typedef T whole __attribute__((vector_size(LC_VECTOR_BYTES))); \
        const whole xs = x - (whole){0}; \
        const whole ys = y - (whole){0}; \
        whole out; \
        loop(&out, &xs, &ys, &ys, sizeof out / sizeof(T)); \
        return out[0]; \
    } \
    LC_INLINE T lc_map_##type(lc_map_loop loop, lc_map_op op, T x, T y) { \
        if (op != LC_MAP_MOD && op != LC_MAP_FMOD) return lc_lone_map_##type(loop, x, y); \
        T out; /* these are exact, and slow */ \
        loop(&out, &x, &y, &y, 1); \
        return out; \
    }
LC_LONE_MAP(f32, float)
LC_LONE_MAP(f64, double)

#define LC_MAP_f32(ROW, x, y) lc_map_f32(LC_LOOP(LC_FLOAT32, LC_MAP_##ROW), LC_MAP_##ROW, x, y)
#define LC_MAP_f64(ROW, x, y) lc_map_f64(LC_LOOP(LC_FLOAT64, LC_MAP_##ROW), LC_MAP_##ROW, x, y)

// `how` is `pair`, or `part` for a row whose result is real.
#define LC_COMPLEX_MAP(type, ROW, how, real, imaginary, x_re, x_im, y_re, y_im) \
    { \
        const LC_C_##type xs[2] = {x_re, x_im}, ys[2] = {y_re, y_im}; \
        LC_C_##type out[2] = {0}; \
        LC_LOOP(LC_PAIRS_##type, LC_MAP_##ROW)(out, xs, ys, ys, 1); \
        real = out[0]; \
        imaginary = out[1]; \
    }

// Sets the two halves of `name`. Idle lanes get a value that takes no slow path.
#define LC_MAP_LANES(type, ROW, name, mask, x_a, x_b, y_a, y_b) \
    { \
        const lc_##type one = LC_SPLAT(type, 1); \
        const lc_##type xs[2] = {lc_select_##type(mask##a, x_a, one), \
                                 lc_select_##type(mask##b, x_b, one)}; \
        const lc_##type ys[2] = {lc_select_##type(mask##a, y_a, one), \
                                 lc_select_##type(mask##b, y_b, one)}; \
        lc_##type out[2]; \
        LC_LOOP(LC_DTYPE_##type, LC_MAP_##ROW)(out, xs, ys, ys, LC_LANES); \
        name##a = out[0]; \
        name##b = out[1]; \
    }

#define LC_PARTS_IN_pair 2
#define LC_PARTS_IN_part 1

// The operands are the halves of each part of x, and then of y.
#define LC_COMPLEX_MAP_LANES(type, ROW, how, name, ...) \
    { \
        typedef union { \
            lc_##type halves[2]; \
            LC_C_##type at[LC_LANES]; \
        } part; \
        const union { \
            lc_##type halves[8]; \
            part parts[4]; \
        } in = {{__VA_ARGS__}}; \
        LC_C_##type xs[2 * LC_LANES], ys[2 * LC_LANES], out[2 * LC_LANES]; \
        for (int i = 0; i < 2 * LC_LANES; i++) { \
            xs[i] = in.parts[i % 2].at[i / 2]; \
            ys[i] = in.parts[2 + i % 2].at[i / 2]; \
        } \
        LC_LOOP(LC_PAIRS_##type, LC_MAP_##ROW)(out, xs, ys, ys, LC_LANES); \
        part real, imaginary; \
        for (int i = 0; i < LC_LANES; i++) { \
            real.at[i] = out[i * LC_PARTS_IN_##how]; \
            imaginary.at[i] = out[(i + 1) * LC_PARTS_IN_##how - 1]; \
        } \
        name##a = real.halves[0]; \
        name##b = real.halves[1]; \
        name##a_imaginary = imaginary.halves[0]; \
        name##b_imaginary = imaginary.halves[1]; \
    }
