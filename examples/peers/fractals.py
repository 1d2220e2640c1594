"""The peers' Mandelbrot pictures. They keep fused multiply-adds, which change a few pixels."""

from collections.abc import Callable
from typing import Any

Draw = Callable[[int, int], Any]

KERNEL = """
extern "C" __global__ void mandelbrot(int *out, int n, int iterations) {
    const int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= n || j >= n) return;
    const double cx = -2 + (double)j / n * 3, cy = -1.5 + (double)i / n * 3;
    double x = 0, y = 0;
    int pixel = 0;
    for (int step = 0; step < iterations && x * x + y * y <= 100; step++) {
        const double next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next, pixel = step;
    }
    out[i * n + j] = pixel;
}"""


def with_cupy() -> Draw:
    import cupy

    kernel = cupy.RawKernel(KERNEL, "mandelbrot")

    def draw(n: int, iterations: int) -> Any:
        out, blocks = cupy.empty((n, n), "int32"), (n + 15) // 16
        kernel((blocks, blocks), (16, 16), (out, n, iterations))
        return out

    return draw


def with_numba() -> Draw:
    import numba
    import numpy as np

    @numba.njit(parallel=True, fastmath={"contract"})
    def rows(n: int, iterations: int) -> Any:
        out = np.empty((n, n), np.int32)
        for turn in numba.prange(n):
            i = np.int64(turn) * 1000003 % n  # shuffled, so that every thread gets as much work
            for j in range(n):
                cx, cy, x, y, pixel = -2 + j / n * 3, -1.5 + i / n * 3, 0.0, 0.0, 0
                for step in range(iterations):
                    if x * x + y * y > 100:
                        break
                    x, y, pixel = x * x - y * y + cx, 2 * x * y + cy, step
                out[i, j] = pixel
        return out

    return rows
