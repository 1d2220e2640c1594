"""Transforms and convolutions."""

import numpy as np
from cases import DTYPES, Case, braces, widen

NORMS = [None, None, "backward", "ortho", "forward"]
INEXACT = [dtype for dtype in DTYPES if np.dtype(dtype).kind in "fc"]


def options(**given):
    def text(value):
        return braces(value) if isinstance(value, list) else repr(value)

    return braces(f"{name} = {text(value)}" for name, value in given.items() if value is not None)


def from_one(axis):
    return axis + (axis >= 0)


def judge_transform(name, lua, value, **arguments):
    """Judges by NumPy in double precision, to a few roundings of the result's typical size."""
    try:
        exact = getattr(np.fft, name)(widen(value), **arguments)
    except (ValueError, TypeError, IndexError):
        return Case(lua, None)
    dtype = np.result_type(value.dtype if value.dtype.kind in "fc" else float, np.complex64)
    limits = np.finfo(dtype)
    gives_real = name.startswith(("irfft", "hfft"))
    size = np.sqrt(np.sum(np.abs(exact) ** 2) / max(exact.size, 1))
    # What a real inverse ignores of its input may still leave its rounding.
    ignored = np.abs(widen(value)).max(initial=0) if gives_real and exact.size < 99 else 0
    tolerance = 24 * limits.eps * (np.abs(exact).max(initial=0) / 2 + size + ignored)
    return Case(lua, exact.astype(limits.dtype if gives_real else dtype), tolerance)


