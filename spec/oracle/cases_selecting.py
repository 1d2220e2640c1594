"""Masks, indexes, running totals, differences, histograms and covariances."""

import numpy as np
from cases import DTYPES, Case, braces, widen

INTEGERS = [name for name in DTYPES if "int" in name]


def options(**given):
    """Leaves out those that are None."""
    named = {key: value for key, value in given.items() if value is not None}
    return braces(f"{key} = {str(value).lower() if isinstance(value, bool) else value}"
                  for key, value in named.items())  # fmt: skip


def from_one(index):
    return None if index is None else index + (index >= 0)


def constant(maker, value):
    """The Lua for an array with exactly this value."""
    value = np.asarray(value)
    lua = f"read({len(maker.blob)}, {value.nbytes}, {braces(value.shape)}, '{value.dtype}')"
    maker.blob += value.tobytes()
    return lua


def attempt(lua, answer):
    try:
        return Case(lua, np.asarray(answer()))
    except (IndexError, ValueError, TypeError):
        return Case(lua, None)


def long_shape(maker):
    """Now and then, lines long enough to be cut into segments."""
    if maker.random.random() < 0.94:
        return maker.shape()
    return maker.pick([[140_000], [50_000, 3], [2, 70_001], [4200, 40], [3, 9000, 2], [700, 600]])


def indexes_for(maker, shape, extent):
    """Now and then one is out of range. Gives their Lua, their value, and whether all are valid."""
    dtype = maker.pick(INTEGERS)
    reach = min(extent + (maker.random.random() < 0.1), 126) or 1
    value = maker.random.integers(0 if dtype[0] == "u" else -reach, reach, shape)
    valid = bool(np.all((-extent <= value) & (value < extent)))
    return constant(maker, np.asarray(from_one(value), dtype)), value, valid


def storable(maker, shape, dtype):
    """Values that convert to the dtype as NumPy defines it."""
    return maker.array(maker.broadcastable(list(shape)), maker.pick([dtype, dtype, "int8"]), True)


def running_total(maker):
    name, dtype = maker.pick(["cumsum", "cumprod"]), maker.pick(DTYPES)
    lua, value = maker.array(long_shape(maker), dtype, name == "cumprod" and "complex" in dtype)
    axis = maker.pick([None, *range(-value.ndim, value.ndim)])
    initial = maker.random.random() < 0.3
    call = f"{lua}:{name}({options(axis=from_one(axis), include_initial=initial)})"
    function = np.cumulative_sum if name == "cumsum" else np.cumulative_prod

    def total(x):
        return function(x.ravel() if axis is None else x, axis=axis, include_initial=initial)

    expected = total(value)
    if expected.dtype.kind not in "fc":
        return Case(call, expected)
    wide = value.astype(np.clongdouble if value.dtype.kind == "c" else np.longdouble)
    exact = total(wide).astype(expected.dtype)
    if name == "cumsum":
        slack = 1e-15 * total(np.nan_to_num(np.abs(widen(value)), posinf=0))
    else:
        slack = 1e-12 * np.abs(widen(exact))
    tolerance = np.nan_to_num(np.spacing(np.abs(exact)).astype(float) + slack, posinf=0)
    is_open = (name == "cumprod" and value.dtype.kind == "c") & ~np.isfinite(np.abs(exact))
    return Case(call, exact, np.where(is_open, np.inf, tolerance))


def difference(maker):
    lua, value = maker.array(maker.shape())
    axis, order = maker.pick([None, *range(value.ndim)]), maker.pick([None, None, 0, 2, 3, 4])
    along = -1 if axis is None else axis
    texts, values = {}, {}
    for end in ("prepend", "append"):
        if value.ndim and order != 0 and maker.random.random() < 0.25:
            shape = list(value.shape)
            shape[along] = maker.pick([1, 2])
            texts[end], values[end] = maker.array(maker.pick([shape, []]), str(value.dtype))
    call = f"{lua}:diff({options(axis=from_one(axis), n=order, **texts)})"
    if not value.ndim:
        return Case(call, None)
    return attempt(call, lambda: np.diff(value, 1 if order is None else order, along, **values))


def mask_for(maker, shape):
    extents = list(shape[: maker.pick([len(shape), maker.random.integers(len(shape) + 1)])])
    if extents and maker.random.random() < 0.05:
        extents[-1] += 1
    if maker.random.random() < 0.7:
        return maker.array(extents, "bool")
    value = np.asarray(maker.random.random(extents) < maker.pick([0, 0.01, 0.99, 1]))
    return constant(maker, value), value


def masked(maker):
    lua, value = maker.array(long_shape(maker))
    mask_lua, mask = mask_for(maker, value.shape)
    return attempt(f"{lua}[{mask_lua}]", lambda: value[mask])


def assignment(lua, key, values):
    return f"(function(a) a[{key}] = {values} return a end)({lua})"


def assign_masked(maker):
    lua, value = maker.array(long_shape(maker))
    mask_lua, mask = mask_for(maker, value.shape)
    if mask.shape != value.shape[: mask.ndim]:
        return Case(assignment(lua, mask_lua, 1), None)
    result = np.array(value)
    text, values = storable(maker, result[mask].shape, str(value.dtype))
    text, values = maker.pick([(text, values), (text, values), (1, 1)])
    result[mask] = values
    return Case(assignment(lua, mask_lua, text), result)


