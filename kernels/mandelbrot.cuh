// A thread a pixel. A warp covers 8 by 4 pixels, which escape at nearly the same step, and the
// escape test runs once a burst of steps: a pixel found outside goes back and takes them singly.
#pragma once

#include "kernels/common.cuh"
#include "ops/mandelbrot/portable.h"

template <class Real> struct orbit {
    Real x, y;

    LC_INLINE bool inside() const { return x * x + y * y <= LC_ESCAPE; }
    LC_INLINE orbit next(Real cx, Real cy) const { return {x * x - y * y + cx, (x + x) * y + cy}; }
};

template <class Real, bool Fast> LC_INLINE int steps_inside(Real cx, Real cy, int iterations) {
    constexpr int burst = 16;
    if (Fast) {
        const Real dx = cx - (Real)0.25;
        const Real q = dx * dx + cy * cy;
        if (LC_IN_CARDIOID(Real, dx, q, cy * cy) || LC_IN_BULB(Real, cx, cy * cy))
            return iterations;
    }
    orbit<Real> z = {cx, cy}; // one step from zero
    int done = 1;
    // Most pixels leave within a few steps, and a burst would be wasted on them.
    for (; done < min(iterations, burst); done++, z = z.next(cx, cy)) {
        if (!z.inside()) return done;
    }
    for (orbit<Real> seen = z; done <= iterations - burst;) {
        orbit<Real> later = z;
#pragma unroll
        for (int step = 0; step < burst; step++) later = later.next(cx, cy);
        if (!later.inside()) break;
        z = later;
        done += burst;
        if (!Fast) continue;
        // Brent's method: an orbit that meets itself exactly repeats for ever.
        if (z.x == seen.x && z.y == seen.y) return iterations;
        if ((done & (done - 1)) == 0) seen = z;
    }
    for (; done < iterations && z.inside(); done++) z = z.next(cx, cy);
    return done;
}

template <class Real, bool Fast> LC_KERNEL mandelbrot(LC_ARGUMENTS lc_mandelbrot_job job) {
    constexpr int side = LC_PICTURE_TILE;
    __shared__ Real coordinates[2][side]; // a division costs several steps, so each is done once
    const unsigned across = (job.columns + side - 1) / side;
    const int64_t left = (int64_t)(blockIdx.x % across) * side;
    const int64_t top = (int64_t)(blockIdx.x / across) * side;
    if (threadIdx.x < 2 * side) {
        const bool is_y = threadIdx.x >= side;
        coordinates[is_y][threadIdx.x % side] = LC_COORDINATE(
            Real, (is_y ? top : left) + threadIdx.x % side, is_y ? job.rows : job.columns,
            is_y ? job.ymin : job.xmin, is_y ? job.ymax : job.xmax);
    }
    __syncthreads();
    const int warp = threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    const int column = warp % 2 * 8 + lane % 8;
    const int row = warp / 2 * 4 + lane / 8;
    if (top + row >= job.rows || left + column >= job.columns) return;
    job.out[(top + row) * job.columns + left + column] =
        steps_inside<Real, Fast>(coordinates[0][column], coordinates[1][row],
                                 max(job.iterations, 1)) -
        1;
}
