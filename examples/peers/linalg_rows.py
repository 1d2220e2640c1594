"""The rows that time cu.linalg."""

import importlib.util

from rows import Input, Row

# For each function: the call in Lua, and in Python. Where vectors have no set sign, the result
# that is compared is the values.
CALLS = {
    "solve": ("cu.linalg.solve(a, b)", "xp.linalg.solve(a, b)"),
    "inv": ("cu.linalg.inv(a)", "xp.linalg.inv(a)"),
    "slogdet": ("(select(2, cu.linalg.slogdet(a)))", "xp.linalg.slogdet(a)[1]"),
    "cholesky": ("cu.linalg.cholesky(a)", "xp.linalg.cholesky(a)"),
    "qr": ("(cu.linalg.qr(a))", "xp.linalg.qr(a)[0]"),
    "eigh": ("(cu.linalg.eigh(a))", "xp.linalg.eigh(a)[0]"),
    "svd": ("(select(2, cu.linalg.svd(a)))", "xp.linalg.svd(a)[1]"),
    "lstsq": ("(cu.linalg.lstsq(a, b))", "xp.linalg.lstsq(a, b, rcond=None)[0]"),
}
IN_SCIPY = {
    "solve": "solve(a, b, assume_a='gen', check_finite=False)",
    "inv": "inv(a, check_finite=False)",
    "cholesky": "cholesky(a, lower=True, check_finite=False)",
    "qr": "qr(a, mode='economic', check_finite=False)[0]",
    "eigh": "eigh(a, driver='evd', check_finite=False)[0]",
    "svd": "svd(a, check_finite=False)[1]",
    "lstsq": "lstsq(a, b, check_finite=False)[0]",
}


def row(name: str, device: str, shape: tuple[int, ...], dtype: str = "float64") -> Row:
    lua, python = CALLS[name]
    peer = "numpy" if device == "cpu" else "cupy"
    inputs: dict[str, Input] = {"a": (shape, dtype)}
    if name in ("solve", "lstsq"):
        inputs["b"] = ((*shape[:-1], 1), dtype)
    label = f"{dtype} {name} of {' x '.join(map(str, shape))}"
    made = Row(label, device, inputs, {"luacuda": lua, peer: python}, group="Linear algebra")
    made.setup = dict.fromkeys(made.code, "")
    if shape[-1] == shape[-2]:  # far from singular, and positive definite in its lower triangle
        n = shape[-1]
        made.setup["luacuda"] = f"a = a + {n} * cu.eye({n}, {{like = a}})"
        made.setup[peer] = f"a = a + {n} * xp.eye({n}, dtype=a.dtype)"
    if (
        device == "cpu"
        and len(shape) == 2
        and name in IN_SCIPY
        and importlib.util.find_spec("scipy")
    ):
        made.code["numpy scipy"] = f"scipy.linalg.{IN_SCIPY[name]}"
        made.setup["numpy scipy"] = f"import scipy.linalg\n{made.setup[peer]}"
    return made


def linalg_rows() -> list[Row]:
    rows = []
    for device, side in (("cpu", 1000), ("cuda", 2000)):
        rows += [row(name, device, (side, side)) for name in ("solve", "inv", "cholesky", "qr")]
        rows += [row(name, device, (side // 2, side // 2)) for name in ("eigh", "svd")]
        rows += [row("solve", device, (side, side), "float32")]
        rows += [row("lstsq", device, (100_000, 20))]
        batched = ("solve", "inv", "slogdet", "cholesky", "eigh", "svd")
        rows += [row(name, device, (10_000, 8, 8)) for name in batched]
    return rows
