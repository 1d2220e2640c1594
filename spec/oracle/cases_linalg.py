"""Linear algebra. Factors that are not unique are judged by what they multiply to."""

import numpy as np
from cases import Case, braces, widen

FACTORED = ["float32", "float64", "complex64", "complex128"] * 3 + ["int8", "uint8", "bool"]
SIZES = [0, 1, 1, 2, 2, 3, 3, 4, 7, 16, 17, 32, 33, 70]
ADJOINT = "local function H(x) return cu.conj(x):transpose(%s) end"


def batch_of(maker):
    return maker.pick([[], [], [], [1], [3], [2, 3], [40], [0]])


def factored(*values):
    return np.result_type(*(v.dtype if v.dtype.kind in "fc" else float for v in values))


def real_of(dtype):
    return np.finfo(dtype).dtype


def adjoint(x):
    return x.conj().mT


def script(ndim, body):
    """Several statements as one expression, with H for the conjugate transpose."""
    axes = braces([*range(1, ndim - 1), ndim, ndim - 1])
    return f"(function() {ADJOINT % axes} {body} end)()"


def as_array(lua, expected):
    """A lone matrix's number comes as a Lua value."""
    return lua if expected.ndim else f"cu.array({lua}, {{dtype = '{expected.dtype}'}})"


def close(lua, exact, dtype, growth):
    """Within `growth` roundings of the greatest value."""
    exact = np.asarray(exact)
    expected = exact.astype(dtype)
    size = np.abs(exact[np.isfinite(exact)]).max(initial=0)
    return Case(as_array(lua, expected), expected, 20 * np.finfo(dtype).eps * growth * size)


def any_matrices(maker, square=False):
    m, n = maker.pick(SIZES), maker.pick(SIZES)
    shape = [n, n] if square else [m, n]
    return maker.array(batch_of(maker) + shape, maker.pick(FACTORED), tame=True)


def condition(a):
    return np.linalg.cond(widen(a)).max() * max(a.shape[-2:]) if a.size else 1


def regular(maker):
    while True:
        lua, a = any_matrices(maker, square=True)
        if condition(a) < 1e5:
            return lua, a


def low_rank(maker):
    """Whole numbers, so that the product is exact."""
    batch, (m, n, rank) = batch_of(maker), (maker.pick(SIZES) for _ in range(3))
    dtype = maker.pick(["float32", "float64", "complex64", "complex128"])
    (x_lua, x), (y_lua, y) = (maker.array(batch + s, dtype, True) for s in ([m, rank], [rank, n]))
    return f"cu.matmul(cu.round({x_lua}), cu.round({y_lua}))", np.round(x) @ np.round(y)


def spread(a):
    """The ratio of the greatest singular value to the least that is not zero, times the size."""
    values = np.linalg.svdvals(widen(a))
    with np.errstate(all="ignore"):
        ratios = values[..., :1] / values
    return ratios[ratios < 1e10].max(initial=1) * max(*a.shape[-2:], 1)


def solve(maker):
    lua, a = regular(maker)
    batch, n = list(a.shape[:-2]), a.shape[-1]
    own = maker.pick([batch, maker.broadcastable(batch), [2, *batch]])
    shape = maker.pick([[n], [*own, n, maker.pick([0, 1, 5, 40])]])
    b_lua, b = maker.array(shape, maker.pick([str(a.dtype), maker.pick(FACTORED)]), tame=True)
    exact = np.linalg.solve(widen(a), widen(b))
    return close(f"cu.linalg.solve({lua}, {b_lua})", exact, factored(a, b), condition(a))


def inverse(maker):
    lua, a = regular(maker)
    return close(f"cu.linalg.inv({lua})", np.linalg.inv(widen(a)), factored(a), condition(a))


def determinant(maker):
    lua, a = regular(maker)
    sign, logarithm = np.linalg.slogdet(widen(a))
    dtype, growth, both = factored(a), condition(a), f"cu.linalg.slogdet({lua})"
    return maker.pick(
        [
            close(f"cu.linalg.det({lua})", np.linalg.det(widen(a)), dtype, growth),
            close(nth(1, both), sign, dtype, growth),
            close(nth(2, both) + " + 9", logarithm + 9, real_of(dtype), growth),
        ]
    )


def nth(place, call):
    return f"({{{call}}})[{place}]"


def cholesky(maker):
    """The other triangle is not a mirror image, and must not be read."""
    lua, a = any_matrices(maker, square=True)
    n, upper, dtype = a.shape[-1], maker.pick([False, True]), factored(a)
    weight = 4 * n * int(np.abs(widen(a)).max(initial=1) + 1)
    body = f"local a = {lua}:astype('{dtype}') local eye = cu.eye({n}, {{like = a}}) "
    body += f"a = a - a * eye + {weight} * eye "
    body += f"return cu.linalg.cholesky(a, {{upper = {str(upper).lower()}}})"
    exact = np.linalg.cholesky(np.where(np.eye(n), weight, widen(a)), upper=upper)
    return close(script(a.ndim, body), exact, dtype, n)


