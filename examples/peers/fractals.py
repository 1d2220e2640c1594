"""The peers' own kernels. They keep fused multiply-adds, which change a few pixels."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

Draw = Callable[[int, int], Any]

PIXEL = """
    const double cx = -2 + (double)j / n * 3, cy = -1.5 + (double)i / n * 3;
    double x = 0, y = 0;
    int pixel = 0;
    for (int step = 0; step < iterations && x * x + y * y <= 100; step++) {
        const double next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next, pixel = step;
    }
    out[i * n + j] = pixel;
"""
KERNEL = f"""
extern "C" __global__ void mandelbrot(int *out, int n, int iterations) {{
    const int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < n && j < n) {{ {PIXEL} }}
}}"""
IN_C = f"""
void mandelbrot(int *out, int n, int iterations) {{
    #pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {{ {PIXEL} }}
}}"""


def escape(i: int, j: int, n: int, iterations: int) -> int:
    cx, cy, x, y, pixel = -2 + j / n * 3, -1.5 + i / n * 3, 0.0, 0.0, 0
    for step in range(iterations):
        if x * x + y * y > 100:
            break
        x, y, pixel = x * x - y * y + cx, 2 * x * y + cy, step
    return pixel


def with_c() -> Draw:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-march=native", "-fopenmp", "-fPIC", "-shared", "-x", "c", "-"]
        subprocess.run(["cc", *flags, "-o", f"{folder}/c.so"], input=IN_C, text=True, check=True)
        library = ctypes.CDLL(f"{folder}/c.so")

    def draw(n: int, iterations: int) -> Any:
        out = np.empty((n, n), np.int32)
        library.mandelbrot(ctypes.c_void_p(out.ctypes.data), n, iterations)
        return out

    return draw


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

    pixel = numba.njit(fastmath={"contract"})(escape)

    @numba.njit(parallel=True)
    def rows(n: int, iterations: int) -> Any:
        out = np.empty((n, n), np.int32)
        for turn in numba.prange(n):
            i = np.int64(turn) * 1000003 % n  # shuffled, so that every thread gets as much work
            for j in range(n):
                out[i, j] = pixel(i, j, n, iterations)
        return out

    return rows


def numba_cuda() -> Any:
    np.__dict__.setdefault("row_stack", np.vstack)  # numba-cuda needs it, and NumPy 2.5 has none
    from numba import cuda

    return cuda


def with_numba_cuda() -> Draw:
    cuda = numba_cuda()
    pixel = cuda.jit(device=True)(escape)
    outputs: dict[int, Any] = {}

    @cuda.jit
    def kernel(out: Any, n: int, iterations: int) -> None:
        j, i = cuda.grid(2)
        if i < n and j < n:
            out[i, j] = pixel(i, j, n, iterations)

    def draw(n: int, iterations: int) -> Any:
        if n not in outputs:  # it has no pool, so it keeps its picture
            outputs[n] = cuda.device_array((n, n), np.int32)
        kernel[((n + 15) // 16,) * 2, (16, 16)](outputs[n], n, iterations)
        return outputs[n]

    return draw


def numba_scale() -> Any:
    cuda = numba_cuda()

    @cuda.jit
    def scale(y: Any, x: Any, alpha: float) -> None:
        i = cuda.grid(1)
        if i < y.size:
            y[i] = alpha * x[i]

    return scale[4, 256]
