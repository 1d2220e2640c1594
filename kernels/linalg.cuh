// The steps around cuSOLVER's routines. They are a small part of any job's time, so one kernel does
// them all, for any dtype. Each function is given one problem, and the thread's number within it.
#pragma once

#include "kernels/common.cuh"
#include "ops/linalg/portable_arguments.h"

LC_INLINE void note_failure(const lc_problems &one, const lc_step_room &room, bool is_finite) {
    atomicMax(room.failure, (unsigned long long)lc_failure_of(one.first, is_finite));
}

LC_INLINE void screen(const lc_problems &one, const lc_step_room &room, int64_t entry) {
    const lc_complex128 value = lc_read_entry(one.dtype, one.a.data, entry);
    if (isfinite(value.re) && isfinite(value.im)) return;
    lc_write_entry(one.dtype, one.a.data, entry, {0, 0});
    const bool is_read = one.routine != LC_EIGH || entry % one.m >= entry / one.m;
    if (is_read) note_failure(one, room, false);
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
    lc_scaled product = {{1, 0}, 0};
    for (int64_t i = lane; i < one.n; i += lanes) {
        const int64_t at = problem * one.n + i;
        const int64_t pivot =
            room.has_wide_pivots ? ((int64_t *)room.pivots)[at] : ((int *)room.pivots)[at];
        product = lc_scaled_product(one.dtype, product, lc_determinant_factor(&one, i, pivot));
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        const lc_scaled other = {{__shfl_xor_sync(~0u, product.digits.re, distance),
                                  __shfl_xor_sync(~0u, product.digits.im, distance)},
                                 __shfl_xor_sync(~0u, product.exponent, distance)};
        product = lc_scaled_product(one.dtype, product, other);
    }
    if (lane == 0) lc_write_determinant(&one, product, room.info[problem] > 0);
}

LC_INLINE lc_complex128 conjugate(lc_complex128 z) { return {z.re, -z.im}; }

// Multiplies the column that starts at entry `top` by I - tau v v', or by its adjoint. v is 1 at
// row j, and below that it is column j of `a`.
LC_INLINE void reflect(const lc_problems &one, int j, bool adjoint, char *data, int64_t top) {
    const auto v = [&](int i) {
        const int64_t entry = (int64_t)j * one.m + i;
        return i == j ? lc_complex128{1, 0} : lc_read_entry(one.dtype, one.a.data, entry);
    };
    lc_complex128 sum = {0, 0};
    for (int i = j; i < one.m; i++) {
        sum = sum + conjugate(v(i)) * lc_read_entry(one.dtype, data, top + i);
    }
    const lc_complex128 tau = lc_read_entry(one.dtype, one.values.data, j);
    const lc_complex128 scale = sum * lc_complex128{-tau.re, adjoint ? tau.im : -tau.im};
    for (int i = j; i < one.m; i++) {
        const lc_complex128 before = lc_read_entry(one.dtype, data, top + i);
        lc_write_entry(one.dtype, data, top + i, before + scale * v(i));
    }
}

LC_INLINE void form_q(const lc_problems &one, int column) {
    const int64_t top = (int64_t)column * one.m;
    for (int i = 0; i < one.m; i++) {
        lc_write_entry(one.dtype, one.left.data, top + i, {i == column ? 1.0 : 0.0, 0});
    }
    for (int j = min(column, one.n - 1); j >= 0; j--) reflect(one, j, false, one.left.data, top);
}

LC_INLINE void apply_q(const lc_problems &one, int64_t column) {
    for (int j = 0; j < min(one.m, one.n); j++) reflect(one, j, true, one.b.data, column * one.m);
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
    case LC_STEP_SCREEN: screen(one, room, lane); break;
    case LC_STEP_POINT:
        room.pointers[0][problem] = one.a.data;
        room.pointers[1][problem] = one.routine == LC_QR ? one.values.data : one.b.data;
        break;
    case LC_STEP_CLEAR: clear(one, room, lane); break;
    case LC_STEP_DETERMINANT: determinant(one, room, problem, (int)lane, (int)job.lanes); break;
    case LC_STEP_FORM_Q: form_q(one, (int)lane); break;
    case LC_STEP_APPLY_Q: apply_q(one, lane); break;
    case LC_STEP_UNPACK: lc_unpack_eigenvector(&one, lane % one.n, lane / one.n); break;
    case LC_STEP_TAKE_U: take_u(one, lc_stack_at(room.u, problem), (int)lane); break;
    case LC_STEP_TAKE_V: take_v(one, lc_stack_at(room.v, problem), (int)lane); break;
    case LC_STEP_REPORT:
        if (room.info[problem] != 0) note_failure(one, room, true);
        break;
    }
}