def identities(batch, n):
    return np.broadcast_to(np.eye(n), (*batch, n, n))


def qr(maker):
    (lua, a), mode = any_matrices(maker), maker.pick(["reduced", "complete"])
    r = np.linalg.qr(widen(a), mode)[1]
    claims = [
        ("cu.matmul(q, r)", widen(a)),
        ("cu.matmul(H(q), q)", identities(a.shape[:-2], r.shape[-2])),
        (f"r * {lower_mask(*r.shape[-2:])}", np.zeros(r.shape)),
        ("cu.matmul(H(only), only)", adjoint(r) @ r),
    ]
    claim, exact = maker.pick(claims)
    body = f"local a = {lua} local q, r = cu.linalg.qr(a, {{mode = '{mode}'}}) "
    body += f"local only = cu.linalg.qr(a, {{mode = 'r'}}) return {claim}"
    return close(script(a.ndim, body), exact, factored(a), max(a.shape[-2:]))


def lower_mask(m, n):
    rows, columns = (f"cu.range(1, {size}, {{device = a.device}})" for size in (m, n))
    return f"cu.gt({rows}:unsqueeze(2), {columns})"


def eigh(maker):
    lua, a = any_matrices(maker, square=True)
    below, dtype, n = np.tril(widen(a), -1), factored(a), a.shape[-1]
    whole = below + adjoint(below) + np.eye(n) * widen(a).real
    values = np.linalg.eigvalsh(whole)
    claim, exact, result = maker.pick(
        [
            ("cu.linalg.eigvalsh(a)", values, real_of(dtype)),
            ("w", values, real_of(dtype)),
            ("cu.matmul(v * w:unsqueeze(-2), H(v))", whole, dtype),
            ("cu.matmul(H(v), v)", identities(a.shape[:-2], n), dtype),
        ]
    )
    body = f"local a = {lua} local w, v = cu.linalg.eigh(a) return {claim}"
    return close(script(a.ndim, body), exact, result, n)


def eig(maker):
    """The order of eigenvalues is open, so they are judged by the sums of their powers."""
    lua, a = any_matrices(maker, square=True)
    a, lua = (a[:3], f"{lua}:slice(1, 1, 3)") if a.shape[:-2] == (40,) else (a, lua)
    n, dtype = a.shape[-1], np.result_type(factored(a), np.complex64)
    scale = max(1, int(np.abs(widen(a)).max(initial=0)))
    squares = np.linalg.trace(widen(a) @ widen(a)) / (n + 1) / scale**2
    claim, exact, result = maker.pick(
        [
            (f"(cu.matmul(a, v) - v * w:unsqueeze(-2)) / {scale} + 1", np.ones(a.shape), dtype),
            ("cu.norm(v, {axis = -2})", np.ones(a.shape[:-1]), real_of(dtype)),
            (
                f"(only * only):sum({{axis = -1}}) / {(n + 1) * scale**2} + 99",
                squares + 99,
                dtype,
            ),
        ]
    )
    body = f"local a = {lua} local w, v = cu.linalg.eig(a) local only = cu.linalg.eigvals(a) "
    return close(script(a.ndim, f"{body} return {claim}"), exact, result, 2 * n)


def svd(maker):
    lua, a = maker.pick([any_matrices, any_matrices, low_rank])(maker)
    full, dtype, k = maker.pick([False, True]), factored(a), min(a.shape[-2:])
    u, values, vh = np.linalg.svd(widen(a), full)
    product = f"cu.matmul(u:slice(-1, 1, {k}) * s:unsqueeze(-2), vh:slice(-2, 1, {k}))"
    claim, exact, result = maker.pick(
        [
            ("cu.linalg.svdvals(a)", values, real_of(dtype)),
            ("s", values, real_of(dtype)),
            (product, widen(a), dtype),
            ("cu.matmul(H(u), u)", adjoint(u) @ u, dtype),
            ("cu.matmul(vh, H(vh))", vh @ adjoint(vh), dtype),
        ]
    )
    call = f"cu.linalg.svd(a, {{full_matrices = {str(full).lower()}}})"
    body = f"local a = {lua} local u, s, vh = {call} return {claim}"
    return close(script(a.ndim, body), exact, result, max(a.shape[-2:]))


def clear_rank(maker):
    """Matrices whose singular values are far from where a tolerance of 1e-5 cuts them."""
    while True:
        lua, a = maker.pick([any_matrices, low_rank])(maker)
        if spread(a) < 2e3 * max(*a.shape[-2:], 1):
            return lua, a


def pseudo_inverse(maker):
    lua, a = clear_rank(maker)
    if maker.pick([False, True]):
        exact = np.linalg.pinv(widen(a), rtol=1e-5)
        return close(f"cu.linalg.pinv({lua}, {{rtol = 1e-5}})", exact, factored(a), spread(a))
    ranks = np.linalg.matrix_rank(widen(a)) if a.size else np.zeros(a.shape[:-2])
    ranks = np.asarray(ranks, np.int64)
    return Case(as_array(f"cu.linalg.matrix_rank({lua}, {{rtol = 1e-5}})", ranks), ranks)


