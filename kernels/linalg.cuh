// The steps around cuSOLVER's routines. They are a small part of any job's time, so one kernel does
// them all, for any dtype. Each function is given one problem, and the thread's number within it.
#pragma once

#include "kernels/linalg_qr.cuh"

LC_INLINE void note_failure(const lc_problems &one, const lc_step_room &room, bool is_finite) {
    atomicMax(room.failure, (unsigned long long)lc_failure_of(one.first, is_finite));
}

// cuSOLVER's LU would call a matrix with NaN singular, so its results are made NaN afterwards.
LC_INLINE void screen(const lc_problems &one, const lc_step_room &room, int64_t problem,
                      int64_t entry) {
    const lc_complex128 value = lc_read_entry(one.dtype, one.a.data, entry);
    if (isfinite(value.re) && isfinite(value.im)) return;
    lc_write_entry(one.dtype, one.a.data, entry, {0, 0});
    if (!lc_iterates(one.routine)) {
        room.scales[problem] = NAN;
    } else if (one.routine != LC_EIGH || entry % one.m >= entry / one.m) {
        note_failure(one, room, false);
    }
}

LC_INLINE void scale_entry(lc_dtype dtype, char *data, int64_t entry, double scale) {
    lc_write_entry(dtype, data, entry, lc_complex_scaled(lc_read_entry(dtype, data, entry), scale));
}

// cuBLAS's complex LU squares entries to compare them, so they must not be far from 1.
LC_INLINE void balance(const lc_problems &one, const lc_step_room &room, int64_t problem,
                       int lane) {
    const int64_t entries = (int64_t)one.m * one.n;
    const double greatest = greatest_part(one, 0, entries, lane);
    const bool is_far = isfinite(greatest) && greatest > 0 && abs(ilogb(greatest)) > 16;
    const double scale = is_far ? ldexp(1.0, -max(ilogb(greatest), -1000)) : 0;
    if (lane == 0) room.scales[problem] = scale;
    for (int64_t i = lane; i < entries && is_far; i += LC_STEP_WARP) {
        scale_entry(one.dtype, one.a.data, i, scale);
    }
}

LC_INLINE void rescale(const lc_problems &one, double scale, int64_t entry) {
    if (scale != 0) scale_entry(one.dtype, one.b.data, entry, scale);
}

LC_INLINE void clear(const lc_problems &one, const lc_step_room &room, int64_t entry) {
    const int64_t column = entry / one.m;
    const int64_t row = entry - column * one.m;
    const bool keeps_lower = one.routine == LC_CHOLESKY;
    if (keeps_lower ? row < column : row > column) {
        lc_write_entry(one.dtype, one.a.data, entry, {0, 0});
    } else if (keeps_lower && row == column) {
        if (isnan(lc_read_entry(one.dtype, one.a.data, entry).re)) note_failure(one, room, true);
    }
}

// `lanes` is 1, or a whole warp.
LC_INLINE void determinant(const lc_problems &one, const lc_step_room &room, int64_t problem,
                           int lane, int lanes) {
    const double scale = room.scales[problem];
    const lc_scaled unscale = lc_scaled_of({scale == 0 ? 1 : 1 / scale, 0}, 0);
    lc_scaled product = {{1, 0}, 0};
    for (int64_t i = lane; i < one.n; i += lanes) {
        const int64_t at = problem * one.n + i;
        const int64_t pivot =
            room.has_wide_pivots ? ((int64_t *)room.pivots)[at] : ((int *)room.pivots)[at];
        product = lc_scaled_product(one.dtype, product, lc_determinant_factor(&one, i, pivot));
        if (scale != 0) product = lc_scaled_product(one.dtype, product, unscale);
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        const lc_scaled other = {{__shfl_xor_sync(~0u, product.digits.re, distance),
                                  __shfl_xor_sync(~0u, product.digits.im, distance)},
                                 __shfl_xor_sync(~0u, product.exponent, distance)};
        product = lc_scaled_product(one.dtype, product, other);
    }
    if (lane == 0) lc_write_determinant(&one, product, room.info[problem] > 0 && !isnan(scale));
}

LC_INLINE void take_u(const lc_problems &one, const char *u, int entry) {
    lc_write_entry(one.dtype, one.left.data, entry, lc_read_entry(one.dtype, u, entry));
}

LC_INLINE void take_v(const lc_problems &one, const char *v, int entry) {
    const int mirrored = entry % one.n * one.n + entry / one.n;
    const lc_complex128 value = lc_read_entry(one.dtype, v, mirrored);
    lc_write_entry(one.dtype, one.right.data, entry, conjugate(value));
}

LC_KERNEL linalg_step(LC_ARGUMENTS lc_step_arguments job) {
    const int64_t problem = thread_number() / job.lanes;
    if (problem >= job.problems.count) return;
    const int64_t lane = thread_number() - problem * job.lanes;
    const lc_problems one = lc_some_problems(&job.problems, problem, 1);
    const lc_step_room &room = job.room;
    switch (job.step) {
    case LC_STEP_SCREEN: screen(one, room, problem, lane); break;
    case LC_STEP_BALANCE: balance(one, room, problem, (int)lane); break;
    case LC_STEP_RESCALE: rescale(one, room.scales[problem], lane); break;
    case LC_STEP_POINT:
        room.pointers[0][problem] = one.a.data;
        room.pointers[1][problem] = one.b.data;
        break;
    case LC_STEP_CLEAR: clear(one, room, lane); break;
    case LC_STEP_DETERMINANT: determinant(one, room, problem, (int)lane, (int)job.lanes); break;
    case LC_STEP_FACTOR_QR: factor_qr(one, (int)lane); break;
    case LC_STEP_FORM_Q: form_q(one, (int)lane); break;
    case LC_STEP_APPLY_Q: apply_q(one, lane); break;
    case LC_STEP_UNPACK: lc_unpack_eigenvector(&one, lane % one.n, lane / one.n); break;
    case LC_STEP_TAKE_U: take_u(one, lc_stack_at(room.u, problem), (int)lane); break;
    case LC_STEP_TAKE_V: take_v(one, lc_stack_at(room.v, problem), (int)lane); break;
    case LC_STEP_REPORT:
        if (room.info[problem] != 0 && !isnan(room.scales[problem])) note_failure(one, room, true);
        break;
    }
}