def indexed(maker):
    lua, value = maker.array(maker.shape(least=1))
    shape = maker.pick([[], [0], [1], [6], [2, 3]])
    index_lua, indexes, valid = indexes_for(maker, shape, len(value))
    return Case(f"{lua}[{index_lua}]", np.asarray(value[indexes]) if valid else None)


def along_axis(maker):
    lua, value = maker.array(maker.shape(least=1))
    axis = int(maker.random.integers(value.ndim))
    shape = [maker.pick([3, 1]) if n == 1 else maker.pick([n, n, 1]) for n in value.shape]
    shape[axis] = maker.pick([0, 1, 4, 30])
    index_lua, indexes, valid = indexes_for(maker, shape, value.shape[axis])
    call = f"{lua}:take_along_axis({index_lua}, {options(axis=axis + 1)})"
    return Case(call, np.take_along_axis(value, indexes, axis) if valid else None)


def put(maker):
    lua, value = maker.array(maker.shape(), tame=True)
    axis, adds = maker.pick([None, *range(value.ndim)]), bool(maker.random.integers(2))
    target = np.array(value, order="C").reshape(-1 if axis is None else value.shape)
    along = axis or 0
    longest = [3000] if value.size <= 20 * target.shape[along] else [40]
    shape = maker.pick([[], [0], [1], [7], [2, 3], [40], longest])
    index_lua, indexes, valid = indexes_for(maker, shape, target.shape[along])
    taken = [*target.shape[:along], *shape, *target.shape[along + 1 :]]
    text, values = storable(maker, taken, str(value.dtype))
    call = f"{lua}:put({index_lua}, {text}, {options(axis=from_one(axis), add=adds)})"
    if axis == 0 and not adds:
        call = assignment(lua, index_lua, text)
    if not valid:
        return Case(call, None)
    values = np.broadcast_to(values.astype(value.dtype), taken)
    before = (slice(None),) * along
    sizes = np.abs(widen(target))
    for place in np.ndindex(*shape):  # NumPy does not promise that the last wins
        key, part = (*before, indexes[place]), values[(*before, *place)]
        target[key] = target[key] + part if adds else part
        sizes[key] += np.abs(widen(part))
    if not adds or value.dtype.kind not in "fc":
        return Case(call, target.reshape(value.shape))
    slack = np.finfo(value.dtype).eps * (1 + np.sqrt(indexes.size)) * sizes
    return Case(call, target.reshape(value.shape), slack.reshape(value.shape))


def nonzero(maker):
    lua, value = maker.array(long_shape(maker))
    return attempt(f"cu.stack({{{lua}:nonzero()}})", lambda: np.stack(np.nonzero(value)) + 1)


def count_nonzero(maker):
    lua, value = maker.array(maker.shape())
    axis = maker.pick([None, *range(value.ndim)])
    call = f"{lua}:count_nonzero({options(axis=from_one(axis), keepdims=True)})"
    return Case(call, np.asarray(np.count_nonzero(value, axis, keepdims=True)))


def histogram(maker):
    dtype = maker.pick([name for name in DTYPES if name != "bool"])
    lua, value = maker.array(long_shape(maker), dtype, tame=maker.random.random() < 0.7)
    given = {"bins": maker.pick([1, 3, 10, 64, 500])}
    texts = dict(given)
    if maker.random.random() < 0.3:
        edges = maker.values([maker.pick([2, 9, 70])], maker.pick(DTYPES[1:-2]), tame=True)
        given["bins"] = np.sort(edges)
        texts["bins"] = constant(maker, given["bins"])
    elif maker.random.random() < 0.5:
        given["range"] = maker.pick([(-1, 1), (0.1, 2.3), (-9, 9), (2, 2), (3, 1)])
        texts["range"] = braces(given["range"])
    if maker.random.random() < 0.2:
        texts["weights"], given["weights"] = maker.array(list(value.shape), "float64", tame=True)
    which = int(maker.random.integers(2))
    call = f"(select({which + 1}, {lua}:histogram({options(**texts)})))"
    if value.dtype.kind == "c":
        return Case(call, None)
    try:
        edges = np.histogram_bin_edges(value, given["bins"], given.get("range"))
    except ValueError:
        return Case(call, None)
    if which == 1:
        return Case(call, edges)
    # NumPy's own guess at an even bin can miss by more than it corrects, so the edges decide.
    counts, _ = np.histogram(value, edges, weights=given.get("weights"))
    return Case(call, counts, 1e-9)


def covariance(maker):
    shape = [maker.pick([2, 3, 17]), maker.pick([2, 5, 130])]
    (lua, value), axis = maker.array(shape, tame=True), maker.pick([None, 0, 1])
    ddof = maker.pick([None, 0])
    expected = np.cov(value, rowvar=axis != 0, ddof=ddof)
    call = f"{lua}:cov({options(axis=from_one(axis), ddof=ddof)})"
    return Case(call, expected, 1e-13 * np.abs(widen(value)).max() ** 2)


KINDS = [running_total] * 3 + [put, histogram] * 2 + [covariance]
KINDS += [difference, masked, assign_masked, indexed, along_axis, nonzero, count_nonzero]
