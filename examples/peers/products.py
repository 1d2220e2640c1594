"""Integer products as a user of Numba would write them, since its `@` takes only floats."""

from collections.abc import Callable
from typing import Any

import numpy as np
from fractals import numba_cuda

TILE = 16


def on_cpu() -> Callable[[Any, Any], Any]:
    import numba

    @numba.njit(parallel=True)
    def multiply(a: Any, b: Any) -> Any:
        c = np.empty((a.shape[0], b.shape[1]), a.dtype)
        for i in numba.prange(a.shape[0]):
            c[i] = 0
            for k in range(a.shape[1]):
                factor = a[i, k]
                for j in range(b.shape[1]):  # innermost, where it vectorises
                    c[i, j] += factor * b[k, j]
        return c

    return multiply


def on_cuda(model: Any) -> Callable[[Any, Any], Any]:
    """For square matrices like `model`. Numba has no pool, so it keeps its result."""
    import numba

    cuda, element = numba_cuda(), numba.from_dtype(model.dtype)
    result = cuda.device_array_like(model)

    @cuda.jit
    def kernel(c: Any, a: Any, b: Any) -> None:
        a_tile = cuda.shared.array((TILE, TILE), element)
        b_tile = cuda.shared.array((TILE, TILE), element)
        column, row = cuda.grid(2)
        x, y, n = cuda.threadIdx.x, cuda.threadIdx.y, c.shape[0]
        total = element(0)
        for start in range(0, n, TILE):
            a_tile[y, x] = a[row, start + x] if row < n and start + x < n else 0
            b_tile[y, x] = b[start + y, column] if column < n and start + y < n else 0
            cuda.syncthreads()
            for step in range(TILE):
                total = element(total + a_tile[y, step] * b_tile[step, x])
            cuda.syncthreads()
        if row < n and column < n:
            c[row, column] = total

    def multiply(a: Any, b: Any) -> Any:
        blocks = -(-len(result) // TILE)
        kernel[(blocks, blocks), (TILE, TILE)](result, a, b)
        return result

    return multiply
