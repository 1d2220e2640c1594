"""The shapes and layouts of the cliff hunt's operands."""

import math
from typing import NamedTuple

Shape = tuple[int, ...]


class View(NamedTuple):
    stored: Shape  # of the contiguous array that it views
    lua: str = ""  # what follows that array's name
    python: str = ""


def shape_named(name: str, size: int) -> Shape:
    """It has about `size` elements."""
    side = math.isqrt(size) // 32 * 32
    edge = round(size ** (1 / 3))
    return {
        "flat": (size,),
        "square": (side, side),
        "odd": (side - 37, side + 3),
        "thin": (size // 3, 3),
        "narrow": (size // 20, 20),
        "wide": (3, size // 3),
        "batched": (size // 35, 5, 7),
        "cube": (edge, edge, edge),
    }[name]


def view_named(layout: str, shape: Shape, is_second: bool) -> View:
    """Some layouts are the second operand's alone, and leave the others contiguous."""
    if layout.startswith("b-"):
        layout = layout.removeprefix("b-") if is_second else "contiguous"
    *others, last = shape
    swapped = (*shape[:-2], *shape[:-3:-1])
    return {
        "contiguous": View(shape),
        "transposed": View(shape[::-1], ".T", ".T"),
        "swapped": View(swapped, ":matrix_transpose()", ".swapaxes(-1, -2)"),
        "stepped": View((*others, 2 * last), ":slice(-1, 1, -1, 2)", "[..., ::2]"),
        "reversed": View(shape, ":flip({axis = -1})", "[..., ::-1]"),
        "columns": View((*others, last + 1), ":slice(-1, 1, -2)", "[..., :-1]"),
        "row": View((last,)),
        "column": View((*others, 1)),
        "scalar": View(()),
    }[layout]
