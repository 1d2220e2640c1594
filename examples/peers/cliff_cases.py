"""The cliff hunt's cases: operations by dtypes by views, from short tables."""

import itertools
import math
import re
from dataclasses import dataclass

from cliff_operations import OPERATIONS, PREPARED
from cliff_views import Shape, View, shape_named, view_named
from rows import Row

PEER = {"cpu": "numpy", "cuda": "cupy"}
SIZE = {"cpu": 2**22, "cuda": 2**25}
STOCK_SIZE = {device: 2 * size for device, size in SIZE.items()}  # what a stepped view spans
OPERANDS = ("a", "b", "m", "target")

STRIDED = "square transposed, square stepped, square reversed, thin columns"
BROADCAST = "square b-row, square b-column, thin b-row, thin b-column"
# Each line is all its operations, by all its dtypes, by all its views: a shape and maybe a layout.
ON_BOTH = [
    ("a + b", "uint8, float16, float32, int64, complex64", "flat"),
    ("a + b", "uint8, float32", f"{STRIDED}, {BROADCAST}, square b-transposed, odd columns"),
    ("a + b", "float64", "odd transposed, batched swapped, cube transposed, flat b-scalar"),
    ("copy", "uint8, float32, float64", f"{STRIDED}, thin transposed, wide transposed"),
    ("copy", "float32", "odd transposed, batched swapped, cube transposed"),
    ("assign, fill", "uint8, float32", "square stepped, thin columns"),
    ("a // 7, a % 7, a // divisors", "int8, int32, int64", "flat"),
    ("a * 3, a < b, where, a * m", "uint8, float32", "flat"),
    ("clip, a ^ 0.5, a ^ -1, a ^ b, exp, tanh, a / b", "float32", "flat"),
    ("exp, to float64", "float32", "square transposed, thin columns"),
    ("to float32", "uint8, int64, float16", "flat"),
    ("scaled to uint8, to float16, to bool", "float32", "flat"),
    ("a * b, abs", "complex64", "flat"),
    ("sum, max, argmax", "int8, float32", "flat, square transposed, thin columns"),
    ("sum down, sum across", "uint8, float32", "square, thin, wide, batched"),
    ("max down, max across, argmax down, argmax across", "float32", "square, thin, wide"),
    ("mean, var, var down, var across", "float32", "square"),
    ("any, all, any of none, any across, count_nonzero", "bool", "square"),
    ("take, take by table, put, mask, mask = 0", "uint8, float32", "flat"),
    ("take rows, take columns", "float32", "square, thin"),
    ("nonzero", "bool", "flat, square"),
    ("concat down, concat across, stack across, roll, pad", "float32", "square, thin"),
    ("repeat, tile, tril, diff", "float32", "square"),
    ("cumsum down, cumsum across", "float64", "square, thin, wide"),
    ("cumsum", "uint8, float64", "flat"),
    ("zeros, full", "uint8, float64", "flat"),
]
ON_CPU = [
    ("a + b", "bool, int16, int32, float64, complex128", "flat, square transposed"),
    ("a + b", "uint8, float32", "thin transposed, wide transposed, narrow columns, narrow b-row"),
    ("a + b", "uint8, float32", "batched b-row, batched swapped, cube transposed, flat b-scalar"),
    ("a + b", "int16, float64", "square stepped, square reversed, thin b-row, thin b-column"),
    ("copy", "int16, complex128", f"flat, {STRIDED}"),
    ("copy", "uint8", "flat, thin reversed, narrow columns, batched swapped, odd transposed"),
    ("assign", "uint8, float32", "square transposed, square reversed, thin b-row, thin b-column"),
    ("a * b, -a, abs, sign, maximum, clip whole, a == 1", "int8, int64", "flat"),
    ("a << 3, a << counts, a % divisors, add in place", "uint8, int32, int64", "flat"),
    ("a >> 3, isnan, logical_and", "uint8, uint16", "flat"),
    ("a // 7", "uint8, int16, uint32, uint64", "flat"),
    ("a & b, ~a, logical_and, where", "bool", "flat"),
    ("sqrt, log, sin, floor, round, sign, isnan, maximum, hypot", "float32, float64", "flat"),
    ("a ^ 2, a ^ 3, scaled % 7, logical_and, where or 0", "float32, float64", "flat"),
    ("clip, a ^ 0.5, a ^ -1, a ^ b, exp, tanh, a < b, where", "float64", "flat"),
    ("a * 3, a < b, -a, abs, exp, isnan, where", "float16", "flat"),
    ("a * b, a / b, abs, conj, exp, sqrt", "complex128", "flat"),
    ("a / b, a * 3, a == 1", "complex64", "flat"),
    ("a < b, where, a * 3", "uint8, float32", "square transposed"),
    ("to int8, to int64, to float64, to complex64", "bool, int32", "flat"),
    ("scaled to int32, to int64, to float32, to float16", "float64", "flat"),
    ("to float32", "uint8", "square transposed, wide transposed, square stepped"),
    ("sum, min, argmin", "bool, uint8, int16, int32, int64, float64", "flat"),
    ("sum, max", "float32", "square stepped, square reversed"),
    ("sum down, sum across", "float64", "square transposed, thin columns, narrow"),
    ("max down, max across, argmax down, argmax across", "uint8", "square, thin"),
    ("sum, mean, mean down", "complex64", "square"),
    ("mean, max, argmax", "float16", "flat"),
    ("prod, any, all, count_nonzero, equal", "int32, float32", "flat"),
    ("any down, all down, all across", "bool", "square, thin"),
    ("take, mask, put rows", "float64", "square transposed, thin"),
    ("concat across, stack across, repeat, tile, roll, pad, diff", "uint8", "square, thin"),
    ("cumsum", "complex64", "flat"),
    ("cumsum down, cumsum across", "int32", "square, thin, square transposed"),
    ("sort, argsort", "int16, float32", "square, thin, narrow"),
    ("searchsorted", "float32", "flat"),
    ("range, linspace, eye", "float64", "square"),
]
TABLES = {"cpu": ON_BOTH + ON_CPU, "cuda": ON_BOTH}
PRODUCT_DTYPES = {"cpu": ("int32", "float32"), "cuda": ("float32",)}


