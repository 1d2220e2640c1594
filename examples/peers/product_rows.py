"""The rows that time matrix products."""

from rows import Input, Row, everywhere

INTEGERS = ("int32", "int64")
COMPLEXES = ("complex64", "complex128")
# A batch of m by k by n.
ODD_SHAPES = [
    (1, 5, 4000000, 5),
    (1, 16, 262144, 16),
    (1, 200, 20000, 200),
    (1, 4096, 1, 4096),
    (1, 4096, 16, 4096),
    (1, 4096, 64, 4096),
    (1, 4096, 4096, 8),
    (1, 1000000, 3, 3),
    (1, 100000, 64, 64),
    (1, 1200, 1200, 1200),
    (64, 512, 512, 512),
    (3000, 24, 24, 24),
]


def product(device: str, dtype: str, n: int, variant: str = "") -> Row:
    lua = {"": "a, b", "b.T": "a, b.T", "split": 'a, b, {precision = "split"}'}[variant]
    code = everywhere(f"cu.matmul({lua})", "a @ b.T" if variant == "b.T" else "a @ b", device)
    row = Row(f"{dtype} product {n} {variant}", device, dict.fromkeys("ab", ((n, n), dtype)), code)
    if variant == "split":
        row.exact = "a[:100] @ b.astype(np.float64)"
        row.limit = ("float16", 6 * n**3)
    elif device == "cuda" and dtype == "float32":
        row.limit = ("float32", 2 * n**3)
    return row


def digit_limit(dtype: str, multiplications: int) -> tuple[str, float]:
    """int8 runs at twice float16's rate."""
    return "float16", {"int32": 10, "int64": 36}[dtype] * multiplications


def gpu_integer_product(dtype: str, n: int) -> Row:
    row = product("cuda", dtype, n)
    del row.code["torch"]  # it has no integer product on a GPU
    row.code["numba"] = "multiply(a, b)"
    row.setup["numba"] = "import products; multiply = products.on_cuda(a)"
    row.check, row.limit = "exact", digit_limit(dtype, n**3)
    return row


def cpu_integer_product(dtype: str, n: int) -> Row:
    """The peers' integer products are plain loops, so PyTorch's nearest tuned one is timed too."""
    row = product("cpu", dtype, n)
    del row.code["numpy"], row.code["torch"]  # which are 15 to 400 times slower than Numba's
    row.code["numba"] = "multiply(a, b)"
    row.setup["numba"] = "import products; multiply = products.on_cpu()"
    row.check = "exact"
    if dtype == "int8":
        row.yardstick = "torch _int_mm"
        row.code[row.yardstick] = "xp._int_mm(a, b)"
    else:
        row.yardstick = "torch float32"
        row.code[row.yardstick] = "x @ y"
        row.setup[row.yardstick] = "x, y = xp.rand(a.shape), xp.rand(b.shape)"
    return row


def odd_integer_product(dtype: str, batch: int, m: int, k: int, n: int) -> Row:
    """Against CuPy, and against cuBLAS's or our own float64 product of the same shape."""
    stack, count = ((batch,), f"{batch} of ") if batch > 1 else ((), "")
    return Row(
        f"{dtype} product {count}{m} x {k} x {n}",
        "cuda",
        {"a": ((*stack, m, k), dtype), "b": ((*stack, k, n), dtype)},
        {"luacuda": "cu.matmul(a, b)", "cupy": "a @ b", "luacuda float64": "cu.matmul(a, b)"},
        {"luacuda float64": 'a, b = a:astype("float64"), b:astype("float64")'},
        check="exact",
        limit=digit_limit(dtype, batch * m * k * n),
        yardstick="luacuda float64",
    )


def tiny_product(device: str) -> Row:
    inputs: dict[str, Input] = {"a": ((4, 2), "float32"), "b": ((2, 2), "float32")}
    code = everywhere("cu.matmul(a, b)", "a @ b", device)
    code["numpy" if device == "cpu" else "cupy"] = "a.dot(b)"  # their quicker way
    limit = ("launch", 1.0) if device == "cuda" else None
    return Row("4x2 by 2x2, back to back", device, inputs, code, rule="queued", limit=limit)


def product_rows() -> list[Row]:
    gpu_sizes = (250, 256, 500, 512, 1000, 1024, 4096, 4097)
    cpu_sizes = (128, 200, 256, 512, 700, 1000, 1024)
    return [
        *(gpu_integer_product(dtype, n) for dtype in INTEGERS for n in gpu_sizes),
        *(odd_integer_product(dtype, *shape) for dtype in INTEGERS for shape in ODD_SHAPES),
        product("cuda", "float32", 4097, "split"),
        *(product("cuda", "float32", 10000, variant) for variant in ("split", "", "b.T")),
        *(product("cuda", dtype, n) for dtype in COMPLEXES for n in (1000, 4096)),
        tiny_product("cuda"),
        *(cpu_integer_product(dtype, n) for dtype in ("int8", *INTEGERS) for n in (1000, 1024)),
        *(product("cpu", dtype, n) for dtype in ("float32", "float64") for n in cpu_sizes),
        *(product("cpu", dtype, n) for dtype in COMPLEXES for n in (300, 1000, 2048)),
        tiny_product("cpu"),
    ]
