"""The peers' own kernels. They keep fused multiply-adds, which change a few pixels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Draw = Callable[[int, int], Any]


def with_cupy() -> Draw:
    import cupy

    kernel = cupy.RawKernel(Path(__file__).with_name("kernels.cu").read_text(), "mandelbrot")

    def draw(n: int, iterations: int) -> Any:
        out, blocks = cupy.empty((n, n), "int32"), (n + 15) // 16
        kernel((blocks, blocks), (16, 16), (out, n, n, iterations))
        return out

    return draw


def with_numba() -> Draw:
    import kernels_numba

    def draw(n: int, iterations: int) -> Any:
        out = np.empty((n, n), np.int32)
        kernels_numba.mandelbrot(out, iterations)
        return out

    return draw


def numba_cuda() -> Any:
    np.__dict__.setdefault("row_stack", np.vstack)  # numba-cuda needs it, and NumPy 2.5 has none
    from numba import cuda

    return cuda


def numba_scale() -> Any:
    cuda = numba_cuda()

    @cuda.jit
    def scale(y: Any, x: Any, alpha: float) -> None:
        i = cuda.grid(1)
        if i < y.size:
            y[i] = alpha * x[i]

    return scale[4, 256]