def least_squares(maker):
    lua, a = clear_rank(maker)
    while a.ndim > 2:
        lua, a = clear_rank(maker)
    shape = [len(a), *maker.pick([[], [1], [4]])]
    b_lua, b = maker.array(shape, maker.pick([str(a.dtype), maker.pick(FACTORED)]), tame=True)
    place = maker.pick([1, 1, 2, 3, 4])
    expected = np.asarray(np.linalg.lstsq(a, b, 1e-9)[place - 1])
    call = nth(place, f"cu.linalg.lstsq({lua}, {b_lua}, {{rcond = 1e-9}})")
    if place == 3:
        return Case(f"cu.array({call})", expected.astype(np.int64))
    size = np.abs(widen(b)).max(initial=0) ** 2 + np.abs(expected).max(initial=0)
    return Case(call, expected, (1e-14 * spread(a) + 2 * np.finfo(expected.dtype).eps) * size)


def lua_number(value):
    return {np.inf: "1 / 0", -np.inf: "-1 / 0"}.get(value, repr(value))


def norm_case(lua, a, norm, is_value, growth):
    try:
        exact = np.asarray(norm(widen(a)))
    except ValueError:
        return Case(lua, None)
    expected = exact.astype(real_of(factored(a)))
    tolerance = np.nan_to_num(growth * np.finfo(expected.dtype).eps, posinf=0)
    return Case(as_array(lua, expected) if is_value else lua, expected, tolerance)


def vector_norm(maker):
    dtype = maker.pick([*FACTORED, "float16", "int64"])
    lua, a = maker.array(maker.shape(), dtype, tame="complex" in dtype or dtype == "float16")
    order = maker.pick([2, 1, 0, 3, 0.5, -1, -2.5, np.inf, -np.inf])
    axis, keep = maker.pick([None, *range(a.ndim)]), maker.pick([False, True])
    options = f"ord = {lua_number(order)}, keepdims = {str(keep).lower()}"
    options += "" if axis is None else f", axis = {axis + 1}"

    def norm(x):
        return np.linalg.vector_norm(x, axis=axis, keepdims=keep, ord=order)

    call = f"cu.linalg.vector_norm({lua}, {{{options}}})"
    is_refused = order == -np.inf and a.size == 0
    growth = 0 if is_refused else 40 * (norm(widen(a)) + 1e-3)
    return norm_case(call, a, norm, axis is None and not keep, growth)


def matrix_norm(maker):
    (lua, a), keep = any_matrices(maker), maker.pick([False, True])
    order = maker.pick(["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
    call = f"cu.linalg.matrix_norm({lua}, {{ord = {lua_number(order)}, "
    call += f"keepdims = {str(keep).lower()}}})"

    def norm(x):
        return np.linalg.matrix_norm(x, keepdims=keep, ord=order)

    return norm_case(call, a, norm, not keep, 40 * np.abs(widen(a)).sum())


def diagonal(maker):
    lua, a = maker.array(maker.shape(least=2), tame=True)
    offset = int(maker.random.integers(-8, 9))
    if maker.pick([False, True]):
        exact = np.linalg.diagonal(a, offset=offset)
        return Case(f"cu.linalg.diagonal({lua}, {{offset = {offset}}})", exact)
    call = f"cu.linalg.trace({lua}, {{offset = {offset}}})"
    expected = np.asarray(np.linalg.trace(a, offset=offset))
    tolerance = 300 * np.finfo(a.dtype).eps if a.dtype.kind in "fc" else 0
    return Case(as_array(call, expected), expected, tolerance)


def cross(maker):
    shape, dtype = [*maker.shape()[:2], 3, 2], maker.pick(["int16", "float32", "complex128"])
    axis = maker.pick([-1, -2])
    shape = shape[:-1] if axis == -1 else shape
    own = maker.broadcastable(shape[:axis]) + shape[axis:]
    (a_lua, a), (b_lua, b) = (maker.array(s, dtype, tame=True) for s in (shape, own))
    expected = np.linalg.cross(a, b, axis=axis)
    tolerance = 100 * np.finfo(dtype).eps if a.dtype.kind in "fc" else 0
    return Case(f"cu.linalg.cross({a_lua}, {b_lua}, {{axis = {axis}}})", expected, tolerance)


def power(maker):
    (lua, a), exponent = regular(maker), maker.pick([0, 1, 2, 3, 6, -1, -2])
    call = f"cu.linalg.matrix_power({lua}, {exponent})"
    if exponent >= 0 and a.dtype.kind not in "fc":
        return Case(call, np.linalg.matrix_power(a, exponent))
    exact = np.linalg.matrix_power(widen(a), exponent)
    return close(call, exact, factored(a), 3 * condition(a))


KINDS = [solve, inverse, determinant, cholesky, qr, eigh, eig, svd, svd, pseudo_inverse]
KINDS += [least_squares, vector_norm, matrix_norm, diagonal, cross, power]