def along_axis(maker):
    name = maker.pick(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
    lua, value = maker.array(maker.shape(), maker.pick(DTYPES + INEXACT * 3), tame=True)
    axis = maker.pick([None, *range(-value.ndim, value.ndim)])
    n, norm = maker.pick([None] * 6 + [1, 2, 3, 8, 31, 100]), maker.pick(NORMS)
    given = options(n=n, axis=None if axis is None else from_one(axis), norm=norm)
    lua = f"cu.fft.{name}({lua}, {given})"
    if value.ndim == 0:
        return Case(lua, None)
    axis = -1 if axis is None else axis
    if n and value.shape[axis] == 0:  # NumPy's real inverse then reads past its input
        value = np.insert(value, 0, 0, axis)
    return judge_transform(name, lua, value, n=n, axis=axis, norm=norm)


def along_axes(maker):
    name = maker.pick(["fft", "ifft", "rfft", "irfft"]) + maker.pick("2nn")
    shape = maker.pick([maker.shape(least=1)] * 3 + [[2, 3, 4, 3, 4], [12, 18, 20]])
    lua, value = maker.array(shape, maker.pick(DTYPES + INEXACT * 3), tame=True)
    count = maker.random.integers(1, value.ndim + 1)
    chosen = [int(axis) - maker.pick([0, value.ndim]) for axis in range(value.ndim)]
    axes = maker.pick([None, [chosen[i] for i in maker.random.permutation(value.ndim)[:count]]])
    used = axes or list(range(-(2 if name.endswith("2") else value.ndim), 0))
    lengths = [maker.pick([-1, 1, 2, 5, 6, 16]) for _ in used]
    s, norm = maker.pick([None, lengths]) if value.size else None, maker.pick(NORMS)
    given = options(s=s, axes=axes and [from_one(axis) for axis in axes], norm=norm)
    return judge_transform(name, f"cu.fft.{name}({lua}, {given})", value, s=s, axes=used, norm=norm)


def long_lines(maker):
    """Lengths that the CPU folds, and a prime and an odd one that it does not."""
    name, norm = maker.pick(["fft", "ifft", "rfft", "irfft"]), maker.pick(NORMS)
    n = maker.pick([2**16, 2**17, 131_074, 140_000, 3**11, 2 * 257 * 263, 65_537])
    shape, axis = maker.pick([([5000], 0), ([2, 900], 1), ([900, 2], 0), ([2, 300, 2], 1)])
    dtypes = ["float32", "float64"] + ["complex64", "complex128"] * (name != "rfft")
    lua, value = maker.array(shape, maker.pick(dtypes), tame=True)
    lua = f"cu.fft.{name}({lua}, {options(n=n, axis=axis + 1, norm=norm)})"
    return judge_transform(name, lua, value, n=n, axis=axis, norm=norm)


def frequencies(maker):
    name, n = maker.pick(["fftfreq", "rfftfreq"]), maker.pick([1, 2, 3, 8, 101, 1000])
    d, dtype = maker.pick([1, 0.1, -3.5, 1 / 44100]), maker.pick(["float32", "float64"])
    like, _ = maker.array([], dtype)
    lua = f"cu.fft.{name}({n}, {{d = {d!r}, like = {like}}})"
    return Case(lua, getattr(np.fft, name)(n, d).astype(dtype))


def shift(maker):
    name, (lua, value) = maker.pick(["fftshift", "ifftshift"]), maker.array(maker.shape(least=1))
    count = maker.random.integers(1, value.ndim + 1)
    axes = maker.pick([None, maker.random.permutation(value.ndim)[:count].tolist()])
    given = options(axes=axes and [axis + 1 for axis in axes])
    return Case(f"cu.fft.{name}({lua}, {given})", getattr(np.fft, name)(value, axes))


def convolve_matrices(a, b, mode):
    """scipy.signal.convolve2d, as NumPy's convolutions of the rows."""
    full = np.zeros(np.add(a.shape, b.shape) - 1, np.result_type(a, b))
    for i, j in np.ndindex(len(a), len(b)):
        full[i + j] += np.convolve(a[i], b[j])
    least, most = np.minimum(a.shape, b.shape), np.maximum(a.shape, b.shape)
    if mode == "same":
        top, left = (np.array(b.shape) - 1) // 2
        return full[top : top + a.shape[0], left : left + a.shape[1]]
    if mode == "valid" and tuple(most) not in (a.shape, b.shape):
        raise ValueError("neither fits inside the other")
    return full[least[0] - 1 : most[0], least[1] - 1 : most[1]] if mode == "valid" else full


def convolution(maker):
    extents = [1, 2, 3, 4, 9, 30, 70, 300]
    if maker.pick([True, False]):
        shapes = [[maker.pick([*extents, 0, 1100, 5000])] for _ in "ab"]
    else:
        shapes = [[maker.pick(extents[: most - 1]), maker.pick(extents[:most])] for most in (8, 6)]
        maker.random.shuffle(shapes)
    dtypes = [maker.pick(DTYPES + INEXACT * 2)] * 2
    dtypes[1] = maker.pick([dtypes[0], dtypes[0], maker.pick(DTYPES)])
    dtype = np.result_type(*dtypes)
    tame = dtype.kind == "c" or dtype == np.float16 or maker.pick([True, True, False])
    (a_lua, a), (b_lua, b) = (maker.array(*pair, tame) for pair in zip(shapes, dtypes, strict=True))
    mode = maker.pick(["full", "same", "valid"])
    method = maker.pick([None, "direct"] + ["fft"] * 2 * (dtype.kind in "fc"))
    lua = f"cu.convolve({a_lua}, {b_lua}, {options(mode=mode, method=method)})"
    convolve = np.convolve if a.ndim == 1 else convolve_matrices
    try:
        if dtype.kind not in "fc":
            return Case(lua, convolve(a, b, mode))
        a, b = widen(a), widen(b)
        exact = convolve(a, b, mode).astype(dtype)
    except ValueError:
        return Case(lua, None)
    sizes = [np.abs(np.where(np.isfinite(x), x, 0)) for x in (a, b)]
    scale = convolve(*sizes, mode) if method == "direct" else convolve(*sizes, "full").max()
    rounding = 16 * min(np.finfo(dtype).eps, np.float64(2**-23)) * scale
    return Case(lua, exact, np.spacing(np.abs(exact)) + rounding)


KINDS = [along_axis] * 10 + [along_axes] * 10 + [convolution] * 12 + [frequencies, shift] * 2
KINDS += [long_lines]