@dataclass
class Case:
    row: Row  # whose set-up takes its operands from the stocks
    stocks: dict[str, str]  # the dtype of each operand


def stock_name(operand: str, dtype: str) -> str:
    return f"stock_{operand}_{dtype}"


def names_in(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))


def make_case(device: str, operation: str, dtype: str, views: dict[str, View], label: str) -> Case:
    code = OPERATIONS[operation]
    prepared = {name: how for name, how in PREPARED.items() if name in names_in(code.lua)}
    named = names_in(" ".join(part.lua for part in (code, *prepared.values())))
    stocks = {name: "bool" if name == "m" else dtype for name in views if name in named}
    lua, python = [], []
    for name in stocks:
        view, stock = views[name], stock_name(name, stocks[name])
        size, extents = math.prod(view.stored), ", ".join(map(str, view.stored))
        lua.append(f"{name} = {stock}:slice(1, 1, {size}):reshape({{{extents}}}){view.lua}")
        python.append(f"{name} = {stock}[:{size}].reshape({view.stored}){view.python}")
    lua += [f"{name} = {how.lua}" for name, how in prepared.items()]
    python += [f"{name} = {how.python}" for name, how in prepared.items()]
    row = Row(
        f"cliff {operation}, {dtype}, {label}",
        device,
        {},
        {"luacuda": code.lua, PEER[device]: code.python},
        {"luacuda": "; ".join(lua), PEER[device]: "; ".join(python)},
        rule="queued",
        check=code.check,
        threads=1,
    )
    return Case(row, stocks)


def table_case(device: str, operation: str, dtype: str, label: str) -> Case:
    shape_name, _, layout = label.partition(" ")
    shape = shape_named(shape_name, SIZE[device])
    views = {name: view_named(layout or "contiguous", shape, name == "b") for name in OPERANDS}
    return make_case(device, operation, dtype, views, label)


def product_shapes(size: int) -> list[tuple[Shape, ...]]:
    """A lone shape is multiplied by its own transpose."""
    side = math.isqrt(size)
    return [
        ((side, side), (side,)),
        ((side,), (side, side)),
        ((side, 1), (1, side)),
        ((size // 3, 3), (3, 3)),
        ((size // 3, 3), (3,)),
        ((size // 16, 4, 4), (size // 16, 4, 4)),
        ((size // 4096, 16, 16), (16, 16)),
        ((5, size // 5),),
    ]


def product_case(device: str, dtype: str, shapes: tuple[Shape, ...]) -> Case:
    views = {name: View(shape) for name, shape in zip("ab", shapes, strict=False)}
    label = " by ".join("x".join(map(str, shape)) for shape in shapes)
    case = make_case(device, "matmul" if "b" in views else "matmul a a.T", dtype, views, label)
    if dtype.startswith("float"):  # NumPy's BLAS takes every core
        case.row.threads = None
    return case


def cliff_cases() -> list[Case]:
    cases = []
    for device, table in TABLES.items():
        for line in table:
            choices = itertools.product(*(column.split(", ") for column in line))
            cases += [table_case(device, *choice) for choice in choices]
        for dtype, shapes in itertools.product(
            PRODUCT_DTYPES[device], product_shapes(SIZE[device])
        ):
            cases.append(product_case(device, dtype, shapes))
    return cases
