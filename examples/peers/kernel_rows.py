"""The rows that time kernels in Lua: against Numba on the CPU, and against CUDA C on a GPU."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from array_rows import user_kernel
from rows import Input, Row, everywhere

HERE = Path(__file__).parent
TILE = 32


class Kernel(NamedTuple):
    name: str
    size: str
    out: Input
    inputs: dict[str, Input]
    number: int | None = None  # its last argument


def floats(names: str, *shape: int, dtype: str = "float32") -> dict[str, Input]:
    return dict.fromkeys(names, (shape, dtype))


TILED_PRODUCT = Kernel("tiled_product", "3000", ((3000, 3000), "float32"), floats("ab", 3000, 3000))


def eight_kernels(scale: int) -> list[Kernel]:
    """`scale` makes the work larger for a GPU, so that a launch's own cost hides nothing."""
    side, count, bodies = 2000 * scale, 4_000_000 * scale**2, 8000 * scale**2
    square, line = ((side, side), "float32"), ((count,), "float32")
    picture = floats("a", side + 6, side + 6) | floats("w", 7, 7)
    options = floats("abc", count, dtype="float64")
    return [
        Kernel("mandelbrot", "2048 x 1000", ((2048, 2048), "int32"), {}, 1000),
        Kernel("heat", f"{side} square", square, floats("a", side, side)),
        Kernel("convolution", f"{side} square, 7x7", square, picture),
        Kernel("black_scholes", f"{count // 10**6}M", ((count,), "float64"), options),
        Kernel("interpolation", f"{count // 10**6}M", line, floats("a", count) | floats("t", 5000)),
        Kernel("monte_carlo", f"{count // 10**5}0k x 100", ((count // 10,), "float64"), {}, 100),
        Kernel("histogram", f"{count // 10**6}M", ((1000,), "int32"), floats("a", count)),
        Kernel("gravity", f"{bodies} bodies", ((bodies,), "float32"), floats("abc", bodies)),
    ]


def lua_zeros(kind: Input, device: str) -> str:
    extents = ", ".join(map(str, kind[0]))
    return f"cu.zeros({{{extents}}}, {{dtype = '{kind[1]}', device = '{device}'}})"


def lua_runner(name: str, arguments: str) -> str:
    return f"dofile([==[{HERE}/kernels.lua]==])('{name}', {arguments})"


def in_numba(name: str, out: np.ndarray, *arguments: Any) -> Callable[[], Any]:
    import kernels_numba

    kernel = getattr(kernels_numba, name)
    return lambda: kernel(out, *arguments) or out


def in_cuda(name: str, out: Any, *arguments: Any) -> Callable[[], Any]:
    import cupy

    kernel = cupy.RawKernel((HERE / "kernels.cu").read_text(), name)
    arrays = [argument for argument in arguments if not isinstance(argument, int)]
    last = arguments[-1] if isinstance(arguments[-1], int) else len(arguments[-1])
    rows, columns = (1, *out.shape)[-2:]
    passed = (out, *arrays, *map(np.int32, (rows, columns, last)))
    block = (TILE, TILE) if name == "tiled_product" else (32, 8) if rows > 1 else (256, 1)
    across = last if name == "histogram" else columns
    grid = (-(-across // block[0]), -(-rows // block[1]))

    def run() -> Any:
        if name == "histogram":
            out.fill(0)
        kernel(grid, block, passed)
        return out

    return run


def kernel_row(device: str, kernel: Kernel) -> Row:
    peer, maker = ("numba", "in_numba") if device == "cpu" else ("cupy CUDA C", "in_cuda")
    shape, dtype = kernel.out
    arguments = ", ".join([*kernel.inputs, *([str(kernel.number)] if kernel.number else [])])
    theirs = f"{'np' if device == 'cpu' else 'xp'}.zeros({shape}, '{dtype}')"
    ours = lua_zeros(kernel.out, device)
    setup = {
        "luacuda": "out = " + lua_runner(kernel.name, f"{ours}, {arguments}"),
        peer: f"from kernel_rows import {maker}\n"
        f"out = {maker}('{kernel.name}', {theirs}, {arguments})",
    }
    label = f"Lua kernel: {kernel.name.replace('_', ' ')} {kernel.size}"
    row = Row(label, device, kernel.inputs, dict.fromkeys(setup, "out()"), setup)
    row.group = "Lua kernels"
    if kernel.name == "mandelbrot":
        row.check = "picture"
    elif kernel.name == "monte_carlo":
        row.check = "mean"
    return row


def small_fused(device: str) -> Row:
    code = {"luacuda": "f(a, b, c)", "luacuda unfused": "a * b + c"}
    setup = {"luacuda": "f = cu.fuse(function(x, y, z) return x * y + z end)"}
    return Row("Lua kernel: fused a * b + c, 10", device, floats("abc", 10), code, setup)


def lua_fused() -> Row:
    code = everywhere("f(a, b, c)", "a * b + c", "cuda")
    code["torch"] = "xp.addcmul(c, a, b)"
    row = Row(
        "Lua kernel: fused a * b + c, 2^28",
        "cuda",
        dict.fromkeys("abc", ((2**28,), "float32")),
        code,
    )
    row.code["cupy fused"] = "f(a, b, c)"
    row.setup = {
        "luacuda": "f = cu.fuse(function(x, y, z) return x * y + z end)",
        "cupy fused": "f = xp.fuse(kernel_name='f')(lambda x, y, z: x * y + z)",
    }
    row.limit = ("memory", 16 * 2**28)
    return row


def lua_launch() -> Row:
    row = user_kernel(bound=False)
    row.name = "Lua kernel: launch, back to back"
    row.code = {
        "luacuda": "k:launch({threads = 1000}, a, b, 2.0) or a",
        "numba": "k(a, b, 2.0) or a",
    }
    row.setup = {
        "luacuda": "k = cu.jit(function(y, x, alpha) local i = cu.index() y[i] = alpha * x[i] end)",
        "numba": "import fractals; k = fractals.numba_scale()",
    }
    return row


def kernel_rows() -> list[Row]:
    return [
        *(kernel_row("cuda", kernel) for kernel in (*eight_kernels(4), TILED_PRODUCT)),
        lua_fused(),
        small_fused("cuda"),
        lua_launch(),
        *(kernel_row("cpu", kernel) for kernel in eight_kernels(1)),
        small_fused("cpu"),
    ]
