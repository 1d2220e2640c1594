"""The rows that time sorts and order statistics."""

import math
from typing import Literal

from rows import Row

# For luacuda, NumPy and CuPy, and PyTorch.
CODE = {
    "sort": ("a:sort()", "xp.sort(a)", "xp.sort(a).values"),
    "argsort": ("a:argsort()", "xp.argsort(a, kind='stable')", "xp.argsort(a, stable=True)"),
    "median": ("a:median {axis = -1}", "xp.median(a, -1)", "xp.median(a, -1).values"),
}


def sort_row(device: str, name: str, shape: tuple[int, ...], dtype: str = "float32") -> Row:
    lua, python, torch = CODE[name]
    code = {"luacuda": lua, "numpy" if device == "cpu" else "cupy": python, "torch": torch}
    check: Literal["exact", "close"] = "exact" if name == "sort" else "close"
    label = f"{dtype} {name} of {' x '.join(map(str, shape))}"
    is_headline = math.prod(shape) == shape[-1] == 2**24 and dtype == "float32"
    group = "Sorting and selecting" if is_headline and name != "median" else ""
    return Row(label, device, {"a": (shape, dtype)}, code, check=check, group=group)


def sort_rows() -> list[Row]:
    return [
        row
        for device in ("cuda", "cpu")
        for row in (
            *(sort_row(device, name, (2**24,)) for name in CODE),
            sort_row(device, "sort", (5_000_000,), "float64"),
            sort_row(device, "sort", (50_000, 100)),
            sort_row(device, "median", (500, 10_001)),
        )
    ]
